"""authlib's authorization server, bound to one transaction."""

from datetime import timedelta
from typing import Any, NamedTuple

from authlib.oauth2 import AuthorizationServer, OAuth2Error, OAuth2Request
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, InvalidGrantError, RefreshTokenGrant
from authlib.oauth2.rfc7009 import RevocationEndpoint
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9207 import IssuerParameter

from cairn_shared.domain.ids import credential_hash, is_id, new_credential
from cairn_shared.domain.oauth import CLI_CLIENT_ID, family_of, grantable, next_refresh_token
from cairn_shared.services.oauth.models import Client, FormRequest, Grant
from cairn_shared.storage import oauth
from cairn_shared.storage.database import Connection

_CODE_LIFETIME = timedelta(minutes=5)
_ACCESS_LIFETIME = timedelta(hours=1)
_IDLE_GRANT_LIFETIME = timedelta(days=90)
_IDLE_CLIENT_LIFETIME = timedelta(days=365)  # a client keeps its id, and comes back with it after its grant has ended
_PUBLIC_CLIENTS = ["none"]
_Request = OAuth2Request[Client, int]


class Answer(NamedTuple):
    status: int
    body: Any
    location: str | None


class Server(AuthorizationServer[Client, int, Answer]):
    def __init__(self, db: Connection, origin: str) -> None:
        super().__init__()
        self.db, self.origin = db, origin
        self.register_grant(_CodeFlow, [_S256Only()])
        self.register_grant(_RefreshFlow)
        self.register_endpoint(_Revocation)  # type: ignore[arg-type]  # it narrows `server` to this class
        self.register_extension(_Issuer(origin))
        self.register_token_generator("default", _new_tokens)

    def query_client(self, client_id: str) -> Client | None:
        row = oauth.find_client(self.db, client_id) if is_id(client_id) or client_id == CLI_CLIENT_ID else None
        return Client(row) if row else None

    def save_token(self, token: dict[str, Any], request: _Request) -> None:
        grant, client = (request.authorization_code or request.refresh_token).row, request.client
        refresh, access = token["refresh_token"], token["access_token"]
        oauth.renew(self.db, grant.id, _family_hash(refresh), credential_hash(refresh), _IDLE_GRANT_LIFETIME)
        agent = None if client.is_command_line else client.row.name
        oauth.add_access_token(self.db, grant, credential_hash(access), token["scope"].split(), agent, _ACCESS_LIFETIME)
        oauth.keep_client(self.db, client.row.id, _IDLE_CLIENT_LIFETIME)

    def check_resource(self, request: _Request) -> None:
        """RFC 8707. A token is only ever for this server, and the command line's is not for an MCP client."""
        own = [self.origin] if request.client.is_command_line else [f"{self.origin}/mcp", self.origin]
        if any(each.removesuffix("/") not in own for each in request.payload.datalist.get("resource", [])):
            raise OAuth2Error(f"The resource must be {own[0]}.", error="invalid_target")

    def end(self, grant: Grant) -> None:
        oauth.delete_grant(self.db, grant.row.terms.user_id, grant.row.id)

    def create_oauth2_request(self, request: FormRequest) -> _Request:
        return request

    def handle_response(self, status: int | None, body: Any, headers: list[tuple[str, str]]) -> Answer:
        return Answer(status or 200, body, dict(headers).get("Location"))

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Nothing listens."""


def _new_tokens(*, scope: str, request: _Request, **_: object) -> dict[str, Any]:
    return {
        "token_type": "Bearer",
        "access_token": new_credential("acc"),
        "expires_in": int(_ACCESS_LIFETIME.total_seconds()),
        "refresh_token": next_refresh_token(request.form["refresh_token"] if request.refresh_token else None),
        "scope": " ".join(dict.fromkeys(scope.split())),
    }


def _family_hash(refresh_token: str) -> bytes:
    return credential_hash(family_of(refresh_token))


class _CodeFlow(AuthorizationCodeGrant[Client, int, Grant]):
    TOKEN_ENDPOINT_AUTH_METHODS = _PUBLIC_CLIENTS
    server: Server

    def validate_requested_scope(self) -> None:
        """authlib calls this once the redirect is known to be the client's, so a refusal can be sent there."""
        self.server.check_resource(self.request)

    def generate_authorization_code(self) -> str:
        return new_credential("code")

    def save_authorization_code(self, code: str, request: _Request) -> None:
        client_id, sent = request.client.row.id, request.payload
        scopes = grantable(client_id, (sent.scope or "").split())
        terms = oauth.Terms(client_id, request.user, scopes, sent.redirect_uri, sent.data["code_challenge"])
        oauth.add_grant(self.server.db, terms, credential_hash(code), _CODE_LIFETIME)

    def query_authorization_code(self, code: str, client: Client) -> Grant | None:
        row = oauth.lock_by_code(self.server.db, credential_hash(code))
        return Grant(row) if row and not row.is_suspended and row.terms.client_id == client.row.id else None

    def authenticate_user(self, authorization_code: Grant) -> int:
        """This comes after the verifier's check, so a code found in a browser's history cannot end the grant."""
        self.server.check_resource(self.request)
        if authorization_code.row.refresh_hash:
            self.server.end(authorization_code)
            raise InvalidGrantError("The code was used before, so its tokens are revoked. Authorize again.")
        return authorization_code.row.terms.user_id

    def delete_authorization_code(self, authorization_code: Grant) -> None:
        """Saving the refresh token has spent it. Its hash stays, to notice a second use."""


class _RefreshFlow(RefreshTokenGrant[Client, int, Grant]):
    TOKEN_ENDPOINT_AUTH_METHODS = _PUBLIC_CLIENTS
    INCLUDE_NEW_REFRESH_TOKEN = True
    server: Server

    def authenticate_refresh_token(self, refresh_token: str) -> Grant:
        row = oauth.lock_by_family(self.server.db, _family_hash(refresh_token))
        if row is None or row.is_suspended:
            raise InvalidGrantError("The refresh token is unknown, expired or revoked. Authorize again.")
        if row.refresh_hash != credential_hash(refresh_token):  # two parties hold it, and either may be the thief
            self.server.end(Grant(row))
            raise InvalidGrantError("The refresh token was used before, so its grant is revoked. Authorize again.")
        return Grant(row)

    def authenticate_user(self, refresh_token: Grant) -> int:
        self.server.check_resource(self.request)
        return refresh_token.row.terms.user_id

    def revoke_old_credential(self, refresh_token: Grant) -> None:
        """Saving the new refresh token has replaced it."""


class _Revocation(RevocationEndpoint[Client, int, Grant]):
    """Either kind of token ends its whole grant."""

    CLIENT_AUTH_METHODS = _PUBLIC_CLIENTS
    server: Server

    def query_token(self, token_string: str, token_type_hint: str) -> Grant | None:
        if token_type_hint == "refresh_token":
            row = oauth.lock_by_family(self.server.db, _family_hash(token_string))
        else:
            row = oauth.lock_by_access_token(self.server.db, credential_hash(token_string))
        return Grant(row) if row else None

    def revoke_token(self, token: Grant, request: _Request) -> None:
        self.server.end(token)


class _S256Only(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012


class _Issuer(IssuerParameter):
    def __init__(self, origin: str) -> None:
        self._origin = origin

    def get_issuer(self) -> str:
        return self._origin
