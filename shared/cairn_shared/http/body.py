"""Reading a request's body within its limit."""

import time
import zlib
from typing import Any

from starlette.requests import Request

from cairn_shared import deadline
from cairn_shared.domain.errors import TooLarge, invalid
from cairn_shared.domain.json_text import parse_json
from cairn_shared.domain.limits import MAX_BODY_BYTES
from cairn_shared.http.threads import in_thread
from cairn_shared.services.backend import current_backend
from cairn_shared.services.tokens import confirm

_SLOW_S = 1
_GZIP = 16 + zlib.MAX_WBITS
_GZIP_MAGIC = b"\x1f\x8b"


class BoundedRequest(Request):
    """Refuses a body that is too large, before or after gzip, without holding more of it than the limit."""

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            self._body = await read_body(self, MAX_BODY_BYTES)
        return self._body

    async def json(self) -> Any:
        if not hasattr(self, "_json"):
            self._json = parse_json(await self.body())
        return self._json


def media_type_of(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_body(request: Request, limit: int) -> bytes:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise _too_large(limit)
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            raise _too_large(limit)
    body = b"".join(chunks)
    if "aws.context" not in request.scope:  # here, unlike on Lambda, a slow upload does not use up the time for work
        deadline.set_time_left(deadline.DEFAULT_S)
    # The credential was checked before the body, and a sender can hold that back until long after a revocation.
    if (caller := request.scope.get("caller")) and time.perf_counter() - request.scope["began"] > _SLOW_S:
        await in_thread(confirm, current_backend(), caller)

    encoding = request.headers.get("content-encoding", "identity").lower()
    # API Gateway unzips a body, and may leave the header that says it is zipped.
    if encoding == "identity" or (encoding == "gzip" and "aws.event" in request.scope and body[:2] != _GZIP_MAGIC):
        return body
    if encoding != "gzip":
        raise invalid("Content-Encoding", "unsupported_encoding", "must be gzip, or left out")
    return _gunzip(body, limit)


def _gunzip(body: bytes, limit: int) -> bytes:
    stream = zlib.decompressobj(_GZIP)
    try:
        plain = stream.decompress(body, limit + 1)
    except zlib.error:
        raise invalid("body", "invalid_gzip", "is not valid gzip") from None
    if len(plain) > limit:
        raise _too_large(limit)
    if not stream.eof or stream.unused_data:
        raise invalid("body", "invalid_gzip", "must be exactly one complete gzip member")
    return plain


def _too_large(limit: int) -> TooLarge:
    return TooLarge(
        f"The request body is larger than the limit of {limit} bytes. "
        "Send fewer spans in each request, and large outputs through /v1/uploads; `cairn share` does both.",
        "body_too_large",
    )
