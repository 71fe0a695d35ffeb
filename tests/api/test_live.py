"""Streams, steps in flight, and runs that are left open."""

from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import psycopg
import pytest

from cairn_shared.domain.ids import credential_hash
from tests.api.runs import append, close, create, events_of, failure, follow, log, ok, output, read, shape, span, step
from tests.api.sharing import scoped_client
from tests.support.servers import wait_for


def next_of(events, wanted):
    return next(data for name, data in events if name == wanted)


def test_a_closed_run_streams_its_history_then_stats_then_status(owner, reader):
    run = create(owner, [span("a", output="line\nbreak"), span("b")], prompt="go")
    events = list(follow(reader, run))
    assert [name for name, _ in events] == ["run", "span", "span", "stats", "status"]
    assert [data for _, data in events[1:]] == [*log(reader, run), read(reader, run)["stats"], {"status": "closed"}]
    with reader.stream("GET", f"/v1/runs/{run}/stream?after=1") as response:
        assert [data["span_id"] for name, data in events_of(response) if name == "span"] == ["b"]


def test_reconnecting_readers_see_every_racing_append_once(server, owner):
    run = create(owner, [span("history")], mode="open")

    def watch(drop_every):
        return [data["position"] for name, data in follow(server.client(), run, drop_every) if name == "span"]

    def write(writer):
        client = server.client("owner")
        for n in range(15):
            ok(append(client, run, span(f"{writer}-{n}")))

    with ThreadPoolExecutor(7) as pool:
        watchers = [pool.submit(watch, drop_every) for drop_every in (None, 1, 7)]
        try:
            list(pool.map(write, range(4)))
        finally:
            close(owner, run)
        assert [watcher.result() for watcher in watchers] == [list(range(1, 62))] * 3


def test_stats_follow_spans_while_the_run_is_open(owner, reader):
    run = create(owner, mode="open")
    events = follow(reader, run)
    assert next_of(events, "stats")["span_count"] == 0
    for count in (1, 2):
        ok(append(owner, run, span(f"s{count}")))
        assert next_of(events, "stats")["span_count"] == count
    events.close()


def test_history_larger_than_a_response_arrives_whole(owner, reader):
    run = create(owner, mode="open")
    for page in range(2):
        ok(append(owner, run, *(span(f"{page}-{n}", output="x" * 16_000) for n in range(200))))
    close(owner, run)
    assert [data["position"] for name, data in follow(reader, run) if name == "span"] == list(range(1, 401))


@pytest.mark.parametrize("withdrawal", [("DELETE", "", None), ("POST", "/rotate", None), ("PATCH", "", "private")])
def test_a_withdrawn_run_stops_streaming(local_server, withdrawal):
    owner, reader, (method, path, visibility) = local_server.client("owner"), local_server.client(), withdrawal
    run = create(owner, mode="open")
    with reader.stream("GET", f"/v1/runs/{run}/stream") as response:
        events = events_of(response)
        next_of(events, "stats")
        body = {"visibility": visibility} if visibility else None
        owner.request(method, f"/v1/artifacts/{run}{path}", json=body).raise_for_status()
        assert list(events) == []
    assert failure(reader.get(f"/v1/runs/{run}/stream"), 404) == "not_found"


def test_a_step_in_flight_is_seen_at_once_and_counted_when_final(owner, reader):
    run = create(owner, mode="open")
    events = follow(reader, run)
    ok(append(owner, run, in_flight=[step("helper", 100, category="plan", args={"task": "look"})]))
    (helper,) = next_of(events, "pending")["spans"]
    assert (helper["in_flight"], helper["args"], helper["start_ms"]) == (True, {"task": "look"}, 1_772_614_800_100)

    child = span("child", 110, 20, "helper", output="large " * 5_000)
    assert [ok(append(owner, run, child))["appended"] for _ in range(2)] == [1, 0]
    (waiting,) = next_of(events, "pending")["spans"]
    assert (waiting["span_id"], waiting["parent_span_id"], waiting["duration_ms"]) == ("child", "helper", 20)
    assert (read(reader, run)["stats"]["span_count"], output(reader, run, "child").text) == (0, child["output"])

    assert failure(append(owner, run, span("helper", 100, 25)), 400) == "child_outside_parent"
    ok(append(owner, run, span("last", 130, 5, "helper"), span("helper", 100, 50), in_flight=[step("helper", 100)]))
    assert [next_of(events, "span")["span_id"] for _ in range(3)] == ["helper", "child", "last"]
    events.close()
    assert [each["seq"] for each in log(reader, run)] == [0, 0, 1]
    assert close(owner, run)["stats"]["span_count"] == 3


