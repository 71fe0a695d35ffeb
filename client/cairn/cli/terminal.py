"""Writing to a terminal. What a run holds is other people's text, and must not be able to drive one."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate

import click

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
# Control characters, line separators, marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")


def inert(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would obey."""
    return _UNSAFE.sub(" ", _ESCAPE_SEQUENCE.sub("", text))


def note(message: str) -> None:
    """Say something on standard error, which leaves standard output to the result."""
    click.echo(inert(message), err=True)


def warn(message: str) -> None:
    note(f"Warning: {message}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def width_of(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns, text))


def shorten(text: str, width: int) -> str:
    """The text, made inert and cut to this many columns."""
    text = " ".join(inert(text[: width * 16]).split())
    if width_of(text) <= width:
        return text
    used = accumulate(map(_columns, text))
    return text[: sum(total < width for total in used)] + "…"


@lru_cache(maxsize=4096)
def _columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
