"""A run's own row."""

from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import NamedTuple

from cairn_shared.domain.ids import is_id
from cairn_shared.domain.run import Run
from cairn_shared.storage import artifacts
from cairn_shared.storage.database import Connection
from cairn_shared.storage.span_rows import array

_SELECT = f"""
    SELECT {artifacts.COLUMNS}, r.prompt, r.model, r.timing, r.started_at, r.ended_at, r.token_count,
           r.cursor, r.pending_count, r.pending_revision, r.has_parts, r.was_redacted
    FROM artifacts a JOIN runs r USING (pk) JOIN users u ON u.id = a.owner_id WHERE {artifacts.NOT_EXPIRED}"""
# Writers to one run take turns on this lock. The artifact's row comes first, as it does for a delete.
_LOCK = "FOR NO KEY UPDATE OF a, r"
_TRACE_LOCKS_PER_USER = 256
# What spans and a close can change.
_CHANGING = ("started_at", "ended_at", "token_count", "cursor", "pending_count", "pending_revision")
_progress_of = attrgetter(*_CHANGING)
_PROGRESS = f"{', '.join(_CHANGING)}, quiet_at"
_PROGRESS_VALUES = f"{'%s, ' * len(_CHANGING)}now() + make_interval(secs => %s)"


class New(NamedTuple):
    run: Run
    quiet_s: int
    trace_id: str | None = None


def find(db: Connection, run_id: str, *, lock: bool = False) -> Run | None:
    if not is_id(run_id):
        return None
    row = db.execute(f"{_SELECT} AND a.id = %s {_LOCK if lock else ''}", (run_id,)).fetchone()
    return Run(*row) if row else None


def find_by_pk(db: Connection, pk: int) -> Run | None:
    row = db.execute(f"{_SELECT} AND a.pk = %s", (pk,)).fetchone()
    return Run(*row) if row else None


def versions(db: Connection, run_ids: Collection[str]) -> dict[str, str]:
    """A value that changes with any write to the run or its access: the transactions that last wrote its two rows."""
    rows = db.execute(
        f"""SELECT a.id, a.xmin::text || ' ' || r.xmin::text FROM artifacts a JOIN runs r USING (pk)
            WHERE a.id = ANY(%s::text[]) AND {artifacts.NOT_EXPIRED}""",
        (array(run_ids),),
    )
    return dict(rows.fetchall())


def lock_one_quiet(db: Connection) -> Run | None:
    row = db.execute(f"{_SELECT} AND r.ended_at IS NULL AND r.quiet_at <= now() LIMIT 1 {_LOCK} SKIP LOCKED").fetchone()
    return Run(*row) if row else None


def lock_traces(db: Connection, owner_id: int, trace_ids: Collection[str]) -> dict[str, list[Run]]:
    """Each trace's runs, locked oldest first, as `artifacts.with_parts` locks them too.

    A lock on the trace itself keeps two requests from each making its run. Traces share those, as a server has few.
    """
    locks = sorted({int(trace_id, 16) % _TRACE_LOCKS_PER_USER for trace_id in trace_ids})
    # A statement of its own: only the next one sees what committed meanwhile.
    db.execute("SELECT pg_advisory_xact_lock(%s::integer, unnest(%s::integer[]))", (owner_id, array(locks)))
    # One probe for each trace. `+ 0` keeps the planner on its index, and `(SELECT …)` from planning anew each time.
    query = f"""SELECT * FROM unnest((SELECT %s::text[])) AS wanted, LATERAL (
                    {_SELECT} AND a.trace_id = wanted AND a.owner_id + 0 = %s ORDER BY a.pk + 0 {_LOCK}) AS part
                ORDER BY pk"""
    found: dict[str, list[Run]] = {trace_id: [] for trace_id in trace_ids}
    for trace_id, *row in db.execute(query, (array(trace_ids), owner_id)):
        found[trace_id].append(Run(*row))
    return found


def insert(db: Connection, new: Sequence[New]) -> None:
    """Sets each run's `pk`."""
    query = f"""WITH artifact AS (
                    INSERT INTO artifacts (id, type, owner_id, title, visibility, channel, on_behalf_of, trace_id,
                                           created_at, expires_at)
                    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s) RETURNING pk)
                INSERT INTO runs (pk, prompt, model, timing, {_PROGRESS})
                SELECT pk, %s, %s, %s, {_PROGRESS_VALUES} FROM artifact RETURNING pk"""
    rows = [
        (run.id, run.type, run.owner_id, run.title, run.visibility, run.channel, run.on_behalf_of, trace_id,
         run.created_at, run.expires_at, run.prompt, run.model, run.timing, *_progress_of(run), quiet_s)
        for run, quiet_s, trace_id in new
    ]  # fmt: skip
    if len(rows) == 1:  # a pipeline would cost more than it saves
        cursor = db.execute(query, rows[0])
    else:
        (cursor := db.cursor()).executemany(query, rows, returning=True)
    for each, result in zip(new, cursor.results(), strict=True):
        ((each.run.pk,),) = result


def save(db: Connection, run: Run, quiet_s: int = 0) -> None:
    query = f"UPDATE runs SET ({_PROGRESS}) = ({_PROGRESS_VALUES}) WHERE pk = %s"
    db.execute(query, (*_progress_of(run), quiet_s, run.pk))


def save_texts(db: Connection, run: Run) -> None:
    db.execute(
        """WITH artifact AS (UPDATE artifacts SET title = %(title)s WHERE pk = %(pk)s)
           UPDATE runs SET prompt = %(prompt)s, model = %(model)s WHERE pk = %(pk)s""",
        {"pk": run.pk, "title": run.title, "prompt": run.prompt, "model": run.model},
    )
