"""JSON of anything that a transcript or an agent can hold."""

import json


def compact_json(value: object) -> bytes:
    """Keeps integers of any length, NaN for the validator to refuse, and half an emoji as its escape."""
    from pydantic_core import to_json  # here, so that importing the SDK does not wait for it

    try:
        return to_json(value)
    except ValueError:  # six times slower, `json` also takes half an emoji and deep nesting
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
