"""JSON that keeps key order and every digit of an integer."""

import codecs
import re
from typing import Any

from pydantic_core import from_json, to_json

from cairn_shared.domain.errors import invalid
from cairn_shared.domain.limits import MAX_ARGS_DEPTH

# An escaped backslash and a whole pair are matched too, so that neither is taken for a lone half.
_ESCAPES = re.compile(rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)
_ANY_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ALWAYS_FIT = frozenset((str, int, bool, type(None)))


def without_lone_surrogates(document: bytes) -> bytes:
    if not _ANY_SURROGATE.search(document):
        return document
    return _ESCAPES.sub(lambda match: match[1] or rb"\ufffd", document)


def parse_json(document: bytes) -> Any:
    try:
        return from_json(without_lone_surrogates(document.removeprefix(codecs.BOM_UTF8)), allow_inf_nan=False)
    except ValueError as error:
        raise invalid("body", "invalid_json", f"is not valid JSON: {error}") from None


def encode_args(args: Any) -> bytes:
    """Raises ValueError for what a reader could not be given back."""
    encoded = to_json(args)
    if type(args) is dict and _ALWAYS_FIT.issuperset(map(type, args.values())):  # as most are
        return encoded
    if encoded.count(b"[") + encoded.count(b"{") > MAX_ARGS_DEPTH and _is_too_deep(args):
        raise ValueError(f"must be at most {MAX_ARGS_DEPTH} levels deep")
    if encoded.find(b"Infinity") >= 0 or encoded.find(b"NaN") >= 0:  # for bytes, `in` is slower
        try:
            from_json(encoded, allow_inf_nan=False)
        except ValueError:
            raise ValueError("must hold only finite numbers") from None
    return encoded


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_ARGS_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for children in inner if not isinstance(children, str) for child in children
                 if isinstance(child, dict | list)]  # fmt: skip
    return bool(level)
