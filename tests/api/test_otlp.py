"""OTLP over HTTP: one run for each trace, whatever order and shape its spans come in."""

import itertools
import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import psycopg
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.api.otlp import EPOCH_MS, Trace, export, hex_id, request
from tests.api.runs import STARTED_AT, close, follow, log, ok, output, read
from tests.support.servers import wait_for


def tree(client, run):
    """Each span's parent, start and duration, by its number."""
    return {
        int(each["span_id"], 16): (
            int(each.get("parent_span_id", "0"), 16),
            each["start_offset_ms"],
            each["duration_ms"],
        )
        for each in log(client, run)
    }


def test_a_stock_exporter_makes_one_run(server, owner):
    headers = {"Authorization": owner.headers["Authorization"]}
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{server.url}/v1/traces", headers=headers, compression=Compression.Gzip, timeout=60)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("agent", attributes={"input.value": "Count to 600"}) as root:
        for n in range(600):
            call = {"tool.name": "count", "input.value": f'{{"n": {n}}}', "output.value": str(n), "sizes": [1.5, 2.0]}
            tracer.start_span("count", attributes=call).end()
    provider.shutdown()

    (found,) = ok(owner.get("/v1/artifacts", params={"trace_id": f"{root.context.trace_id:032x}"}))["artifacts"]
    run = read(owner, found["id"])
    assert (run["prompt"], run["provenance"]["channel"], run["status"]) == ("Count to 600", "otlp", "open")
    assert [(each["args"], each["output"]) for each in run["spans"][0]["children"]] == [
        ({"n": n, "sizes": [1.5, 2.0]}, str(n)) for n in range(600)
    ]


def test_spans_are_watchable_before_their_root_and_in_the_tree_with_it(owner, reader):
    trace = Trace()
    asked = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "provisional"}
    export(owner, trace.span(3, 20, 30, 2, asked | {"output.value": "large " * 5_000}))
    (run,) = trace.runs(owner)
    waiting = next(data for name, data in follow(reader, run) if name == "pending")["spans"]
    assert [(each["span_id"], each["start_ms"]) for each in waiting] == [(hex_id(3), EPOCH_MS + 20)]
    assert (read(reader, run)["prompt"], read(reader, run)["spans"]) == ("provisional", [])

    export(owner, trace.span(1, 0, 100, attributes={"input.value": "the real one"}))
    export(owner, trace.span(2, 10, 50, 1))
    assert tree(reader, run) == {1: (0, 0, 100), 2: (1, 10, 40), 3: (2, 20, 10)}
    assert (read(reader, run)["prompt"], read(reader, run)["started_at"]) == ("the real one", STARTED_AT)
    assert output(reader, run, hex_id(3)).text == "large " * 5_000


def test_any_order_with_repeats_and_races_gives_the_same_tree(server, owner):
    rng, trace = random.Random(7), Trace()
    parents = {number: rng.randrange(1, number) for number in range(2, 60)}
    spans = [trace.span(1, 0, 200), *(trace.span(n, n, 200 - n, parent) for n, parent in parents.items())]
    batches = [rng.sample(spans, 6) for _ in range(8)] + [spans[first::5] for first in range(5)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda batch: export(server.client("owner"), *batch), batches)) == [{}] * 13
    (run,) = trace.runs(owner)
    assert {number: parent for number, (parent, *_) in tree(owner, run).items()} == {1: 0} | parents


def test_misfits_keep_their_times_and_hang_on_an_ancestor_that_contains_them(owner):
    trace = Trace()
    export(owner, trace.span(1, 0, 100), trace.span(2, 10, 20, 1), trace.span(3, 12.9, 13.1, 2))
    export(
        owner, trace.span(4, 15, 60, 3), trace.span(5, 90, 120, 3), trace.span(6, 40, 40, 99), trace.span(7, -5, 8, 1)
    )
    (run,) = trace.runs(owner)
    settled = {1: (0, 0, 100), 2: (1, 10, 10), 3: (2, 12, 2), 4: (1, 15, 45), 5: (0, 90, 30), 7: (1, 0, 8)}
    assert tree(owner, run) == settled
    close(owner, run)
    assert tree(owner, run) == settled | {6: (0, 40, 1)}
    (early,) = (each for each in log(owner, run) if each["span_id"] == hex_id(7))
    assert early["args"]["cairn.true_start_unix_ms"] == EPOCH_MS - 5


def test_spans_after_the_close_make_a_follow_on_run_and_repeats_do_not(owner, other):
    trace = Trace()
    export(owner, root := trace.span(1, 0, 100))
    (first,) = trace.runs(owner)
    close(owner, first)
    ok(owner.patch(f"/v1/artifacts/{first}", json={"visibility": "private"}))
    export(owner, root)
    assert trace.runs(owner) == [first]
    export(owner, root, trace.span(2, 50, 60, 1))
    _, second = trace.runs(owner)
    assert tree(owner, second) == {2: (0, 0, 10)}
    assert (read(owner, second)["previous_id"], read(owner, second)["visibility"]) == (first, "private")
    export(other, root)
    assert not set(trace.runs(other)) & {first, second}


