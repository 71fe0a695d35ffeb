"""Run documents: the JSON body of `POST /v1/runs`, held as plain dicts."""

import json
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from cairn_shared.domain import times
from cairn_shared.domain.compact_json import compact_json

Json = dict[str, Any]


def encode(value: object, *, ascii_only: bool = False) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() if ascii_only else compact_json(value)


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def present(fields: Json, names: tuple[str, ...]) -> Json:
    """Those of the named fields that have a value."""
    return {name: fields[name] for name in names if fields.get(name) is not None}


def time_after(moment: str, offset_ms: int) -> str:
    return times.format_time(times.parse_time(moment) + timedelta(milliseconds=offset_ms))


def ms_between(earlier: str, later: str) -> int:
    return times.ms_between(times.parse_time(earlier), times.parse_time(later))


def flatten(tree: Iterable[Any]) -> Iterator[Json]:
    for span in tree:
        yield without(span, "children")
        yield from flatten(span.get("children") or ())


def placed(step: Json, part_start_ms: int, *, has_parent: bool) -> Json:
    """The step as one part of a run holds it: timed from the part's start, at top level if its parent is elsewhere."""
    start = step["start_offset_ms"] - part_start_ms
    moved = step | {"start_offset_ms": max(start, 0)}
    if start < 0 and "duration_ms" in step:
        moved["duration_ms"] = max(1, step["duration_ms"] + start)
    return moved if has_parent else without(moved, "parent_span_id")
