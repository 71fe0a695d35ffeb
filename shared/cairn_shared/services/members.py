"""Creating, naming, listing and disabling users."""

from cairn_shared.domain.account_views import People
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import Conflict, InvalidToken, NotFound
from cairn_shared.domain.names import clean_name
from cairn_shared.services.backend import Backend
from cairn_shared.storage import members, sign_in_links, users
from cairn_shared.storage.database import Connection


def ensure_member(db: Connection, name: str, admin: bool) -> int:
    """For the operator. Refuses a disabled user, whose new token or link would not work."""
    user_id = users.ensure_user(db, clean_name(name), admin)
    if members.is_disabled(db, user_id):
        raise Conflict(f"{name} is disabled. `cairn admin enable` lets them back in.", "user_disabled")
    return user_id


def public_name(backend: Backend, typed: str, field: str = "name") -> str:
    """A name that will stand on comments, so it is masked as they are."""
    return backend.masker.mask([clean_name(typed, field).encode()]).texts[0].decode()


def list_people(backend: Backend, caller: Caller) -> People:
    caller.require_admin()
    with backend.db.connection() as db:
        return People(users=members.everyone(db), invites=sign_in_links.invites(db))


def change_member(backend: Backend, caller: Caller, user_id: int, *, disabled: bool) -> None:
    caller.require_admin()
    if disabled and user_id == caller.user_id:
        raise Conflict("You cannot disable yourself.", "own_account")
    with backend.db.transaction() as db:
        members.lock_administrators(db)  # or two could disable each other, and leave none
        if not users.is_in_force(db, caller.credential_id):
            raise InvalidToken
        _set_disabled(db, user_id, disabled)


def disable_by_name(backend: Backend, name: str, *, disabled: bool) -> None:
    """For the operator."""
    with backend.db.transaction() as db:
        if (user_id := members.find(db, clean_name(name))) is None:
            raise NotFound(f"There is no user named {name}.", "unknown_user")
        _set_disabled(db, user_id, disabled)


def _set_disabled(db: Connection, user_id: int, disabled: bool) -> None:
    if not members.set_disabled(db, user_id, disabled):
        raise NotFound("There is no such user.", "unknown_user")
    if disabled:
        sign_in_links.delete_for_or_by(db, user_id)
