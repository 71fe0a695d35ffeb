"""Adding spans to a run whose row is locked. REST, MCP and OTLP all end here."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Self

from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.domain.tree import RepairingTree, Tree, check_waiting, in_time_order, release
from cairn_shared.storage import pending, spans
from cairn_shared.storage.database import Connection


@dataclass
class Known:
    """What a run already has of some new spans and their parents."""

    stored: dict[str, Span]
    pending: dict[str, Span]

    def is_final(self, span_id: str | None) -> bool:
        return span_id in self.stored or (span_id in self.pending and not self.pending[span_id].in_flight)


@dataclass
class Growth:
    run: Run
    placed: list[Span]  # new, and in the tree
    waiting: list[Span]  # new, and outside it
    settled: list[Span]  # pending until now
    replaced: list[str]  # the steps in flight that new spans supersede

    def count(self) -> Self:
        """Bring the run's counts up to date, which comes before `write`."""
        run = self.run
        run.cursor += len(self.placed) + len(self.settled)
        run.pending_count += len(self.waiting) - len(self.settled) - len(self.replaced)
        for span in self.waiting:
            span.position = run.pending_revision = run.pending_revision + 1
        return self


def write(db: Connection, *planned: Growth) -> None:
    """At most one for each run. Their new rows share a statement."""
    for each in planned:
        if each.settled:
            pending.settle(db, each.run, each.settled)
        if each.settled or each.replaced:
            if each.run.pending_count == len(each.waiting):  # the usual end of a trace, and cheaper
                pending.clear(db, each.run)
            else:
                pending.delete(db, each.run, each.replaced + [span.span_id for span in each.settled])
    spans.insert(db, ((each.run, each.placed) for each in planned if each.placed))
    pending.insert(db, ((each.run, each.waiting) for each in planned if each.waiting))


def look_up(db: Connection, run: Run, arrivals: Sequence[Span]) -> Known:
    ids = {span.span_id for span in arrivals} | {span.parent_span_id for span in arrivals if span.parent_span_id}
    return Known(spans.find(db, run, ids), pending.find(db, run, ids))


def plan(db: Connection, run: Run, new: Sequence[Span], known: Known, *, repair: bool) -> Growth:
    """Decide where each span goes and count it in `run`, writing nothing. Without `repair`, it may raise `Misfit`."""
    finished = [span for span in new if not span.in_flight]
    ids = {span.span_id for span in new}
    can_place = any(span.parent_span_id is None or span.parent_span_id in known.stored for span in finished)
    earlier = pending.below(db, run, [span.span_id for span in finished]) if can_place else []
    candidates = [span for span in earlier if not span.in_flight] + finished

    if not can_place:
        tree, placed = Tree(run.cursor, known.stored.values(), {}), []
    elif repair:
        tree = _repairing_tree(db, run, known.stored)
        placed = tree.grow(in_time_order(candidates))
    else:
        tree = Tree(run.cursor, known.stored.values(), spans.child_counts(db, run, known.stored))
        placed = tree.grow(candidates)
    waiting = [span for span in new if span.span_id not in tree.spans]
    if waiting and not repair:
        _check_waiting(db, run, waiting, tree, known)
    return Growth(
        run,
        placed=[span for span in placed if span.span_id in ids],
        waiting=waiting,
        settled=[span for span in placed if span.span_id not in ids],
        replaced=list(ids & known.pending.keys()),
    ).count()


def settle_all(db: Connection, run: Run) -> None:
    """Bring everything that is pending into the tree."""
    if waiting := pending.outline(db, run):
        tree = _repairing_tree(db, run, spans.find(db, run, _parents_of(waiting)))
        settled = tree.grow(release(waiting, tree))
        write(db, Growth(run, placed=[], waiting=[], settled=settled, replaced=[]).count())


def _check_waiting(db: Connection, run: Run, waiting: Sequence[Span], tree: Tree, known: Known) -> None:
    """Refuse now what would keep a step in flight from ever ending."""
    reshaped = [span.span_id for span in waiting if _reshapes(span, known.pending.get(span.span_id))]
    around = {span.span_id: span for span in pending.below(db, run, reshaped)}
    around |= _with_ancestors(known.pending, lambda ids: pending.find(db, run, ids))
    above = spans.find(db, run, _parents_of(around.values()) - around.keys() - tree.spans.keys())
    check_waiting(waiting, around, above | tree.spans)


def _reshapes(span: Span, before: Span | None) -> bool:
    """Whether it ends a step in flight, or moves it."""
    return before is not None and (not span.in_flight or span.parent_span_id != before.parent_span_id)


def _repairing_tree(db: Connection, run: Run, parents: dict[str, Span]) -> RepairingTree:
    ancestors = _with_ancestors(parents, lambda ids: spans.find(db, run, ids))
    return RepairingTree(run.cursor, ancestors.values(), spans.child_counts(db, run, ancestors))


def _with_ancestors(level: dict[str, Span], find: Callable[[set[str]], dict[str, Span]]) -> dict[str, Span]:
    found = dict(level)
    while level := find(_parents_of(level.values()) - found.keys()):
        found |= level
    return found


def _parents_of(children: Collection[Span]) -> set[str]:
    return {span.parent_span_id for span in children if span.parent_span_id}
