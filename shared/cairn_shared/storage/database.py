"""Connections to PostgreSQL. A driver failure leaves this module as `Unavailable`."""

import os
import select
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from cairn_shared import deadline
from cairn_shared.domain.errors import Unavailable
from cairn_shared.settings import Settings
from cairn_shared.storage.connection import Connection as Connection
from cairn_shared.storage.iam_token import iam_token
from cairn_shared.storage.pool import Pool

POOL_SIZE = 12
_WAIT_FOR_CONNECTION_S = 5
# Every query here has an index, and a plan cached while a table was empty would otherwise keep scanning it.
_SESSION = f"-c timezone=UTC -c jit=off -c enable_seqscan=off -c statement_timeout={deadline.DEFAULT_S:.0f}s"


class Database:
    """Opens its pool on first use in each process, so it can be made before a fork."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pools: dict[int, Pool] = {}
        self._opening = threading.Lock()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Each statement commits by itself."""
        pool = self._pool()
        try:
            connection = self._live_connection(pool)
            try:
                yield connection
            finally:
                pool.putconn(connection)
        except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
            if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
                pool.drain()  # after a failover, these connections lead to what is now a replica
            raise Unavailable("The database is not available. Try again shortly.", "database_unavailable") from error

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection, connection.transaction():
            yield connection

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def _pool(self) -> Pool:
        with self._opening:
            if os.getpid() not in self._pools:
                self._pools[os.getpid()] = Pool(
                    self._settings.database_url,
                    kwargs=lambda: connection_options(self._settings),
                    configure=_use_utc,
                    min_size=0,
                    max_size=POOL_SIZE,
                    max_idle=60,
                    reconnect_timeout=2,  # a longer back-off would outlast the outage; the next request tries again
                    num_workers=2,
                )
            return self._pools[os.getpid()]

    def _live_connection(self, pool: Pool) -> Connection:
        wait_s = min(_WAIT_FOR_CONNECTION_S, deadline.time_left())
        for _ in range(POOL_SIZE):
            connection = pool.getconn(wait_s)
            if self._is_ready(connection):
                return connection
            connection.close()
            pool.putconn(connection)
        return pool.getconn(wait_s)

    def _is_ready(self, connection: Connection) -> bool:
        if not self._settings.on_lambda:
            # An idle connection has nothing to read, unless the server has ended it.
            poll = select.poll()
            poll.register(connection.fileno(), select.POLLIN)
            return not poll.poll(0)
        # A frozen function never hears that its connection died, so ask, and pass on the deadline while at it.
        try:
            timeout_ms = max(1, int(deadline.time_left() * 1000))
            connection.execute("SELECT set_config('statement_timeout', %s, false)", (str(timeout_ms),))
        except psycopg.OperationalError:
            return False
        return True


def _use_utc(connection: Connection) -> None:
    """`PGTZ` outranks the session's options, and in another zone the last hours of year 9999 cannot be read."""
    if connection.info.parameter_status("TimeZone") != "UTC":
        connection.execute("SET timezone = 'UTC'")


def connection_options(settings: Settings) -> dict[str, Any]:
    target = conninfo_to_dict(settings.database_url)
    options: dict[str, Any] = {
        "autocommit": True,
        "options": f"{_SESSION} {target.get('options', '')}",
        "client_encoding": "utf8",
        "connect_timeout": 4,
        "tcp_user_timeout": 4_000,
    }
    if settings.database_iam_auth:
        port = int(target.get("port") or 5432)
        options["password"] = iam_token(str(target["host"]), port, str(target["user"]))
    return options
