"""Creating a run, finished or open."""

import hashlib
from datetime import datetime, timedelta

from cairn_shared.domain import times
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import Conflict, invalid
from cairn_shared.domain.ids import new_id
from cairn_shared.domain.requests import RunIn
from cairn_shared.domain.run import Run
from cairn_shared.domain.span_masking import RunTexts
from cairn_shared.domain.views import WrittenRun
from cairn_shared.services import pages
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_writes import transaction_with_blobs
from cairn_shared.services.close import end_of
from cairn_shared.services.reading import summary
from cairn_shared.services.uploads import discard_parts
from cairn_shared.storage import idempotency, references, runs, spans
from cairn_shared.storage.database import Connection


class _KeyTaken(Exception):
    """A request with the same key committed while this one was being prepared."""


def create_run(backend: Backend, caller: Caller, sent: RunIn, idempotency_key: str | None = None) -> WrittenRun:
    caller.require("write")
    if not idempotency_key:
        return _create(backend, caller, sent, None)
    # The body is not masked yet, so the key salts its hash. Without defaults, a later release's fields leave it alone.
    request_hash = _hash(idempotency_key + sent.model_dump_json(exclude_defaults=True))
    attempt = idempotency.Attempt(caller.user_id, _hash(idempotency_key), request_hash)
    while (first := _replay(backend, caller, attempt)) is None:
        try:
            return _create(backend, caller, sent, attempt)
        except _KeyTaken:
            continue
    return first


def new_run(backend: Backend, caller: Caller, run_id: str, texts: RunTexts, started_at: datetime) -> Run:
    """An open run with the deployment's defaults, not yet stored."""
    return Run(
        pk=0, id=run_id, type="trajectory", owner_id=caller.user_id, owner_name=caller.name, title=texts.title,
        visibility="link", channel=caller.channel, on_behalf_of=texts.on_behalf_of, created_at=times.now(),
        expires_at=expiry(backend, None), prompt=texts.prompt, model=texts.model, timing="measured",
        started_at=started_at,
    )  # fmt: skip


def expiry(backend: Backend, expires_in_s: int | None) -> datetime | None:
    seconds = expires_in_s or backend.settings.default_expires_in_s
    return times.now() + timedelta(seconds=seconds) if seconds else None


def _create(backend: Backend, caller: Caller, sent: RunIn, attempt: idempotency.Attempt | None) -> WrittenRun:
    if sent.mode == "open" and sent.ended_at:
        raise invalid("ended_at", "invalid_ended_at", "is given when an open run is closed")
    run_id, texts = new_id(), RunTexts(sent.title, sent.prompt, sent.model, sent.on_behalf_of)
    page = pages.prepare(backend, caller, run_id, texts, sent.spans)
    run = new_run(backend, caller, run_id, texts, sent.started_at or times.now())
    run.timing, run.token_count = sent.timing, sent.token_count
    run.visibility, run.expires_at = sent.visibility, expiry(backend, sent.expires_in_s)
    run.ended_at = end_of(run, page.spans, sent.ended_at) if sent.mode == "batch" else None

    with transaction_with_blobs(backend, page.blobs) as (db, blob_writes):
        if earlier := _lock_earlier_part(db, caller, sent.continues) if sent.continues else None:
            run.restrict_to(earlier)
        runs.insert(db, [runs.New(run, backend.settings.quiet_s)])
        if attempt and not idempotency.record(db, attempt, run, page.masked):
            raise _KeyTaken
        if earlier:
            references.link_parts(db, earlier, run)
        stored = pages.store(backend, db, blob_writes, run, page)
        runs.save(db, run, backend.settings.quiet_s)
        created = summary(backend, db, caller, run, stored)
    discard_parts(backend, page.parts)
    return {**created, "masked": page.masked}


def _lock_earlier_part(db: Connection, caller: Caller, earlier_id: str) -> Run:
    earlier = runs.find(db, earlier_id, lock=True)
    if earlier is None or not earlier.is_owned_by(caller):
        raise invalid("continues", "unknown_run", "names no run of yours")
    return earlier


def _replay(backend: Backend, caller: Caller, attempt: idempotency.Attempt) -> WrittenRun | None:
    with backend.db.connection() as db:
        if (outcome := idempotency.find(db, attempt)) is None:
            return None
        if outcome.request_hash != attempt.request_hash:
            raise Conflict("This Idempotency-Key was used with another body.", "idempotency_key_reused")
        if (run := runs.find_by_pk(db, outcome.run_pk)) is None:
            raise Conflict("This Idempotency-Key made a run that has expired.", "idempotency_key_reused")
        if run.id != outcome.run_id and not run.is_readable_as_owner(caller):
            raise Conflict("This Idempotency-Key made a run whose link was since replaced.", "idempotency_key_reused")
        run.hide_texts_from(caller)
        return {**summary(backend, db, caller, run, spans.outline(db, run)), "masked": outcome.masked}


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
