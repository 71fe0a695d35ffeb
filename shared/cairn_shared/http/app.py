"""From routers to an ASGI app, and from that to a Lambda handler."""

from collections.abc import Callable
from typing import Any

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit
from fastapi import APIRouter, FastAPI
from fastapi.middleware.asyncexitstack import AsyncExitStackMiddleware
from mangum import Mangum
from starlette.middleware import Middleware
from starlette.types import ASGIApp

from cairn_shared.http.context import RequestContext

LambdaHandler = Callable[[dict[str, Any], Any], dict[str, Any]]


class _App(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """Without FastAPI's layers for failures, as `RequestContext` answers them all."""
        app: ASGIApp = AsyncExitStackMiddleware(self.router)
        for layer, args, options in reversed(self.user_middleware):
            app = layer(app, *args, **options)
        return app


def build_app(*routers: APIRouter, **options: Any) -> FastAPI:
    return _App(
        routes=[route for router in routers for route in router.routes],
        middleware=[Middleware(RequestContext)],
        openapi_url=None,
        redirect_slashes=False,  # such a redirect would be built from the Host header
        telemetry={"tracing": False, "metrics": False, "logs": False},  # it would export paths, which hold ids
        **options,
    )


def lambda_handler(app: FastAPI) -> LambdaHandler:
    # No response counts as text: escaping can double a JSON body and pass Lambda's 6 MB, while base64 cannot.
    adapter = Mangum(app, lifespan="off", text_mime_types=["none/none"])

    def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
        response = adapter(event, context)
        count_failure(response["statusCode"])
        return response

    return handler


def count_failure(status: int) -> None:
    """Lambda's own metrics see an answered failure as a success."""
    if name := {429: "RateLimited", 500: "InternalErrors", 503: "Unavailable"}.get(status):
        metrics = EphemeralMetrics(namespace="Cairn")
        metrics.add_metric(name, MetricUnit.Count, 1)
        metrics.flush_metrics()
