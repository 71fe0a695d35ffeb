"""What is refused, how that is said, and what only looks as if it should be."""

import gzip
import json

import pytest

from tests.api.runs import append, create, failure, log, ok, output, read, span

JSON = {"Content-Type": "application/json"}
MIB = 2**20


def chain(depth):
    return [span(f"d{n}", parent=f"d{n - 1}" if n else None) for n in range(depth + 1)]


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def without(field):
    return {name: value for name, value in span("x").items() if name != field}


REFUSED = [
    ([span("x", category="")], "empty_category", "spans[1].category"),
    ([span("x", category=" \t\u2003")], "empty_category", "spans[1].category"),
    ([without("category")], "empty_category", "spans[1].category"),
    ([span("x", category="c" * 65)], "category_too_long", "spans[1].category"),
    ([span("x", duration=0)], "invalid_duration", "spans[1].duration_ms"),
    ([span("x", duration=-5)], "invalid_duration", "spans[1].duration_ms"),
    ([span("x", duration=1.5)], "invalid_duration", "spans[1].duration_ms"),
    ([span("x", duration=True)], "invalid_duration", "spans[1].duration_ms"),
    ([without("duration_ms")], "invalid_duration", "spans[1].duration_ms"),
    ([span("x", start=-1)], "invalid_start_offset", "spans[1].start_offset_ms"),
    ([span("x", start=10**30)], "invalid_start_offset", "spans[1].start_offset_ms"),
    ([span("x", start=253_000_000_000_000)], "time_out_of_range", "spans[1].start_offset_ms"),
    *(([span(bad)], "invalid_span_id", "spans[1].span_id") for bad in ("", ".", "..", "a/b", "a\n", "a\0", "x" * 129)),
    ([span("fine")], "duplicate_span_id", "spans[1].span_id"),
    ([span("x", parent="ghost")], "unknown_parent_span", "spans[1].parent_span_id"),
    ([span("x", parent="x")], "parent_cycle", "spans[1].parent_span_id"),
    ([span("x", parent="y"), span("y", parent="x")], "parent_cycle", "spans[1].parent_span_id"),
    ([span("x", 4, 10, "stored")], "child_outside_parent", "spans[1].start_offset_ms"),
    ([span("x", 6, 10, "stored")], "child_outside_parent", "spans[1].start_offset_ms"),
    (chain(33), "depth_exceeded", "spans[34].parent_span_id"),
    ([span("x", category="reason", tool="bash")], "tool_on_reason", "spans[1].tool"),
    ([span("x", parent_id="fine")], "unknown_field", "spans[1].parent_id"),
    ([span("x", name="n" * 1025)], "invalid_name", "spans[1].name"),
    ([span("x", args=nested(65))], "invalid_args", "spans[1].args"),
    ([span("x", output="a", output_base64="YQ==")], "several_outputs", "spans[1]"),
    ([span("x", output_base64="not base64!")], "invalid_base64", "spans[1].output_base64"),
    ([span("x", output_parts=["nope"])], "unknown_upload", "spans[1].output_parts"),
    ([span("x", produced_artifact_id="A" * 22)], "invalid_produced_artifact_id", "spans[1].produced_artifact_id"),
    ([span("x", category="write", produced_artifact_id="A" * 22)], "unknown_artifact", "spans[1].produced_artifact_id"),
    ([span(f"s{n}") for n in range(500)], "span_bound_exceeded", "spans"),
]


