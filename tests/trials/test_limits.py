"""Input past each limit is refused, and the worst input below it is answered, with no balloon in the worker."""

import contextlib
import json
import re
import zlib
from pathlib import Path

import pytest

from cairn_shared.domain.limits import MAX_BODY_BYTES, MAX_FIELD_BYTES, MAX_LOCAL_OTLP_BYTES, MIB
from tests.api.runs import create, failure, ok, output, span
from tests.support.servers import wait_for

JSON, PROTOBUF = {"content-type": "application/json"}, {"content-type": "application/x-protobuf"}
GZIP = {"content-encoding": "gzip"}
ONE_SPAN = b'{"spans":[{"span_id":"a","category":"exec","start_offset_ms":0,"duration_ms":1,"args":%b}]}'
OTLP_JSON = b'{"resourceSpans":[{"scopeSpans":[{"spans":[%b]}]}]}'


@pytest.fixture(scope="module")
def lone_worker(new_server):
    with new_server(CAIRN_WORKERS=1) as server:
        wait_for(lambda: len(server.processes()) == 2, "the process that greets to end")
        yield server


@pytest.fixture
def author(lone_worker):
    return lone_worker.client("author")


@pytest.fixture
def within(lone_worker):
    """Checks that no process of the server grows by more than so many MiB, even for a moment. It needs Linux."""

    def peak_mib(folder):
        return int(re.search(r"VmHWM:\s+(\d+)|$", (folder / "status").read_text())[1] or 0) / 1024

    @contextlib.contextmanager
    def capped(mib):
        folders = [Path(f"/proc/{each.pid}") for each in lone_worker.processes() if each.status() != "zombie"]
        for folder in folders:
            (folder / "clear_refs").write_text("5")  # forgets the peak so far
        before = list(map(peak_mib, folders))
        yield
        assert max(peak_mib(folder) - start for folder, start in zip(folders, before, strict=True)) < mib

    return capped


def repeated(item, size=MAX_BODY_BYTES):
    return b",".join([item] * ((size - 200) // (len(item) + 1)))


def unknown_keys():
    return b",".join(b'"%x":0' % number for number in range(400_000))


def run_of(*spans, **fields):
    return json.dumps({"spans": spans} | fields).encode()


def field(number, content):
    """A sized field of a protobuf message."""
    size, digits = len(content), bytearray()
    while size > 127:
        digits.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *digits, size]) + content


def otlp_span(number, more=b""):
    start = b"\x39" + (10**18).to_bytes(8, "little")
    return field(2, field(1, b"t" * 16) + field(2, number.to_bytes(8, "big")) + start + more)


def otlp(spans, resource=b""):
    return field(1, field(1, resource) + field(2, spans))


def attribute(key, text):
    return field(1, key) + field(2, field(1, text))


def parts_of(author, data):
    pieces = (data[at : at + MAX_BODY_BYTES] for at in range(0, len(data), MAX_BODY_BYTES))
    return [ok(author.post("/v1/uploads", content=piece), 201)["upload_id"] for piece in pieces]


REFUSED = {
    "a byte too many": ("/v1/runs", lambda: b" " * (MAX_BODY_BYTES + 1), 413, "body_too_large"),
    "a large part": ("/v1/uploads", lambda: b" " * (MAX_BODY_BYTES + 1), 413, "body_too_large"),
    "a long prompt": ("/v1/runs", lambda: run_of(prompt="." * (MAX_FIELD_BYTES + 1)), 413, "field_too_large"),
    "a long diff": ("/v1/runs", lambda: run_of(span("a", diff="." * (MAX_FIELD_BYTES + 1))), 413, "field_too_large"),
    "tiny values": ("/v1/runs", lambda: ONE_SPAN % (b"[%b]" % repeated(b"[]")), 413, "field_too_large"),
    "deep args": ("/v1/runs", lambda: ONE_SPAN % (b"[" * 65 + b"]" * 65), 400, "invalid_args"),
    "endless depth": ("/v1/runs", lambda: b"[" * MAX_BODY_BYTES, 400, "invalid_json"),
    "an endless number": ("/v1/runs", lambda: ONE_SPAN % (b"9" * MIB), 400, "invalid_json"),
    "many spans": ("/v1/runs", lambda: run_of(*[span("a")] * 50_000), 400, "span_bound_exceeded"),
    "empty spans": ("/v1/runs", lambda: b'{"spans":[%b]}' % repeated(b"{}"), 400, "invalid_span_id"),
    "unknown keys": ("/v1/runs", lambda: b"{%b}" % unknown_keys(), 400, "unknown_field"),
    "unknown keys in a span": ("/v1/runs", lambda: ONE_SPAN % (b"0," + unknown_keys()), 400, "unknown_field"),
    "unknown keys at sign-in": ("/auth/link", lambda: b'{%b,"token":""}' % unknown_keys(), 400, "unknown_field"),
    "scopes": ("/v1/account/tokens", lambda: b'{"label":"a","scopes":[%b]}' % repeated(b"0"), 400, "invalid_scopes"),
    "empty OTLP spans": ("/v1/traces", lambda: OTLP_JSON % repeated(b"{}", 32 * MIB), 400, "too_many_values"),
    "many OTLP spans": ("/v1/traces", lambda: OTLP_JSON % repeated(b"{}", MIB), 400, "too_many_spans"),
}


