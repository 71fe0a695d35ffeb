"""psycopg's connection, with less work for a statement that it has run before."""

from itertools import repeat
from typing import Any

import psycopg

Row = tuple[Any, ...]
Connection = psycopg.Connection[Row]
_MOST_KEPT = 64
_MOST_BYTES = 16_384


class CursorKeeping(Connection):
    """A cursor remembers its adapters, and finding them takes longer than a small query does."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._kept: dict[str, tuple[psycopg.Cursor[Row], str]] = {}

    def execute(
        self, query: Any, params: Any = None, *, prepare: bool | None = None, binary: bool = False
    ) -> psycopg.Cursor[Row]:
        """`query` is a string. Read the result before it runs again, which may use the same cursor."""
        # The cursor knows its query only as the very same object, so that is kept too.
        cursor, same_query = self._kept.pop(query) if query in self._kept else (self.cursor(), query)
        cursor.execute(same_query, params, prepare=prepare, binary=binary)
        if _holds_little(cursor):
            if len(self._kept) == _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[same_query] = cursor, same_query
        return cursor

    def close(self) -> None:
        self._kept.clear()  # they refer back to this connection
        super().close()


def _holds_little(cursor: psycopg.Cursor[Row]) -> bool:
    """A cursor holds on to what it last sent and received."""
    result, sent = cursor.pgresult, cursor._query
    if result is None or sent is None or result.ntuples > 1:
        return False
    received = map(result.get_value, repeat(0), range(result.nfields)) if result.ntuples else ()
    return sum(map(len, filter(None, (*received, *(sent.params or ()))))) <= _MOST_BYTES
