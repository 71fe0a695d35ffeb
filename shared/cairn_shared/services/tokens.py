"""Issuing, checking and revoking bearer tokens."""

from datetime import timedelta

from cairn_shared.domain.account_requests import TokenIn
from cairn_shared.domain.account_views import NewToken, TokenList
from cairn_shared.domain.caller import ALL_SCOPES, Caller, Channel
from cairn_shared.domain.errors import Conflict, InvalidToken, NotFound
from cairn_shared.domain.ids import credential_hash, new_credential
from cairn_shared.domain.times import now
from cairn_shared.services import throttle
from cairn_shared.services.backend import Backend
from cairn_shared.services.members import ensure_member, public_name
from cairn_shared.storage import review_links, users

MAX_TOKENS = 200


def issue_token(backend: Backend, user_name: str, admin: bool = False) -> str:
    """For the operator: a token with every scope. The user is created if need be."""
    token = new_credential("tok")
    with backend.db.transaction() as db:
        users.add_credential(db, ensure_member(db, user_name, admin), credential_hash(token), "token", ALL_SCOPES)
    return token


def authenticate(backend: Backend, credential: str, channel: Channel) -> Caller:
    with backend.db.connection() as db:
        caller = users.find_caller(db, credential_hash(credential), channel)
    if caller is None:
        raise InvalidToken
    return caller


def authenticate_write(backend: Backend, token: str) -> Caller:
    """`authenticate` and `throttle.count_write` at once."""
    rate = throttle.rate_of(backend)
    with backend.db.connection() as db:
        caller, is_allowed = users.find_writer(db, credential_hash(token), rate)
    if caller is None:
        raise InvalidToken
    if not is_allowed:
        raise throttle.exceeded(rate)
    return caller


def confirm(backend: Backend, caller: Caller) -> None:
    """For a request or response that outlasts the check of its credential."""
    with backend.db.connection() as db:
        lost_a_pass = caller.is_guest and not caller.reviewing <= review_links.reviewed_by(db, caller.user_id)
        if lost_a_pass or not users.is_in_force(db, caller.credential_id):
            raise InvalidToken


def create_token(backend: Backend, caller: Caller, sent: TokenIn) -> NewToken:
    caller.require("manage")
    token, label = new_credential("tok"), public_name(backend, sent.label, "label")
    # What can make tokens can give itself the other scopes, so no list should say that it lacks them.
    scopes = [scope for scope in ALL_SCOPES if scope in sent.scopes or "manage" in sent.scopes]
    expires_at = now() + timedelta(seconds=sent.expires_in_s) if sent.expires_in_s else None
    with backend.db.connection() as db:
        if len(users.tokens_of(db, caller.user_id)) >= MAX_TOKENS:
            raise Conflict(f"You have {MAX_TOKENS} tokens. Revoke one first.", "too_many_tokens")
        token_id = users.add_credential(db, caller.user_id, credential_hash(token), "token", scopes, label, expires_at)
    return NewToken(id=token_id, token=token)


def list_tokens(backend: Backend, caller: Caller) -> TokenList:
    caller.require("manage")
    with backend.db.connection() as db:
        return TokenList(tokens=users.tokens_of(db, caller.user_id))


def revoke_token(backend: Backend, caller: Caller, token_id: int) -> None:
    caller.require("manage")
    with backend.db.connection() as db:
        if not users.delete_credential(db, caller.user_id, "token", token_id):
            raise NotFound("You have no such token.", "unknown_token")
