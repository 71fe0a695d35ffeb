"""psycopg's pool, but for the order in which it lends."""

from typing import Any

from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool

from cairn_shared.storage.connection import Connection, CursorKeeping


class Pool(ConnectionPool[Connection]):
    """Keeps one idle connection at hand. In rotation, each request would meet another backend, with cold caches."""

    def __init__(self, url: str, **options: Any) -> None:
        self._at_hand: dict[str, Connection] = {}  # `setdefault` and `pop` are atomic, so this needs no lock
        super().__init__(url, connection_class=CursorKeeping, **options)

    def lend(self, wait_s: float) -> Connection:
        return self._at_hand.pop("idle", None) or self.getconn(wait_s)

    def take_back(self, connection: Connection) -> None:
        is_idle = connection.pgconn.transaction_status == TransactionStatus.IDLE
        if not is_idle or self._at_hand.setdefault("idle", connection) is not connection:
            self.putconn(connection)

    def drain(self) -> None:
        self._let_go()
        super().drain()

    def close(self, timeout: float = 5.0) -> None:
        self._let_go()
        super().close(timeout)

    def _let_go(self) -> None:
        if connection := self._at_hand.pop("idle", None):
            self.putconn(connection)
