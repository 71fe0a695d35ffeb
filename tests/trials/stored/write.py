"""Writes this release's data set, which every later release must read back whole.

    python -m tests.trials.stored.write

It replaces the folder named after the current version. Never run it for a version that has been released.
"""

import base64
import hashlib
import json
import shutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import psycopg

from cairn_shared.domain.ids import credential_hash
from tests.api import otlp
from tests.api.runs import append, create, log, ok, span, step
from tests.api.sharing import comment, on, react, selecting, share
from tests.support.servers import Server
from tests.support.sessions import sign_in_link, token_of
from tests.trials.stored.reading import FOLDER, SETTINGS, answer, migration_hashes

LARGE = "a line of output\n" * 1_000
REPORT = "# Audit\n\nThe lock file is out of date. é 🔥\n"
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))).decode()
CENTURY_S = 100 * 365 * 86_400
# Nothing may lapse while the data set is kept.
KEEP = (
    "UPDATE runs SET quiet_at = '2200-01-01Z'",
    "UPDATE credentials SET expires_at = '2200-01-01Z' WHERE expires_at IS NOT NULL",
    "UPDATE sign_in_links SET expires_at = '2200-01-01Z'",
    "UPDATE oauth_grants SET expires_at = '2200-01-01Z'",
    "UPDATE oauth_clients SET expires_at = '2200-01-01Z' WHERE isfinite(expires_at)",
)


def write_runs(owner, report: str) -> dict[str, str]:
    part = ok(owner.post("/v1/uploads", content=LARGE + "in parts"), 201)["upload_id"]
    spans = [
        span("agent", 0, 90, category="plan", tool="Task", args={"z": 2**70, "a": [0.5, None, "\0é"]}, output="\0é"),
        span("large", 10, 20, "agent", output=LARGE, output_truncated=True),
        span("joined", 15, 20, "agent", category="fail", output_parts=[part]),
        span("image", 40, 5, "agent", category="own word", output_base64=PNG, output_media_type="image/png"),
        span("edit", 95, category="write", diff="--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+x\n", produced_artifact_id=report),
    ]
    batch = create(owner, spans, title="Audit", prompt="Audit it", model="a-model", on_behalf_of="ci", token_count=9)
    live = create(owner, [span("done")], mode="open")
    ok(append(owner, live, span("waiting", 20, parent="running", output=LARGE), in_flight=[step("running", 20)]))
    trace, usage = otlp.Trace(), {"gen_ai.usage.input_tokens": 7, "gen_ai.response.id": "reply-1"}
    root = trace.span(1, 0, 50, attributes={"input.value": "Fix the build"})
    otlp.export(owner, root, trace.span(2, 5, 20, parent=1, attributes=usage), trace.span(3, 30, 40, parent=9))
    redacted = create(owner, [span("a", output="use plumbago")])
    keyed = owner.post("/v1/runs", json={"prompt": "Once"}, headers={"Idempotency-Key": "once"})
    return {
        "redacted": ok(owner.post(f"/v1/artifacts/{redacted}/redact", json={"text": "plumbago"}))["id"],
        "keyed": ok(keyed, 201)["id"],
        "batch": batch,
        "later part": create(owner, [span("a")], continues=batch),
        "private": create(owner, [span("a", output=LARGE)], visibility="private", timing="order_only"),
        "expiring": create(owner, expires_in_s=CENTURY_S),
        "live": live,
        "trace": trace.runs(owner)[0],
    }


def write_discussion(owner, guest, agent, run: str, report: str) -> None:
    deleted = ok(comment(guest, run, **on("trajectory_span", span_id="large")), 201)["id"]
    ok(comment(agent, run, "It was needed first.", parent_id=deleted), 201)
    owner.delete(f"/v1/artifacts/{run}/comments/{deleted}").raise_for_status()
    ok(comment(guest, run, **selecting(LARGE, "line", span_id="large", field="output")), 201)
    edited = ok(comment(owner, report, **selecting(REPORT, "lock file", field="body")), 201)["id"]
    ok(owner.patch(f"/v1/artifacts/{report}/comments/{edited}", json={"body": "Which one?"}))
    for client in (owner, guest):
        ok(react(client, run, **on("trajectory_toolcall", span_id="agent")))


def grant_access(server: Server) -> str:
    browser = server.client()
    browser.headers["X-Cairn-CSRF"] = "1"
    ok(browser.post("/auth/link", json=token_of(sign_in_link(server, "owner"))))
    redirect, verifier = "http://127.0.0.1/back", "v" * 43
    client = ok(browser.post("/oauth/register", json={"client_name": "editor", "redirect_uris": [redirect]}), 201)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    asked = {"client_id": client["client_id"], "redirect_uri": redirect}
    query = urlencode(asked | {"response_type": "code", "code_challenge": challenge, "code_challenge_method": "S256"})
    url = ok(browser.post("/oauth/consent", json={"query": query, "allow": True}))["url"]
    form = {"grant_type": "authorization_code", "code": parse_qs(urlsplit(url).query)["code"][0]}
    return ok(browser.post("/oauth/token", data=asked | form | {"code_verifier": verifier}))["access_token"]


