"""A request that is under way when its link or its credential is taken back."""

import json
import time

import pytest

from cairn_shared.domain.annotation_requests import CommentIn
from cairn_shared.domain.errors import NotFound, Unauthorized
from cairn_shared.domain.requests import RunIn
from cairn_shared.services import comments, excerpts, live, members, reading, search, sharing, sign_in_links
from cairn_shared.services.ingest import create_run
from cairn_shared.services.tokens import authenticate, issue_token, revoke_token
from cairn_shared.services.visitors import Visitor
from cairn_shared.storage import annotations, references, span_rows
from tests.api import otlp
from tests.api.runs import create, ok, span
from tests.api.sharing import on, own_backend
from tests.support.sessions import browser_client

READS = {
    "run": lambda backend, run: reading.read_run(backend, None, run),
    "stream": lambda backend, run: live.next_update(backend, None, run, live.Progress(0, 0)),
    "mcp": lambda backend, run: excerpts.read_run(backend, None, run, 0, 10, bodies=False),
    "log": lambda backend, run: reading.read_spans(backend, None, run, 0, 10),
    "search": lambda backend, run: search.search_run(backend, None, run, "word"),
}


@pytest.fixture
def services(database_url, tmp_path):
    with own_backend(database_url, tmp_path) as backend_and_author:
        yield backend_and_author


@pytest.fixture
def just_before(monkeypatch):
    """A function that has `action` happen before the next call of a module's function."""

    def arrange(module, name, action):
        real = getattr(module, name)

        def delayed(*arguments):
            monkeypatch.setattr(module, name, real)
            action()
            return real(*arguments)

        monkeypatch.setattr(module, name, delayed)

    return arrange


@pytest.mark.parametrize("way", ["run", "stream", "mcp"])
def test_a_read_that_a_rotation_overtakes_learns_no_new_link(services, just_before, way):
    backend, author = services
    first = create_run(backend, author, RunIn())["id"]
    create_run(backend, author, RunIn(continues=first))
    just_before(references, "parts_beside", lambda: sharing.rotate(backend, author, first))
    with pytest.raises(NotFound):
        READS[way](backend, first)


def test_an_old_link_gets_no_comment_written_since_its_rotation(services, just_before):
    backend, author = services
    run = create_run(backend, author, RunIn())["id"]

    def rotate_and_comment():
        new = sharing.rotate(backend, author, run)["id"]
        comments.add_comment(backend, author, new, CommentIn(**on(), body="Now that we are alone"))

    just_before(annotations, "revision", rotate_and_comment)
    with pytest.raises(NotFound):
        comments.list_comments(backend, None, run)


@pytest.mark.parametrize("way", READS)
def test_a_run_deleted_during_a_read_is_not_taken_for_an_empty_one(services, just_before, way):
    backend, author = services
    run = create_run(backend, author, RunIn(spans=[span("word")]))["id"]
    just_before(span_rows, "select", lambda: sharing.delete(backend, author, run))
    with pytest.raises(NotFound):
        READS[way](backend, run)


def test_an_invite_made_as_its_administrator_is_disabled_is_dead(services):
    backend, _ = services
    administrator = authenticate(backend, issue_token(backend, "former", admin=True), "api")
    members.disable_by_name(backend, "former", disabled=True)
    token = sign_in_links.invite(backend, administrator, "newcomer")["url"].partition("#")[2]
    with pytest.raises(NotFound):
        sign_in_links.use(backend, Visitor("127.0.0.1", None), token)


def test_two_administrators_cannot_disable_each_other(services):
    backend, _ = services
    one, two = (authenticate(backend, issue_token(backend, name, admin=True), "api") for name in ("one", "two"))
    members.change_member(backend, one, two.user_id, disabled=True)
    with pytest.raises(Unauthorized):
        members.change_member(backend, two, one.user_id, disabled=True)


def test_a_token_revoked_during_the_request_makes_no_sign_in_link(services):
    backend, author = services
    revoke_token(backend, author, author.credential_id)
    with pytest.raises(Unauthorized):
        sign_in_links.create_own_link(backend, author, "/")


def post_slowly(client, path, body, meanwhile):
    def chunks():
        yield (encoded := json.dumps(body).encode())[:1]
        time.sleep(0.5)  # for the server to check the credential
        meanwhile().raise_for_status()
        time.sleep(1.5)
        yield encoded[1:]

    return client.post(path, content=chunks(), headers={"Content-Type": "application/json"})


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/account/tokens", {"label": "spare", "scopes": ["manage"]}),
        ("/v1/traces", otlp.request()),
        ("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"}),
    ],
    ids=["rest", "otlp", "mcp"],
)
def test_a_body_held_back_does_not_outlast_its_token(local_server, path, body):
    owner, holder = local_server.client("owner"), local_server.client()
    made = ok(owner.post("/v1/account/tokens", json={"label": "leaked", "scopes": ["manage"]}), 201)
    holder.headers["Authorization"] = f"Bearer {made['token']}"
    answer = post_slowly(holder, path, body, lambda: owner.delete(f"/v1/account/tokens/{made['id']}"))
    assert answer.status_code == 401


@pytest.mark.parametrize(("method", "status"), [("POST", 201), ("DELETE", 401)], ids=["kept", "withdrawn"])
def test_a_body_held_back_does_not_outlast_a_review_link(local_server, method, status):
    owner, guest = local_server.client("owner"), browser_client(local_server)
    artifact = f"/v1/artifacts/{create(owner)}"
    token = ok(owner.post(f"{artifact}/review-links"), 201)["url"].partition("#")[2]
    ok(guest.post("/auth/review", json={"token": token, "name": "guest"}))
    comment = on() | {"body": "Late"}
    answer = post_slowly(
        guest, f"{artifact}/comments", comment, lambda: owner.request(method, f"{artifact}/review-links")
    )
    assert answer.status_code == status
