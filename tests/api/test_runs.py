"""Writing and reading runs: the tree, its lifecycle and its stats."""

import string
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from cairn_shared.domain.ids import new_id
from tests.api.runs import STARTED_AT, append, close, create, failure, log, ok, read, shape, span
from tests.api.sharing import scoped_client

REVIEW = [
    span("think", 0, 2_000, category="reason", output="Look at the lock file."),
    span("helper", 2_000, 300_000, category="plan", name="check advisories"),
    span("search", 12_000, 200_000, "helper", category="search", tool="web_search"),
    span("fetch", 112_000, 180_000, "helper", category="net", tool="web_fetch", args={"url": "https://example.com"}),
    span("zebra", 302_000, 1_000, category="zebra-work"),
    span("ant", 303_000, 500, category="ant-work", tool="ant"),
]


def test_a_batch_run_is_closed_and_reads_back_as_a_tree(server, owner, reader):
    run = read(reader, create(owner, REVIEW, prompt="Audit it", title="Audit", model="m-1", token_count=42))
    assert (run["status"], run["started_at"], run["ended_at"]) == ("closed", STARTED_AT, "2026-03-04T09:05:03.500000Z")
    assert (run["prompt"], run["title"], run["model"]) == ("Audit it", "Audit", "m-1")
    assert run["url"] == f"{server.url}/run/{run['id']}"
    assert (run["provenance"]["actor"], run["provenance"]["channel"]) == ("owner", "api")
    assert [(each["span_id"], each["seq"], each["name"]) for each in run["spans"]] == [
        ("think", 0, "reason"), ("helper", 1, "check advisories"), ("zebra", 2, "zebra-work"), ("ant", 3, "ant"),
    ]  # fmt: skip
    children = run["spans"][1]["children"]
    assert [(each["span_id"], each["depth"], each["seq"]) for each in children] == [("search", 1, 0), ("fetch", 1, 1)]


def test_stats_use_self_time_and_the_legends_order(owner):
    stats = read(owner, create(owner, REVIEW, token_count=42))["stats"]
    assert list(stats.pop("time_by_category_ms").items()) == [
        ("reason", 2_000), ("net", 180_000), ("search", 200_000), ("plan", 20_000),
        ("ant-work", 500), ("zebra-work", 1_000),
    ]  # fmt: skip
    assert stats == {
        "wall_time_ms": 303_500,
        "span_count": 6,
        "tool_call_count": 3,
        "token_count": 42,
        "categories": ["reason", "net", "search", "plan", "ant-work", "zebra-work"],
    }


def test_an_order_only_run_shows_no_times(owner):
    stats = read(owner, create(owner, REVIEW, timing="order_only"))["stats"]
    assert (stats["wall_time_ms"], stats["time_by_category_ms"], len(stats["categories"])) == (None, {}, 6)


def test_an_open_run_has_its_link_at_once_and_its_stats_follow_its_spans(owner, reader):
    opened = ok(owner.post("/v1/runs", json={"mode": "open"}), 201)
    assert (opened["status"], opened["ended_at"], "spans" in opened) == ("open", None, False)
    appended = append(owner, opened["id"], span("a", tool="bash"), token_count=9, prompt="late", title="late")
    assert ok(appended) == {"appended": 1, "cursor": 1, "masked": 0}
    ok(append(owner, opened["id"], prompt="ignored"))
    run = read(reader, opened["id"])
    assert (run["prompt"], run["title"]) == ("late", "late")
    assert [run["stats"][name] for name in ("span_count", "tool_call_count", "token_count")] == [1, 1, 9]


def test_the_wall_time_of_an_open_run_is_from_its_start_until_now(owner):
    started = datetime.now(UTC) - timedelta(hours=1)
    run = create(owner, [span("a")], mode="open", started_at=started.isoformat())
    wall_time = timedelta(milliseconds=read(owner, run)["stats"]["wall_time_ms"])
    assert timedelta(hours=1) <= wall_time <= datetime.now(UTC) - started


