"""Taking out a secret that masking missed."""

import json
import time
import tracemalloc

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn_shared.domain.annotation_requests import CommentIn
from cairn_shared.domain.annotations import Selection
from cairn_shared.domain.errors import Unavailable
from cairn_shared.domain.limits import MAX_FIELD_BYTES, MAX_INLINE_OUTPUT_BYTES, MIB
from cairn_shared.domain.requests import RunIn
from cairn_shared.domain.selections import follow_redaction
from cairn_shared.services.comments import add_comment, list_comments
from cairn_shared.services.ingest import create_run
from cairn_shared.services.outputs import find_output, read_content
from cairn_shared.services.reaper import reap
from cairn_shared.services.redaction import redact as redact_in_process
from cairn_shared.storage.blobs import BlobStoreFailed
from tests.api import otlp
from tests.api.runs import create, failure, log, ok, output, read, span
from tests.api.sharing import (
    comment,
    comments,
    is_in_blobs,
    metadata,
    on,
    own_backend,
    react,
    selecting,
    share,
    unique_word,
)

FILLER = "filler\n" * 3_000


def redact(client, artifact, text):
    return client.post(f"/v1/artifacts/{artifact}/redact", json={"text": text})


def tables_holding(server, text):
    with psycopg.connect(server.database_url) as db:
        names = [name for (name,) in db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
        forms = (text, text.encode().hex())
        query = "SELECT FROM {} t WHERE strpos(t::text, %s) > 0 OR strpos(t::text, %s) > 0"
        return [name for name in names if db.execute(query.format(name), forms).rowcount]


def test_the_text_goes_from_every_field_and_every_part(server, owner, other, reader):
    word = unique_word()
    labels = {"category": word, "name": f"open {word}", "tool": word, "output_media_type": f"text/{word}"}
    first = create(
        owner,
        [
            span("a", **labels, args={word: [f"a\n{word}"], "n": 2**70}, diff=f"+{word}", output=f"{word}!"),
            span("b", parent="a", output=FILLER + word),
            span("c", output=FILLER + word),
            span("d", output=f"{FILLER}no secret"),
        ],
        **dict.fromkeys(("title", "prompt", "model", "on_behalf_of"), f"for {word}"),
    )
    second = create(owner, [span("a", output=FILLER + word)], continues=first)
    ok(comment(other, first, f"{word} is a password", **on("trajectory_span", span_id="a")), 201)
    ok(react(other, first))
    assert is_in_blobs(server, word)
    assert tables_holding(server, word)

    new = ok(redact(owner, first, word))
    assert (tables_holding(server, word), is_in_blobs(server, word)) == ([], False)
    assert [reader.get(f"/v1/runs/{old}").status_code for old in (first, second)] == [404, 404]
    run = read(reader, new["id"])
    assert (run["prompt"], run["provenance"]["on_behalf_of"]) == ("for [REDACTED]", "for [REDACTED]")
    a, b, *_ = log(reader, new["id"])
    assert (a["args"], a["diff"]) == ({"[REDACTED]": ["a\n[REDACTED]"], "n": 2**70}, "+[REDACTED]")
    assert (b["span_id"], b["parent_span_id"], b["output_ref"]["size"]) == ("b", "a", len(FILLER) + 10)
    for part, span_id in [(new["id"], "b"), (new["id"], "c"), (run["next_id"], "a")]:
        assert output(reader, part, span_id).text == f"{FILLER}[REDACTED]"
    assert output(reader, new["id"], "d").text == f"{FILLER}no secret"
    assert [each["body"] for each in comments(reader, new["id"])] == ["[REDACTED] is a password"]
    assert len(ok(reader.get(f"/v1/artifacts/{new['id']}/reactions"))["reactions"]) == 1


def test_an_output_that_outgrows_its_row_becomes_a_blob(owner, reader):
    start = "." * (MAX_INLINE_OUTPUT_BYTES - 4)
    new = ok(redact(owner, create(owner, [span("a", output=f"{start}4711")]), "4711"))
    assert new["masked"] == 1
    assert log(reader, new["id"])[0]["output_ref"]["size"] == MAX_INLINE_OUTPUT_BYTES + 6
    assert output(reader, new["id"], "a").text == f"{start}[REDACTED]"


def test_a_text_that_json_escapes_is_found(owner, reader):
    secret = 'open "é\\sesame"'
    new = ok(redact(owner, create(owner, [span("a", args=[secret], output=json.dumps([secret]))]), secret))
    (stored,) = log(reader, new["id"])
    assert (stored["args"], stored["output"], new["masked"]) == (["[REDACTED]"], '["[REDACTED]"]', 2)


@pytest.mark.parametrize("padding", ["", FILLER], ids=["small", "blob"])
@pytest.mark.parametrize("kind", ["run", "report"])
def test_selections_stay_on_their_words(server, owner, reader, kind, padding):
    word = unique_word()
    text = f"{padding}🙂 first [REDACTED] {word} between {word} last"
    where = {"span_id": "a", "field": "output"} if kind == "run" else {"field": "body"}
    old = create(owner, [span("a", output=text)]) if kind == "run" else share(owner, text, title=word)
    quotes = {"first": "first", "between": "between", "last": "last", f"{word[4:]} bet": "[REDACTED] bet"}
    for quote in quotes:
        ok(comment(owner, old, **selecting(text, quote, **where)), 201)
    ok(comment(owner, old, **on("text_selection", **where, start=0, end=1, quote=f"drawn {word}")), 201)

    new = ok(redact(owner, old, word))["id"]
    now = reader.get(f"/v1/runs/{new}/spans/a/output" if kind == "run" else f"/v1/artifacts/{new}/body").text
    assert now == text.replace(word, "[REDACTED]")
    *exact, inexact = (each["anchor_ref"] for each in comments(reader, new))
    assert [ref["quote"] for ref in exact] == [now[ref["start"] : ref["end"]] for ref in exact] == [*quotes.values()]
    assert inexact["quote"] == "drawn [REDACTED]"
    assert (tables_holding(server, word[4:]), is_in_blobs(server, word)) == ([], False)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["sesame", "[REDACTED]", "s", "ame", " ", "é", "["]), min_size=1), st.data())
