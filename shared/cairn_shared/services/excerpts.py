"""Reading in pieces that fit an agent's context window. Sizes are bytes of JSON."""

import base64
import codecs
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal

import orjson

from cairn_shared.domain.annotation_views import CommentView
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import NotFound, invalid
from cairn_shared.domain.presenting import span_view
from cairn_shared.domain.run import Run
from cairn_shared.domain.span import Span
from cairn_shared.domain.views import RunSummary
from cairn_shared.services import artifacts, comments, outputs, reactions, reading, search
from cairn_shared.services.access import readable_run
from cairn_shared.services.backend import Backend
from cairn_shared.services.outputs import Content
from cairn_shared.storage import pending, spans
from cairn_shared.storage.database import Connection

Json = dict[str, Any]
TextField = Literal["output", "args", "diff", "prompt"]

RESULT_BYTES = 32_000  # about 10,000 tokens
RANGE_BYTES = 20_000
PREVIEW_BYTES = 2_000  # of a prompt, or of one field of a span
MOST_ITEMS = 300  # more spans or comments than this never fit
_PAGE_BYTES = RESULT_BYTES - 500  # the rest is for a notice
_MOST_CATEGORIES = 40
_UTF8_CONTINUATION = bytes(range(0x80, 0xC0))


def brief(run: RunSummary) -> Json:
    """The run, with what could be long cut short."""
    stats, view = run["stats"], dict(run)
    if len(stats["categories"]) > _MOST_CATEGORIES:
        kept = stats["categories"][:_MOST_CATEGORIES]
        times = {category: ms for category, ms in stats["time_by_category_ms"].items() if category in kept}
        view |= {"stats": {**stats, "categories": kept, "time_by_category_ms": times}, "clipped": ["stats"]}
    return _clipped(view, "prompt")


def read_run(backend: Backend, caller: Caller, run_id: str, after: int, limit: int, *, bodies: bool) -> Json:
    """The run and a flat page of its log. `cursor` is the last position given."""
    with backend.db.connection() as db:
        run = readable_run(db, caller, run_id)
        if after:  # stats take a read of the whole run, which each page must not repeat
            head = _clipped(dict(reading.header(backend, db, caller, run)), "prompt")
        else:
            head = brief(reading.summary(backend, db, caller, run, spans.outline(db, run)))
        found = reading.log_page(db, caller, run, after, min(limit, MOST_ITEMS), outline=not bodies)

    def page(shown: Sequence[Json]) -> Json:
        cursor = after + len(shown)
        progress = {"cursor": cursor, "has_more": cursor < run.cursor, "pending_count": run.pending_count}
        return head | progress | {"bodies": bodies, "spans": list(shown)}

    return _first_page([_span_preview(span, bodies) for span in found], page)


def search_run(backend: Backend, caller: Caller, run_id: str, text: str, skip: int) -> Json:
    found = search.search_run(backend, caller, run_id, text)
    total = len(found["matches"])

    def page(shown: Sequence[object]) -> Json:
        rest = skip + len(shown)
        return {**found, "matches": list(shown), "total": total, "next_skip": rest if rest < total else None}

    return _first_page(found["matches"][skip:], page)


def find_text(backend: Backend, caller: Caller, run_id: str, span_id: str | None, field: TextField) -> Content:
    """`span_id` is a valid one: the storage takes no control character."""
    if span_id is None and field != "prompt":
        raise invalid("span_id", "invalid_span_id", "is required, unless field is `prompt`")
    if span_id is not None and field == "output":
        return outputs.find_output(backend, caller, run_id, span_id)
    with backend.db.connection() as db:
        run = readable_run(db, caller, run_id)
        if field == "prompt":
            text = (run.prompt or "").encode()
        else:
            found = _find_spans(db, run, [str(span_id)], bodies=True)
            if (span := found.get(str(span_id))) is None:
                raise NotFound("The run has no span with this id.", "unknown_span")
            text = (span.args or b"") if field == "args" else (span.diff or "").encode()
    if not text:
        raise NotFound(f"No {field} was captured.", f"no_{field}")
    return Content("", len(text), None, False, text)


