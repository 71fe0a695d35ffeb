"""One request's spans, from what was sent to stored rows. Creating a run and appending to one share this."""

from collections.abc import Sequence
from dataclasses import dataclass

from cairn_shared.domain import intake
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import Conflict, Invalid, Violation
from cairn_shared.domain.ids import is_id
from cairn_shared.domain.requests import SpanIn, StepIn
from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.domain.span_masking import RunTexts, mask_spans
from cairn_shared.domain.tree import Misfit
from cairn_shared.services import growth
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_writes import BlobWrites
from cairn_shared.services.uploads import Parts, join_parts, unknown_upload
from cairn_shared.storage import artifacts, pending, references, spans, uploads
from cairn_shared.storage.database import Connection


@dataclass
class Page:
    spans: list[Span]
    in_flight: list[Span]
    parts: Parts
    blobs: dict[str, bytes]
    masked: int


def prepare(
    backend: Backend, caller: Caller, run_id: str, texts: RunTexts, sent: Sequence[SpanIn], steps: Sequence[StepIn] = ()
) -> Page:
    """All the work that needs no lock. `texts` is masked in place."""
    caller.require("write")
    intake.check_request_bound(max(len(sent), len(steps)), backend.settings.max_spans_per_request)
    finished, in_flight = intake.to_spans(sent), intake.to_spans(steps, "in_flight")
    parts = join_parts(backend, caller, sent, finished)
    masked = mask_spans(backend.masker, finished + in_flight, [texts], keep_id=run_id)
    intake.check_field_size("prompt", texts.prompt)
    return Page(finished, in_flight, parts, intake.spill_outputs(finished), masked)


def store(backend: Backend, db: Connection, blob_writes: BlobWrites, run: Run, page: Page) -> list[Span]:
    """Add the page to the locked run, and return its finished spans that are new."""
    intake.check_spans(page.spans, run.started_ms)
    intake.check_spans(page.in_flight, run.started_ms, "in_flight")
    known = growth.look_up(db, run, page.spans + page.in_flight)
    _check_repeats(db, run, page, known)
    new = [span for span in page.spans if not known.is_final(span.span_id)]
    finishing = {span.span_id for span in new}
    steps = [step for step in page.in_flight if step.span_id not in finishing and not known.is_final(step.span_id)]

    if added := sum(span.span_id not in known.pending for span in new + steps):
        intake.check_run_bound(run.cursor + run.pending_count + added, backend.settings.max_spans_per_run)
    try:
        planned = growth.plan(db, run, new + steps, known, repair=False)
    except Misfit as misfit:
        raise misfit.within(spans=page.spans, in_flight=page.in_flight) from None
    _link_produced(db, run, page, finishing)

    blob_writes.keep(run, (span.output_sha256 for span in new))
    growth.write(db, planned)
    if page.parts.joined:
        uploads.mark_used(db, page.parts.joined, run.pk)
    return new


def _check_repeats(db: Connection, run: Run, page: Page, known: growth.Known) -> None:
    """A span may be sent again only unchanged."""
    repeated = [span.span_id for span in page.spans if known.is_final(span.span_id)]
    stored = spans.find(db, run, repeated, bodies=True) | pending.find(db, run, repeated, bodies=True)
    for index, span in enumerate(page.spans):
        first = stored.get(span.span_id)
        if index in page.parts.used_by:
            if first is None or page.parts.used_by[index] != run.pk:
                raise unknown_upload(index)
            span.output, span.output_sha256 = first.output, first.output_sha256
        if first is not None and not span.has_content_of(first):
            raise Conflict(f"spans[{index}] has the span_id of a stored span with other content.", "span_conflict")


def _link_produced(db: Connection, run: Run, page: Page, new_ids: set[str]) -> None:
    producers = [
        (index, span.span_id, span.produced_artifact_id)
        for index, span in enumerate(page.spans)
        if span.produced_artifact_id and span.span_id in new_ids
    ]
    if not producers:
        return
    owned = artifacts.owned_by(db, run.owner_id, {artifact_id for *_, artifact_id in producers if is_id(artifact_id)})
    if foreign := [f"spans[{index}].produced_artifact_id" for index, _, each in producers if each not in owned]:
        raise Invalid(
            *(Violation(field, "unknown_artifact", f"{field} names no artifact of yours") for field in foreign)
        )
    references.add_produced(db, run.pk, ((span_id, owned[each], each) for _, span_id, each in producers))
