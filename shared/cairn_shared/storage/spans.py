"""The spans that are in a run's tree."""

from collections.abc import Collection, Iterable, Sequence

from cairn_shared.domain.errors import NotFound
from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.storage import span_rows
from cairn_shared.storage.database import Connection
from cairn_shared.storage.span_rows import BODIES, OUTLINE, SIZE, array, content_of

_HEAD = "span_id, parent_span_id, category, name, tool, start_offset_ms, duration_ms, depth, seq, position"
_OWN_TYPES = {
    "run_pk": "int8",
    "parent_span_id": "text",
    "start_offset_ms": "int8",
    "depth": "int4",
    "seq": "int4",
    "position": "int4",
    "ends_siblings": "bool",
}
_IN_RANGE = span_rows.in_range("position")


def insert(db: Connection, placed: Iterable[tuple[Run, Sequence[Span]]]) -> None:
    rows = [
        (run.pk, span.parent_span_id, span.start_offset_ms, span.depth, span.seq, span.position, ends,
         *content_of(span))
        for run, spans in placed
        for span, ends in zip(spans, span_rows.ends_siblings(spans), strict=True)
    ]  # fmt: skip
    span_rows.insert(db, "spans", _OWN_TYPES, rows)


def find(db: Connection, run: Run, ids: Collection[str], *, bodies: bool = False) -> dict[str, Span]:
    if not run.cursor or not ids:
        return {}
    # One probe of the primary key for each id, however long the run is.
    query = f"""SELECT found.* FROM unnest(%(ids)s::text[]) AS wanted, LATERAL (
                    SELECT {_HEAD}, {BODIES if bodies else OUTLINE} FROM spans
                    WHERE run_pk = %(run)s AND span_id = wanted LIMIT 1) AS found"""
    return {span.span_id: span for span in span_rows.select(db, query, {"run": run.pk, "ids": array(ids)})}


def child_counts(db: Connection, run: Run, parent_ids: Collection[str]) -> dict[str | None, int]:
    """Of these parents, and of the top level under None."""
    if not run.cursor:
        return {}
    rows = db.execute(
        """SELECT parent, last.seq + 1 FROM unnest(%s::text[]) AS parent, LATERAL (
               SELECT seq FROM spans WHERE run_pk = %s AND coalesce(parent_span_id, '') = parent AND ends_siblings
               ORDER BY seq DESC LIMIT 1) AS last""",
        (array(["", *parent_ids]), run.pk),
    )
    return {parent or None: count for parent, count in rows}


def outline(db: Connection, run: Run, after: int = 0, until: int | None = None) -> list[Span]:
    """In log order and without bodies. Spans appended since `run` was read are left out."""
    if not run.cursor:
        return []
    query = f"SELECT {_HEAD}, {OUTLINE} FROM spans WHERE {_IN_RANGE} ORDER BY position"
    return _select_range(db, query, run, after, until or run.cursor)


def page(db: Connection, run: Run, after: int, until: int, max_bytes: int) -> list[Span]:
    """With bodies, up to and including the span that passes `max_bytes`."""
    query = span_rows.page_query(f"{_HEAD}, {BODIES}", f"spans WHERE {_IN_RANGE}", "position")
    return _select_range(db, query, run, after, until, max_bytes=max_bytes)


def size(db: Connection, run: Run) -> int:
    (row,) = db.execute(f"SELECT coalesce(sum({SIZE}), 0) FROM spans WHERE run_pk = %s", (run.pk,))
    return int(row[0])


def _select_range(db: Connection, query: str, run: Run, after: int, until: int, **others: int) -> list[Span]:
    until = min(until, run.cursor)
    found = span_rows.select(db, query, {"run": run.pk, "after": after, "until": until} | others, until - after)
    if until > after and not found:  # deleted since `run` was read, which must not look like the end of the log
        raise NotFound
    return found
