"""One-time links, the sessions that they start, and what guards a cookie."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn_shared.domain.destinations import is_destination
from tests.api.runs import create, failure, ok, read
from tests.support.sessions import browser_client, sign_in_link, signed_in_client, token_of, user_of

RUN = "/run/" + "a" * 22
FOREIGN = ["https://example.com/", "//example.com", "/\\example.com", "/\t/example.com", "javascript:alert(1)", ""]
UNLISTED = ["/v1/runs", "/signin#cairn_inv_x", f"{RUN}/../../x", f"{RUN}\n", f"{RUN}#a\r\nb: c", "/?" + "x" * 2048]


def sql(server, statement):
    with psycopg.connect(server.database_url) as db:
        db.execute(statement)


def test_a_signed_out_reader_is_told_so_without_an_error(reader):
    assert ok(reader.get("/v1/account")) == {"user": None, "sign_in": {"provider": None}}


def test_a_link_signs_in_once_and_leads_to_its_page(server):
    url, first, second = sign_in_link(server, "author", f"{RUN}#span=b"), browser_client(server), browser_client(server)
    assert url.startswith(f"{server.url}/signin#cairn_inv_")
    for _ in range(2):
        assert ok(first.post("/auth/link/preview", json=token_of(url))) == {"name": "author", "invited_by": None}
    assert user_of(first) is None
    assert ok(first.post("/auth/link", json=token_of(url))) == {"next": f"{RUN}#span=b"}
    assert user_of(first)["name"] == "author"
    assert failure(second.post("/auth/link", json=token_of(url)), 404) == "dead_link"
    assert token_of(url)["token"] not in server.log()


def test_of_many_who_use_a_link_at_once_one_gets_in(server):
    link, clients = token_of(sign_in_link(server, "author")), [browser_client(server) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        statuses = pool.map(lambda client: client.post("/auth/link", json=link).status_code, clients)
    assert sorted(statuses) == [200] + [404] * 5


def test_an_expired_link_is_dead(server):
    link = token_of(sign_in_link(server, "latecomer"))
    sql(server, "UPDATE sign_in_links SET expires_at = now() FROM users u WHERE u.id = user_id AND name = 'latecomer'")
    assert failure(browser_client(server).post("/auth/link", json=link), 404) == "dead_link"


@pytest.mark.parametrize("path", ["/auth/link", "/auth/link/preview", "/auth/review", "/auth/sign-out", "/auth/oidc"])
def test_a_foreign_page_cannot_sign_anyone_in_or_out(server, reader, path):
    link = token_of(sign_in_link(server, "author"))
    for headers in ({}, {"Origin": server.url}, {"X-Cairn-CSRF": "1", "Origin": "https://example.com"}):
        response = reader.post(path, json=link, headers=headers)
        assert failure(response, 403) == "cross_site"
        assert "set-cookie" not in response.headers
    ok(browser_client(server).post("/auth/link", json=link))


def test_a_cookie_write_needs_the_header_and_the_public_origin(server):
    client = signed_in_client(server, "author")
    assert read(client, create(client))["provenance"]["channel"] == "web"
    elsewhere = {"Origin": "http://example.com", "X-Forwarded-Host": "example.com", "Host": "example.com"}
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in client.cookies.items())}
    for headers in ({"X-Cairn-CSRF": ""}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, elsewhere):
        assert failure(client.post("/v1/runs", json={}, headers=headers | cookie), 403) == "cross_site"


def test_a_bearer_token_wins_over_a_cookie_and_needs_no_header(server):
    client = signed_in_client(server, "author")
    client.headers = {"Authorization": f"Bearer {server.token('other')}"}
    provenance = read(client, create(client))["provenance"]
    assert (provenance["actor"], provenance["channel"]) == ("other", "api")


def test_each_credential_works_only_in_its_own_place(server, reader):
    ((name, session),) = signed_in_client(server, "author").cookies.items()
    for secret in (session, token_of(sign_in_link(server, "author"))["token"]):
        assert failure(reader.get("/v1/account", headers={"Authorization": f"Bearer {secret}"}), 401) == "invalid_token"
    assert ok(reader.get("/v1/account", headers={"Cookie": f"{name}={server.token('author')}"}))["user"] is None


def test_signing_out_ends_the_session_and_its_cookie_then_reads_as_anonymous(server, owner):
    client, run = signed_in_client(server, "author"), create(owner)
    kept = dict(client.cookies)
    assert client.post("/auth/sign-out").status_code == 204
    assert not client.cookies
    client.cookies = kept
    assert user_of(client) is None
    assert read(client, run)["id"] == run
    assert failure(client.post("/v1/runs", json={}), 401) == "unauthorized"


def test_signing_in_again_ends_the_session_that_it_replaces(server):
    client, copy = signed_in_client(server, "author"), browser_client(server)
    copy.cookies = dict(client.cookies)
    ok(client.post("/auth/link", json=token_of(sign_in_link(server, "other"))))
    assert (user_of(client)["name"], user_of(copy)) == ("other", None)


def test_a_session_expires(server):
    client = signed_in_client(server, "sleeper")
    sql(server, "UPDATE credentials SET expires_at = now() FROM users u WHERE u.id = user_id AND name = 'sleeper'")
    assert user_of(client) is None


def test_other_browsers_can_be_signed_out(server):
    here, there, stranger = (signed_in_client(server, name) for name in ("traveller", "traveller", "author"))
    assert ok(here.delete("/v1/account/sessions")) == {"ended": 1}
    assert [user_of(each) is not None for each in (here, there, stranger, server.client("traveller"))] == [1, 0, 1, 1]


def cookie_parts(response):
    pair, *attributes = response.headers["set-cookie"].split("; ")
    return pair.partition("=")[0], set(attributes)


def test_the_cookie_of_a_local_server_is_named_for_its_port(server):
    response = browser_client(server).post("/auth/link", json=token_of(sign_in_link(server, "author")))
    attributes = {"HttpOnly", "SameSite=lax", "Path=/", "Max-Age=2592000"}
    assert cookie_parts(response) == (f"cairn_session_{server.port}", attributes)


def test_behind_https_the_cookie_is_secure_and_attempts_are_limited(start_server):
    origin = "https://runs.example.com"
    server = start_server(
        CAIRN_PUBLIC_URL=origin, CAIRN_RATE_LIMIT_PER_S=0.01, CAIRN_RATE_LIMIT_BURST=30, CAIRN_WORKERS=1
    )
    url, client = sign_in_link(server, "author"), browser_client(server)
    assert url.startswith(f"{origin}/signin#")
    assert failure(client.post("/auth/link", json=token_of(url)), 403) == "cross_site"
    client.headers["Origin"] = origin

    guesses = [client.post(path, json={"token": "wrong"}) for path in ("/auth/link", "/auth/review") * 2]
    assert [guess.status_code for guess in guesses] == [404, 404, 404, 429]
    assert int(guesses[-1].headers["retry-after"]) > 0

    name, attributes = cookie_parts(client.post("/auth/link", json=token_of(url)))  # a good link still works
    assert (name, {"Secure", "HttpOnly", "Path=/"} <= attributes) == ("__Host-cairn_session", True)


def test_redirects_go_only_to_listed_pages(server, owner):
    client = browser_client(server)
    for page in ("/", "/settings", f"{RUN}#span=x%2Fy", f"/a/{'b' * 22}?run={'c' * 22}", "/consent?request=1"):
        assert client.get("/auth/continue", params={"next": page}).headers["location"] == server.url + page
    for page in FOREIGN + UNLISTED:
        assert client.get("/auth/continue", params={"next": page}).headers["location"] == f"{server.url}/"
        assert failure(owner.post("/v1/account/sign-in-links", json={"next": page}), 400) == "invalid_destination"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["/", "/", "\\", "?", "#", "..", "@", "\t", "run/", "a" * 22, "settings", "x.com"])))
def test_no_destination_leaves_its_page(pieces):
    path = "".join(pieces)
    if is_destination(path):
        assert path.replace("#", "?").partition("?")[0] in ("/", "/settings", RUN)
