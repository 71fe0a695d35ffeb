"""An endpoint gets the same arguments with the shortcut as from FastAPI."""

import asyncio
import random
from typing import Annotated, Literal

import httpx
import pytest
from fastapi import APIRouter, FastAPI, Path, Query, Request, Response
from fastapi.routing import APIRoute

from cairn_shared.http.routing import Route, json_response

VALUES = ("", "0", "1", "-1", "007", "1.0", "1e3", " 2", "9" * 30, "a", "b", "a b", "é", "\0", "null", "long text")


def echo(
    request: Request,
    id: str,
    row: Annotated[int, Path(ge=1)],
    q: Annotated[str, Query(max_length=4)],
    after: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    view: Literal["a", "b"] = "a",
    run: str | None = None,
) -> Response:
    return json_response(repr((request.method, id, row, q, after, view, run)))


def renamed(id: str, row: int, start: Annotated[int, Query(alias="after")] = 0) -> Response:
    return json_response(repr(start))


def with_query_as_default(id: str, row: int, after: int = Query(3)) -> Response:
    return json_response(repr(after))


def with_a_list(id: str, row: int, q: Annotated[list[str] | None, Query()] = None) -> Response:
    return json_response(repr(q))


def with_the_response(id: str, row: int, response: Response) -> Response:
    return json_response(id)


def returning_data(id: str, row: int) -> int:
    return row


async def answers(route_class, endpoint, requests):
    router = APIRouter(route_class=route_class)
    router.get("/{id}/{row}")(endpoint)
    transport = httpx.ASGITransport(FastAPI(routes=router.routes))
    async with httpx.AsyncClient(transport=transport, base_url="http://cairn.test") as client:
        responses = [await client.get(path, params=query) for path, query in requests]
    return [(response.status_code, response.json()) for response in responses]


@pytest.mark.parametrize(
    "endpoint", [echo, renamed, with_query_as_default, with_a_list, with_the_response, returning_data]
)
def test_random_urls_get_the_same_answers(endpoint):
    rng, names = random.Random(1), ("q", "q", "q", "after", "view", "run", "id", "row", "request", "other")
    requests = [
        (
            f"/{rng.choice(['x', '%C3%A9', '1'])}/{rng.choice(['1', '22', '22', '0', 'x'])}",
            [(rng.choice(names), rng.choice(VALUES)) for _ in range(rng.randrange(5))],
        )
        for _ in range(400)
    ]
    expected = asyncio.run(answers(APIRoute, endpoint, requests))
    assert {status for status, _ in expected} == {200, 422}
    assert asyncio.run(answers(Route, endpoint, requests)) == expected
