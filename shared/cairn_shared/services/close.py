"""Closing a run, at its owner's word or after a quiet time."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import invalid
from cairn_shared.domain.limits import MAX_EPOCH_MS
from cairn_shared.domain.requests import CloseIn
from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.domain.views import WrittenRun
from cairn_shared.services import growth
from cairn_shared.services.access import lock_own_run
from cairn_shared.services.backend import Backend
from cairn_shared.services.reading import summary
from cairn_shared.storage import runs, spans
from cairn_shared.storage.database import Connection

_MOST_CLOSED_AT_ONCE = 1_000


def close_run(backend: Backend, caller: Caller, run_id: str, sent: CloseIn) -> WrittenRun:
    with backend.db.transaction() as db:
        run = lock_own_run(db, caller, run_id)
        outline = close_locked(db, run, sent) if run.status == "open" else spans.outline(db, run)
        run.hide_texts_from(caller)
        return {**summary(backend, db, caller, run, outline), "masked": 0}


def close_quiet_runs(backend: Backend) -> int:
    """Returns how many it closed."""
    for closed in range(_MOST_CLOSED_AT_ONCE):
        with backend.db.transaction() as db:
            if (run := runs.lock_one_quiet(db)) is None:
                return closed
            close_locked(db, run, CloseIn())
    return _MOST_CLOSED_AT_ONCE


def close_locked(db: Connection, run: Run, sent: CloseIn) -> list[Span]:
    """Returns the final outline."""
    growth.settle_all(db, run)
    outline = spans.outline(db, run)
    run.ended_at = end_of(run, outline, sent.ended_at)
    if sent.token_count is not None:
        run.token_count = sent.token_count
    runs.save(db, run)
    return outline


def end_of(run: Run, all_spans: Sequence[Span], sent: datetime | None) -> datetime:
    """Never the time of the request, so that batch and incremental ingest agree."""
    if sent is None:
        last_end = max((span.end_offset_ms for span in all_spans), default=0)
        return run.started_at + timedelta(milliseconds=min(last_end, MAX_EPOCH_MS - run.started_ms))
    if sent < run.started_at:
        raise invalid("ended_at", "invalid_ended_at", "must not be before started_at, which defaults to now")
    return sent
