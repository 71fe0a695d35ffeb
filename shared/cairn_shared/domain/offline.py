"""A run document read without a server, by the same rules."""

from datetime import timedelta
from typing import Any

from cairn_shared.domain import intake, times
from cairn_shared.domain.presenting import run_header, span_tree
from cairn_shared.domain.requests import RunIn
from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.domain.stats import run_stats
from cairn_shared.domain.tree import Misfit, Tree, check_waiting
from cairn_shared.domain.views import RunView
from cairn_shared.domain.violations import validated


def read_document(document: dict[str, Any]) -> RunView:
    """What `GET /v1/runs/{id}` would give, with every output whole. Raises `DomainError` as the server would."""
    run, spans = place_document(document)
    stats, tree = run_stats(run, spans), span_tree(spans, bodies=True)
    return {**run_header(run, ""), "stats": stats, "cursor": len(spans), "bodies": True, "spans": tree}


def place_document(document: dict[str, Any]) -> tuple[Run, list[Span]]:
    """The run as it would be stored, and its spans in log order."""
    sent, now = validated(RunIn, document), times.now()
    started_at = sent.started_at or now
    spans = _placed(intake.to_spans(sent.spans), times.epoch_ms(started_at))
    last_end = timedelta(milliseconds=max((span.end_offset_ms for span in spans), default=0))
    run = Run(
        pk=0, id="", type="trajectory", owner_id=0, owner_name="", title=sent.title, visibility="private",
        channel="api", on_behalf_of=sent.on_behalf_of, created_at=now, expires_at=None, prompt=sent.prompt,
        model=sent.model, timing=sent.timing, started_at=started_at, ended_at=sent.ended_at or started_at + last_end,
        token_count=sent.token_count,
    )  # fmt: skip
    return run, spans


def _placed(spans: list[Span], started_ms: int) -> list[Span]:
    intake.check_spans(spans, started_ms)
    tree = Tree(0, (), {})
    try:
        placed = tree.grow(spans)
        check_waiting([span for span in spans if span.span_id not in tree.spans], {}, tree.spans)
    except Misfit as misfit:
        raise misfit.within(spans=spans) from None
    return placed
