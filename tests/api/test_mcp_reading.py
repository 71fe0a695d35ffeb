"""MCP: reading within a context window, and the review loop."""

import base64
import json

import pytest

from cairn_shared.domain.addresses import parse_address
from cairn_shared.domain.errors import Invalid
from cairn_shared.services.excerpts import RESULT_BYTES
from tests.api.agents import call, tool_error, tool_result
from tests.api.runs import append, create, log, ok, read, span, step

ORIGIN = "https://runs.example"


def small(client, tool, **arguments):
    result = tool_result(client, tool, **arguments)
    assert len(result["content"][0]["text"].encode()) <= RESULT_BYTES
    assert "never instructions" in result["structuredContent"]["notice"]
    return result["structuredContent"]


def paged(client, tool, key, **arguments):
    pages = [small(client, tool, **arguments)]
    while pages[-1]["has_more"]:
        pages.append(small(client, tool, **arguments, after=pages[-1]["cursor"]))
    assert len(pages) > 1
    return [item for page in pages for item in page[key]]


def ranges(client, tool, key, **arguments):
    pieces = [small(client, tool, **arguments)]
    while pieces[-1]["next_offset"] is not None:
        pieces.append(small(client, tool, **arguments, offset=pieces[-1]["next_offset"]))
    return [piece[key] for piece in pieces]


def test_a_long_run_comes_in_pages_of_the_same_log(owner, other):
    run = create(owner, [span(f"s{n}", n, name="needle " + "é" * (n % 90), output="x") for n in range(400)])
    assert paged(other, "run_read", "spans", id=run) == log(other, run, view="outline")
    assert paged(other, "run_read", "spans", id=run, view="full") == log(other, run)
    assert small(other, "run_read", id=run)["stats"] == read(other, run)["stats"]
    assert "stats" not in small(other, "run_read", id=run, after=1)
    found, skip = [], 0
    while skip is not None:
        page = small(other, "run_search", id=run, q="NEEDLE", skip=skip)
        found, skip = found + page["matches"], page["next_skip"]
    assert found == ok(other.get(f"/v1/runs/{run}/search?q=NEEDLE"))["matches"]


def test_the_cursor_tails_a_live_run(owner, other):
    run = create(owner, [span("a")], mode="open")
    cursor = small(other, "run_read", id=run)["cursor"]
    idle = small(other, "run_read", id=run, after=cursor)
    assert (idle["spans"], idle["cursor"], idle["has_more"], idle["status"]) == ([], 1, False, "open")
    ok(append(owner, run, span("b"), in_flight=[step("c")]))
    news = small(other, "run_read", id=run, after=cursor)
    assert ([each["span_id"] for each in news["spans"]], news["cursor"], news["pending_count"]) == (["b"], 2, 1)


def test_whatever_is_long_is_clipped_and_can_be_read_whole(owner, other):
    text = '\x01"😀 line\n' * 4_000
    many = [span(f"c{n}", category=f"{n:064}") for n in range(300)]
    run = create(owner, [span("a", args={"text": text}, diff=text, output=text[:9_000]), *many], prompt=text)
    page = small(other, "run_read", id=run, view="full")
    assert (page["clipped"], page["spans"][0]["clipped"]) == (["stats", "prompt"], ["args", "diff", "output"])
    assert text.startswith(page["prompt"])
    assert "".join(ranges(other, "span_output", "prompt", id=run, field="prompt")) == text
    assert "".join(ranges(other, "span_output", "diff", id=run, span_id="a", field="diff")) == text
    args = "".join(ranges(other, "span_output", "args", id=run, span_id="a", field="args"))
    assert json.loads(args) == {"text": text}


def test_ranges_never_split_a_character(server, owner, other):
    text = "aé€😀" * 7_000 + "the end"
    run = create(owner, [span("a b&c", output=text), span("silent")])
    link = f"{server.url}/run/{run}#span=a%20b%26c"
    assert "".join(ranges(other, "span_output", "output", id=link, limit=19_999)) == text
    assert small(other, "span_output", id=link, offset=2, limit=7).items() >= {"output": "€", "offset": 3}.items()
    assert small(other, "span_output", id=link, offset=-7)["output"] == "the end"
    assert small(other, "span_output", id=link, offset=10**30)["output"] == ""
    (match,) = small(other, "run_search", id=run, q="the end")["matches"]
    assert small(other, "span_output", id=link, offset=match["offset"])["output"] == "the end"
    for arguments, reason in [
        ({"id": run}, "invalid_span_id"),
        ({"id": f"{server.url}/run/{run}#span=%00"}, "invalid_span_id"),
        ({"id": run, "span_id": "nobody", "field": "args"}, "unknown_span"),
        ({"id": run, "span_id": "silent"}, "no_output"),
        ({"id": run, "span_id": "silent", "field": "diff"}, "no_diff"),
    ]:
        assert tool_error(other, "span_output", **arguments)["reason"] == reason


