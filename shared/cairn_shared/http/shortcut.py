"""Calls a simple endpoint directly. FastAPI looks at each parameter's type anew for each request, which is slow."""

import inspect
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi.routing import APIRoute
from starlette.requests import Request
from starlette.responses import Response

from cairn_shared.http.auth import signed_in

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


def with_shortcut(route: APIRoute, general: Handler) -> Handler:
    """`general` still answers any other endpoint, and a request with a value that is missing or invalid."""
    if not _is_simple(route):
        return general
    wants = route.dependant
    fields = [*wants.path_params, *wants.query_params]
    defaults = {field.name: field.default for field in fields if not field.field_info.is_required()}

    async def direct(request: Request) -> Response:
        sent = {**request.query_params, **request.path_params} if wants.query_params else request.path_params
        arguments = dict(defaults)
        for field in fields:
            if field.name in sent:
                arguments[field.name], findings = field.validate(sent[field.name], as_string=True)
                if findings:
                    return await general(request)
        if len(arguments) < len(fields):
            return await general(request)
        for caller in wants.dependencies:
            arguments[str(caller.name)] = await signed_in(request)
        if wants.request_param_name:
            arguments[wants.request_param_name] = request
        response: Response = await route.endpoint(**arguments)
        return response

    return direct


def _is_simple(route: APIRoute) -> bool:
    """Whether it returns a response, and takes only the request, its caller, and URL values under their own names."""
    wants, signature = route.dependant, inspect.signature(route.endpoint)
    values = {each.validation_alias or each.alias for each in (*wants.path_params, *wants.query_params)}
    known = {wants.request_param_name, *values, *(each.name for each in wants.dependencies)}
    return (
        signature.return_annotation is Response
        and all(each.call is signed_in and each.name for each in wants.dependencies)
        and signature.parameters.keys() <= known
    )