def read_range(backend: Backend, content: Content, name: str, offset: int, limit: int) -> Json:
    """Bytes from `offset`, which counts from the end if it is negative. Text is cut between characters."""
    start = min(offset, content.size) if offset >= 0 else max(0, content.size + offset)
    data = outputs.read_content(backend, content, start, min(content.size, start + min(limit, RANGE_BYTES)))
    if content.is_binary:
        piece, end = {f"{name}_base64": base64.b64encode(data).decode()}, start + len(data)
    else:
        whole = data.lstrip(_UTF8_CONTINUATION)
        start += len(data) - len(whole)
        text = _start_of(codecs.getincrementaldecoder("utf-8")().decode(whole), RANGE_BYTES + PREVIEW_BYTES)
        piece, end = {name: text}, start + len(text.encode())
    return {"size": content.size, "offset": start, "next_offset": end if end < content.size else None} | piece


def read_artifact(backend: Backend, caller: Caller, artifact_id: str, run_id: str | None) -> Json:
    view: Json = {
        **artifacts.read_artifact(backend, caller, artifact_id, run_id),
        "reactions": reactions.list_reactions(backend, caller, artifact_id)["reactions"],
    }
    return _clipped(view, "produced_by", "reactions")


def read_comments(backend: Backend, caller: Caller, artifact_id: str, after: int, limit: int) -> Json:
    """Each whole, and with the `step` that it points at."""
    found = comments.list_comments(backend, caller, artifact_id, after, min(limit, MOST_ITEMS))
    steps = _steps(backend, caller, artifact_id, found["comments"])

    def page(shown: Sequence[Json]) -> Json:
        has_more = found["has_more"] or len(shown) < len(found["comments"])
        return {
            **found,
            "comments": list(shown),
            "cursor": shown[-1]["position"] if shown else after,
            "has_more": has_more,
        }

    views = [{**each, "step": steps.get(each["anchor_ref"].get("span_id", ""))} for each in found["comments"]]
    return _first_page(views, page)


def _steps(backend: Backend, caller: Caller, run_id: str, found: Sequence[CommentView]) -> dict[str, Json]:
    ids = {each["anchor_ref"]["span_id"] for each in found if "span_id" in each["anchor_ref"]}
    if not ids:
        return {}
    with backend.db.connection() as db:
        steps = _find_spans(db, readable_run(db, caller, run_id), ids)
    return {
        span_id: {"span_id": span_id, "category": span.category, "name": span.name, "tool": span.tool}
        for span_id, span in steps.items()
    }


def _find_spans(db: Connection, run: Run, ids: Collection[str], *, bodies: bool = False) -> dict[str, Span]:
    return pending.find(db, run, ids, bodies=bodies) | spans.find(db, run, ids, bodies=bodies)


def _span_preview(span: Span, bodies: bool) -> Json:
    view: Json = dict(span_view(span, bodies))
    if span.args and len(span.args) > PREVIEW_BYTES:
        view["args"] = span.args[: PREVIEW_BYTES * 2].decode(errors="ignore")
    if len(view.get("output_base64", "")) > PREVIEW_BYTES:  # the start of it tells a model nothing
        view |= {"output_base64": "", "clipped": ["output_base64"]}
    return _clipped(view, "args", "diff", "output")


def _clipped(view: Json, *fields: str) -> Json:
    """Cut these texts or lists to a preview, and name those that were cut in `clipped`."""
    for field in fields:
        whole = view.get(field)
        if isinstance(whole, str | list) and len(start := _start_of(whole, PREVIEW_BYTES)) < len(whole):
            view |= {field: start, "clipped": [*view.get("clipped", []), field]}
    return view


def _start_of(whole: Any, max_bytes: int) -> Any:
    """Of a text or a list."""
    return whole[: reading.fitting(whole[:max_bytes], orjson.dumps, max_bytes)[0]]


def _first_page(items: Sequence[Any], page: Callable[[Sequence[Any]], Json]) -> Json:
    count, _ = reading.fitting(items, lambda shown: orjson.dumps(page(shown)), _PAGE_BYTES)
    return page(items[:count])
