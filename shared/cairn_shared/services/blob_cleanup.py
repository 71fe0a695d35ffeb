"""Deleting the bytes that nothing refers to."""

import math
import time
from collections.abc import Iterable

from cairn_shared import deadline
from cairn_shared.domain.errors import Unavailable
from cairn_shared.logs import describe, logger
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_batches import blob_threads
from cairn_shared.storage import blob_refs
from cairn_shared.storage.blobs import BlobStoreFailed, blob_key

_BATCH = 64
# The rest of the lease is for the delete itself, which a bucket's client gives up on within half a minute.
_TIME_TO_START_S = blob_refs.LEASE.total_seconds() / 3


def free_some_blobs(backend: Backend) -> int:
    """Look at a batch of blobs that lost a reference, and delete those that have none. Returns how many it saw."""
    start_by = time.monotonic() + _TIME_TO_START_S
    with backend.db.transaction() as db:
        loose = blob_refs.take_loose(db, _BATCH)
        leases = blob_refs.lease_unused(db, loose) if loose else {}
    if leases:
        delete_keys(backend, map(blob_key, leases), start_by)
        with backend.db.connection() as db:
            blob_refs.forget(db, leases)
    return len(loose)


def free_blobs_now(backend: Backend) -> None:
    """After a commit that dropped references. The reaper does whatever a failure or the time limit leaves."""
    stop_at = time.monotonic() + deadline.time_left() / 2
    try:
        while free_some_blobs(backend) == _BATCH and time.monotonic() < stop_at:
            pass
    except Unavailable as error:
        logger.warning("blobs were not deleted", extra=describe(error))


def delete_keys(backend: Backend, keys: Iterable[str], start_by: float = math.inf) -> None:
    def delete(key: str) -> None:
        if time.monotonic() > start_by:
            raise BlobStoreFailed("delete in time")
        backend.blobs.delete(key)

    for outcome in [blob_threads.submit(delete, key) for key in keys]:
        outcome.result()
