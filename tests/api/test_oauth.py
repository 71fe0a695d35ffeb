"""OAuth: what is granted, what is refused, and how a grant ends."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from cairn_shared.domain.oauth import destination_of, is_registered
from cairn_shared.services import account_expiry
from cairn_shared.services.backend import Backend
from cairn_shared.settings import Settings
from tests.api.agents import CALLBACK, App, bearer, call, query_of, tool_error
from tests.api.runs import create, failure, ok, span
from tests.support.sessions import guest_client

CLI = {"client_id": "cairn-cli", "redirect_uri": "http://127.0.0.1:7777/cairn-login"}


@pytest.fixture
def user():
    return f"user-{secrets.token_hex(4)}"


@pytest.fixture
def app(server, user):
    return App(server, user)


def refusal(response, status=400):
    return ok(response, status)["error"]


def sql(server, statement, *parameters):
    with psycopg.connect(server.database_url) as db:
        cursor = db.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def test_discovery_never_takes_the_address_from_the_request(server, reader):
    reader.headers.update({"Host": "other.example", "X-Forwarded-Host": "other.example"})
    resource = ok(reader.get("/.well-known/oauth-protected-resource/mcp"))
    assert (resource["resource"], resource["authorization_servers"]) == (f"{server.url}/mcp", [server.url])
    metadata = ok(reader.get("/.well-known/oauth-authorization-server"))
    assert (metadata["issuer"], metadata["token_endpoint"]) == (server.url, f"{server.url}/oauth/token")
    assert metadata["scopes_supported"] == ["read", "write", "annotate"]
    onward = reader.get("/oauth/authorize?state=a%26b", follow_redirects=False)
    assert onward.headers["location"] == f"{server.url}/consent?state=a%26b"


def test_a_code_gives_tokens_of_which_only_hashes_are_kept(server, app):
    resource = f"{server.url}/mcp"
    answer = query_of(ok(app.decide(resource=resource))["url"])
    assert (answer["state"], answer["iss"]) == ("a b&c", server.url)
    tokens = ok(app.exchange(answer["code"], resource=resource))
    assert (tokens["token_type"], tokens["scope"], tokens["expires_in"]) == ("Bearer", "read write annotate", 3600)
    assert app.is_accepted(tokens)
    assert not app.is_accepted({"access_token": tokens["refresh_token"]})
    kept = str(sql(server, "SELECT g::text FROM oauth_grants g UNION ALL SELECT c::text FROM credentials c"))
    for secret in (answer["code"], tokens["access_token"], tokens["refresh_token"]):
        assert secret[10:40] not in kept + server.log()
        assert secret[10:40].encode().hex() not in kept


def test_a_reused_code_is_refused_and_ends_its_grant(app):
    code = app.code()
    tokens = ok(app.exchange(code))
    assert refusal(app.exchange(code, code_verifier="x" * 43)) == "invalid_grant"
    assert app.is_accepted(tokens)  # the code alone, as a browser's history has it, ends nothing
    assert refusal(app.exchange(code)) == "invalid_grant"
    assert not app.is_accepted(tokens)
    assert refusal(app.refresh(tokens)) == "invalid_grant"


def test_a_code_is_bound_to_its_verifier_redirect_client_and_time(server, app):
    code = app.code()
    for changes, error in [
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "http://127.0.0.1:7778/callback"}, "invalid_grant"),
        ({"redirect_uri": None}, "invalid_grant"),
        ({"client_id": "cairn-cli"}, "invalid_grant"),
        ({"client_id": "no\0body"}, "invalid_client"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"grant_type": 'pass"wörd'}, "unsupported_grant_type"),
        ({"grant_type": None}, "unsupported_grant_type"),
    ]:
        assert refusal(app.exchange(code, **changes)) == error, changes
    assert app.is_accepted(ok(app.exchange(code)))
    late = app.code()
    sql(server, "UPDATE oauth_grants SET expires_at = expires_at - interval '5 min' WHERE client_id = %s", app.id)
    assert refusal(app.exchange(late)) == "invalid_grant"


def test_refresh_tokens_rotate_and_a_spent_one_ends_the_grant(app):
    first = app.connect()
    second = ok(app.refresh(first))
    assert refusal(app.refresh(second, client_id="cairn-cli")) == "invalid_grant"
    third = ok(app.refresh(second))
    assert [app.is_accepted(each) for each in (first, second, third)] == [False, True, True]
    assert refusal(app.refresh(first)) == "invalid_grant"
    assert not app.is_accepted(third)
    assert refusal(app.refresh(third)) == "invalid_grant"


def test_only_one_of_racing_requests_gets_tokens(app):
    code, tokens = app.code(), app.connect()
    with ThreadPoolExecutor(4) as pool:
        for use in (lambda _: app.exchange(code), lambda _: app.refresh(tokens)):
            assert sorted(each.status_code for each in pool.map(use, range(4))) == [200, 400, 400, 400]


def test_nothing_is_sent_to_a_foreign_redirect(app):
    for changes in (
        {"redirect_uri": "https://other.example/callback"},
        {"redirect_uri": CALLBACK + "/more"},
        {"redirect_uri": "https://other.example/callback", "response_type": "token"},
        {"redirect_uri": [CALLBACK, "https://other.example/callback"]},
        {"client_id": "cairn-cli"},
    ):
        assert failure(app.preview(**changes), 400) == failure(app.decide(**changes), 400)
    assert failure(app.decide(client_id="A" * 22), 400) == "invalid_client"
    assert ok(app.decide(redirect_uri="http://127.0.0.1:1234/callback"))["url"].startswith("http://127.0.0.1:1234/")


def test_a_bad_request_is_explained_and_gets_no_code(app):
    for changes, error in [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"scope": "manage"}, "invalid_scope"),
    ]:
        assert ok(app.preview(**changes))["problem"]
        answer = query_of(ok(app.decide(**changes))["url"])
        assert (answer["error"], answer["state"], "code" in answer) == (error, "a b&c", False)
    assert query_of(ok(app.decide(allow=False))["url"])["error"] == "access_denied"


@pytest.mark.parametrize(
    "uri", ["https://agent.example/cb?a=1&b", "cursor://anysphere.cursor-mcp/oauth/callback", "com.example.app:/cb"]
)
def test_web_and_app_redirects_get_their_code(local_server, uri):
    app = App(local_server, redirect_uri=uri)
    url = ok(app.decide())["url"]
    assert url.startswith(uri)
    assert app.is_accepted(ok(app.exchange(query_of(url)["code"])))


@pytest.mark.parametrize(
    "uri",
    [
        "javascript:alert(1)", "data:text/html,x", "file:///etc/passwd", "ms-msdt:/id", "http://agent.example/cb",
        "http://localhost.example/cb", "http://127.0.0.1@agent.example/", "https://good.example@agent.example/",
        "https://agent.example\\.good.example/", "https://agent.example/cb#x", "https://аgent.example/", "/cb",
        "https://agent.example/\n",
    ],
)  # fmt: skip
def test_unsafe_redirects_have_no_destination(uri):
    assert destination_of(uri) is None


def test_only_a_loopback_port_may_differ():
    assert is_registered("http://[::1]:9/cb", ["http://[::1]/cb"])
    assert not is_registered("http://localhost:9/cb", ["http://127.0.0.1:9/cb"])
    assert not is_registered("https://agent.example:9/cb", ["https://agent.example/cb"])


def test_registration_is_checked_and_grants_nothing_special(reader):
    def register(**metadata):
        return reader.post("/oauth/register", json={"redirect_uris": [CALLBACK]} | metadata)

    assert refusal(register(redirect_uris=["javascript:alert(1)"])) == "invalid_redirect_uri"
    assert refusal(register(redirect_uris=[CALLBACK] * 11)) == "invalid_redirect_uri"
    assert refusal(register(client_name="a\0b")) == "invalid_client_metadata"
    assert refusal(register(padding="x" * 20_000), 413) == "invalid_client_metadata"
    client = ok(register(client_id="cairn-cli", scope="manage", client_name="A\u202e  b"), 201)
    assert (len(client["client_id"]), client["scope"], client["client_name"]) == (22, "read write annotate", "A b")


def test_registrations_are_bounded_reaped_and_rate_limited(start_server, request):
    server = start_server(CAIRN_RATE_LIMIT_PER_S=0.1, CAIRN_RATE_LIMIT_BURST=30, CAIRN_WORKERS=1)
    used = App(server)
    tokens = used.connect()
    flood = "SELECT n, 'x', '{}', false, now() + n * interval '1 min' FROM generate_series(1, 5100) n"
    sql(server, f"INSERT INTO oauth_clients {flood}")
    answers = [used.http.post("/oauth/register", json={"redirect_uris": [CALLBACK]}) for _ in range(3)]
    assert [each.status_code for each in answers] == [201, 201, 429]
    assert sql(server, "SELECT count(*) FROM oauth_clients WHERE NOT was_granted") == [(5000,)]

    backend = Backend(Settings(database_url=server.database_url))
    request.addfinalizer(backend.db.close)
    for days, clients_left, is_connected in ((8, 2, True), (83, 2, False), (275, 1, False)):
        for table in ("oauth_clients", "oauth_grants"):
            sql(server, f"UPDATE {table} SET expires_at = expires_at - %s * interval '1 day'", days)
        account_expiry.delete_expired(backend)
        assert sql(server, "SELECT count(*) FROM oauth_clients") == [(clients_left,)]
        assert used.is_accepted(tokens) == is_connected


def test_an_agent_never_manages(server, app):
    tokens = app.connect(scope="read write annotate manage offline_access")
    assert tokens["scope"] == "read write annotate"
    assert refusal(app.refresh(tokens, scope="read manage")) == "invalid_scope"
    agent = bearer(server, tokens["access_token"])
    artifact = f"/v1/artifacts/{create(agent, [span('a')], visibility='private')}"
    for response in (
        agent.patch(artifact, json={"visibility": "link"}),
        agent.post(f"{artifact}/rotate"),
        agent.delete(artifact),
        agent.post("/v1/account/tokens", json={"label": "more"}),
        agent.post("/v1/account/sign-in-links"),
        agent.post("/oauth/consent", json={"query": app.query(**CLI), "allow": True}),
        agent.get("/oauth/grants"),
    ):
        assert failure(response, 403) == "missing_scope"


def test_a_missing_scope_is_refused(server, app, owner):
    run = create(owner, [span("a")])
    for tokens in (app.connect(scope="read"), ok(app.refresh(app.connect(), scope="read"))):
        agent = bearer(server, tokens["access_token"])
        assert call(agent, "run_read", id=run)["cursor"] == 1
        assert tool_error(agent, "run_create")["reason"] == "missing_scope"
        assert tool_error(agent, "artifact_comment", id=run, anchor_type="artifact", body="x")["code"] == "forbidden"


def test_only_the_command_line_gets_everything_and_only_on_loopback(server, user):
    cli = App(server, user, **CLI)
    assert ok(cli.preview())["is_command_line"]
    assert cli.connect()["scope"] == "read write annotate manage"
    assert failure(cli.decide(redirect_uri="https://agent.example/cairn-login"), 400) == "invalid_request"
    assert query_of(ok(cli.decide(resource=f"{server.url}/mcp"))["url"])["error"] == "invalid_target"
    lookalike = App(server, user, name="Cairn command line", redirect_uri=CLI["redirect_uri"])
    assert not ok(lookalike.preview())["is_command_line"]
    assert lookalike.connect(scope="read manage")["scope"] == "read"


def test_only_a_member_in_a_browser_consents(server, app, owner, reader):
    decision = {"query": app.query(), "allow": True}
    review = ok(owner.post(f"/v1/artifacts/{create(owner)}/review-links"), 201)["url"]
    assert failure(reader.post("/oauth/consent", json=decision), 401) == "unauthorized"
    assert failure(owner.post("/oauth/consent", json=decision), 403) == "browser_only"
    assert failure(guest_client(server, review, "guest").post("/oauth/consent", json=decision), 403) == "missing_scope"
    elsewhere = {"Origin": "https://agent.example"}
    assert failure(app.browser.post("/oauth/consent", json=decision, headers=elsewhere), 403) == "cross_site"


def test_a_disabled_user_gets_no_tokens(server, app, user):
    code, tokens = app.code(), app.connect()
    sql(server, "UPDATE users SET disabled_at = now() WHERE name = %s", user)
    assert not app.is_accepted(tokens)
    assert refusal(app.exchange(code)) == refusal(app.refresh(tokens)) == "invalid_grant"


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_client_revokes_its_grant_with_either_token(app, kind):
    tokens = app.connect()
    assert refusal(app.post("/oauth/revoke", token=tokens[kind], client_id="cairn-cli")) == "invalid_grant"
    assert ok(app.post("/oauth/revoke", token=tokens[kind])) == ok(app.post("/oauth/revoke", token="unknown")) == {}
    assert not app.is_accepted(tokens)
    assert refusal(app.refresh(tokens)) == "invalid_grant"


@pytest.mark.parametrize("is_revoked", [True, False])
def test_only_a_grant_that_was_not_revoked_comes_back_with_its_disabled_user(server, user, app, is_revoked):
    tokens, code = app.connect(), app.code()
    sql(server, "UPDATE users SET disabled_at = now() WHERE name = %s", user)
    assert refusal(app.refresh(tokens)) == refusal(app.exchange(code)) == "invalid_grant"
    if is_revoked:
        ok(app.post("/oauth/revoke", token=tokens["refresh_token"]))
    sql(server, "UPDATE users SET disabled_at = NULL WHERE name = %s", user)
    assert app.is_accepted(tokens) != is_revoked
    assert app.refresh(tokens).is_success != is_revoked


def test_a_user_lists_and_ends_only_their_own_grants(app, other):
    app.code()  # never exchanged, so not listed
    tokens = app.connect()
    (grant,) = ok(app.browser.get("/oauth/grants"))["grants"]
    assert (grant["name"], grant["scopes"]) == ("Test agent", ["read", "write", "annotate"])
    assert failure(other.delete(f"/oauth/grants/{grant['id']}"), 404) == "unknown_grant"
    assert app.browser.delete(f"/oauth/grants/{grant['id']}").status_code == 204
    assert not app.is_accepted(tokens)
    assert refusal(app.refresh(tokens)) == "invalid_grant"