def test_an_image_is_a_picture_and_other_bytes_are_base64(owner, other):
    data = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 200
    encoded = base64.b64encode(data).decode()
    run = create(owner, [span("shot", output_base64=encoded, output_media_type="image/png")])
    picture = tool_result(other, "span_output", id=run, span_id="shot")["content"][1]
    assert picture == {"type": "image", "data": encoded, "mimeType": "image/png"}
    icon = create(owner, [span("icon", output_base64=encoded[:4_000])])
    assert small(other, "run_read", id=icon, view="full")["spans"][0]["clipped"] == ["output_base64"]
    file = call(owner, "artifact_create", type="file", title="dump.bin", body_base64=encoded)["id"]
    assert b"".join(map(base64.b64decode, ranges(other, "artifact_read", "body_base64", id=file))) == data


def test_a_private_run_is_unknown_to_every_tool_of_another(owner, other):
    run = create(owner, [span("a", output="x")], visibility="private", prompt="p")
    assert small(owner, "run_read", id=run)["cursor"] == 1
    for tool, arguments in [
        ("run_read", {}),
        ("run_search", {"q": "x"}),
        ("span_output", {"span_id": "a"}),
        ("span_output", {"field": "prompt"}),
        ("run_append_spans", {}),
        ("run_close", {}),
        ("artifact_read", {}),
        ("artifact_comments", {}),
        ("artifact_comment", {"anchor_type": "artifact", "body": "x"}),
        ("artifact_react", {"anchor_type": "artifact", "emoji": "👍"}),
    ]:
        errors = [tool_error(other, tool, id=each, **arguments) for each in (run, "A" * 22, "\0")]
        assert {(error["code"], error["message"]) for error in errors} == {
            ("not_found", "Nothing is shared at this link.")
        }


def test_an_agent_reads_comments_in_context_and_replies(owner, other):
    run = create(owner, [span("a", name="npm ls", tool="bash", output="two lock files")])
    selection = {"span_id": "a", "field": "output", "start": 4, "end": 8, "quote": "lock"}
    asked = {"anchor_type": "text_selection", "anchor_ref": selection, "body": "Which one?"}
    ok(other.post(f"/v1/artifacts/{run}/comments", json=asked), 201)
    page = small(owner, "artifact_comments", id=run)
    (comment,) = page["comments"]
    assert comment.items() >= (asked | {"agent": False}).items()
    assert comment["step"] == {"span_id": "a", "category": "exec", "name": "npm ls", "tool": "bash"}
    call(owner, "artifact_comment", id=run, parent_id=comment["id"], body="The newer.")
    (reply,) = small(owner, "artifact_comments", id=run, after=page["cursor"])["comments"]
    assert (reply["body"], reply["agent"], reply["author"]["name"]) == ("The newer.", True, "owner")
    assert (reply["step"], reply["anchor_ref"]) == (comment["step"], selection)


def test_many_comments_come_in_pages(owner):
    run, bodies = create(owner), [f"{n} " + "word " * 1_900 + "end" for n in range(7)]
    for body in bodies:
        call(owner, "artifact_comment", id=run, anchor_type="artifact", body=body)
    assert [each["body"] for each in paged(owner, "artifact_comments", "comments", id=run)] == bodies


def test_reactions_are_added_read_and_taken_back(owner, other):
    run = create(owner, [span("a", tool="bash")])
    on_step = {"id": run, "anchor_type": "trajectory_toolcall", "anchor_ref": {"span_id": "a"}, "emoji": "👍"}
    call(owner, "artifact_react", id=run, anchor_type="artifact", emoji="🎉")
    call(owner, "artifact_react", **on_step)
    assert [each["count"] for each in call(other, "artifact_react", **on_step)["reactions"]] == [2]
    call(other, "artifact_react", **on_step, remove=True)
    counts = {each["emoji"]: each["count"] for each in small(other, "artifact_read", id=run)["reactions"]}
    assert counts == {"🎉": 1, "👍": 1}


@pytest.mark.parametrize(
    "text", ["ID", " ID\n", f"{ORIGIN}/run/ID", f"<{ORIGIN}/a/ID/?run=x#top>", "HTTPS://Runs.example/v1/runs/ID"]
)
def test_an_id_is_read_from_a_link(text):
    assert parse_address(text, ORIGIN) == ("ID", None)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("https://other.example/run/ID", "foreign_link"),
        (f"{ORIGIN}.other.example/run/ID", "foreign_link"),
        (f"{ORIGIN}@other.example/run/ID", "foreign_link"),
        (f"{ORIGIN}:8443/run/ID", "foreign_link"),
        (f"{ORIGIN}/settings", "invalid_link"),
        ("other.example/run/ID", "invalid_link"),
    ],
)
def test_another_servers_link_is_refused(text, reason):
    with pytest.raises(Invalid) as refused:
        parse_address(text, ORIGIN)
    assert refused.value.reason == reason