@pytest.mark.parametrize(("path", "body", "status", "reason"), REFUSED.values(), ids=REFUSED)
def test_a_request_past_a_limit_is_refused(author, within, path, body, status, reason):
    with within(200):
        response = author.post(path, content=body(), headers=JSON | {"X-Cairn-CSRF": "1"})
    assert failure(response, status) == reason


@pytest.mark.parametrize("path", ["/v1/runs", "/v1/uploads", "/v1/artifacts", "/v1/traces", "/auth/link", "/mcp"])
def test_a_gzip_bomb_is_not_unpacked(author, within, path):
    with within(100):
        assert failure(author.post(path, content=bomb(), headers=JSON | GZIP), 413) == "body_too_large"


def bomb():
    """A gigabyte of zeros, in one member with no end."""
    packer = zlib.compressobj(wbits=31)
    first, again = (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * 1_023


def test_refused_bodies_do_not_pile_up(author, within):
    body = b" " * MAX_LOCAL_OTLP_BYTES
    with within(200):
        for _ in range(10):
            assert failure(author.post("/v1/traces", content=body, headers=JSON), 400) == "invalid_json"


@pytest.mark.parametrize("build", [otlp, lambda events: otlp(otlp_span(1, events.replace(b"\x12", b"\x5a")))])
def test_protobuf_of_empty_spans_or_events_is_refused_unparsed(author, within, build):
    with within(200):
        response = author.post("/v1/traces", content=build(b"\x12\0" * 16_000_000), headers=PROTOBUF)
    assert (response.status_code, b"at most 2000000 values" in response.content) == (400, True)


def test_a_large_resource_is_not_copied_to_every_root(author, within):
    body = otlp(b"".join(map(otlp_span, range(1, 1_001))), field(1, attribute(b"notes", b"a note " * 140_000)))
    with within(200):
        response = author.post("/v1/traces", content=body, headers=PROTOBUF)
    assert (response.status_code, b"in 995 span(s), the resource was left out" in response.content) == (200, True)


@pytest.mark.parametrize("encode", [bytes, lambda text: json.dumps(text.decode()).encode()], ids=["protobuf", "json"])
def test_a_text_full_of_punctuation_is_not_taken_for_many_values(author, encode):
    text = b'"[{,\\\n' * 800_000
    if encode is bytes:
        body, headers = otlp(otlp_span(5_000, field(9, attribute(b"output.value", text)))), PROTOBUF
    else:
        fields = b'"traceId":"1","spanId":"1","startTimeUnixNano":1,"attributes":{"output.value":%b}' % encode(text)
        body, headers = OTLP_JSON % (b"{%b}" % fields), JSON
    response = author.post("/v1/traces", content=body, headers=headers)
    assert (response.status_code, response.content.strip(b"{}")) == (200, b"")


def test_parts_past_the_limit_are_refused_unread(author, within):
    parts = parts_of(author, bytes(MAX_BODY_BYTES)) * 17
    with within(30):
        response = author.post("/v1/runs", content=run_of(span("a", output_parts=parts)), headers=JSON)
    assert failure(response, 413) == "output_too_large"


def test_millions_of_places_to_mask_are_refused(author, within):
    text = b"a1b2c3d4 " * 2_000_000
    run = create(author, [span("a", output_parts=parts_of(author, text))])
    named = run_of(span("a", output_parts=parts_of(author, b"DB_PASSWORD=" + text)))
    with within(200):
        assert failure(author.post("/v1/runs", content=named, headers=JSON), 413) == "too_many_secrets"
        assert failure(author.post(f"/v1/artifacts/{run}/redact", json={"text": "a1b2"}), 413) == "too_many_secrets"
    assert output(author, run, "a").content == text
