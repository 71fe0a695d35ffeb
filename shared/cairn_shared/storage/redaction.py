"""The only writes that change what a closed run or an artifact says."""

from collections.abc import Sequence

from cairn_shared.domain.artifact import Body
from cairn_shared.domain.span import Span
from cairn_shared.domain.span_masking import RunTexts
from cairn_shared.storage.database import Connection
from cairn_shared.storage.span_rows import CONTENT_TYPES

_SPAN_TEXTS = (
    "category", "name", "tool", "response_id", "diff", "args", "output", "output_sha256", "output_size",
    "output_media_type",
)  # fmt: skip


def save_spans(db: Connection, run_pk: int, spans: Sequence[Span]) -> None:
    """`spans` is in log order. Its range is named too, so that no plan walks the whole run."""
    if not spans:
        return
    columns = ", ".join(f"%b::{CONTENT_TYPES[name]}[]" for name in _SPAN_TEXTS)
    db.execute(
        f"""UPDATE spans SET {", ".join(f"{name} = new.{name}" for name in _SPAN_TEXTS)}
            FROM unnest(%b::int4[], {columns}) AS new (position, {", ".join(_SPAN_TEXTS)})
            WHERE run_pk = %s AND spans.position = new.position
              AND spans.position > 0 AND spans.position BETWEEN %s AND %s""",
        (*([getattr(span, name) for span in spans] for name in ("position", *_SPAN_TEXTS)),
         run_pk, spans[0].position, spans[-1].position),
    )  # fmt: skip


def save_run_texts(db: Connection, pk: int, texts: RunTexts) -> None:
    db.execute(
        """WITH artifact AS (UPDATE artifacts SET title = %s, on_behalf_of = %s WHERE pk = %s)
           UPDATE runs SET prompt = %s, model = %s WHERE pk = %s""",
        (texts.title, texts.on_behalf_of, pk, texts.prompt, texts.model, pk),
    )


def mark_redacted(db: Connection, pk: int) -> None:
    db.execute("UPDATE runs SET was_redacted = true WHERE pk = %s", (pk,))


def save_body(db: Connection, pk: int, title: str, body: Body) -> None:
    db.execute(
        """WITH artifact AS (UPDATE artifacts SET title = %s WHERE pk = %s)
           UPDATE artifact_bodies SET (sha256, size, media_type, is_binary, inline) = (%s, %s, %s, %s, %s)
           WHERE pk = %s""",
        (title, pk, *body, pk),
    )
