"""A run's figures, derived from its spans."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter

from cairn_shared.domain import times
from cairn_shared.domain.categories import legend_order
from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.domain.usage import count_tokens
from cairn_shared.domain.views import StatsView


def run_stats(run: Run, spans: Sequence[Span]) -> StatsView:
    self_times = self_time_by_category(spans)
    legend = legend_order(self_times)
    measured = run.timing == "measured"
    wall_time_ms = max(0, times.ms_between(run.started_at, run.ended_at or times.now()))
    return {
        "wall_time_ms": wall_time_ms if measured else None,
        "span_count": len(spans),
        "tool_call_count": len([span for span in spans if span.tool is not None]),
        "token_count": count_tokens(spans) if run.token_count is None else run.token_count,
        "categories": legend,
        "time_by_category_ms": {each: self_times[each] for each in legend if measured and self_times[each]},
    }


def extended_stats(run: Run, before: StatsView, new: Sequence[Span]) -> StatsView | None:
    """The stats after `new` was appended, if they are a sum: not if a span joins an earlier one or brings usage."""
    ids = {None, *(span.span_id for span in new)}
    if any(span.tokens or span.parent_span_id not in ids for span in new):
        return None
    added = run_stats(run, new)
    legend = legend_order(before["categories"] + added["categories"])
    self_times = Counter(before["time_by_category_ms"]) + Counter(added["time_by_category_ms"])
    return {
        "wall_time_ms": added["wall_time_ms"],
        "span_count": before["span_count"] + added["span_count"],
        "tool_call_count": before["tool_call_count"] + added["tool_call_count"],
        "token_count": before["token_count"] if run.token_count is None else run.token_count,
        "categories": legend,
        "time_by_category_ms": {each: self_times[each] for each in legend if self_times[each]},
    }


def self_time_by_category(spans: Sequence[Span]) -> dict[str, int]:
    """Each span's duration, less the union of its children's intervals. `spans` is in log order."""
    children: dict[str | None, list[Span]] = defaultdict(list)
    totals: dict[str, int] = defaultdict(int)
    for span in reversed(spans):
        children[span.parent_span_id].append(span)
        totals[span.category] += span.duration_ms
        if span.span_id in children:
            totals[span.category] -= _covered_ms(span, children[span.span_id])
    return totals


def _covered_ms(parent: Span, children: list[Span]) -> int:
    covered, reached, limit = 0, parent.start_offset_ms, parent.end_offset_ms
    for child in sorted(children, key=attrgetter("start_offset_ms")):
        start = child.start_offset_ms
        end = start + child.duration_ms if start + child.duration_ms < limit else limit
        if end > reached:
            covered += end - (start if start > reached else reached)
            reached = end
    return covered
