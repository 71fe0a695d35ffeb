"""Masks a run document in place, before it leaves the machine."""

import base64
import hashlib
import json
from collections.abc import Iterator
from typing import Any

from cairn_shared.domain import limits
from cairn_shared.domain.compact_json import compact_json
from cairn_shared.domain.masking.images import is_image
from cairn_shared.domain.masking.masker import Masker

_RUN_TEXTS = ("title", "prompt", "model", "on_behalf_of")
_SPAN_IDS = ("span_id", "parent_span_id")
_SPAN_TEXTS = (*_SPAN_IDS, "category", "name", "tool", "output", "output_media_type", "diff")
_Field = tuple[dict[str, Any], str, bytes]  # its owner, its key and its content


def masked_span_id(span_id: str) -> str:
    """The id that stands in for one that holds a secret.

    It depends on the id alone, so a child sent in a later request still finds its parent, and two ids stay distinct.
    """
    return "redacted-" + hashlib.sha256(_encode(span_id)).hexdigest()[:24]


def mask_run_document(masker: Masker, document: dict[str, Any], *, keep_id: str | None = None) -> int:
    """Mask a run document or an append body in place, and return how many secrets were replaced.

    Values of the wrong type are left for the server to refuse.
    """
    spans = [span for key in ("spans", "in_flight") for span in _objects(document.get(key))]
    texts = [*_texts([document], _RUN_TEXTS), *_texts(spans, _SPAN_TEXTS), *_encoded_outputs(spans)]
    args = [(span, "args", compact_json(span["args"])) for span in spans if span.get("args") is not None]
    masked = masker.mask([each for _, _, each in texts], [each for _, _, each in args], links=True, keep_id=keep_id)
    for (owner, key, before), after in zip(texts + args, masked.texts + masked.documents, strict=True):
        if after is not before:
            owner[key] = _masked_value(key, before, after)
    return masked.count


def _masked_value(key: str, before: bytes, after: bytes) -> object:
    if key == "args":
        return json.loads(after)
    if key == "output_base64":
        return base64.b64encode(after).decode()
    if key in _SPAN_IDS:
        return masked_span_id(_decode(before))
    return _decode(after)[: limits.MAX_CHARS.get(key)]  # the marker can be longer than the secret


def _encoded_outputs(spans: list[dict[str, Any]]) -> Iterator[_Field]:
    for span, key, encoded in _texts(spans, ("output_base64",)):
        try:
            output = base64.b64decode(encoded)
        except ValueError:  # the server will refuse it, but it would have left the machine by then
            output = encoded
        if not is_image(str(span.get("output_media_type")), output):
            yield span, key, output


def _texts(owners: list[dict[str, Any]], keys: tuple[str, ...]) -> list[_Field]:
    return [(owner, key, _encode(text)) for owner in owners for key in keys if isinstance(text := owner.get(key), str)]


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _decode(content: bytes) -> str:
    return content.decode(errors="surrogatepass")
