"""Which cores a thread runs on. A worker's Python threads take turns anyway, and do that faster on one core."""

import os
import sys
from contextlib import suppress

_before_keeping: set[int] = set()


def count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def keep_to_one(number: int) -> None:
    """For this thread and those that it starts. `number` counts the cores that this process may use."""
    if sys.platform == "linux":
        allowed = sorted(os.sched_getaffinity(0))
        with suppress(OSError):  # a sandbox may refuse
            os.sched_setaffinity(0, {allowed[number % len(allowed)]})
            _before_keeping.update(allowed)


def use_any() -> None:
    """For a thread that works outside the interpreter, beside the one that asked."""
    if sys.platform == "linux" and _before_keeping:
        with suppress(OSError):
            os.sched_setaffinity(0, _before_keeping)
