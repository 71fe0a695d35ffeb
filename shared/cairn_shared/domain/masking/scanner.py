"""Runs the rules over bytes. Only kingfisher's offline scanner is used, never its validators."""

import re
import threading
from array import array
from collections.abc import Callable, Iterator
from itertools import islice

from kingfisher_sdk import Finding, Scanner

from cairn_shared.domain.masking import encoded
from cairn_shared.domain.masking.catalog import LOOSE_PROVIDER, PROVIDER
from cairn_shared.domain.masking.ranges import Range
from cairn_shared.domain.masking.rule_cache import load_rules
from cairn_shared.domain.masking.rules import RULES
from cairn_shared.domain.masking.values import is_dummy_token, is_placeholder, reads_as_words
from cairn_shared.domain.masking.views import without_nul

# A long text is scanned in windows, which bounds the findings held at once and the cost of a pattern's worst case.
# With both margins it stays within 64 KiB, past which the scanner can take 50 times as long for each finding.
_WINDOW = 54 * 1024
_LOOK_BACK = 1024
_LOOK_AHEAD = 8 * 1024
# Goes first, or the scanner would take a leading byte-order mark as its cue to transcode, and offsets would be wrong.
_LEAD = b"\n"
_REST_OF_TOKEN = re.compile(rb"[A-Za-z0-9]*")
_BASE64 = re.compile(rb"[A-Za-z0-9+/]+")
_BLOB = 100
_DECODED_AT_ONCE = 64  # most hold nothing, which one scan shows

_loading = threading.Lock()
_scanner: Scanner | None = None


def load() -> Scanner:
    """The process's one scanner, which threads may share."""
    global _scanner
    if _scanner is None:
        with _loading:
            _scanner = _scanner or Scanner(load_rules(), base64=False)  # its own pass is slower, and needs padding
    return _scanner


def candidates(text: bytes) -> list[Range]:
    """Every place where a rule fires, before any is judged."""
    return [_range(finding, 0) for finding in load().scan(_LEAD + text)]


def secrets(text: bytes, *, base64: bool = True, check_time: Callable[[], None] = lambda: None) -> Iterator[Range]:
    """The secrets in a text that has no NUL. `check_time` is called before each window, and may raise."""
    start = covered = 0
    encoded_starts = array("q")
    while start < len(text):
        check_time()
        for found, rule in _findings(text, start, start + _WINDOW):
            if rule == encoded.RULE:
                encoded_starts.append(found[0])
            # Passing over what lies inside a secret keeps the work linear when triggers are packed together.
            elif found[1] > covered and (secret := _judge(text, found, rule)):
                covered = max(covered, secret[1])
                yield secret
        start = max(start + _WINDOW, covered)
    if base64:
        yield from _encoded_secrets(encoded.readings(text, encoded_starts), check_time)


def _encoded_secrets(readings: Iterator[tuple[Range, bytes]], check_time: Callable[[], None]) -> Iterator[Range]:
    while some := [(found, without_nul(decoded)) for found, decoded in islice(readings, _DECODED_AT_ONCE)]:
        check_time()
        joined = b"\n".join(decoded for _, decoded in some)
        if len(joined) > _WINDOW or candidates(joined):
            yield from (found for found, decoded in some if any(secrets(decoded, base64=False, check_time=check_time)))


def _findings(text: bytes, start: int, end: int) -> list[tuple[Range, str]]:
    """The findings that start in `text[start:end]`, in order, each with its rule."""
    offset = max(start - _LOOK_BACK, 0)
    located = {(_range(each, offset), each.rule_id) for each in load().scan(_LEAD + text[offset : end + _LOOK_AHEAD])}
    return sorted((found, rule) for found, rule in located if start <= found[0] < end)


def _range(finding: Finding, offset: int) -> Range:
    location, shift = finding.location, offset - len(_LEAD)
    return max(location["start_offset"] + shift, 0), location["end_offset"] + shift


def _judge(text: bytes, found: Range, rule: str) -> Range | None:
    start, end = found
    if rule in RULES:
        return RULES[rule].find(text, start)
    if rule.startswith(PROVIDER):
        return _provider_token(text, start, end, loose=rule.startswith(LOOSE_PROVIDER))
    return None


def _provider_token(text: bytes, start: int, end: int, *, loose: bool) -> Range | None:
    token = text[start:end]
    if is_dummy_token(token) or is_placeholder(token) or (loose and reads_as_words(token)):
        return None
    if start >= _BLOB and _BASE64.fullmatch(text, start - _BLOB, end):
        return None  # a short prefix turns up by chance in any large encoded file
    rest = _REST_OF_TOKEN.match(text, end)
    return start, rest.end() if rest else end