def test_a_link_holds_at_least_128_random_bits():
    ids = [new_id() for _ in range(4_000)]
    alphabets = [set(letters) for letters in zip(*ids, strict=True)]
    assert alphabets == [set(string.ascii_letters + string.digits)] * 22
    assert len(set(ids)) == len(ids)


def test_batch_and_incremental_give_the_same_run(owner):
    live = create(owner, mode="open")
    for first in (0, 3, 5):
        ok(append(owner, live, *REVIEW[first : first + 3]))
    close(owner, live)
    batch, incremental = read(owner, create(owner, REVIEW)), read(owner, live)
    assert [batch[name] for name in ("spans", "stats", "ended_at")] == [
        incremental[name] for name in ("spans", "stats", "ended_at")
    ]


def test_parents_come_before_their_children_in_the_log(owner):
    run = create(owner, [span("c", parent="b"), span("d", parent="a"), span("b", parent="a"), span("a"), span("e")])
    assert shape(owner, run) == [("a", None), ("d", "a"), ("b", "a"), ("c", "b"), ("e", None)]


def test_a_span_keeps_its_place_as_the_run_grows(owner):
    run = create(owner, [span("a", 0, 100), span("b", parent="a")], mode="open")
    before = log(owner, run)
    ok(append(owner, run, span("c", parent="a"), span("d")))
    *same, c, d = log(owner, run)
    assert (same, (c["depth"], c["seq"]), (d["depth"], d["seq"])) == (before, (1, 1), (0, 1))


def test_a_closed_run_cannot_change(owner):
    run = create(owner, [span("a")], mode="open")
    assert failure(owner.post(f"/v1/runs/{run}/close", json={"ended_at": "2020-01-01T00:00:00Z"}), 400)
    closed = close(owner, run, ended_at="2026-03-04T11:00:01+02:00", token_count=5)
    assert (closed["ended_at"], closed["stats"]["wall_time_ms"]) == ("2026-03-04T09:00:01Z", 1_000)
    assert close(owner, run, token_count=6) == closed
    assert failure(append(owner, run, span("b")), 409) == "run_closed"
    assert shape(owner, run) == [("a", None)]


def test_a_span_may_be_sent_again_only_unchanged(owner):
    first = span("a", args={"n": 1}, output="large " * 5_000)
    run = create(owner, [first], mode="open")
    assert ok(append(owner, run, first, span("b")))["appended"] == 1
    for change in ({"args": {"n": 2}}, {"output": "other " * 5_000}, {"name": "x"}, {"parent_span_id": "b"}):
        assert failure(append(owner, run, first | change, span("c")), 409) == "span_conflict"
    assert shape(owner, run) == [("a", None), ("b", None)]


def test_an_idempotency_key_makes_one_run_even_in_a_race(server, owner, other):
    def send(client, title="once"):
        return client.post("/v1/runs", json={"title": title, "spans": [span("a")]}, headers={"Idempotency-Key": "k"})

    with ThreadPoolExecutor(4) as pool:
        ids = {ok(response, 201)["id"] for response in pool.map(send, [server.client("owner") for _ in range(4)])}
    assert len(ids) == 1
    assert failure(send(owner, "another body"), 409) == "idempotency_key_reused"
    assert ok(send(other), 201)["id"] not in ids


def test_a_repeated_key_gives_a_replaced_link_only_to_a_token_that_can_read(server, owner):
    def send(client):
        return client.post("/v1/runs", json={"title": "rotated"}, headers={"Idempotency-Key": "before-rotation"})

    writer = scoped_client(server, "owner", "write")
    first = ok(send(writer), 201)["id"]
    assert ok(send(writer), 201)["id"] == first
    replaced = ok(owner.post(f"/v1/artifacts/{first}/rotate"))["id"]
    assert failure(refused := send(writer), 409) == "idempotency_key_reused"
    assert replaced not in refused.text
    assert ok(send(owner), 201)["id"] == replaced


