"""OAuth clients and grants. Codes and tokens are kept only as hashes."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from cairn_shared.domain.caller import Scope
from cairn_shared.domain.oauth import CLI_CLIENT_ID
from cairn_shared.domain.oauth_messages import GrantView
from cairn_shared.domain.times import format_time
from cairn_shared.storage.database import Connection


class ClientRow(NamedTuple):
    id: str
    name: str
    redirect_uris: list[str]


class Terms(NamedTuple):
    """What a user allowed."""

    client_id: str
    user_id: int
    scopes: list[Scope]
    redirect_uri: str | None
    code_challenge: str


class GrantRow(NamedTuple):
    id: int
    refresh_hash: bytes | None  # None until the code is exchanged
    is_suspended: bool  # its user is disabled, so it can be ended but not used
    terms: Terms


def add_client(db: Connection, client: ClientRow, lifetime: timedelta, most_unused: int) -> None:
    """The oldest that nobody has allowed make room, so a flood of registrations fills nothing and shuts nobody out."""
    db.execute(
        "INSERT INTO oauth_clients (id, name, redirect_uris, expires_at) VALUES (%s, %s, %s, now() + %s)",
        (*client, lifetime),
    )
    db.execute(
        """DELETE FROM oauth_clients WHERE NOT was_granted AND expires_at <= (
               SELECT expires_at FROM oauth_clients WHERE NOT was_granted
               ORDER BY expires_at DESC OFFSET %s LIMIT 1)""",
        (most_unused,),
    )


def find_client(db: Connection, client_id: str) -> ClientRow | None:
    query = "SELECT id, name, redirect_uris FROM oauth_clients WHERE id = %s AND expires_at > now()"
    row = db.execute(query, (client_id,)).fetchone()
    return ClientRow(*row) if row else None


def keep_client(db: Connection, client_id: str, lifetime: timedelta) -> None:
    db.execute(
        "UPDATE oauth_clients SET was_granted = true, expires_at = now() + %s WHERE id = %s AND isfinite(expires_at)",
        (lifetime, client_id),
    )


def add_grant(db: Connection, terms: Terms, code_hash: bytes, lifetime: timedelta) -> None:
    db.execute(
        """INSERT INTO oauth_grants (client_id, user_id, scopes, redirect_uri, code_challenge, code_hash, expires_at)
           VALUES (%s, %s, %s, %s, %s, %s, now() + %s)""",
        (*terms, code_hash, lifetime),
    )


def lock_by_code(db: Connection, code_hash: bytes) -> GrantRow | None:
    return _lock(db, "code_hash = %s", code_hash)


def lock_by_family(db: Connection, family_hash: bytes) -> GrantRow | None:
    return _lock(db, "family_hash = %s", family_hash)


def lock_by_access_token(db: Connection, token_hash: bytes) -> GrantRow | None:
    return _lock(db, "g.id = (SELECT grant_id FROM credentials WHERE hash = %s)", token_hash)


def _lock(db: Connection, condition: str, hashed: bytes) -> GrantRow | None:
    row = db.execute(
        f"""SELECT g.id, refresh_hash, disabled_at IS NOT NULL, client_id, user_id, scopes, redirect_uri, code_challenge
            FROM oauth_grants g JOIN users u ON u.id = user_id
            WHERE {condition} AND expires_at > now() FOR UPDATE OF g""",
        (hashed,),
    ).fetchone()
    return GrantRow(row[0], row[1], row[2], Terms(*row[3:])) if row else None


def renew(db: Connection, grant_id: int, family_hash: bytes, refresh_hash: bytes, lifetime: timedelta) -> None:
    db.execute(
        """UPDATE oauth_grants SET family_hash = %s, refresh_hash = %s, renewed_at = now(), expires_at = now() + %s
           WHERE id = %s""",
        (family_hash, refresh_hash, lifetime, grant_id),
    )


def add_access_token(
    db: Connection, grant: GrantRow, hashed: bytes, scopes: Sequence[str], label: str | None, lifetime: timedelta
) -> None:
    """The one before it stays, for requests that are under way. Older ones go."""
    db.execute(
        """DELETE FROM credentials
           WHERE grant_id = %(id)s AND id < (SELECT max(id) FROM credentials WHERE grant_id = %(id)s)""",
        {"id": grant.id},
    )
    db.execute(
        """INSERT INTO credentials (grant_id, user_id, hash, kind, scopes, label, expires_at)
           VALUES (%s, %s, %s, 'oauth', %s, %s, now() + %s)""",
        (grant.id, grant.terms.user_id, hashed, list(scopes), label, lifetime),
    )


def delete_grant(db: Connection, user_id: int, grant_id: int) -> bool:
    """Its access tokens go with it."""
    return db.execute("DELETE FROM oauth_grants WHERE user_id = %s AND id = %s", (user_id, grant_id)).rowcount == 1


def count_grants(db: Connection, user_id: int) -> int:
    (row,) = db.execute("SELECT count(*) FROM oauth_grants WHERE user_id = %s AND expires_at > now()", (user_id,))
    return int(row[0])


def grants_of(db: Connection, user_id: int) -> list[GrantView]:
    rows = db.execute(
        """SELECT g.id, c.id, c.name, scopes, created_at, renewed_at
           FROM oauth_grants g JOIN oauth_clients c ON c.id = client_id
           WHERE user_id = %s AND refresh_hash IS NOT NULL AND g.expires_at > now() ORDER BY g.id DESC""",
        (user_id,),
    )
    return [
        GrantView(
            id=id,
            name=name,
            is_command_line=client_id == CLI_CLIENT_ID,
            scopes=scopes,
            created_at=format_time(made),
            renewed_at=format_time(renewed),
        )
        for id, client_id, name, scopes, made, renewed in rows
    ]
