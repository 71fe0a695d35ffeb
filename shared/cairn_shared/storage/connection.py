"""psycopg's connection, with less work for a statement that it has run before."""

from typing import Any

import psycopg

Row = tuple[Any, ...]
Connection = psycopg.Connection[Row]
_MOST_KEPT = 64


class CursorKeeping(Connection):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._kept: dict[str, tuple[psycopg.Cursor[Row], str]] = {}

    def execute(
        self, query: Any, params: Any = None, *, prepare: bool | None = None, binary: bool = False
    ) -> psycopg.Cursor[Row]:
        """`query` is a string. Read the result before it runs again, which may use the same cursor.

        A cursor keeps its adapters while it is given the very same query object, and finding them takes longer than
        a small query does. One that holds many rows is not kept.
        """
        cursor, query = self._kept.pop(query) if query in self._kept else (self.cursor(), query)
        cursor.execute(query, params, prepare=prepare, binary=binary)
        if cursor.rowcount in (0, 1):
            if len(self._kept) == _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            self._kept[query] = cursor, query
        return cursor