def test_any_selection_follows_a_redaction(words, data):
    old = "".join(words)
    new, became = old.replace("sesame", "[REDACTED]"), []  # for each old character, its range in `new`
    for piece in old.split("sesame"):
        at = became[-1][1] if became else 0
        became += [(at + index, at + index + 1) for index in range(len(piece))]
        became += [(at + len(piece), at + len(piece) + 10)] * 6
    start = data.draw(st.integers(0, len(old) - 1))
    end = data.draw(st.integers(start + 1, len(old)))
    (moved,) = follow_redaction([Selection("body", start, end, old[start:end])], old, new, "sesame")
    first, last = became[start][0], became[end - 1][1]
    assert moved == Selection("body", first, last, new[first:last])


def test_a_selection_follows_a_secret_that_was_escaped():
    old, new = r"a se\u0073ame b sesame c", "a [REDACTED] b [REDACTED] c"
    selections = [Selection("output", at, at + 1, old[at]) for at in (old.index("b"), old.index("c"))]
    assert [each.quote for each in follow_redaction(selections, old, new, "sesame")] == ["b", "c"]


def test_span_ids_stay_and_the_owner_is_told(owner, reader):
    new = ok(redact(owner, create(owner, [span("sesame", name="sesame"), span("b", parent="sesame")]), "sesame"))
    assert (new["masked"], new["left_in_span_ids"]) == (1, 1)
    assert [(each["span_id"], each["name"]) for each in log(reader, new["id"])] == [
        ("sesame", "[REDACTED]"),
        ("b", "exec"),
    ]


