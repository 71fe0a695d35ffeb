"""Readings of a text with its escapes undone, each of which can trace a range back to the text."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from cairn_shared.domain.masking.ranges import Range, merge

# A decoder keeps the length: it writes what an escape stands for and fills the rest with this byte, which is then
# deleted. So a text is decoded at the speed of `bytes.replace`, and offsets are worked out only if there is a secret.
_FILL = b"\0"
_FILLS = re.compile(b"\0*")
_BACKSLASH, _PERCENT, _ESC = b"\\%\x1b"

_SHORT_ESCAPES = {b"n": b"\n", b'"': b'"', b"t": b"\t", b"r": b"\r", b"/": b"/", b"'": b"'"}
_OTHER_ESCAPE = re.compile(
    rb"(\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"  # a surrogate pair
    rb"|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[0-3][0-7]{2}|[0abefv]))"
)
_CONTROLS = {b"0": b"\n", b"a": b"\a", b"b": b"\b", b"e": b"\x1b", b"f": b"\f", b"v": b"\v"}
_PERCENT_ESCAPES = re.compile(rb"(%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2}){0,1000})")
_TERMINAL_CODE = re.compile(rb"(\x1b(?:\[[0-?]*+[ -/]*+[@-~]|[()][0-9A-Z]))")
_WINDOW = 64 * 1024


class _Layer(NamedTuple):
    sign: int  # the byte that starts the escapes that were undone
    filled: bytes  # the decoder's output, as long as its input


class View(NamedTuple):
    text: bytes
    layers: tuple[_Layer, ...] = ()

    def trace(self, ranges: list[Range]) -> list[Range]:
        """Where ranges of this view lie in the original text."""
        for layer in reversed(self.layers):
            offsets = _offsets_in(layer.filled, [offset for found in merge(ranges) for offset in found])
            ranges = list(zip(offsets, offsets, strict=True))
            if layer.sign == _ESC:  # the code that ends a secret's colour stays
                ranges = [(start, start + len(layer.filled[start:end].rstrip(_FILL))) for start, end in ranges]
        return ranges


def without_nul(text: bytes) -> bytes:
    """NUL separates like a line break. Without it, too, the scanner cannot take a text for UTF-16."""
    return text.replace(b"\0", b"\n")


def views(text: bytes) -> Iterator[View]:
    """The text, and then each reading that undoes one more layer of escapes."""
    view = View(without_nul(text))
    yield view
    for sign, decode in _DECODERS:
        if sign in view.text and (layer := decode(view.text)) != view.text:
            if sign == _ESC:  # a colour code may part two words, as well as sit inside one
                yield View(layer.replace(_FILL, b" "), view.layers)
            view = View(layer.translate(None, _FILL), (*view.layers, _Layer(sign, layer)))
            yield view


def may_hold_escapes(text: bytes) -> bool:
    return _BACKSLASH in text or _PERCENT in text or _ESC in text


def _decode_backslashes(text: bytes) -> bytes:
    # An escaped backslash becomes a backslash and a fill first, so that it cannot escape what follows.
    text = text.replace(b"\\\\", b"\\" + _FILL)
    for letter, meaning in _SHORT_ESCAPES.items():
        text = text.replace(b"\\" + letter, meaning + _FILL)
        if _BACKSLASH not in text:
            return text
    return _overwrite(text, _OTHER_ESCAPE, _decode_escape)


@lru_cache(maxsize=4096)
def _decode_escape(escape: bytes) -> bytes:
    code = escape[1:]
    if code.startswith(b"u"):
        meaning = json.loads(b'"%b"' % escape).encode(errors="surrogatepass")
    elif code.startswith(b"x"):
        meaning = bytes([int(code[1:], 16)])
    else:
        meaning = _CONTROLS.get(code) or bytes([int(code, 8)])
    return without_nul(meaning).ljust(len(escape), _FILL)


def _decode_percents(text: bytes) -> bytes:
    return _overwrite(text, _PERCENT_ESCAPES, _decode_percent_run)


@lru_cache(maxsize=256)
def _decode_percent_run(escapes: bytes) -> bytes:
    filled = bytearray(len(escapes))
    filled[::3] = without_nul(bytes.fromhex(escapes.replace(b"%", b"").decode()))
    return bytes(filled)


def _drop_terminal_codes(text: bytes) -> bytes:
    return _overwrite(text, _TERMINAL_CODE, lambda code: _FILL * len(code))


def _overwrite(text: bytes, pattern: re.Pattern[bytes], decode: Callable[[bytes], bytes]) -> bytes:
    """Like `pattern.sub`, but faster, and by windows, as each of what may be millions of matches takes memory.

    The pattern's one group is the whole match.
    """
    windows, start = [], 0
    while start < len(text):
        last = pattern.search(text, start + _WINDOW)
        end = last.end() if last else len(text)
        pieces = pattern.split(text[start:end])
        pieces[1::2] = map(decode, pieces[1::2])
        windows.append(b"".join(pieces))
        start = end
    return b"".join(windows)


# JSON inside JSON inside a JSON document is as deep as tools commonly nest; a URL inside a URL likewise.
_DECODERS: tuple[tuple[int, Callable[[bytes], bytes]], ...] = (
    *[(_BACKSLASH, _decode_backslashes)] * 3,
    (_ESC, _drop_terminal_codes),
    *[(_PERCENT, _decode_percents)] * 2,
)


def _offsets_in(layer: bytes, offsets: list[int]) -> Iterator[int]:
    """For ascending offsets into the layer without its fills, the same places in the layer."""
    position = reached = 0
    for offset in offsets:
        while True:
            position = _FILLS.match(layer, position).end()  # type: ignore[union-attr]
            if reached == offset:
                break
            step = offset - reached
            reached += step - layer.count(_FILL, position, position + step)
            position += step
        yield position
