"""Readying a run document that anyone may have written: checked by the server's rules, ordered, and cut into parts."""

from cairn.documents import Json, encode, placed, time_after, without
from cairn.errors import CairnError
from cairn_shared.domain.errors import DomainError
from cairn_shared.domain.json_text import parse_json
from cairn_shared.domain.offline import place_document
from cairn_shared.domain.times import format_time


def arrange(document: Json, max_spans: int) -> list[Json]:
    """The run's parts, each with parents before their children, so that it can be sent in pages."""
    try:
        document = parse_json(encode(document))
        run, in_order = place_document(document)
    except DomainError as error:
        raise CairnError(error.message) from error
    except RecursionError as error:
        raise CairnError("it is nested too deeply") from error
    position = {span.span_id: span.position for span in in_order}
    spans = sorted(document.get("spans", ()), key=lambda span: position[span["span_id"]])
    if len(spans) <= max_spans:
        return [document | {"spans": spans}]
    header = without(document, "ended_at") | {"started_at": format_time(run.started_at)}
    parts = [header | {"spans": spans[:max_spans]}]
    for first in range(max_spans, len(spans), max_spans):
        parts.append(_later_part(without(header, "token_count"), spans[first : first + max_spans]))
    return parts


def _later_part(header: Json, spans: list[Json]) -> Json:
    start, held = min(span["start_offset_ms"] for span in spans), {span["span_id"] for span in spans}
    moved = [placed(span, start, has_parent=span.get("parent_span_id") in held) for span in spans]
    return header | {"started_at": time_after(header["started_at"], start), "spans": moved}
