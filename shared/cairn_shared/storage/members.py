"""The users who are not guests."""

from cairn_shared.domain.account_views import MemberView
from cairn_shared.domain.times import format_time
from cairn_shared.storage.database import Connection


def create(db: Connection, name: str) -> int | None:
    """None if the name is taken."""
    row = db.execute("INSERT INTO users (name) VALUES (%s) ON CONFLICT DO NOTHING RETURNING id", (name,)).fetchone()
    return row[0] if row else None


def find(db: Connection, name: str) -> int | None:
    row = db.execute("SELECT id FROM users WHERE name = %s AND NOT is_guest", (name,)).fetchone()
    return row[0] if row else None


def names(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM users WHERE NOT is_guest")]


def everyone(db: Connection) -> list[MemberView]:
    rows = db.execute("SELECT id, name, is_admin, disabled_at, created_at FROM users WHERE NOT is_guest ORDER BY id")
    return [
        MemberView(id=id, name=name, is_admin=is_admin, disabled=since is not None, created_at=format_time(made))
        for id, name, is_admin, since, made in rows
    ]


def is_disabled(db: Connection, user_id: int) -> bool:
    return db.execute("SELECT FROM users WHERE id = %s AND disabled_at IS NOT NULL", (user_id,)).rowcount == 1


def lock_administrators(db: Connection) -> None:
    db.execute("SELECT FROM users WHERE is_admin AND NOT is_guest ORDER BY id FOR NO KEY UPDATE")


def set_disabled(db: Connection, user_id: int, disabled: bool) -> bool:
    """False if there is no such member."""
    changed = db.execute(
        """UPDATE users SET disabled_at = CASE WHEN %s THEN coalesce(disabled_at, now()) END
           WHERE id = %s AND NOT is_guest""",
        (disabled, user_id),
    )
    return changed.rowcount == 1


def find_by_identity(db: Connection, issuer: str, subject: str) -> int | None:
    """Holds the identity until the transaction ends, so that two first sign-ins at once make one user."""
    db.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", (f"identity {issuer} {subject}",))
    row = db.execute("SELECT user_id FROM identities WHERE issuer = %s AND subject = %s", (issuer, subject)).fetchone()
    return row[0] if row else None


def add_identity(db: Connection, issuer: str, subject: str, user_id: int) -> None:
    db.execute("INSERT INTO identities (issuer, subject, user_id) VALUES (%s, %s, %s)", (issuer, subject, user_id))