def write_all(server: Server) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the artifacts' ids and the credentials, by name."""
    owner, agent, guest = server.client("owner"), server.client(), server.client()
    ids = {"report": share(owner, REPORT), "file": share(owner, type="file", title="shot.png", body_base64=PNG)}
    ids |= {"long report": share(owner, LARGE + "The end")} | write_runs(owner, ids["report"])
    label = {"label": "ci", "scopes": ["read", "annotate"], "expires_in_s": CENTURY_S}
    secrets = {
        "owner": server.token("owner"),
        "agent": ok(owner.post("/v1/account/tokens", json=label), 201)["token"],
        "grant": grant_access(server),
        "disabled": server.token("former"),
        "invite": ok(owner.post("/v1/admin/invites", json={"name": "newcomer"}), 201)["url"].partition("#")[2],
        "review": ok(owner.post(f"/v1/artifacts/{ids['batch']}/review-links"), 201)["url"].partition("#")[2],
    }
    agent.headers["Authorization"], guest.headers["X-Cairn-CSRF"] = f"Bearer {secrets['agent']}", "1"
    ok(guest.post("/auth/review", json={"token": secrets["review"], "name": "reviewer"}))
    (secrets["guest"],) = guest.cookies.values()
    write_discussion(owner, guest, agent, ids["batch"], ids["report"])
    former = next(user["id"] for user in ok(owner.get("/v1/admin/users"))["users"] if user["name"] == "former")
    owner.patch(f"/v1/admin/users/{former}", json={"disabled": True}).raise_for_status()
    return ids, secrets


def questions(server: Server, ids: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each reader, and a path to read."""
    for reader in ("owner", "agent", "grant", "disabled", "guest"):
        yield reader, "/v1/account"
    for path in ("/v1/artifacts", "/v1/artifacts?q=audit", "/v1/account/tokens", "/v1/admin/users", "/oauth/grants"):
        yield "owner", path
    yield from (("anonymous", f"/v1/runs/{ids[name]}") for name in ("batch", "private"))
    yield "guest", f"/v1/artifacts/{ids['batch']}/comments"
    yield "guest", f"/v1/artifacts/{ids['batch']}/reactions"
    yield "anonymous", f"/v1/artifacts/{ids['report']}/comments"
    yield "anonymous", f"/v1/runs/{ids['batch']}/search?q=in+parts"
    yield "anonymous", f"/v1/runs/{ids['live']}/spans/waiting/output"
    owner = server.client("owner")
    for artifact in ok(owner.get("/v1/artifacts"))["artifacts"]:
        yield "owner", f"/v1/artifacts/{artifact['id']}"
        if artifact["type"] != "trajectory":
            yield "anonymous", f"/v1/artifacts/{artifact['id']}/body"
            continue
        yield "owner", (run := f"/v1/runs/{artifact['id']}")
        large = (each["span_id"] for each in log(owner, artifact["id"]) if "output_ref" in each)
        yield from (("owner", f"{run}/spans/{span_id}/output") for span_id in large)


def rename_credentials(db: psycopg.Connection, secrets: dict[str, str]) -> None:
    """Each credential becomes its own name, so that nothing in the repository looks like a secret."""
    for name, secret in secrets.items():
        for table in ("credentials", "sign_in_links", "review_links"):
            db.execute(
                f"UPDATE {table} SET hash = %s WHERE hash = %s", (credential_hash(name), credential_hash(secret))
            )


def dump(db: psycopg.Connection) -> Iterator[str]:
    """Unlike pg_dump's, these statements load into any version of PostgreSQL, with no other program."""
    yield "SET session_replication_role = replica;  -- so that the tables load in any order"
    tables = """SELECT tablename FROM pg_tables
                WHERE schemaname = 'public' AND tablename NOT IN ('migrations', 'rate_limits') ORDER BY 1"""
    for (table,) in db.execute(tables).fetchall():
        yield f"DELETE FROM {table};"
        for (row,) in db.execute(f"SELECT quote_literal(to_json(t)::text) FROM {table} t"):
            record = f"json_populate_record(NULL::{table}, {row})"
            yield f"INSERT INTO {table} OVERRIDING SYSTEM VALUE SELECT * FROM {record};"
    for name, last in db.execute("SELECT sequencename, last_value FROM pg_sequences WHERE last_value > 0 ORDER BY 1"):
        yield f"SELECT setval('{name}', {last});"


def write(folder: Path) -> None:
    with Server(**SETTINGS) as server, psycopg.connect(server.database_url, autocommit=True) as db:
        ids, secrets = write_all(server)
        asked = list(questions(server, ids))
        rename_credentials(db, secrets)
        for statement in KEEP:
            db.execute(statement)
        answers = [{"reader": reader, "path": path} | answer(server, reader, path) for reader, path in asked]
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(server.data / "blobs" / "blobs", folder / "blobs")
        (folder / "data.sql").write_text("\n".join(dump(db)) + "\n")
    (folder / "release.json").write_text(json.dumps({"migrations": migration_hashes(), "ids": ids}, indent=1) + "\n")
    (folder / "answers.jsonl").write_text("".join(json.dumps(each) + "\n" for each in answers))
    print(f"Wrote {len(ids)} artifacts and {len(answers)} answers to {folder}.")


if __name__ == "__main__":
    write(FOLDER / version("cairn-runs"))
