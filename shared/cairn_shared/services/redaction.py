"""Taking out a secret that masking missed.

Blobs are stored before the rows that use them, and only a batch is held in memory at a time. So the work is done twice:
first with no lock, to store the new blobs, and then in the one transaction that rewrites the rows. What was masked
the first time cannot have changed by the second, or the artifact would have had a new id.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from cairn_shared.domain import intake
from cairn_shared.domain.artifact import Artifact, Body
from cairn_shared.domain.artifact_views import Redacted, link
from cairn_shared.domain.body import MaskedBody, mask_body, mask_bytes
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import Conflict, Invalid, NotFound, TooLarge, invalid
from cairn_shared.domain.limits import MAX_OUTPUT_BYTES, MIB
from cairn_shared.domain.masking import Masker
from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.domain.span_masking import RunTexts, mask_spans
from cairn_shared.services.artifact_access import lock_with_parts, managed_artifact
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_batches import await_all, by_blob_bytes, start_reads, start_writes
from cairn_shared.services.blob_cleanup import free_blobs_now
from cairn_shared.services.comment_redaction import redact_comments
from cairn_shared.services.outputs import Content, read_content
from cairn_shared.services.reading import PAGE_BYTES
from cairn_shared.services.sharing import renew_links
from cairn_shared.storage import artifacts, blob_refs, redaction, runs, spans
from cairn_shared.storage.database import Connection

_PAGE_SPANS = 1_000
_BATCH_BYTES = 2 * MIB


def redact(backend: Backend, caller: Caller, artifact_id: str, text: str) -> Redacted:
    """All of it or nothing, in every part of a run. The old link and the old bytes are gone when it returns."""
    with backend.db.connection() as db:
        parts = artifacts.with_parts(db, managed_artifact(db, caller, artifact_id).pk)
        work = _Redaction(backend, db, text, Masker.only([text]))
        try:
            work.store_blobs(parts)
            with db.transaction():
                artifact, locked = lock_with_parts(db, caller, artifact_id)
                if not {part.id for part in locked} <= {part.id for part in parts}:
                    raise Conflict("A part was added to the run in the meantime. Try again.", "run_changed")
                if not (masked := sum(map(work.rewrite, locked))):
                    raise _not_found(work.left_in_span_ids)
                renew_links(db, locked)
        finally:
            if work.claims and not db.broken:  # else the reaper drops them
                blob_refs.release(db, work.claims.values())
    free_blobs_now(backend)
    return {**link(artifact, backend.origin), "masked": masked, "left_in_span_ids": work.left_in_span_ids}


def _not_found(in_span_ids: int) -> Invalid:
    where = "occurs only in span ids, which cannot change" if in_span_ids else "does not occur here"
    return invalid("text", "text_not_found", f"{where}. Nothing was changed, and the link still works.")


class _MaskedBlob(NamedTuple):
    sha256: str
    size: int
    masked: int


@dataclass
class _Redaction:
    backend: Backend
    db: Connection
    text: str
    masker: Masker
    left_in_span_ids: int = 0
    claims: dict[str, int] = field(default_factory=dict)  # of the new blobs
    _blobs: dict[tuple[str, str | None], _MaskedBlob] = field(default_factory=dict)  # by old hash and media type

    def store_blobs(self, parts: Sequence[Artifact]) -> None:
        for run in [self._closed_run(part) for part in parts if part.type == "trajectory"]:
            for page in self._pages(run):
                self._mask_page(page)
        for part in parts:
            if body := artifacts.find_body(self.db, part.pk):
                self._mask_body(part, body)

    def rewrite(self, part: Artifact) -> int:
        """Returns the number of places masked."""
        masked = redact_comments(self.backend, self.db, part, self.text)  # first, as it reads the old texts
        if body := artifacts.find_body(self.db, part.pk):
            new = self._mask_body(part, body)
            redaction.save_body(self.db, part.pk, new.title, new.body)
            self._refer_to(set(new.blobs), part)
            return masked + new.masked
        return masked + self._rewrite_run(self._closed_run(part))

    def _rewrite_run(self, run: Run) -> int:
        redaction.mark_redacted(self.db, run.pk)
        texts = RunTexts(run.title, run.prompt, run.model, run.on_behalf_of)
        if masked := mask_spans(self.masker, [], [texts]):
            intake.check_field_size("Once masked, the prompt", texts.prompt)
            redaction.save_run_texts(self.db, run.pk, texts)
        used: set[str] = set()
        for page in self._pages(run):
            new_page, count = self._mask_page(page)
            redaction.save_spans(self.db, run.pk, [new for new, old in zip(new_page, page, strict=True) if new != old])
            used |= {span.output_sha256 for span in new_page if span.output_sha256}
            self.left_in_span_ids += sum(self.text in span.span_id for span in page)
            masked += count
        self._refer_to(used, run)
        return masked

    def _closed_run(self, part: Artifact) -> Run:
        if (run := runs.find(self.db, part.id)) is None:
            raise NotFound
        if run.status == "open":
            raise Conflict("The run is still open. Make it private now, and redact it once it is closed.", "run_open")
        return run

    def _pages(self, run: Run) -> Iterator[list[Span]]:
        after = 0
        while page := spans.page(self.db, run, after, after + _PAGE_SPANS, PAGE_BYTES):
            yield page
            after = page[-1].position

    def _mask_page(self, page: Sequence[Span]) -> tuple[list[Span], int]:
        # Annotations point at span ids, so the masker is not shown them.
        copies = [structs.replace(span, span_id="", parent_span_id=None) for span in page]
        masked = mask_spans(self.masker, copies)
        for batch in by_blob_bytes(page, _BATCH_BYTES):
            self._mask_blobs(batch)
        for copy, span in zip(copies, page, strict=True):
            copy.span_id, copy.parent_span_id = span.span_id, span.parent_span_id
            intake.check_field_size("Once masked, a span's args", copy.args)
            intake.check_field_size("Once masked, a span's diff", copy.diff)
            if span.output_sha256:
                copy.output_sha256, copy.output_size, count = self._blobs[span.output_sha256, span.output_media_type]
                masked += count
        self._store(intake.spill_outputs(copies))  # the marker can be longer than the secret
        return copies, masked

    def _mask_blobs(self, batch: Sequence[Span]) -> None:
        unseen = {(span.output_sha256, span.output_media_type) for span in batch if span.output_sha256}
        unseen = unseen.difference(self._blobs)
        reads, changed = start_reads(self.backend, (sha256 for sha256, _ in unseen)), {}
        await_all(reads.values())
        for sha256, media_type in unseen:
            data, masked = mask_bytes(self.masker, reads[sha256].result(), media_type)
            if len(data) > MAX_OUTPUT_BYTES:
                raise TooLarge(f"Once masked, an output is larger than {MAX_OUTPUT_BYTES} bytes.", "output_too_large")
            new = _MaskedBlob(hashlib.sha256(data).hexdigest() if masked else sha256, len(data), masked)
            self._blobs[sha256, media_type] = new
            if masked:
                changed[new.sha256] = data
        self._store(changed)

    def _mask_body(self, part: Artifact, body: Body) -> MaskedBody:
        data = read_content(self.backend, Content(*body), 0, body.size)
        new = mask_body(self.masker, part.title or "", data, body.media_type)
        self._store(new.blobs)
        return new

    def _store(self, blobs: Mapping[str, bytes]) -> None:
        """The second pass finds nothing left to store."""
        if new := {sha256: data for sha256, data in blobs.items() if sha256 not in self.claims}:
            self.claims |= blob_refs.claim(self.db, new)
            await_all(start_writes(self.backend, new).values())

    def _refer_to(self, used: set[str], part: Artifact) -> None:
        blob_refs.attach(self.db, [self.claims[sha256] for sha256 in used & self.claims.keys()], part.pk)
        blob_refs.keep_only(self.db, used, part.pk)
