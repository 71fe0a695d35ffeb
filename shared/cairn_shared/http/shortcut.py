"""Calls a simple endpoint directly. FastAPI looks at each parameter's type anew for each request, which is slow."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi.routing import APIRoute
from starlette.requests import Request
from starlette.responses import Response

from cairn_shared.http.auth import signed_in

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


def with_shortcut(route: APIRoute, general: Handler) -> Handler:
    """For an endpoint that takes only the request, its caller and single values of the URL.

    Any other endpoint is left to `general`, and so is a request with a value that is missing or invalid.
    """
    wants = route.dependant
    callers = [each.name or "" for each in wants.dependencies if each.call is signed_in]
    if route.body_field or wants.header_params or wants.cookie_params or len(callers) < len(wants.dependencies):
        return general
    fields = [*wants.path_params, *wants.query_params]
    required = {field.name for field in fields if field.field_info.is_required()}

    async def direct(request: Request) -> Response:
        sent = {**request.query_params, **request.path_params} if wants.query_params else request.path_params
        arguments = {}
        for field in fields:
            if field.name in sent:
                arguments[field.name], findings = field.validate(sent[field.name], as_string=True)
                if findings:
                    return await general(request)
            elif field.name in required:
                return await general(request)
        for name in callers:
            arguments[name] = await signed_in(request)
        if wants.request_param_name:
            arguments[wants.request_param_name] = request
        response: Response = await route.endpoint(**arguments)
        return response

    return direct
