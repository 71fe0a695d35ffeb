"""Users, and the hashes of their credentials."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from cairn_shared.domain.account_views import TokenView
from cairn_shared.domain.caller import Caller, Channel, Scope
from cairn_shared.domain.times import format_time
from cairn_shared.storage import rate_limits, review_links
from cairn_shared.storage.database import Connection

_UNNAMED_AGENT = "agent"
_IN_FORCE = "u.disabled_at IS NULL AND (c.expires_at IS NULL OR c.expires_at > now())"
_CALLER = f"""SELECT c.user_id, coalesce(u.display_name, u.name), u.is_admin, c.scopes, c.id, c.label, u.is_guest
              FROM credentials c JOIN users u ON u.id = c.user_id
              WHERE c.hash = %(hash)s AND (c.kind = 'session') = %(session)s AND {_IN_FORCE}"""
WRITE_BUCKET = "write:"  # and the user's id
_WRITER = f"""WITH caller AS ({_CALLER}), taken AS ({rate_limits.taking(f"'{WRITE_BUCKET}' || user_id", "FROM caller")})
              SELECT *, EXISTS (SELECT FROM taken) FROM caller"""


def ensure_user(db: Connection, name: str, admin: bool = False) -> int:
    (row,) = db.execute(
        """INSERT INTO users (name, is_admin) VALUES (%s, %s)
           ON CONFLICT (name) DO UPDATE SET is_admin = users.is_admin OR excluded.is_admin RETURNING id""",
        (name, admin),
    )
    return int(row[0])


def add_credential(
    db: Connection,
    user_id: int,
    hashed: bytes,
    kind: str,
    scopes: Collection[Scope],
    label: str | None = None,
    expires_at: datetime | None = None,
) -> int:
    (row,) = db.execute(
        """INSERT INTO credentials (user_id, hash, kind, scopes, label, expires_at)
           VALUES (%s, %s, %s, %s, %s, %s) RETURNING id""",
        (user_id, hashed, kind, list(scopes), label, expires_at),
    )
    return int(row[0])


def find_caller(db: Connection, hashed: bytes, channel: Channel) -> Caller | None:
    """A session counts only as a cookie, and any other credential only as a bearer token."""
    row = db.execute(_CALLER, {"hash": hashed, "session": channel == "web"}).fetchone()
    return _caller(db, row, channel) if row else None


def find_writer(db: Connection, hashed: bytes, rate: rate_limits.Rate) -> tuple[Caller | None, bool]:
    """A bearer token's holder, and whether their rate allows this write, in one round trip."""
    row = db.execute(_WRITER, rate.parameters() | {"hash": hashed, "session": False}).fetchone()
    return (_caller(db, row[:-1], "api"), row[-1]) if row else (None, False)


def _caller(db: Connection, row: tuple[Any, ...], channel: Channel) -> Caller | None:
    user_id, name, is_admin, scopes, credential_id, label, is_guest = row
    reviewing = review_links.reviewed_by(db, user_id) if is_guest else frozenset()
    if is_guest and not reviewing:
        return None
    agent = label or (_UNNAMED_AGENT if channel == "mcp" else None)
    return Caller(user_id, name, is_admin, frozenset(scopes), credential_id, channel, is_guest, agent, reviewing)


def is_in_force(db: Connection, credential_id: int, *, hold: bool = False) -> bool:
    """With `hold`, revoking it waits until the transaction ends."""
    query = f"SELECT FROM credentials c JOIN users u ON u.id = c.user_id WHERE c.id = %s AND {_IN_FORCE}"
    return db.execute(f"{query} {'FOR KEY SHARE OF c' if hold else ''}", (credential_id,)).rowcount == 1


def tokens_of(db: Connection, user_id: int) -> list[TokenView]:
    rows = db.execute(
        """SELECT id, label, scopes, created_at, expires_at FROM credentials
           WHERE user_id = %s AND kind = 'token' AND (expires_at IS NULL OR expires_at > now()) ORDER BY id DESC""",
        (user_id,),
    )
    return [
        TokenView(id=id, label=label, scopes=scopes, created_at=format_time(made), expires_at=end and format_time(end))
        for id, label, scopes, made, end in rows
    ]


def delete_credential(db: Connection, user_id: int, kind: str, credential_id: int) -> bool:
    deleted = db.execute(
        "DELETE FROM credentials WHERE user_id = %s AND kind = %s AND id = %s", (user_id, kind, credential_id)
    )
    return deleted.rowcount == 1


def delete_sessions(db: Connection, user_id: int, except_id: int) -> int:
    deleted = db.execute(
        "DELETE FROM credentials WHERE user_id = %s AND kind = 'session' AND id <> %s", (user_id, except_id)
    )
    return deleted.rowcount
