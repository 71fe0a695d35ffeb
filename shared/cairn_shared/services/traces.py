"""Storing what an OpenTelemetry exporter sent. One trace is one run, until a close or the span ceiling."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cairn_shared.domain import times
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.ids import new_id
from cairn_shared.domain.intake import spill_outputs
from cairn_shared.domain.otlp.exported import ExportedSpan
from cairn_shared.domain.otlp.translate import Report, Trace, cut_to_limits, rebase, translate
from cairn_shared.domain.requests import CloseIn
from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.domain.span_masking import RunTexts, mask_spans
from cairn_shared.services import growth
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_writes import BlobWrites, transaction_with_blobs
from cairn_shared.services.close import close_locked
from cairn_shared.services.ingest import new_run
from cairn_shared.storage import references, runs
from cairn_shared.storage.database import Connection

MAX_TRACES_PER_REQUEST = 2_000  # each takes its own statements, and the request has a deadline


def store_traces(backend: Backend, caller: Caller, exported: Sequence[ExportedSpan]) -> Report:
    """All in one transaction, and durable on return."""
    caller.require("write")
    report = Report()
    traces = translate(exported, report)
    for trace in traces[MAX_TRACES_PER_REQUEST:]:
        report.refused[f"a request may carry {MAX_TRACES_PER_REQUEST} traces"] += len(trace.spans)
    if not (traces := traces[:MAX_TRACES_PER_REQUEST]):
        return report
    all_spans = [span for trace in traces for span in trace.spans]
    mask_spans(backend.masker, all_spans, [trace.texts for trace in traces])
    for trace in traces:
        cut_to_limits(trace, report)
    with transaction_with_blobs(backend, spill_outputs(all_spans)) as (db, blob_writes):
        runs_of = runs.lock_traces(db, caller.user_id, [trace.trace_id for trace in traces])
        unwritten = _Unwritten(db)
        for trace in traces:
            _TraceWriter(backend, db, blob_writes, unwritten, caller, trace, runs_of[trace.trace_id], report).write()
        unwritten.write()
    return report


@dataclass
class _Unwritten:
    """Rows held back so that traces share round trips: an exporter's batch can be hundreds of one-span traces."""

    db: Connection
    new_runs: list[runs.New] = field(default_factory=list)
    planned: list[growth.Growth] = field(default_factory=list)

    def write(self) -> None:
        if self.new_runs:
            runs.insert(self.db, self.new_runs)
        growth.write(self.db, *self.planned)
        self.new_runs, self.planned = [], []


@dataclass
class _TraceWriter:
    backend: Backend
    db: Connection
    blob_writes: BlobWrites
    unwritten: _Unwritten
    caller: Caller
    trace: Trace
    parts: list[Run]  # the trace's runs, oldest first
    report: Report

    def __post_init__(self) -> None:
        self._known = [growth.look_up(self.db, run, self.trace.spans) for run in self.parts]

    def write(self) -> None:
        new = self._without_repeats()
        while new:
            run = self._open_run(new[0])
            room = self.backend.settings.max_spans_per_run - run.cursor - run.pending_count
            if room > 0:
                self._add(run, new[:room])
                new = new[room:]
            if new:
                self.unwritten.write()
                close_locked(self.db, run, CloseIn())
                self._known[-1] = growth.look_up(self.db, run, new)

    def _without_repeats(self) -> list[Span]:
        new = self.trace.spans
        for run, known in zip(self.parts, self._known, strict=True):
            had = known.stored | known.pending
            for span in new:
                if (first := had.get(span.span_id)) and not _is_repeat(span, first, run):
                    self.report.refused["a stored span has its id"] += 1
            new = [span for span in new if span.span_id not in had]
        return new

    def _open_run(self, earliest: Span) -> Run:
        """A new run has no `pk` until it is stored, with its first spans counted."""
        previous = self.parts[-1] if self.parts else None
        if previous and previous.status == "open":
            return previous
        texts = RunTexts(previous.title, previous.prompt, previous.model) if previous else RunTexts()
        run = new_run(self.backend, self.caller, new_id(), texts, times.from_epoch_ms(earliest.start_offset_ms))
        if previous:  # what the owner chose for a trace holds for the rest of it
            run.visibility, run.expires_at = previous.visibility, previous.expires_at
            if previous.was_redacted:  # an agent repeats its history in each call, and with it the secret
                run.visibility = "private"
        self._take_texts(run, is_earliest=True)
        self.parts.append(run)
        self._known.append(growth.Known({}, {}))
        return run

    def _add(self, run: Run, new: list[Span]) -> None:
        self.blob_writes.keep(run, (span.output_sha256 for span in new))  # first: nothing below refuses a span
        is_earliest = new[0].start_offset_ms < run.started_ms
        if self._take_texts(run, is_earliest) and run.pk:
            runs.save_texts(self.db, run)
        if is_earliest and not run.cursor:
            run.started_at = times.from_epoch_ms(new[0].start_offset_ms)
        rebase(new, run.started_ms, self.report)
        for earlier in self._known[:-1]:  # a parent in an earlier run will never come to this one
            for span in new:
                if span.parent_span_id in earlier.stored:
                    span.parent_span_id = None

        self.unwritten.planned.append(growth.plan(self.db, run, new, self._known[-1], repair=True))
        self._save(run)

    def _save(self, run: Run) -> None:
        settings = self.backend.settings
        quiet_s = min(settings.otlp_quiet_s, settings.quiet_s) if run.cursor else settings.quiet_s
        if run.pk:
            runs.save(self.db, run, quiet_s)
            return
        self.unwritten.new_runs.append(runs.New(run, quiet_s, self.trace.trace_id))
        if len(self.parts) > 1:
            self.unwritten.write()
            references.link_parts(self.db, self.parts[-2], run)

    def _take_texts(self, run: Run, is_earliest: bool) -> bool:
        """The prompt is provisional until a span enters the tree. Returns whether anything changed."""
        before, found, source = (run.title, run.prompt, run.model), self.trace.texts, self.trace.prompt
        if source and (
            not run.prompt or (not run.cursor and not source.is_guess and (source.from_root or is_earliest))
        ):
            run.prompt = found.prompt
        run.model = run.model or found.model
        if not run.prompt:
            run.title = run.title or found.title
        return before != (run.title, run.prompt, run.model)


def _is_repeat(span: Span, first: Span, run: Run) -> bool:
    """`span` has offsets from the epoch. Its parent and start may have been repaired, so they are not compared."""
    return span.name == first.name and max(1, span.end_offset_ms - run.started_ms) == first.end_offset_ms
