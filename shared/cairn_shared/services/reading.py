"""Reading a run, whole or by pages, within the response limit."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import orjson

from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import NotFound
from cairn_shared.domain.limits import MAX_BODY_BYTES
from cairn_shared.domain.presenting import run_header, span_tree, span_view
from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.domain.stats import run_stats
from cairn_shared.domain.views import RunHeader, RunSummary, RunView, SpanPage
from cairn_shared.services.access import readable_run
from cairn_shared.services.backend import Backend
from cairn_shared.storage import artifacts, references, spans
from cairn_shared.storage.database import Connection

MAX_PAGE_SPANS = 10_000
# Escapes make JSON a little larger than the rows say, and a page that comes out too large is encoded twice.
PAGE_BYTES = MAX_BODY_BYTES * 7 // 8
Item = TypeVar("Item")


def read_run(backend: Backend, caller: Caller | None, run_id: str, *, outline: bool = False) -> bytes:
    """A `RunView` as JSON."""
    with backend.db.connection() as db:
        run = readable_run(db, caller, run_id)
        bodies = not outline and spans.size(db, run) < 2 * MAX_BODY_BYTES
        found = spans.page(db, run, 0, run.cursor, 2 * MAX_BODY_BYTES) if bodies else spans.outline(db, run)
        head = summary(backend, db, caller, run, found)
        hide_withdrawn_products(db, caller, run, found)

    def encode(shown: Sequence[Span], bodies: bool = False) -> bytes:
        view: RunView = {**head, "cursor": len(shown), "bodies": bodies, "spans": span_tree(shown, bodies)}
        return orjson.dumps(view)

    if bodies and len(whole := encode(found, bodies=True)) <= MAX_BODY_BYTES:
        return whole
    return fitting(found, encode)[1]


def read_spans(
    backend: Backend, caller: Caller | None, run_id: str, after: int, limit: int, *, outline: bool = False
) -> bytes:
    """A `SpanPage` as JSON."""
    with backend.db.connection() as db:
        run = readable_run(db, caller, run_id)
        found = log_page(db, caller, run, after, limit, outline=outline)

    def encode(shown: Sequence[Span]) -> bytes:
        views = [span_view(span, not outline) for span in shown]
        page: SpanPage = {"spans": views, "cursor": after + len(shown), "status": run.status}
        return orjson.dumps(page)

    return fitting(found, encode)[1]


def log_page(
    db: Connection, caller: Caller | None, run: Run, after: int, limit: int = MAX_PAGE_SPANS, *, outline: bool = False
) -> list[Span]:
    if after >= run.cursor:
        return []
    until = after + min(limit, MAX_PAGE_SPANS)
    found = spans.outline(db, run, after, until) if outline else spans.page(db, run, after, until, PAGE_BYTES)
    hide_withdrawn_products(db, caller, run, found)
    return found


def fitting(
    items: Sequence[Item], encode: Callable[[Sequence[Item]], bytes], max_bytes: int = MAX_BODY_BYTES
) -> tuple[int, bytes]:
    """Encode as many of the first items as fit, and at least one. Returns how many, and the bytes."""
    count = len(items)
    while len(encoded := encode(items[:count])) > max_bytes and count > 1:
        count = max(1, int(0.97 * count * max_bytes / len(encoded)))
    return count, encoded


def header(backend: Backend, db: Connection, caller: Caller | None, run: Run) -> RunHeader:
    parts = references.parts_beside(db, run.pk) if run.has_parts else {}
    # A rotation since `run` was read has renewed these ids too, and the old link must not lead to them.
    if parts and artifacts.find(db, run.id) is None:
        raise NotFound
    shown = {side: part.shown(to_owner=run.is_readable_as_owner(caller)) for side, part in parts.items()}
    return run_header(run, backend.origin, shown.get("previous"), shown.get("next"))


def summary(backend: Backend, db: Connection, caller: Caller | None, run: Run, outline: Sequence[Span]) -> RunSummary:
    return {**header(backend, db, caller, run), "stats": run_stats(run, outline), "cursor": run.cursor}


def hide_withdrawn_products(db: Connection, caller: Caller | None, run: Run, found: Sequence[Span]) -> None:
    producers = [span for span in found if span.produced_artifact_id]
    if not producers:
        return
    products = references.produced_by_span(db, run.pk, [span.span_id for span in producers])
    to_owner = run.is_readable_as_owner(caller)
    for span in producers:
        if span.span_id in products:
            span.produced_artifact_id = products[span.span_id].shown(to_owner=to_owner)
        elif not to_owner:
            span.produced_artifact_id = None
