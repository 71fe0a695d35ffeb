"""Takes traces from OpenTelemetry exporters, over OTLP/HTTP."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import DomainError, invalid
from cairn_shared.domain.json_text import parse_json
from cairn_shared.domain.limits import MAX_BODY_BYTES, MAX_LOCAL_OTLP_BYTES
from cairn_shared.domain.otlp.bounds import bounded_spans, check_json
from cairn_shared.domain.otlp.from_json import read_json
from cairn_shared.domain.otlp.from_protobuf import read_protobuf
from cairn_shared.domain.otlp.translate import Report
from cairn_shared.http.app import build_app, lambda_handler
from cairn_shared.http.auth import SignedIn
from cairn_shared.http.body import media_type_of, read_body
from cairn_shared.http.failures import error_body
from cairn_shared.http.routing import Route, json_response, raw_body
from cairn_shared.http.shortcut import Handler
from cairn_shared.http.threads import in_thread
from cairn_shared.http.turns import turn
from cairn_shared.services.backend import current_backend
from cairn_shared.services.traces import store_traces

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_PROTOBUF_NAMES = (_PROTOBUF, "application/protobuf")
_GRPC_CODES = {
    "validation_failed": 3,
    "forbidden": 7,
    "payload_too_large": 8,
    "rate_limited": 8,
    "unavailable": 14,
    "unauthorized": 16,
}
_GRPC_INTERNAL = 13


class OtlpRoute(Route):
    """OTLP wants every failure, a refused token included, as a `Status` in the request's own encoding."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def with_status_bodies(request: Request) -> Response:
            is_protobuf = media_type_of(request) in _PROTOBUF_NAMES
            request.scope["failure_body"] = _protobuf_status if is_protobuf else _json_status
            return await handle(request)

        return with_status_bodies


router = APIRouter(route_class=OtlpRoute, tags=["otlp"])


@router.post(
    "/v1/traces",
    response_class=Response,
    responses={200: {"content": {_PROTOBUF: {}, _JSON: {}}}},
    openapi_extra=raw_body(_PROTOBUF, _JSON),
)
async def export_traces(caller: SignedIn, request: Request) -> Response:
    """An OTLP `ExportTraceServiceRequest`. What is refused or cut is reported as partial success."""
    if (media_type := media_type_of(request)) not in (*_PROTOBUF_NAMES, _JSON):
        raise invalid("Content-Type", "unsupported_media_type", f"must be {_PROTOBUF} or {_JSON}")
    body = await read_body(request, MAX_BODY_BYTES if current_backend().settings.on_lambda else MAX_LOCAL_OTLP_BYTES)
    async with turn(request):
        report = await in_thread(_store, replace(caller, channel="otlp"), body, media_type)
    refused, message = report.refused.total(), "; ".join(report.lines())
    if media_type == _JSON:
        partial = {"rejectedSpans": str(refused), "errorMessage": message}
        return json_response({"partialSuccess": partial} if message else {})
    answer = ExportTracePartialSuccess(rejected_spans=refused, error_message=message) if message else None
    return Response(ExportTraceServiceResponse(partial_success=answer).SerializeToString(), media_type=_PROTOBUF)


def _store(caller: Caller, body: bytes, media_type: str) -> Report:
    if media_type == _JSON:
        check_json(body)
    exported = read_json(parse_json(body)) if media_type == _JSON else read_protobuf(body)
    return store_traces(current_backend(), caller, bounded_spans(exported))


def _json_status(error: DomainError, request_id: str) -> Response:
    status = {"code": _GRPC_CODES.get(error.code, _GRPC_INTERNAL), "message": error.message}
    return json_response(status | error_body(error, request_id))


def _protobuf_status(error: DomainError, request_id: str) -> Response:
    # On the wire this is a google.rpc.Status: an integer in field 1 and a string in field 2.
    code = _GRPC_CODES.get(error.code, _GRPC_INTERNAL)
    status = ExportTracePartialSuccess(rejected_spans=code, error_message=f"{error.message} (request {request_id})")
    return Response(status.SerializeToString(), media_type=_PROTOBUF)


app = build_app(router)
handler = lambda_handler(app)
