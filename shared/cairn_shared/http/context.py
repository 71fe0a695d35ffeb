"""What every request gets: an id, a deadline, security headers, an answer to any failure, and one log line."""

import asyncio
import time
import traceback
import uuid
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cairn_shared import deadline
from cairn_shared.http import headers
from cairn_shared.http.failures import as_domain_error, error_response
from cairn_shared.logs import describe, logger
from cairn_shared.services.backend import current_backend

_DEFAULT_HEADERS = [(name.encode(), value.encode()) for name, value in headers.API.items()]
_HSTS = (b"strict-transport-security", headers.HSTS.encode())
_TIME_TO_ANSWER_S = 1.0


class RequestContext:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, request_id = time.perf_counter(), _begin(scope)
        scope["began"] = began
        record: dict[str, Any] = {"request_id": request_id, "method": scope["method"]}

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                record["status"] = message["status"]
                message["headers"] = _with_defaults(message.get("headers", []), request_id)
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        except Exception as cause:  # the last boundary: every failure is answered and logged
            error = as_domain_error(cause)
            record["reason"] = error.reason
            if error.code in ("internal", "unavailable"):
                record |= describe(cause)
            if "status" not in record:
                await error_response(scope, error, cause)(scope, receive, send_with_headers)
            _let_go(cause)
        # The route's template, never the path: a path holds the id that reads the run.
        record["route"] = getattr(scope.get("route"), "path", None)
        record["duration_ms"] = round((time.perf_counter() - began) * 1000, 1)
        await asyncio.sleep(0)  # the event loop sends the response when it next turns, and the log can wait for that
        (logger.error if "causes" in record else logger.info)("request", extra=record)


def _let_go(error: BaseException | None) -> None:
    """A failure and its frames refer to each other. They would keep the request's body until the next collection."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error.__traceback__ = None  # it also leads to the frame that caught it, which still runs
        error = error.__context__


def _begin(scope: Scope) -> str:
    if invocation := scope.get("aws.context"):
        deadline.set_time_left(invocation.get_remaining_time_in_millis() / 1000 - _TIME_TO_ANSWER_S)
    scope["request_id"] = request_id = str(invocation.aws_request_id if invocation else uuid.uuid4())
    return request_id


def _with_defaults(own: list[tuple[bytes, bytes]], request_id: str) -> list[tuple[bytes, bytes]]:
    named = {name for name, _ in own}
    added = [header for header in _DEFAULT_HEADERS if header[0] not in named]
    public_url = current_backend().settings.public_url
    if public_url is None or public_url.startswith("https:"):  # unset only behind CloudFront
        added.append(_HSTS)
    return [*own, *added, (b"x-request-id", request_id.encode())]
