"""What the GenAI conventions and OpenInference call each thing."""

from functools import lru_cache, partial
from typing import Any, NamedTuple

from cairn_shared.domain.errors import Invalid
from cairn_shared.domain.json_text import parse_json
from cairn_shared.domain.limits import MAX_TOKEN_COUNT
from cairn_shared.domain.otlp.bounds import check_json
from cairn_shared.domain.otlp.exported import Attributes

# In each tuple, the first that a span has wins.
TOOL = ("gen_ai.tool.name", "tool.name")
INPUT = ("gen_ai.tool.call.arguments", "input.value", "gen_ai.input.messages")
OUTPUT = ("gen_ai.tool.call.result", "output.value", "gen_ai.output.messages")
REPLY = ("llm.output_messages.0.message.content", "gen_ai.completion.0.content", "gen_ai.completion")
MODEL = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
RESPONSE_ID = "gen_ai.response.id"
_INPUT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_TOTAL_TOKENS = ("llm.token_count.total", "gen_ai.usage.total_tokens", "llm.usage.total_tokens")
_USAGE = frozenset(_INPUT_TOKENS + _OUTPUT_TOKENS + _TOTAL_TOKENS)

_CATEGORY_OF_KIND = {
    "llm": "reason", "chat": "reason", "text_completion": "reason", "generate_content": "reason",
    "tool": "tool", "execute_tool": "tool",
    "agent": "plan", "invoke_agent": "plan", "create_agent": "plan", "chain": "plan", "invoke_workflow": "plan",
    "retriever": "search", "retrieval": "search", "reranker": "search",
    "embedding": "analyze", "embeddings": "analyze", "evaluator": "analyze", "guardrail": "analyze",
}  # fmt: skip
_CATEGORY_BY_ATTRIBUTE = {
    "reason": {"gen_ai.request.model", "llm.model_name", *_USAGE},
    "net": {"http.request.method", "http.method", "rpc.system"},
    "read": {"db.system", "db.system.name"},
}
_KINDS = ("gen_ai.operation.name", "openinference.span.kind")
CATEGORY = "cairn.category"
_KNOWN = frozenset((*TOOL, *INPUT, *OUTPUT, *REPLY, *_KINDS, CATEGORY)).union(*_CATEGORY_BY_ATTRIBUTE.values())


class Keys(NamedTuple):
    """Which attribute holds each thing, in one span."""

    kinds: tuple[str, ...]
    tool: str | None
    input: str | None
    output: str | None
    usage: tuple[str | None, ...]  # tokens in, out and in total, if it has any of them
    has_category: bool
    likely_category: str


def keys_of(attributes: Attributes) -> Keys:
    present = _KNOWN.intersection(attributes)
    if None in attributes.values():  # an attribute without a value must not hide the next choice
        present = frozenset(key for key in present if attributes[key] is not None)
    return _keys_among(present)


@lru_cache(maxsize=256)  # an exporter's spans come in a few shapes
def _keys_among(present: frozenset[str]) -> Keys:
    first_of = partial(first, dict.fromkeys(present, True))
    likely = (name for name, keys in ({"tool": set(TOOL)} | _CATEGORY_BY_ATTRIBUTE).items() if keys & present)
    return Keys(
        kinds=tuple(key for key in _KINDS if key in present),
        tool=first_of(TOOL),
        input=first_of(INPUT),
        output=first_of(OUTPUT + REPLY),
        usage=tuple(map(first_of, (_INPUT_TOKENS, _OUTPUT_TOKENS, _TOTAL_TOKENS))) if _USAGE & present else (),
        has_category=CATEGORY in present,
        likely_category=next(likely, "meta"),
    )


def first(attributes: Attributes, keys: tuple[str, ...]) -> str | None:
    """The first of the keys that has a value."""
    for key in keys:
        if attributes.get(key) is not None:
            return key
    return None


def text_of(attributes: Attributes, keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if isinstance(value := attributes.get(key), str) and value.strip():
            return value
    return None


def category_of(attributes: Attributes, keys: Keys) -> str:
    for key in keys.kinds:
        if isinstance(kind := attributes[key], str) and (category := _CATEGORY_OF_KIND.get(kind.lower())):
            return category
    return keys.likely_category


def tokens_of(attributes: Attributes, keys: Keys) -> int | None:
    if not keys.usage:
        return None
    read, written, total = [_count(attributes[key]) if key else 0 for key in keys.usage]
    return min(MAX_TOKEN_COUNT, read + written or total) or None


def structured(value: Any) -> Any:
    """Attributes cannot nest, so exporters put JSON in a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            check_json(document := value.encode())
            return parse_json(document)
        except Invalid:
            pass
    return value


def _count(value: Any) -> int:
    if isinstance(value, str) and value.isascii() and value.isdigit():
        return int(value[:18])
    return int(value) if isinstance(value, (int, float)) and 0 < value <= MAX_TOKEN_COUNT else 0