def test_racing_appends_leave_no_gap(server, owner):
    run = create(owner, [span("parent")], mode="open")

    def write(writer):
        client = server.client("owner")
        for n in range(8):
            ok(append(client, run, span(f"{writer}-{n}", parent="parent"), span(f"{writer}-{n}-top")))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(6)))
    spans = log(owner, run)
    assert [each["position"] for each in spans] == list(range(1, 98))
    assert [each["seq"] for each in spans if each["depth"]] == list(range(48))
    assert [each["seq"] for each in spans if not each["depth"]] == list(range(49))


def test_only_the_owner_writes_and_a_private_run_looks_unknown(owner, other, reader):
    shared, private = create(owner, mode="open"), create(owner, [span("a", output="x")], visibility="private")
    assert failure(append(reader, shared, span("a")), 401) == "unauthorized"
    assert failure(append(other, shared, span("a")), 403) == "not_owner"
    assert failure(other.post(f"/v1/runs/{shared}/close"), 403) == "not_owner"
    assert (read(reader, shared)["status"], read(owner, private)["id"]) == ("open", private)

    def answers(run):
        reads = [
            other.get(f"/v1/runs/{run}{end}") for end in ("", "/spans", "/spans/a/output", "/search?q=x", "/stream")
        ]
        return [(each.status_code, each.json()["error"]["message"]) for each in (*reads, append(other, run))]

    assert (
        answers(private) == answers("Z" * 22) == answers("x'%00;--") == [(404, "Nothing is shared at this link.")] * 6
    )


def test_parts_link_both_ways_until_one_is_withdrawn(owner, other, reader):
    first = create(owner)
    second = create(owner, continues=first)
    assert (read(reader, first)["next_id"], read(reader, second)["previous_id"]) == (second, first)
    assert failure(other.post("/v1/runs", json={"continues": first}), 400) == "unknown_run"
    hidden = create(owner, continues=second, visibility="private")
    assert (read(reader, second)["next_id"], read(owner, second)["next_id"]) == (None, hidden)


def test_a_failure_midway_stores_no_part_of_the_run(start_server, via):
    server = start_server(via=via)
    with psycopg.connect(server.database_url, autocommit=True) as db:
        db.execute("ALTER TABLE spans ADD CONSTRAINT breaks_midway CHECK (name <> 'private words')")
        response = server.client("owner").post("/v1/runs", json={"spans": [span("a"), span("b", name="private words")]})
        assert failure(response, 500) == "internal"
        assert db.execute("SELECT (SELECT count(*) FROM artifacts), (SELECT count(*) FROM spans)").fetchone() == (0, 0)
    assert "private words" not in response.text + server.log()


@pytest.mark.parametrize(
    "change", ["category = repeat('c', 65)", "duration_ms = 0", "start_offset_ms = -1", "depth = 33"]
)
def test_the_schema_enforces_the_same_bounds(local_server, change):
    create(local_server.client("owner"), [span("a")])
    with psycopg.connect(local_server.database_url) as db, pytest.raises(psycopg.errors.CheckViolation):
        db.execute(f"UPDATE spans SET {change}")


def test_the_schema_has_no_status_for_a_span(local_server):
    with psycopg.connect(local_server.database_url) as db:
        columns = [column.name for column in db.execute("SELECT * FROM spans LIMIT 0").description]
    assert "category" in columns
    assert not [name for name in columns if any(word in name for word in ("status", "error", "cost"))]


@pytest.mark.parametrize("fraction", ["", ".000001", ".001000", ".012345", ".999999"])
def test_a_runs_own_fields_read_back_exactly(owner, fraction):
    texts = dict.fromkeys(("title", "prompt", "model"), 'a "b" \\u0000 \\ \x01 {é😀} null')
    times = {"started_at": f"1970-01-01T00:00:00{fraction}Z", "ended_at": f"9999-12-31T23:59:59{fraction}Z"}
    run = read(owner, create(owner, **texts, **times))
    assert {name: run[name] for name in texts | times} == texts | times


def test_the_last_second_of_year_9999_reads_back_whatever_zone_the_server_is_told(start_server):
    owner = start_server(PGTZ="Pacific/Kiritimati").client("owner")
    run = create(owner, started_at="9999-12-31T23:59:59Z")
    assert read(owner, run)["started_at"].startswith("9999-12-31T23:59:59")