def test_a_refusal_changes_nothing(owner, reader):
    run = create(owner, [span("a", name="4711"), span("b", diff="4711".ljust(MAX_FIELD_BYTES, "."))], title="4711")
    assert failure(redact(owner, run, "4712"), 400) == "text_not_found"
    assert failure(redact(owner, run, "471"), 400) == "invalid_text"
    assert failure(redact(owner, run, "4711"), 413) == "field_too_large"
    create(owner, mode="open", continues=run)
    assert failure(redact(owner, run, "4711"), 409) == "run_open"
    assert (metadata(reader, run)["title"], read(reader, run)["spans"][0]["name"]) == ("4711", "4711")


@pytest.fixture
def heavy_run(database_url, tmp_path):
    with own_backend(database_url, tmp_path) as (backend, caller):
        spans = [span(str(number), output=f"{number} sesame ".ljust(MIB // 2, "\n")) for number in range(24)]
        yield backend, caller, create_run(backend, caller, RunIn.model_validate({"spans": spans}))["id"]


def test_only_a_batch_of_blobs_is_held_at_a_time(heavy_run):
    tracemalloc.start()
    try:
        assert redact_in_process(*heavy_run, "sesame")["masked"] == 24
        assert tracemalloc.get_traced_memory()[1] < 8 * MIB
    finally:
        tracemalloc.stop()


def test_a_failing_blob_store_leaves_the_run_whole_and_no_stray_bytes(heavy_run, tmp_path, monkeypatch):
    backend, caller, run = heavy_run
    before, put, puts = set(tmp_path.rglob("*")), backend.blobs.put, iter(range(2))

    def failing_put(blobs):
        if next(puts, None) is None:
            raise BlobStoreFailed("write")
        put(blobs)

    monkeypatch.setattr(backend.blobs, "put", failing_put)
    with pytest.raises(Unavailable):
        redact_in_process(backend, caller, run, "sesame")
    reap(backend)
    assert set(tmp_path.rglob("*")) == before
    assert read_content(backend, find_output(backend, None, run, "0"), 0, 8) == b"0 sesame"


def test_a_redaction_stops_writing_when_the_blob_store_fails(database_url, tmp_path, monkeypatch):
    tried = []

    def failing_put(blobs):
        tried.append(blobs)
        time.sleep(0.3)
        raise BlobStoreFailed("write")

    with own_backend(database_url, tmp_path) as (backend, caller):
        spans = [span(str(number), output=f"{number} sesame ".ljust(17_000, "\n")) for number in range(120)]
        run = create_run(backend, caller, RunIn.model_validate({"spans": spans}))["id"]
        monkeypatch.setattr(backend.blobs, "batch_size", 1)
        monkeypatch.setattr(backend.blobs, "put", failing_put)
        with pytest.raises(Unavailable):
            redact_in_process(backend, caller, run, "sesame")
    assert len(tried) < len(spans)


def test_a_comment_made_while_blobs_are_being_stored_is_redacted_too(heavy_run, monkeypatch):
    backend, caller, run = heavy_run
    put, late = backend.blobs.put, [CommentIn(anchor_type="artifact", body="Is sesame a password?")]

    def put_and_comment(blobs):
        put(blobs)
        if late:
            add_comment(backend, caller, run, late.pop())

    monkeypatch.setattr(backend.blobs, "put", put_and_comment)
    new = redact_in_process(backend, caller, run, "sesame")["id"]
    assert [each["body"] for each in list_comments(backend, None, new)["comments"]] == ["Is [REDACTED] a password?"]


def test_what_an_exporter_sends_after_a_redaction_is_private(owner, reader):
    trace, asking = otlp.Trace(), {"input.value": "use plumbago now"}
    otlp.export(owner, trace.span(1, attributes=asking))
    ok(owner.post(f"/v1/runs/{trace.runs(owner)[0]}/close"))
    redacted = ok(redact(owner, trace.runs(owner)[0], "plumbago"))["id"]
    otlp.export(owner, trace.span(2, 20, 30, attributes=asking))
    later = trace.runs(owner)[1]
    assert (read(reader, redacted)["next_id"], read(owner, redacted)["next_id"]) == (None, later)
    assert reader.get(f"/v1/runs/{later}").status_code == 404
