"""Outputs that come in parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import Invalid, TooLarge, Unavailable, invalid
from cairn_shared.domain.ids import is_id, new_id
from cairn_shared.domain.intake import set_output_bytes
from cairn_shared.domain.limits import MAX_OUTPUT_BYTES
from cairn_shared.domain.requests import SpanIn
from cairn_shared.domain.span import Span
from cairn_shared.logs import describe, logger
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_batches import blob_threads
from cairn_shared.storage import uploads
from cairn_shared.storage.blobs import upload_key


@dataclass
class Parts:
    """The uploads that one request names."""

    joined: list[str] = field(default_factory=list)
    # For each span (by index) whose parts an earlier request used up: the run that they went to.
    used_by: dict[int, int] = field(default_factory=dict)


def upload_part(backend: Backend, caller: Caller, data: bytes) -> str:
    caller.require("write")
    upload_id = new_id()
    with backend.db.connection() as db:  # the row first, so that the reaper knows of the bytes
        uploads.insert(db, upload_id, caller.user_id, len(data))
    backend.blobs.put({upload_key(upload_id): data})
    return upload_id


def join_parts(backend: Backend, caller: Caller, sent: Sequence[SpanIn], spans: Sequence[Span]) -> Parts:
    """Give each span that names parts its output."""
    wanted = {index: each.output_parts for index, each in enumerate(sent) if each.output_parts is not None}
    if not wanted:
        return Parts()
    with backend.db.connection() as db:
        found = uploads.find(db, caller.user_id, {part for ids in wanted.values() for part in ids if is_id(part)})
    parts = Parts()
    for index, ids in wanted.items():
        if not found.keys() >= set(ids):
            raise unknown_upload(index)
        if run_pk := max((found[part].used_by_pk or 0 for part in ids), default=0):
            parts.used_by[index] = run_pk
    if sum(found[part].size for ids in wanted.values() for part in ids) > MAX_OUTPUT_BYTES:
        raise TooLarge(f"The output_parts of one request may add up to {MAX_OUTPUT_BYTES} bytes.", "output_too_large")

    unused = {index: ids for index, ids in wanted.items() if index not in parts.used_by}
    parts.joined = list({part for ids in unused.values() for part in ids})
    data = dict(zip(parts.joined, blob_threads.map(backend.blobs.get, map(upload_key, parts.joined)), strict=True))
    for index, ids in unused.items():
        set_output_bytes(spans[index], b"".join(data[part] for part in ids))
    return parts


def discard_parts(backend: Backend, parts: Parts) -> None:
    """After the commit. The parts are unmasked, so they go now; the reaper tries again if that fails."""
    try:
        list(blob_threads.map(lambda part: backend.blobs.delete(upload_key(part)), parts.joined))
    except Unavailable as error:
        logger.warning("upload parts were not deleted", extra=describe(error))


def unknown_upload(index: int) -> Invalid:
    complaint = "names an upload that is not yours, was used already, or is over a day old"
    return invalid(f"spans[{index}].output_parts", "unknown_upload", complaint)
