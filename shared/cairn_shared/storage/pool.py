"""psycopg's pool, but for the order in which it lends."""

from collections import deque
from typing import Any

from psycopg_pool import ConnectionPool

from cairn_shared.storage.connection import Connection, CursorKeeping


class _Stack(deque[Connection]):
    def popleft(self) -> Connection:
        return self.pop()


class Pool(ConnectionPool[Connection]):
    """Lends the connection that came back last. In rotation, each request would meet a backend with cold caches."""

    def __init__(self, url: str, **options: Any) -> None:
        super().__init__(url, connection_class=CursorKeeping, open=False, **options)
        self._pool = _Stack()  # the library has no setting for this
        self.open()