@pytest.mark.parametrize(("spans", "reason", "field"), REFUSED, ids=[reason for _, reason, _ in REFUSED])
def test_a_bad_span_is_named_and_nothing_is_stored(owner, spans, reason, field):
    run = create(owner, [span("stored", 5, 10)], mode="open")
    error = ok(append(owner, run, span("fine"), *spans), 400)["error"]
    assert (error["code"], error["reason"], error["violations"][0]["field"]) == ("validation_failed", reason, field)
    assert read(owner, run)["cursor"] == 1


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"{", "invalid_json"),
        (b'{"prompt": "\xff"}', "invalid_json"),
        (b'{"token_count": NaN}', "invalid_json"),
        (b"[" * 100_000, "invalid_json"),
        (b"[]", "invalid_body"),
        (b'{"started_at": "2026-03-04T09:00:00"}', "invalid_started_at"),
        (b'{"started_at": 1700000000}', "invalid_started_at"),
        (b'{"started_at": "9999-12-31T23:59:59-05:00"}', "invalid_started_at"),
        (b'{"mode": "open", "ended_at": "2099-01-01T00:00:00Z"}', "invalid_ended_at"),
        (json.dumps({"spans": [span("a", args=7)]}).replace("7", "1e999").encode(), "invalid_args"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_is_refused_with_its_cause(owner, body, reason):
    assert failure(owner.post("/v1/runs", content=body, headers=JSON), 400) == reason


def test_a_body_must_say_that_it_is_json(owner):
    assert failure(owner.post("/v1/runs", data={"prompt": "x"}), 400) == "unsupported_media_type"


def test_values_at_the_limits_are_kept(owner):
    edge = span("é" * 128, 90 * 86_400_000, category="é" * 64, name="é" * 1024, tool="é" * 256, args=nested(64))
    *_, stored, dots = log(owner, create(owner, [*chain(32), edge, span("...", args="x" * (MIB - 2))]))
    assert {name: stored[name] for name in edge} == edge
    assert len(dots["args"]) == MIB - 2


def test_args_come_back_as_sent(owner):
    args = '{"z":107505301260286111,"a":[-340282366920938463463374607431768211457,0.5],"nul\\u0000":"a\\u0000b"}'
    body = json.dumps({"spans": [span("a", args="ARGS")]}).replace('"ARGS"', args)
    run = ok(owner.post("/v1/runs", content=b"\xef\xbb\xbf" + body.encode(), headers=JSON), 201)["id"]
    assert f'"args":{args}' in owner.get(f"/v1/runs/{run}").text


def test_nul_and_half_an_emoji_fail_nothing(owner):
    odd = "a\0b\ud83d 🙂 \\ud83d"
    body = {"prompt": odd, "title": odd, "spans": [span("a", category=odd, name=odd, diff=odd, output=odd, args=[odd])]}
    run = read(owner, ok(owner.post("/v1/runs", content=json.dumps(body), headers=JSON), 201)["id"])
    (stored,) = run["spans"]
    texts = {run["prompt"], run["title"], stored["category"], stored["name"], stored["diff"]}
    assert texts == {"a\ufffdb\ufffd 🙂 \\ud83d"}
    assert {stored["output"], *stored["args"]} == {"a\0b\ufffd 🙂 \\ud83d"}


def test_sql_in_an_id_is_only_text(owner):
    span_id = "x'); DROP TABLE spans; --"
    assert output(owner, create(owner, [span(span_id, output="still here")]), span_id).text == "still here"


@pytest.mark.parametrize(
    "body",
    [
        {"prompt": "é" * (MIB // 2 + 1)},
        {"spans": [span("a", args="x" * MIB)]},
        {"spans": [span("a", diff="x" * (MIB + 1))]},
    ],
    ids=["prompt", "args", "diff"],
)
def test_a_field_past_its_byte_limit_gets_413(owner, body):
    assert failure(owner.post("/v1/runs", json=body), 413) == "field_too_large"


def test_a_body_past_the_limit_gets_413_however_it_is_sent(server, owner):
    body, blobs = json.dumps({"spans": [span("a", output="x" * 4 * MIB)]}).encode(), set(server.blob_bytes())
    zipped = JSON | {"Content-Encoding": "gzip"}
    for content, headers in ((body, JSON), (gzip.compress(body), zipped), (iter([body[:MIB], body[MIB:]]), JSON)):
        assert ok(owner.post("/v1/runs", content=content, headers=headers), 413)["error"]["code"] == "payload_too_large"
    assert set(server.blob_bytes()) <= blobs
    assert (
        ok(owner.post("/v1/runs", content=gzip.compress(b'{"title": "small"}'), headers=zipped), 201)["title"]
        == "small"
    )


def test_configured_bounds_and_the_rate_limit(start_server, via):
    limits = {"MAX_SPANS_PER_REQUEST": 2, "MAX_SPANS_PER_RUN": 3, "RATE_LIMIT_PER_S": 0.01, "RATE_LIMIT_BURST": 4}
    server = start_server(via=via, **{f"CAIRN_{name}": value for name, value in limits.items()})
    owner = server.client("owner")
    run = create(owner, [span("a"), span("b")], mode="open")
    page, ceiling = append(owner, run, *map(span, "cde")), append(owner, run, *map(span, "cd"))
    assert "at most 2 spans" in ok(page, 400)["error"]["message"]
    assert "at most 3 spans" in ok(ceiling, 400)["error"]["message"]
    assert all("pages" in refused.json()["error"]["message"] for refused in (page, ceiling))
    ok(append(owner, run, span("a")))

    throttled = append(owner, run, span("c"))
    assert (failure(throttled, 429), throttled.headers["retry-after"]) == ("rate_limited", "100")
    assert read(owner, run)["cursor"] == 2
    assert create(server.client("other"))
