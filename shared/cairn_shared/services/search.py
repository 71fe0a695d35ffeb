"""Searching everything in a run, large outputs included."""

import time
from collections.abc import Iterator, Sequence

from cairn_shared import deadline
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.limits import MIB
from cairn_shared.domain.run import Run
from cairn_shared.domain.search import Query
from cairn_shared.domain.span import Span
from cairn_shared.domain.views import Match, Matches
from cairn_shared.services import throttle
from cairn_shared.services.access import readable_run
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_batches import by_blob_bytes, start_reads
from cairn_shared.storage import spans

MAX_QUERY_CHARS = 256
MAX_MATCHES = 1_000
_MAX_SECONDS = 10
_COST_IN_WRITES = 10
_BATCH_BYTES = 16 * MIB
_BATCH_SPANS = 2_000


def search_run(backend: Backend, caller: Caller | None, run_id: str, text: str) -> Matches:
    """`truncated` says that it stopped early, at the most matches or the most time."""
    with backend.db.connection() as db:
        run = readable_run(db, caller, run_id)
    # Readers without an account share the run's allowance.
    throttle.count(backend, f"search:user:{caller.user_id}" if caller else f"search:run:{run.pk}", _COST_IN_WRITES)
    stop_at = time.monotonic() + min(_MAX_SECONDS, deadline.time_left() / 2)
    query, matches = Query(text), list[Match]()
    for batch in _batches(backend, run):
        if time.monotonic() > stop_at:
            return {"matches": matches, "truncated": True}
        matches += _search_batch(backend, query, batch)
        if len(matches) > MAX_MATCHES:
            return {"matches": matches[:MAX_MATCHES], "truncated": True}
    return {"matches": matches, "truncated": False}


def _batches(backend: Backend, run: Run) -> Iterator[Sequence[Span]]:
    """The log, in pieces whose rows and blobs fit in memory."""
    after = 0
    while after < run.cursor:
        with backend.db.connection() as db:
            page = spans.page(db, run, after, after + _BATCH_SPANS, _BATCH_BYTES)
        after = page[-1].position
        yield from by_blob_bytes(page, _BATCH_BYTES)


def _search_batch(backend: Backend, query: Query, batch: Sequence[Span]) -> Iterator[Match]:
    blobs = start_reads(backend, filter(None, (span.output_sha256 for span in batch if not span.output_is_binary)))
    for span in batch:
        yield from query.in_fields(span)
        if span.output_sha256 in blobs and (match := query.in_output(span, blobs[span.output_sha256].result())):
            yield match
