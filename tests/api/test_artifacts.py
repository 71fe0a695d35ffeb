"""Reports and files, the produced edge, and an owner's control over a link."""

import base64
from datetime import UTC, datetime, timedelta

import pytest

from tests.api.runs import create, failure, ok, read, span
from tests.api.sharing import comment, comments, is_in_blobs, metadata, scoped_client, share, unique_word
from tests.credentials import credentials

PNG = b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256))


def encoded(data):
    return base64.b64encode(data).decode()


def patch(client, artifact, **access):
    return client.patch(f"/v1/artifacts/{artifact}", json=access)


def in_parts(owner):
    first = create(owner, [span("a")])
    second = create(owner, [span("b")], continues=first)
    return [first, second, create(owner, [span("c")], continues=second)]


@pytest.mark.parametrize(
    "text", ["# Audit\r\n\0é", "# Audit\n" + "A line of the report.\n" * 2_000], ids=["small", "blob"]
)
def test_a_report_reads_back_exactly(server, owner, reader, text):
    report = share(owner, "\ufeff" + text)
    view = metadata(reader, report)
    assert (view["url"], view["title"], view["is_owner"]) == (f"{server.url}/a/{report}", "audit.md", False)
    assert (view["content"]["size"], view["content"]["media_type"]) == (len(text.encode()), "text/markdown")
    assert view["anchors"] == {"reactions": ["artifact"], "comments": ["artifact", "text_selection"]}
    assert metadata(owner, report)["is_owner"]
    assert reader.get(f"/v1/artifacts/{report}/body").content == text.encode()
    assert reader.get(f"/v1/artifacts/{report}/body", headers={"Range": "bytes=2-6"}).text == "Audit"


def test_a_run_is_an_artifact_without_a_body(server, owner):
    run = create(owner, title="Audit")
    view = metadata(owner, run)
    assert (view["type"], view["url"], view["part_count"]) == ("trajectory", f"{server.url}/run/{run}", 1)
    assert failure(owner.get(f"/v1/artifacts/{run}/body"), 404) == "no_body"


def test_secrets_are_masked_in_the_title_and_either_body(owner, reader):
    key = credentials()[0].text
    for body, expected in [
        ({"body": f"use {key}"}, b"use [REDACTED]"),
        ({"body_base64": encoded(b"\xff " + key.encode()), "media_type": "image/png"}, b"\xff [REDACTED]"),
    ]:
        made = ok(owner.post("/v1/artifacts", json={"type": "file", "title": f"key {key}"} | body), 201)
        assert (made["title"], made["masked"]) == ("key [REDACTED]", 2)
        assert reader.get(f"/v1/artifacts/{made['id']}/body").content == expected


@pytest.mark.parametrize(
    ("data", "claimed", "served", "disposition"),
    [
        (b"<script>alert(1)</script>", "text/html", "text/plain; charset=utf-8", "inline"),
        (b"<svg onload='alert(1)'/>", "image/svg+xml", "text/plain; charset=utf-8", "inline"),
        (b"\xff\xfe", "text/html\r\nSet-Cookie: a=b", "application/octet-stream", "attachment"),
        (PNG, "image/png", "image/png", "inline"),
    ],
    ids=["html", "svg", "binary", "image"],
)
def test_a_file_and_its_name_are_inert(owner, reader, data, claimed, served, disposition):
    name = '../é"\r\nX: y\u202e.txt'
    file = share(owner, type="file", title=name, body_base64=encoded(data), media_type=claimed)
    response = reader.get(f"/v1/artifacts/{file}/body")
    assert (response.content, response.headers["content-type"]) == (data, served)
    assert response.headers["content-disposition"] == f"{disposition}; filename*=UTF-8''_%C3%A9___X_%20y_.txt"
    assert metadata(reader, file)["title"] == name


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "invalid_body"),
        ({"body": "a", "body_base64": "YQ=="}, "invalid_body"),
        ({"body_base64": "/w=="}, "invalid_body"),
        ({"body_base64": "not base64!"}, "invalid_base64"),
        ({"body": "a", "type": "trajectory"}, "invalid_type"),
        ({"body": "a", "private": True}, "unknown_field"),
    ],
)
def test_a_bad_artifact_is_refused_by_name(owner, fields, reason):
    assert failure(owner.post("/v1/artifacts", json={"type": "markdown", "title": "a"} | fields), 400) == reason


def test_a_report_gives_away_no_run(owner, other, reader):
    report = share(owner)
    first, second = (create(owner, [span("w", category="write", produced_artifact_id=report)]) for _ in range(2))

    def producers(client, **params):
        return [(edge["run_id"], edge["span_id"]) for edge in metadata(client, report, **params)["produced_by"]]

    assert producers(owner) == [(first, "w"), (second, "w")]
    assert producers(other) == producers(reader, run="") == producers(reader, run="\0") == []
    assert producers(reader, run=second) == [(second, "w")]
    rotated = ok(owner.post(f"/v1/artifacts/{first}/rotate"))["id"]
    ok(patch(owner, second, visibility="private"))
    assert producers(reader, run=first) == producers(reader, run=second) == []
    assert producers(owner) == [(rotated, "w"), (second, "w")]


