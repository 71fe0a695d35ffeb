"""The routers that functions declare their routes on."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import orjson
from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match
from starlette.types import Scope

from cairn_shared.domain.errors import invalid
from cairn_shared.http.auth import signed_in
from cairn_shared.http.body import BoundedRequest, media_type_of
from cairn_shared.http.shortcut import Handler, with_shortcut
from cairn_shared.http.threads import in_thread
from cairn_shared.http.turns import turn

NEEDS_TOKEN: dict[str, Any] = {"security": [{"token": []}]}


class Route(APIRoute):
    """Checks the credential before it reads the body, reads the body within its limit, and waits its turn."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint if inspect.iscoroutinefunction(endpoint) else _threaded(endpoint), **options)

    @property
    def needs_caller(self) -> bool:
        return any(dependency.call is signed_in for dependency in self.dependant.dependencies)

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """Most routes are tried in vain, and the pattern alone says so sooner."""
        return super().matches(scope) if self.path_regex.match(scope["path"]) else (Match.NONE, {})

    def get_route_handler(self) -> Handler:
        handle, needs_caller = with_shortcut(self, super().get_route_handler()), self.needs_caller

        async def guarded(plain: Request) -> Response:
            request = BoundedRequest(plain.scope, plain.receive)
            if needs_caller:
                await signed_in(request)
            # Read here, as FastAPI would hide the cause of a failure.
            if self.body_field and await request.body():
                if media_type_of(request) != "application/json":
                    raise invalid("Content-Type", "unsupported_media_type", "must be application/json")
                await request.json()
            if request.method == "POST" and not self.body_field:  # it may read its own body, and then take its turn
                return await handle(request)
            async with turn(request):
                return await handle(request)

        return guarded


def _threaded(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(endpoint)
    async def run(**arguments: Any) -> Any:
        return await in_thread(endpoint, **arguments)

    return run


def new_router(tag: str) -> APIRouter:
    return APIRouter(route_class=Route, tags=[tag])


def json_response(content: object, status: int = 200) -> Response:
    """`content` is JSON already, or a view. Declare its type with `documented`."""
    body = content if isinstance(content, bytes) else orjson.dumps(content)
    return Response(body, status, media_type="application/json")


def documented(view: object) -> dict[str, Any]:
    """A route's `openapi_extra`. Unlike `response_model`, it costs nothing until the OpenAPI document is built."""
    return {"x-view": view}


def raw_body(*media_types: str) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads its own body."""
    return {
        "requestBody": {"content": {each: {"schema": {"type": "string", "format": "binary"}} for each in media_types}}
    }
