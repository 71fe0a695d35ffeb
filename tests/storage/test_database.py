"""The pool and its connections, against PostgreSQL."""

import contextlib
import weakref
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from cairn_shared.domain.errors import Unavailable
from cairn_shared.settings import Settings
from cairn_shared.storage.database import POOL_SIZE, Database
from tests.support.servers import wait_for


@pytest.fixture
def database(database_url, monkeypatch):
    monkeypatch.setenv("CAIRN_DATABASE_URL", database_url)
    with contextlib.closing(Database(Settings.from_env())) as made:
        yield made


def backend_of(database):
    with database.connection() as db:
        return db.info.backend_pid


def test_requests_in_turn_meet_one_backend_and_requests_at_once_each_their_own(database):
    for _ in range(2):
        with contextlib.ExitStack() as held:
            at_once = [held.enter_context(database.connection()) for _ in range(POOL_SIZE)]
            assert len({db.info.backend_pid for db in at_once}) == POOL_SIZE
        assert len({backend_of(database) for _ in range(5)}) == 1


def test_a_waiting_request_gets_the_first_connection_that_comes_back(database):
    with ThreadPoolExecutor(1) as thread, contextlib.ExitStack() as held:
        for _ in range(POOL_SIZE - 1):
            held.enter_context(database.connection())
        with database.connection() as db:
            last, waiting = db.info.backend_pid, thread.submit(backend_of, database)
            wait_for(lambda: database._pool().get_stats()["requests_waiting"])
        assert waiting.result() == last


def test_a_connection_to_what_became_a_replica_is_not_used_again(database):
    with database.connection() as db:
        db.execute("SET default_transaction_read_only = on")
    with pytest.raises(Unavailable), database.connection() as db:
        db.execute("CREATE TABLE written ()")
    with database.connection() as db:
        assert db.execute("CREATE TABLE written ()").statusmessage == "CREATE TABLE"


def test_a_repeated_statement_answers_for_its_own_values_whatever_their_types(database):
    with database.connection() as db:
        for binary in (False, True) * 4:
            for value in (1, 2**40, "text", None, b"\0", [1, 2], True):
                assert db.execute("SELECT %s", (value,), binary=binary).fetchall() == [(value,)]
            with pytest.raises(psycopg.DataError):
                db.execute("SELECT %s", ("\0",))


def test_many_rows_outlast_a_repeat_of_their_statement(database):
    query = "SELECT generate_series(1, %s::integer)"
    with database.connection() as db:
        db.execute(query, (1,))
        many = db.execute(query, (3,))
        assert db.execute(query, (0,)).fetchall() == []
        assert many.fetchall() == [(1,), (2,), (3,)]


@pytest.mark.parametrize(
    ("query", "value", "is_held"),
    [
        ("SELECT repeat('x', %s)", 10, True),
        ("SELECT repeat('x', %s)", 100_000, False),
        ("SELECT generate_series(1, %s::integer)", 2, False),
        ("SELECT length(%s)", "x" * 100_000, False),
        ("SELECT cardinality(%s::text[])", ["x" * 100_000], False),
    ],
    ids=["little", "a long row", "many rows", "a long value", "a long array"],
)
def test_a_connection_holds_on_to_nothing_large(database, query, value, is_held):
    with database.connection() as db:
        cursor = weakref.ref(db.execute(query, (value,)))
        assert (cursor() is not None) == is_held
    database.close()
    assert cursor() is None
