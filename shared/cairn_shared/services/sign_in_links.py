"""One-time sign-in links. The token follows `#`, so neither a log nor a link preview ever sends it."""

from datetime import timedelta

from cairn_shared.domain.account_views import Link, SignInPreview
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.destinations import HOME, is_destination
from cairn_shared.domain.errors import Conflict, InvalidToken, NotFound, invalid
from cairn_shared.domain.ids import credential_hash, new_credential
from cairn_shared.domain.names import is_among
from cairn_shared.services import sessions
from cairn_shared.services.backend import Backend
from cairn_shared.services.members import ensure_member, public_name
from cairn_shared.services.sessions import Arrival
from cairn_shared.services.visitors import Visitor, count_attempt, dead_link
from cairn_shared.storage import members, sign_in_links, users
from cairn_shared.storage.database import Connection
from cairn_shared.storage.sign_in_links import SignInLink

_INVITE_LIFETIME = timedelta(days=7)
_OWN_LINK_LIFETIME = timedelta(minutes=10)
_DEAD = "This link was already used, has expired or was withdrawn."


def issue_link(backend: Backend, user_name: str, admin: bool = False) -> str:
    """For the operator. The user is created if need be."""
    url, hashed = _new_link(backend)
    with backend.db.transaction() as db:
        sign_in_links.add(db, hashed, _INVITE_LIFETIME, HOME, user_id=ensure_member(db, user_name, admin))
    return url


def create_own_link(backend: Backend, caller: Caller, next_path: str) -> Link:
    caller.require("manage")
    if not is_destination(next_path):
        raise invalid("next", "invalid_destination", "must be a page of this server, such as / or /run/{id}")
    url, hashed = _new_link(backend)
    with backend.db.transaction() as db:
        if not users.is_in_force(db, caller.credential_id, hold=True):
            raise InvalidToken
        sign_in_links.add(
            db, hashed, _OWN_LINK_LIFETIME, next_path, user_id=caller.user_id, made_with=caller.credential_id
        )
    return Link(url=url)


def invite(backend: Backend, caller: Caller, typed_name: str) -> Link:
    """The user is created when the link is used, so an administrator cannot sign in as someone who exists."""
    caller.require_admin()
    name, (url, hashed) = public_name(backend, typed_name), _new_link(backend)
    with backend.db.connection() as db:
        if is_among(name, members.names(db)):
            raise _name_taken(name)
        sign_in_links.add(db, hashed, _INVITE_LIFETIME, HOME, new_name=name, made_by=caller.user_id)
    return Link(url=url)


def withdraw_invite(backend: Backend, caller: Caller, invite_id: int) -> None:
    caller.require_admin()
    with backend.db.connection() as db:
        if not sign_in_links.delete_invite(db, invite_id):
            raise NotFound("There is no such invite. It may have been used.", "unknown_invite")


def preview(backend: Backend, visitor: Visitor, token: str) -> SignInPreview:
    link = _find(backend, visitor, token)
    return SignInPreview(name=link.name, invited_by=link.invited_by)


def use(backend: Backend, visitor: Visitor, token: str) -> Arrival:
    link = _find(backend, visitor, token)
    with backend.db.transaction() as db:
        if not sign_in_links.delete(db, link.id):
            raise NotFound(_DEAD, "dead_link")
        user_id = link.user_id or _create_invited(db, link.name)
        return Arrival(link.next_path, sessions.start(backend, db, user_id, visitor.session))


def _new_link(backend: Backend) -> tuple[str, bytes]:
    token = new_credential("inv")
    return f"{backend.origin}/signin#{token}", credential_hash(token)


def _find(backend: Backend, visitor: Visitor, token: str) -> SignInLink:
    with backend.db.connection() as db:
        link = sign_in_links.find(db, credential_hash(token))
    if link is None:
        raise dead_link(backend, visitor, _DEAD)
    count_attempt(backend, "sign-in-link", link.id)
    return link


def _create_invited(db: Connection, name: str) -> int:
    if is_among(name, members.names(db)) or (user_id := members.create(db, name)) is None:
        raise _name_taken(name)
    return user_id


def _name_taken(name: str) -> Conflict:
    return Conflict(f"There is already a user named {name}, and an invite only creates new ones.", "name_taken")
