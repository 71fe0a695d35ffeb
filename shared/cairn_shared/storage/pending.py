"""The spans that are not yet in a run's tree. Stored with absolute times, and read as offsets from the run's start."""

from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter

from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.storage import span_rows
from cairn_shared.storage.database import Connection
from cairn_shared.storage.span_rows import BODIES, CONTENT, CONTENT_TYPES, OUTLINE, array, content_of

_HEAD = "span_id, parent_span_id, category, name, tool, start_ms - %(origin)s, duration_ms, 0, 0, revision"
_TIMES = "span_id, parent_span_id, '', '', NULL, start_ms - %(origin)s, duration_ms"
_PLACE = ("span_id", "parent_span_id", "duration_ms", "depth", "seq", "position")
_OWN_TYPES = {"run_pk": "int8", "is_indexed": "bool", "parent_span_id": "text", "start_ms": "int8", "revision": "int8"}


def insert(db: Connection, waiting: Iterable[tuple[Run, Sequence[Span]]]) -> None:
    rows = []
    for run, spans in waiting:
        origin, is_indexed = run.started_ms, _is_indexed(run)
        rows += [
            (run.pk, is_indexed, span.parent_span_id, origin + span.start_offset_ms, span.position, *content_of(span))
            for span in spans
        ]
    span_rows.insert(db, "pending_spans", _OWN_TYPES, rows)


def delete(db: Connection, run: Run, ids: Collection[str]) -> None:
    db.execute("DELETE FROM pending_spans WHERE run_pk = %s AND span_id = ANY(%s::text[])", (run.pk, array(ids)))


def clear(db: Connection, run: Run) -> None:
    db.execute("DELETE FROM pending_spans WHERE run_pk = %s", (run.pk,))


def settle(db: Connection, run: Run, placed: Sequence[Span]) -> None:
    """Copy these into the tree as one set. Their bodies never leave the database."""
    content = ", ".join("place.duration_ms" if name == "duration_ms" else f"p.{name}" for name in CONTENT_TYPES)
    places = [*(map(attrgetter(name), placed) for name in _PLACE), span_rows.ends_siblings(placed)]
    db.execute(
        f"""INSERT INTO spans (run_pk, parent_span_id, start_offset_ms, depth, seq, position, ends_siblings, {CONTENT})
            SELECT p.run_pk, place.parent_span_id, p.start_ms - %s, depth, seq, position, ends_siblings, {content}
            FROM (SELECT unnest(%s::text[]), unnest(%s::text[]), unnest(%s::int8[]), unnest(%s::int4[]),
                         unnest(%s::int4[]), unnest(%s::int4[]), unnest(%s::bool[]))
                     AS place ({", ".join(_PLACE)}, ends_siblings),
                 LATERAL (SELECT * FROM pending_spans WHERE run_pk = %s AND span_id = place.span_id LIMIT 1) AS p""",
        (run.started_ms, *map(array, places), run.pk),
    )


def find(db: Connection, run: Run, ids: Collection[str], *, bodies: bool = False) -> dict[str, Span]:
    query = f"""SELECT found.* FROM unnest(%(ids)s::text[]) AS wanted, LATERAL (
                    SELECT {_HEAD}, {BODIES if bodies else OUTLINE} FROM pending_spans
                    WHERE run_pk = %(run)s AND span_id = wanted LIMIT 1) AS found"""
    return {span.span_id: span for span in _select(db, run, query, ids=array(ids))} if ids else {}


def outline(db: Connection, run: Run) -> list[Span]:
    """In the order they were sent, with only what placing them takes: ids and times."""
    query = f"SELECT {_TIMES} FROM pending_spans WHERE run_pk = %(run)s ORDER BY revision"
    return _select(db, run, query, run.pending_count)


def below(db: Connection, run: Run, parent_ids: Collection[str]) -> list[Span]:
    """The part of the `outline` that hangs under these, however deep. Of a trace, it may be more."""
    if not _is_indexed(run):
        return outline(db, run) if _any_under(db, run, parent_ids) else []
    # `OFFSET 0` makes it one probe of the index for each parent.
    children = """LATERAL (SELECT span_id, parent_span_id, start_ms, duration_ms, revision FROM pending_spans
                           WHERE run_pk + 0 = %(run)s AND parent_span_id = above.span_id AND is_indexed
                           OFFSET 0) AS child"""
    query = f"""WITH RECURSIVE found AS (
                    SELECT child.* FROM unnest(%(ids)s::text[]) AS above (span_id), {children} UNION
                    SELECT child.* FROM found AS above, {children})
                SELECT {_TIMES} FROM found ORDER BY revision"""
    return _select(db, run, query, ids=array(parent_ids)) if parent_ids else []


def page(db: Connection, run: Run, after: int, max_bytes: int) -> list[Span]:
    """Those changed since revision `after`, with bodies, up to and including the one that passes `max_bytes`."""
    changed = f"pending_spans WHERE {span_rows.in_range('revision')} {'AND is_indexed' if _is_indexed(run) else ''}"
    query = span_rows.page_query(f"{_HEAD}, {BODIES}", changed, "revision")
    return _select(db, run, query, after=after, until=run.pending_revision, max_bytes=max_bytes)


def _is_indexed(run: Run) -> bool:
    """By parent and by revision."""
    return run.channel != "otlp"


def _any_under(db: Connection, run: Run, parent_ids: Collection[str]) -> bool:
    # `IS TRUE` keeps the planner from making it a join, which would read every row before it answers.
    query = """SELECT FROM pending_spans
               WHERE run_pk = %s AND (parent_span_id IN (SELECT unnest(%s::text[]))) IS TRUE LIMIT 1"""
    return bool(run.pending_count and parent_ids) and db.execute(query, (run.pk, array(parent_ids))).rowcount == 1


def _select(db: Connection, run: Run, query: str, rows: int = 0, /, **parameters: object) -> list[Span]:
    if not run.pending_count:
        return []
    return span_rows.select(db, query, {"run": run.pk, "origin": run.started_ms} | parameters, rows)