def test_a_run_gives_away_no_withdrawn_report(owner, reader):
    report = share(owner)
    run = create(owner, [span("w", category="write", produced_artifact_id=report)])
    rotated = ok(owner.post(f"/v1/artifacts/{report}/rotate"))["id"]
    assert "produced_artifact_id" not in read(reader, run)["spans"][0]
    assert read(owner, run)["spans"][0]["produced_artifact_id"] == rotated


def test_a_patch_changes_only_what_it_names(owner, reader):
    report = share(owner, visibility="private", expires_in_s=3_600)
    assert reader.get(f"/v1/artifacts/{report}").status_code == 404
    expires_at = metadata(owner, report)["expires_at"]
    assert ok(patch(owner, report, visibility="link"))["expires_at"] == expires_at

    before = datetime.now(UTC)
    later = ok(patch(owner, report, expires_in_s=86_400))["expires_at"]
    assert before <= datetime.fromisoformat(later) - timedelta(days=1) <= datetime.now(UTC)
    ok(patch(owner, report, expires_in_s=None))
    view = metadata(reader, report)
    assert (view["visibility"], view["expires_at"]) == ("link", None)


def test_taking_back_needs_the_manage_scope(server, owner):
    report, agent = share(owner), scoped_client(server, "owner", "read", "write", "annotate")
    path = f"/v1/artifacts/{report}"
    for response in (
        patch(agent, report, expires_in_s=1),
        agent.post(f"{path}/rotate"),
        agent.post(f"{path}/redact", json={"text": "Audit"}),
        agent.delete(path),
    ):
        assert failure(response, 403) == "missing_scope"
    assert failure(scoped_client(server, "owner", "write").get("/v1/artifacts"), 403) == "missing_scope"


def test_rotation_keeps_annotations(owner, other, reader):
    old = share(owner)
    ok(comment(other, old), 201)
    new = ok(owner.post(f"/v1/artifacts/{old}/rotate"))
    assert new["url"].endswith(f"/a/{new['id']}")
    assert failure(comment(other, old), 404) == failure(owner.post(f"/v1/artifacts/{old}/rotate"), 404) == "not_found"
    assert [each["body"] for each in comments(reader, new["id"])] == ["Why this first?"]


def test_delete_frees_at_once_the_bytes_that_nothing_else_uses(server, owner, other):
    own, common = unique_word(), unique_word()
    run = create(owner, [span("a", output=f"{own}\n" * 2_000), span("b", output=f"{common}\n" * 2_000)])
    report = share(other, f"{common}\n" * 2_000)
    assert is_in_blobs(server, own)

    assert owner.delete(f"/v1/artifacts/{run}").status_code == 204
    assert not is_in_blobs(server, own)
    assert other.get(f"/v1/artifacts/{report}/body").text == f"{common}\n" * 2_000
    assert owner.delete(f"/v1/artifacts/{run}").status_code == 404
    assert other.delete(f"/v1/artifacts/{report}").status_code == 204
    assert not is_in_blobs(server, common)


def test_access_and_deletion_apply_to_every_part(owner, reader):
    parts, apart = in_parts(owner), create(owner)
    changed = ok(patch(owner, parts[1], visibility="private", expires_in_s=3_600))
    assert (changed["id"], changed["part_count"]) == (parts[1], 3)
    assert [reader.get(f"/v1/runs/{part}").status_code for part in parts] == [404] * 3
    assert {read(owner, part)["expires_at"] for part in parts} == {changed["expires_at"]}
    assert owner.delete(f"/v1/artifacts/{parts[2]}").status_code == 204
    assert [owner.get(f"/v1/runs/{run}").status_code for run in [*parts, apart]] == [404, 404, 404, 200]


def test_a_rotated_run_leads_through_its_parts_under_new_links(owner, reader):
    old = in_parts(owner)
    middle = read(reader, ok(owner.post(f"/v1/artifacts/{old[1]}/rotate"))["id"])
    assert [reader.get(f"/v1/runs/{part}").status_code for part in old] == [404] * 3
    assert [read(reader, middle[side])["spans"][0]["span_id"] for side in ("previous_id", "next_id")] == ["a", "c"]


def test_a_new_part_is_no_more_widely_shared_than_the_last(owner):
    first = create(owner, visibility="private", expires_in_s=3_600)
    second = create(owner, continues=first, visibility="link", expires_in_s=7_200)
    third = create(owner, continues=second, expires_in_s=1_800)
    views = [metadata(owner, part) for part in (first, second, third)]
    assert [view["visibility"] for view in views] == ["private"] * 3
    assert views[0]["expires_at"] == views[1]["expires_at"] > views[2]["expires_at"]


def test_a_token_that_only_writes_gets_no_private_text_back(server, owner):
    writer, key = scoped_client(server, "owner", "write"), {"Idempotency-Key": unique_word()}
    opening = {"mode": "open", "visibility": "private"}
    run = ok(writer.post("/v1/runs", json=opening, headers=key), 201)["id"]
    ok(owner.post(f"/v1/runs/{run}/spans", json={"title": "plumbago", "prompt": "plumbago", "model": "plumbago"}))
    for answer in (writer.post("/v1/runs", json=opening, headers=key), writer.post(f"/v1/runs/{run}/close")):
        assert answer.json()["id"] == run
        assert "plumbago" not in answer.text
    assert ok(owner.post(f"/v1/runs/{run}/close"))["prompt"] == "plumbago"
