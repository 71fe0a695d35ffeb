"""How a `Span` maps to the columns that `spans` and `pending_spans` have in common."""

from collections.abc import Iterable, Sequence
from itertools import starmap
from operator import attrgetter
from typing import Any

import orjson
import psycopg
from psycopg.adapt import PyFormat

from cairn_shared.domain.span import Span
from cairn_shared.storage.database import Connection

# All but a span's parent, start and place, which differ between the tables.
CONTENT_TYPES = {
    "span_id": "text",
    "category": "text",
    "name": "text",
    "tool": "text",
    "duration_ms": "int8",
    "tokens": "int8",
    "response_id": "text",
    "produced_artifact_id": "text",
    "diff": "text",
    "args": "bytea",
    "output": "bytea",
    "output_sha256": "text",
    "output_size": "int8",
    "output_media_type": "text",
    "output_is_binary": "bool",
    "output_truncated": "bool",
}
CONTENT = ", ".join(CONTENT_TYPES)
content_of = attrgetter(*CONTENT_TYPES)

# The tails of a SELECT in the order of `Span`'s fields. An outline says only whether there is a diff.
OUTLINE = "tokens, response_id, produced_artifact_id, CASE WHEN diff IS NOT NULL THEN '' END"
BODIES = (
    "tokens, response_id, produced_artifact_id, diff, args, output, output_sha256, output_size, output_media_type, "
    "output_is_binary, output_truncated"
)
# About the size of the span as JSON. PostgreSQL knows a length without reading the value.
SIZE = (
    "(200 + octet_length(name) + coalesce(octet_length(diff), 0) + coalesce(octet_length(args), 0)"
    " + coalesce(octet_length(output), 0))"
)
_CHUNK_ROWS = 250
# By itself, a typed COPY picks one that is written in Python.
_BYTES_DUMPER = psycopg.adapters.get_dumper(bytes, PyFormat.BINARY)


def array(values: Iterable[str | int | None]) -> str:
    """An array literal, to be bound as one parameter. psycopg builds one in Python, which is slow.

    JSON and PostgreSQL quote alike but for control characters, which no span id has.
    """
    return "{" + orjson.dumps(list(values))[1:-1].decode() + "}"


def ends_siblings(placed: Sequence[Span]) -> list[bool]:
    """For each of some spans in log order, whether it is the last of them under its parent."""
    last = {span.parent_span_id: span for span in placed}
    return [last[span.parent_span_id] is span for span in placed]


def in_range(order: str) -> str:
    """A condition on `%(run)s`, `%(after)s` and `%(until)s`. `> 0` is that of the index by `order`."""
    # Values in subqueries are hidden from the planner, which would else plan anew each time, and find the same plan.
    return f"""run_pk = (SELECT %(run)s) AND {order} > 0
               AND {order} > (SELECT %(after)s) AND {order} <= (SELECT %(until)s)"""


def page_query(columns: str, rows: str, order: str) -> str:
    """Of `rows` (a table and a condition), the first by `order`, up to the one that passes `%(max_bytes)s`."""
    sizes = f"SELECT {order}, {SIZE} AS size FROM {rows} ORDER BY {order}"  # apart, so that no sort carries bodies
    return f"""SELECT {columns} FROM {rows} AND {order} <= coalesce((
                   SELECT {order} FROM (
                       SELECT {order}, sum(size) OVER (ORDER BY {order} ROWS UNBOUNDED PRECEDING) AS bytes
                       FROM ({sizes}) AS sizes
                   ) AS sized WHERE bytes >= %(max_bytes)s ORDER BY {order} LIMIT 1), %(until)s)
               ORDER BY {order}"""


def select(db: Connection, query: str, parameters: dict[str, Any], rows: int = 0) -> list[Span]:
    """If many `rows` are expected, they are streamed: spans are made while PostgreSQL reads on."""
    if rows > _CHUNK_ROWS:  # a streamed statement cannot be prepared
        return list(starmap(Span, db.cursor().stream(query, parameters, binary=True, size=_CHUNK_ROWS)))
    return list(starmap(Span, db.execute(query, parameters, binary=True).fetchall()))


def insert(db: Connection, table: str, own_types: dict[str, str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Each row is the values of the table's own columns, followed by `content_of(span)`."""
    if not rows:
        return
    types = own_types | CONTENT_TYPES
    if len(rows) == 1:  # as a live agent sends them. A COPY takes two round trips, and cannot be prepared.
        db.execute(f"INSERT INTO {table} ({', '.join(types)}) VALUES ({', '.join(['%s'] * len(types))})", rows[0])
        return
    cursor = db.cursor()
    cursor.adapters.register_dumper(None, _BYTES_DUMPER)
    with cursor.copy(f"COPY {table} ({', '.join(types)}) FROM STDIN (FORMAT binary)") as stream:
        stream.set_types(list(types.values()))
        for row in rows:
            stream.write_row(row)
