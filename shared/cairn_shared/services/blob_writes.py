"""A transaction that also stores blobs: validate first, write blobs second, commit rows last."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress

from cairn_shared import deadline
from cairn_shared.domain.artifact import Artifact
from cairn_shared.domain.errors import Unavailable
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_batches import start_writes
from cairn_shared.storage import blob_refs
from cairn_shared.storage.blobs import BlobStoreFailed
from cairn_shared.storage.database import Connection


class BlobWrites:
    def __init__(self, backend: Backend, blobs: Mapping[str, bytes], claims: dict[str, int]) -> None:
        self._backend, self._blobs, self._claims = backend, blobs, claims
        self._puts: dict[str, Future[None]] = {}
        # Each artifact, which may not have its `pk` yet, with the claims that become its references.
        self._kept: list[tuple[Artifact, list[int]]] = []

    def keep(self, artifact: Artifact, hashes: Iterable[str | None]) -> None:
        """Start storing these for the artifact, beside the rest of the transaction. Call it once all is valid."""
        wanted = {sha256 for sha256 in hashes if sha256 is not None}
        if not wanted:  # a function that stores none need not load boto3
            return
        new = {sha256: self._blobs[sha256] for sha256 in wanted if sha256 not in self._puts}
        self._puts |= start_writes(self._backend, new)
        self._kept.append((artifact, [self._claims[sha256] for sha256 in wanted]))

    def finish(self, db: Connection) -> None:
        for artifact, claims in self._kept:  # now, while the bytes are still on their way
            blob_refs.attach(db, claims, artifact.pk)
        done, unfinished = wait(self._puts.values(), deadline.time_left() / 2)
        for put in done:
            put.result()
        if unfinished:
            raise BlobStoreFailed("write in time")
        if unused := [claim for sha256, claim in self._claims.items() if sha256 not in self._puts]:
            blob_refs.release(db, unused)

    def abandon(self) -> None:
        # A claim whose write is still under way stays, so that the reaper finds those bytes later.
        under_way = {sha256 for sha256, put in self._puts.items() if not put.cancel() and not put.done()}
        if idle := [claim for sha256, claim in self._claims.items() if sha256 not in under_way]:
            with suppress(Unavailable), self._backend.db.connection() as db:  # the reaper also drops old claims
                blob_refs.release(db, idle)


@contextmanager
def transaction_with_blobs(backend: Backend, blobs: Mapping[str, bytes]) -> Iterator[tuple[Connection, BlobWrites]]:
    """`blobs` is by SHA-256. Only those passed to `keep` are stored, and the commit waits until they are durable."""
    writes = None
    try:
        with backend.db.connection() as db:
            writes = BlobWrites(backend, blobs, blob_refs.claim(db, blobs) if blobs else {})
            with db.transaction():
                yield db, writes
                writes.finish(db)
    except Exception:
        if writes:
            writes.abandon()
        raise
