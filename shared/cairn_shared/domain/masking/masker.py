"""Masks a page of texts: one scan picks out the few that may hold a secret, and each of those is masked alone."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextvars import copy_context
from dataclasses import dataclass
from itertools import accumulate, chain, compress, islice
from typing import Self

from cairn_shared.domain.masking.json_text import redact_json
from cairn_shared.domain.masking.links import linked_ids
from cairn_shared.domain.masking.ranges import Range, bounded, cut_occurrences, occurrences, redact
from cairn_shared.domain.masking.views import may_hold_escapes, views, without_nul

_SEPARATOR = b"\n#\n"
_BATCH_BYTES = 64 * 1024
_SHARED_BYTES = 8 * _BATCH_BYTES
# Masking one secret can bare the edge of the next, so a text is masked again until nothing more is found.
_MAX_PASSES = 5
# Each secret whose repeats are looked for costs a pass over the text.
_MAX_REPEATED = 32

_Redact = Callable[[bytes, list[Range]], tuple[bytes, int]]


@dataclass(frozen=True, slots=True)
class Masked:
    texts: list[bytes]
    documents: list[bytes]
    count: int


class Masker:
    """Replaces secrets, and any `literals`, with `[REDACTED]`. Cheap to construct, and safe to share among threads."""

    def __init__(
        self,
        origin: str | None = None,
        literals: Sequence[str] = (),
        check_time: Callable[[], None] = lambda: None,
        helper: Executor | None = None,
    ) -> None:
        """Text dense with near misses is slow to judge: `check_time` is called often, and may raise to give up.

        The scanner lets go of the interpreter, so a `helper` can take half of a large page to another core.
        """
        self._origin, self._check_time, self._helper = origin, check_time, helper
        self._literals = [without_nul(literal.encode(errors="surrogatepass")) for literal in literals if literal]
        self._uses_rules = True

    @classmethod
    def only(cls, literals: Sequence[str]) -> Self:
        """A masker of these strings and nothing else, which never loads the rules."""
        masker = cls(literals=literals)
        masker._uses_rules = False
        return masker

    def warm(self) -> None:
        """Load the rules now instead of on first use."""
        self.mask([b"warm"])

    def mask(
        self,
        texts: Sequence[bytes],
        documents: Sequence[bytes] = (),
        *,
        links: bool = False,
        keep_id: str | None = None,
    ) -> Masked:
        """Mask any bytes, and JSON documents, which stay valid. What holds no secret comes back as the same object.

        `links` also masks the ids, other than `keep_id`, in links to the origin's runs and artifacts.
        """
        items, origin = [*texts, *documents], self._origin if links else None

        def mask_range(first: int, stop: int) -> int:
            count = 0
            for index in (first + suspect for suspect in self._suspects(items[first:stop])):
                replace = redact if index < len(texts) else redact_json
                items[index], replaced = self._mask_one(items[index], replace, origin, keep_id)
                count += replaced
            return count

        ends = [0, *accumulate(map(len, items))]
        if self._helper and ends[-1] > _SHARED_BYTES:
            middle = bisect_right(ends, ends[-1] // 2)
            front = self._helper.submit(copy_context().run, mask_range, 0, middle)
            count = mask_range(middle, len(items)) + (mask_range(0, middle) if front.cancel() else front.result())
        else:
            count = mask_range(0, len(items))
        return Masked(items[: len(texts)], items[len(texts) :], count)

    def _suspects(self, items: list[bytes]) -> set[int]:
        """The indexes of the items in which a rule fires or a literal occurs, as they are or with escapes undone."""
        suspects, escaped = self._scan_joined(items)
        readings = [(index, view.text) for index in escaped for view in islice(views(items[index]), 1, None)]
        found, _ = self._scan_joined([text for _, text in readings])
        return suspects | {readings[each][0] for each in found}

    def _scan_joined(self, texts: list[bytes]) -> tuple[set[int], list[int]]:
        """The indexes of the texts that need a closer look as they are, and of those that may hold escapes."""
        starts = [0, *accumulate(map(len(_SEPARATOR).__add__, map(len, texts)))]
        suspects, escaped, first = set[int](), list[int](), 0
        while first < len(texts):
            self._check_time()
            stop = bisect_right(starts, starts[first] + _BATCH_BYTES + len(_SEPARATOR)) - 1
            if stop == first:  # too long to join, so nothing is gained by a first look
                suspects.add(first)
                first += 1
                continue
            joined, offset = _SEPARATOR.join(texts[first:stop]), starts[first]
            for start, end in self._candidates(without_nul(joined)):
                suspects.update(range(bisect_right(starts, offset + start) - 1, bisect_right(starts, offset + end - 1)))
            if may_hold_escapes(joined):
                escaped += compress(range(first, stop), map(may_hold_escapes, texts[first:stop]))
            first = stop
        return suspects, escaped

    def _candidates(self, text: bytes) -> list[Range]:
        found = self._literal_ranges(text)
        if self._uses_rules:
            from cairn_shared.domain.masking import scanner

            found += scanner.candidates(text)
        return found

    def _mask_one(self, text: bytes, replace: _Redact, origin: str | None, keep_id: str | None) -> tuple[bytes, int]:
        count = 0
        for _ in range(_MAX_PASSES):
            found = []
            for view in views(text):
                self._check_time()
                ranges = self._literal_ranges(view.text) + self._secret_ranges(view.text)
                found += view.trace(ranges + bounded(linked_ids(view.text, origin, keep_id) if origin else ()))
            masked, replaced = replace(text, found) if found else (text, 0)
            if not replaced:
                break
            text, count = masked, count + replaced
        return text, count

    def _literal_ranges(self, text: bytes) -> list[Range]:
        finders = (occurrences, cut_occurrences)
        return bounded(found for literal in self._literals for find in finders for found in find(text, literal))

    def _secret_ranges(self, text: bytes) -> list[Range]:
        """The secrets that the rules find, and their repeats, which may lack the name that gave them away."""
        if not self._uses_rules:
            return []
        from cairn_shared.domain.masking import scanner, values

        found = bounded(scanner.secrets(text, check_time=self._check_time))
        distinct = dict.fromkeys(text[start:end] for start, end in found)
        repeated = islice(filter(values.is_distinctive, distinct), _MAX_REPEATED)
        return found + bounded(chain.from_iterable(occurrences(text, secret) for secret in repeated))
