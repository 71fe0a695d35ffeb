"""Which run an `Idempotency-Key` made."""

from typing import NamedTuple

from cairn_shared.domain.run import Run
from cairn_shared.storage.database import Connection


class Attempt(NamedTuple):
    user_id: int
    key_hash: bytes
    request_hash: bytes


class Outcome(NamedTuple):
    request_hash: bytes
    run_pk: int
    masked: int
    run_id: str  # before any rotation


def find(db: Connection, attempt: Attempt) -> Outcome | None:
    row = db.execute(
        "SELECT request_hash, run_pk, masked, run_id FROM idempotency_keys WHERE user_id = %s AND key_hash = %s",
        (attempt.user_id, attempt.key_hash),
    ).fetchone()
    return Outcome(*row) if row else None


def record(db: Connection, attempt: Attempt, run: Run, masked: int) -> bool:
    """False if another request took the key first; this waits for that one to commit."""
    inserted = db.execute(
        "INSERT INTO idempotency_keys VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING",
        (*attempt, run.pk, masked, run.id),
    )
    return inserted.rowcount == 1
