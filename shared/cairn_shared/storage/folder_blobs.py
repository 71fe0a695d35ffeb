"""Blobs as files. Written with plain system calls: any more Python would hold up the thread that writes the rows."""

import os
import secrets
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from cairn_shared.storage.blobs import BlobStoreFailed


class FolderBlobs:
    batch_size = 16

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        for made in (folder, folder / "blobs", folder / "uploads"):
            made.mkdir(mode=0o700, parents=True, exist_ok=True)
        _flush_folder(str(folder))

    def put(self, blobs: Mapping[str, bytes]) -> None:
        paths = {f"{self._folder}/{key}": data for key, data in blobs.items()}
        try:
            self._write({path: data for path, data in paths.items() if not os.path.exists(path)})  # named by its bytes
            for folder in set(map(os.path.dirname, paths)):
                _flush_folder(folder)
        except OSError as error:
            raise BlobStoreFailed("write") from error

    def get(self, key: str, start: int = 0, end: int | None = None) -> bytes:
        try:
            with open(f"{self._folder}/{key}", "rb") as file:
                file.seek(start)
                return file.read(-1 if end is None else end - start)
        except OSError as error:
            raise BlobStoreFailed("read") from error

    def delete(self, key: str) -> None:
        path = self._folder / key
        try:
            if path.exists():
                path.unlink(missing_ok=True)
            else:  # a crash may have left its draft
                for draft in self._folder.glob(f"{path.name}.*.draft"):
                    draft.unlink(missing_ok=True)
        except OSError as error:
            raise BlobStoreFailed("delete") from error

    def signed_query(self, key: str, headers: dict[str, str]) -> None:
        return None

    def _write(self, files: Mapping[str, bytes]) -> None:
        mark = secrets.token_hex(8)
        drafts = {path: f"{self._folder}/{os.path.basename(path)}.{mark}.draft" for path in files}
        try:
            _write_durably({drafts[path]: data for path, data in files.items()})
            for path, draft in drafts.items():
                os.replace(draft, path)
        except OSError:
            for draft in drafts.values():
                with suppress(FileNotFoundError):
                    os.unlink(draft)
            raise


def _write_durably(files: Mapping[str, bytes]) -> None:
    """All are on their way to the disk before any is waited for."""
    with ExitStack() as closing:
        opened = []
        for path, data in files.items():
            opened.append(descriptor := os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))
            closing.callback(os.close, descriptor)
            rest = memoryview(data)
            while rest:  # a disk that fills up takes a part, and refuses the next write
                rest = rest[os.write(descriptor, rest) :]
            if sys.platform == "linux":  # starts the write-back, and leaves pages that are not yet written cached
                os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        for descriptor in opened:
            os.fsync(descriptor)


def _flush_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
