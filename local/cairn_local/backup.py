"""A backup is a folder: a dump of the database, and the blobs that this dump refers to."""

import contextlib
import hashlib
import os
import subprocess
from collections.abc import Collection
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from cairn.errors import CairnError
from cairn.files import write_private
from cairn_local.binaries import find_postgres
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_batches import blob_threads
from cairn_shared.storage.blobs import BlobStoreFailed, blob_key
from cairn_shared.storage.database import Connection
from cairn_shared.storage.folder_blobs import FolderBlobs
from cairn_shared.storage.migrate import migrate

DUMP = "database.dump"
MARKER = "cairn-backup.lock"
VERSION = "postgresql-version"


def back_up(backend: Backend, folder: Path) -> str:
    """Safe while the server writes. An earlier backup in the folder stays whole until this one replaces it."""
    if folder.exists() and any(folder.iterdir()) and not (folder / MARKER).exists():
        raise CairnError(f"{folder} holds other files. Choose a new folder, or one that holds an earlier backup.")
    copies = FolderBlobs(folder)
    with (folder / MARKER).open("w") as marker, psycopg.connect(backend.settings.database_url) as db:
        _lock(marker.fileno(), folder)
        db.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        wanted = _blobs_in_use(db)
        while unread := _copy_out(backend, wanted - _blobs_in(folder), copies):
            db.rollback()  # if they were deleted meanwhile, a later snapshot does not want them
            wanted = _blobs_in_use(db)
            if lost := unread & wanted:
                raise CairnError(f"The blob store cannot give {len(lost)} blob(s) in use, such as {min(lost)}.")
        [(snapshot, artifacts)] = db.execute("SELECT pg_export_snapshot(), count(*) FROM artifacts")
        draft = folder / f"{DUMP}.draft"
        draft.touch(mode=0o600)
        options = ["--format=custom", f"--snapshot={snapshot}", "--exclude-table-data=uploads", f"--file={draft}"]
        _run("pg_dump", db, backend, options)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        write_private(folder / VERSION, f"{_major(db)}\n".encode())
        draft.replace(folder / DUMP)
        for sha256 in _blobs_in(folder) - wanted:
            copies.delete(blob_key(sha256))
    return f"Backed up {artifacts} run(s) and artifact(s) and {len(wanted)} blob(s) to {folder}."


def restore(backend: Backend, folder: Path) -> str:
    """Into an empty database only. If it fails, the database stays empty."""
    with psycopg.connect(backend.settings.database_url, autocommit=True) as db:
        if db.execute("SELECT FROM pg_tables WHERE schemaname = current_schema()").rowcount:
            raise CairnError("The database here is not empty. Restore into a new --data-dir or an empty database.")
        if _major(db) < (needed := major_of(folder)):
            raise CairnError(f"This backup needs PostgreSQL {needed} or later, and the database is {_major(db)}.")
        present = _blobs_in(folder)
        list(blob_threads.map(lambda sha256: backend.blobs.put({blob_key(sha256): _intact(folder, sha256)}), present))
        _run("pg_restore", db, backend, ["--single-transaction", "--no-owner", "--no-acl", str(folder / DUMP)])
        migrate(backend.settings.database_url)
        db.execute("ANALYZE")
        [(artifacts,)] = db.execute("SELECT count(*) FROM artifacts")
        if lost := _blobs_in_use(db) - present:
            raise CairnError(f"Restored, but {folder} lacks {len(lost)} blob(s) in use, such as {min(lost)}.")
    return f"Restored {artifacts} run(s) and artifact(s) and {len(present)} blob(s) from {folder}."


def major_of(folder: Path) -> int:
    """The version of PostgreSQL that made the backup. No older one can read it."""
    with contextlib.suppress(FileNotFoundError, ValueError):
        if (folder / DUMP).is_file():
            return int((folder / VERSION).read_text())
    raise CairnError(f"{folder} is not a finished backup, which holds {DUMP} and {VERSION}.")


def _major(db: Connection) -> int:
    return db.info.server_version // 10_000


def _lock(handle: int, folder: Path) -> None:
    try:
        os.lockf(handle, os.F_TLOCK, 0)
    except (BlockingIOError, PermissionError):
        raise CairnError(f"Another backup is being written to {folder}.") from None


def _blobs_in_use(db: Connection) -> set[str]:
    return {sha256 for (sha256,) in db.execute("SELECT sha256 FROM blob_refs WHERE artifact_pk IS NOT NULL")}


def _blobs_in(folder: Path) -> set[str]:
    return {file.name for file in folder.glob(blob_key("[0-9a-f]" * 64))}


def _copy_out(backend: Backend, hashes: Collection[str], copies: FolderBlobs) -> set[str]:
    """Returns those that the store did not give."""

    def copy(sha256: str) -> str | None:
        try:
            content = backend.blobs.get(blob_key(sha256))
        except BlobStoreFailed:
            return sha256
        try:
            copies.put({blob_key(sha256): content})
        except BlobStoreFailed as error:
            raise CairnError(f"Cannot write the backup: {error.__cause__}") from error
        return None

    return set(filter(None, blob_threads.map(copy, hashes)))


def _intact(folder: Path, sha256: str) -> bytes:
    file = folder / blob_key(sha256)
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise CairnError(f"{file} is damaged: its content does not match its name.")
    return content


def _run(program: str, db: Connection, backend: Backend, options: list[str]) -> None:
    """Run the version of the program that matches the server. The password stays off the command line."""
    target = conninfo_to_dict(backend.settings.database_url)
    password = target.pop("password", None)
    env = os.environ | ({"PGPASSWORD": str(password)} if password else {})
    path = find_postgres(_major(db)) / program
    command = [str(path), "--no-password", f"--dbname={make_conninfo('', **target)}", *options]
    done = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise CairnError(f"{program} failed: {done.stderr.strip()}")
