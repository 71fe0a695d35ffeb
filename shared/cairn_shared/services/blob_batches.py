"""Reading and writing many blobs side by side, with only so many bytes in memory."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import Any

from cairn_shared import cores
from cairn_shared.domain.span import Span
from cairn_shared.services.backend import Backend
from cairn_shared.storage.blobs import blob_key

blob_threads = ThreadPoolExecutor(16, "blobs", cores.use_any)  # starts no thread until it is used


def by_blob_bytes(spans: Sequence[Span], max_bytes: int) -> Iterator[Sequence[Span]]:
    """Each batch ends with the span whose blob takes it past `max_bytes`."""
    first = blob_bytes = 0
    for count, span in enumerate(spans, 1):
        blob_bytes += span.output_size or 0
        if blob_bytes > max_bytes or count == len(spans):
            yield spans[first:count]
            first, blob_bytes = count, 0


def start_reads(backend: Backend, hashes: Iterable[str]) -> dict[str, Future[bytes]]:
    return {sha256: blob_threads.submit(backend.blobs.get, blob_key(sha256)) for sha256 in set(hashes)}


def start_writes(backend: Backend, blobs: Mapping[str, bytes]) -> dict[str, Future[None]]:
    """`blobs` is by SHA-256, and claimed already."""
    store, hashes, puts = backend.blobs, list(blobs), dict[str, Future[None]]()
    for first in range(0, len(hashes), store.batch_size):
        batch = hashes[first : first + store.batch_size]
        put = blob_threads.submit(store.put, {blob_key(sha256): blobs[sha256] for sha256 in batch})
        puts |= dict.fromkeys(batch, put)
    return puts


def await_all(jobs: Collection[Future[Any]]) -> None:
    """Gives up at the first failure. Even then none is left running, so that their claims can be released."""
    done, unfinished = wait(jobs, return_when=FIRST_EXCEPTION)
    wait([job for job in unfinished if not job.cancel()])
    for job in done:
        job.result()