def test_a_close_ends_each_step_in_flight_with_its_last_descendant(owner):
    run = create(owner, mode="open")
    steps = [step("outer", 10), step("inner", 20, "outer"), step("alone", 5)]
    ok(append(owner, run, span("done", 30, 40, "inner"), in_flight=steps))
    close(owner, run)
    assert [(each["span_id"], each["depth"], each["duration_ms"]) for each in log(owner, run)] == [
        ("alone", 0, 1), ("outer", 0, 60), ("inner", 1, 50), ("done", 2, 40),
    ]  # fmt: skip


def test_a_step_in_flight_needs_a_parent_that_exists(owner):
    run = create(owner, mode="open")
    error = ok(append(owner, run, in_flight=[step("a", parent="ghost")]), 400)["error"]
    assert (error["reason"], error["violations"][0]["field"]) == ("unknown_parent_span", "in_flight[0].parent_span_id")


def test_a_step_cannot_end_before_its_waiting_children_and_so_block_its_own_parent(owner):
    run = create(owner, mode="open")
    ok(append(owner, run, span("leaf", 50, 100, "inner"), in_flight=[step("outer"), step("inner", 0, "outer")]))
    assert failure(append(owner, run, span("inner", 0, 149, "outer")), 400) == "child_outside_parent"
    ok(append(owner, run, span("inner", 0, 150, "outer")))
    assert ok(append(owner, run, span("outer", 0, 150)))["cursor"] == 3


@pytest.mark.parametrize("again", [{"in_flight": [step("a", 0, "c")]}, {"spans": [span("a", 0, 10, "c")]}])
def test_a_step_cannot_move_under_its_own_descendant(owner, again):
    run = create(owner, mode="open")
    ok(append(owner, run, in_flight=[step("a"), step("b", 0, "a"), step("c", 0, "b")]))
    assert failure(owner.post(f"/v1/runs/{run}/spans", json=again), 400) == "parent_cycle"


def test_the_depth_bound_holds_for_spans_that_wait(owner):
    run = create(owner, [span("0"), span("1", parent="0")], mode="open")
    chain = [step(str(depth), parent=str(depth - 1)) for depth in range(2, 34)]
    assert failure(append(owner, run, in_flight=chain), 400) == "depth_exceeded"
    ok(append(owner, run, in_flight=[*chain[:-1], step("top"), step("below", parent="top")]))
    assert failure(append(owner, run, span("33", parent="32")), 400) == "depth_exceeded"
    assert failure(append(owner, run, in_flight=[step("top", parent="31")]), 400) == "depth_exceeded"
    ok(append(owner, run, in_flight=[step("top", parent="30")]))


def test_a_prompt_that_fills_most_of_a_response_holds_back_no_event(owner, reader):
    run = create(owner, mode="open", prompt="\x01" * 500_000)
    ok(append(owner, run, in_flight=[step("a")]))
    with reader.stream("GET", f"/v1/runs/{run}/stream") as response:
        assert [name for name, _ in islice(events_of(response), 2)] == ["run", "pending"]


@pytest.mark.parametrize("ending", ["DELETE FROM credentials", "UPDATE credentials SET expires_at = now()"])
def test_a_stream_sends_nothing_once_its_credential_has_ended(local_server, ending):
    owner, watcher = local_server.client("owner"), scoped_client(local_server, "owner", "read")
    run = create(owner, mode="open", visibility="private")
    with watcher.stream("GET", f"/v1/runs/{run}/stream") as response, psycopg.connect(local_server.database_url) as db:
        events = events_of(response)
        ok(append(owner, run, span("before")))
        while next_of(events, "stats")["span_count"] < 1:
            pass
        db.execute(f"{ending} WHERE hash = %s", (credential_hash(watcher.headers["Authorization"].split()[1]),))
        db.commit()
        ok(append(owner, run, span("after")))
        assert next(events, None) is None
    assert failure(watcher.get(f"/v1/runs/{run}/stream"), 401) == "invalid_token"


def test_a_quiet_run_closes_as_an_explicit_close_would(start_server):
    server = start_server(CAIRN_QUIET_S=3_600)
    owner = server.client("owner")
    kept, quiet, explicit = (create(owner, [span("a", 0, 700)], mode="open") for _ in range(3))
    for run in (quiet, explicit):
        ok(append(owner, run, in_flight=[step("b", 900)]))
    close(owner, explicit)
    with psycopg.connect(server.database_url, autocommit=True) as db:
        half_an_hour_passes = "UPDATE runs SET quiet_at = quiet_at - interval '31 minutes'"
        db.execute(half_an_hour_passes)
        ok(append(owner, kept))
        db.execute(half_an_hour_passes)
    wait_for(lambda: read(owner, quiet)["status"] == "closed")
    assert read(owner, kept)["status"] == "open"
    assert [read(owner, quiet)[name] for name in ("spans", "stats", "ended_at")] == [
        read(owner, explicit)[name] for name in ("spans", "stats", "ended_at")
    ]
    assert shape(owner, quiet) == [("a", None), ("b", None)]