def test_a_trace_past_the_ceiling_goes_on_in_linked_runs_that_close_when_quiet(start_server):
    owner, trace = start_server(CAIRN_MAX_SPANS_PER_RUN=3, CAIRN_OTLP_QUIET_S=1).client("owner"), Trace()
    export(owner, trace.span(2, 2, 3, 1), trace.span(3, 3, 4, 1))
    export(owner, trace.span(1, 0, 50), *(trace.span(n, n, n + 1, 1) for n in range(4, 9)))
    runs = trace.runs(owner)
    assert [sorted(tree(owner, run)) for run in runs] == [[1, 2, 3], [4, 5, 6], [7, 8]]
    assert [read(owner, run)["next_id"] for run in runs] == [*runs[1:], None]
    wait_for(lambda: read(owner, runs[-1])["status"] == "closed")


def test_what_is_refused_or_cut_is_reported_as_partial_success(owner):
    trace = Trace()
    export(owner, trace.span(1))
    huge = trace.span(2, attributes={"input.value": "word " * 300_000})
    answer = export(
        owner, huge, trace.span(3, spanId="?"), trace.span(4, startTimeUnixNano=0), trace.span(1, name="other")
    )
    assert answer["partialSuccess"]["rejectedSpans"] == "3"
    assert "args were cut to 1 MiB" in answer["partialSuccess"]["errorMessage"]
    first, cut = log(owner, trace.runs(owner)[0])
    assert (first["name"], "[cut by Cairn" in cut["args"]["input"]) == ("span 1", True)


def test_failures_are_a_status_in_the_requests_encoding(owner, reader):
    protobuf = {"Content-Type": "application/x-protobuf"}
    for client, status, code in ((reader, 401, 16), (owner, 400, 3)):
        response = client.post("/v1/traces", content=b"\xff\xff", headers=protobuf)
        assert (response.status_code, Status.FromString(response.content).code) == (status, code)
    assert "resourceSpans" in ok(owner.post("/v1/traces", json={"spans": []}), 400)["message"]
    assert ok(owner.post("/v1/traces", json={})) == {}


def test_one_machine_takes_requests_up_to_32_mib(local_server):
    owner, trace = local_server.client("owner"), Trace()
    export(owner, trace.span(1, attributes={"output.value": "log line\n" * 700_000}))
    assert len(output(owner, trace.runs(owner)[0], hex_id(1)).content) == 6_300_000
    too_large = request(trace.span(2, attributes={"output.value": "x" * 2**25}))
    assert owner.post("/v1/traces", json=too_large).status_code == 413


def test_an_export_locks_a_traces_runs_oldest_first_as_its_owners_changes_do(local_server):
    owner, trace = local_server.client("owner"), Trace()
    for number in (1, 2):
        export(owner, trace.span(number))
        close(owner, trace.runs(owner)[-1])
    first, second = trace.runs(owner)
    with ThreadPoolExecutor(1) as pool, psycopg.connect(local_server.database_url) as db:
        db.execute("UPDATE artifacts SET title = 'now stored after the second' WHERE id = %s", (first,))
        db.commit()
        db.execute("SELECT FROM artifacts WHERE id = %s FOR UPDATE", (first,))
        exported = pool.submit(export, owner, trace.span(3))
        blocked = "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        wait_for(lambda: db.execute(blocked).rowcount, "the export to wait")
        db.execute("SELECT FROM artifacts WHERE id = %s FOR UPDATE NOWAIT", (second,))
    assert exported.result() == {}


def test_siblings_are_numbered_without_gaps_however_the_pages_fall(owner):
    rng = random.Random(7)
    for _ in range(6):
        trace = Trace()
        spans = [trace.span(number, 0, 100, parent=rng.randint(0, min(4, number - 1))) for number in range(1, 41)]
        rng.shuffle(spans)
        while spans:
            size = rng.choice((1, 1, 3, 8))
            export(owner, *spans[:size])
            del spans[:size]
        stored, counts = log(owner, *trace.runs(owner)), defaultdict(itertools.count)
        assert len(stored) == 40
        assert [each["seq"] for each in stored] == [next(counts[each.get("parent_span_id")]) for each in stored]


def test_one_request_adds_to_each_of_its_traces(owner):
    old, other, new = Trace(), Trace(), Trace()
    export(owner, old.span(1), other.span(2, parent=1))
    export(owner, new.span(3), other.span(1), old.span(2, parent=1))
    assert [list(tree(owner, *trace.runs(owner))) for trace in (old, other, new)] == [[1, 2], [1, 2], [3]]


def test_traces_that_share_requests_give_the_runs_that_they_give_alone(start_server):
    server, rng = start_server(CAIRN_MAX_SPANS_PER_RUN=5), random.Random(11)
    together, alone = server.client("together"), server.client("alone")
    traces, rounds = [Trace() for _ in range(24)], [[], [], []]
    for index, trace in enumerate(traces):
        sent = [[] for _ in rounds]
        for number in range(1, rng.choice((1, 1, 2, 4, 13)) + 1):
            texts = {"input.value": f'{index} "\\u0000\x01\n{{é😀}}', "output.value": f"{index} {number} " * 5_000}
            rng.choice(sent).append(trace.span(number, number, 100, rng.randrange(number), texts))
        for requests, spans in zip(rounds, sent, strict=True):
            requests.append(spans)
    for requests in rounds:
        assert export(together, *itertools.chain(*requests)) == {}
        for spans in requests:
            export(alone, *spans)

    def stored(client, run):
        fields = [read(client, run).get(name) for name in ("title", "prompt", "started_at", "status")]
        close(client, run)
        outputs = [output(client, run, each["span_id"]).text for each in log(client, run)]
        return fields, tree(client, run), outputs, bool(read(client, run)["next_id"])

    for trace in traces:
        first, second = ([stored(client, run) for run in trace.runs(client)] for client in (together, alone))
        assert first
        assert first == second
