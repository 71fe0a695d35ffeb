"""One-time links, by the hashes of their tokens."""

from dataclasses import dataclass
from datetime import timedelta

from cairn_shared.domain.account_views import InviteView
from cairn_shared.domain.times import format_time
from cairn_shared.storage.database import Connection


@dataclass(frozen=True)
class SignInLink:
    id: int
    user_id: int | None  # None if using the link creates the user
    name: str
    invited_by: str | None
    next_path: str


def add(
    db: Connection,
    hashed: bytes,
    lifetime: timedelta,
    next_path: str,
    *,
    user_id: int | None = None,
    new_name: str | None = None,
    made_by: int | None = None,
    made_with: int | None = None,
) -> None:
    db.execute(
        """INSERT INTO sign_in_links (hash, expires_at, next_path, user_id, new_name, made_by, made_with)
           VALUES (%s, now() + %s, %s, %s, %s, %s, %s)""",
        (hashed, lifetime, next_path, user_id, new_name, made_by, made_with),
    )


def find(db: Connection, hashed: bytes) -> SignInLink | None:
    row = db.execute(
        """SELECT l.id, l.user_id, coalesce(u.name, l.new_name), inviter.name, l.next_path FROM sign_in_links l
           LEFT JOIN users u ON u.id = l.user_id LEFT JOIN users inviter ON inviter.id = l.made_by
           WHERE l.hash = %s AND l.expires_at > now() AND inviter.disabled_at IS NULL""",
        (hashed,),
    ).fetchone()
    return SignInLink(*row) if row else None


def delete(db: Connection, link_id: int) -> bool:
    """True for exactly one of those who try at once."""
    return db.execute("DELETE FROM sign_in_links WHERE id = %s", (link_id,)).rowcount == 1


def delete_for_or_by(db: Connection, user_id: int) -> None:
    db.execute("DELETE FROM sign_in_links WHERE %s IN (user_id, made_by)", (user_id,))


def invites(db: Connection) -> list[InviteView]:
    """Those that can still create their user."""
    rows = db.execute(
        """SELECT id, new_name, expires_at FROM sign_in_links WHERE new_name IS NOT NULL AND expires_at > now()
           AND NOT EXISTS (SELECT FROM users WHERE name = new_name) ORDER BY id"""
    )
    return [InviteView(id=id, name=name, expires_at=format_time(end)) for id, name, end in rows]


def delete_invite(db: Connection, link_id: int) -> bool:
    return db.execute("DELETE FROM sign_in_links WHERE id = %s AND new_name IS NOT NULL", (link_id,)).rowcount == 1
