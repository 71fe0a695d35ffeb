"""Comments: one level of replies, masked like everything else."""

from collections.abc import Sequence

import orjson

from cairn_shared.domain import times
from cairn_shared.domain.anchors import comment_anchor
from cairn_shared.domain.annotation_requests import CommentIn, EditIn
from cairn_shared.domain.annotation_views import CommentPage, WrittenComment, comment_view
from cairn_shared.domain.annotations import MAX_PER_ARTIFACT, Anchor, Comment, check_room, is_agent
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import Conflict, Forbidden, NotFound, invalid
from cairn_shared.domain.ids import derived_id, new_id
from cairn_shared.domain.masking import Masker
from cairn_shared.domain.share_types import SHARE_TYPES
from cairn_shared.services.annotating import Change, changing_annotations
from cairn_shared.services.artifact_access import readable_artifact
from cairn_shared.services.backend import Backend
from cairn_shared.services.reading import PAGE_BYTES, fitting
from cairn_shared.storage import annotations, comments


def add_comment(
    backend: Backend, caller: Caller, artifact_id: str, sent: CommentIn, idempotency_key: str | None = None
) -> WrittenComment:
    """A key decides the comment's id, so a retry finds the comment that its first attempt made."""
    masker = _warm_masker(backend)
    with changing_annotations(backend, caller, artifact_id) as change:
        db, artifact = change.db, change.artifact
        comment_id = derived_id(f"{artifact.pk}:{caller.user_id}:{idempotency_key}") if idempotency_key else new_id()
        comment = Comment(
            anchor=_anchor(change, sent), id=comment_id, position=change.revision,
            parent_id=sent.parent_id or None, body=sent.body, author_id=caller.user_id, author_name=caller.name,
            by_guest=caller.is_guest, by_agent=is_agent(caller), created_at=times.now(),
        )  # fmt: skip
        masked = comment.mask(masker)
        if (first := comments.find(db, artifact.pk, comment_id)) is None:
            comments.insert(db, artifact.pk, comment)
            check_room("comments", *comments.counts(db, artifact.pk, caller.user_id))
        elif comment.repeats(first):
            comment = first
        else:
            raise Conflict("This Idempotency-Key was used for another comment.", "idempotency_key_reused")
    return {**comment_view(comment, artifact, caller), "masked": masked}


def edit_comment(backend: Backend, caller: Caller, artifact_id: str, comment_id: str, sent: EditIn) -> WrittenComment:
    masker = _warm_masker(backend)
    with changing_annotations(backend, caller, artifact_id) as change:
        comment = _existing(change, comment_id)
        if not comment.is_editable_by(caller):
            raise Forbidden("Only its author can edit a comment.", "not_author")
        before, comment.body = comment.body, sent.body
        masked = comment.mask(masker)
        if comment.body != before:
            comment.edited_at = times.now()
            comment.by_agent |= is_agent(caller)
            comments.save(change.db, change.artifact.pk, [comment])
    return {**comment_view(comment, change.artifact, caller), "masked": masked}


def delete_comment(backend: Backend, caller: Caller, artifact_id: str, comment_id: str) -> None:
    """Other people's replies to it stay."""
    with changing_annotations(backend, caller, artifact_id) as change:
        db, artifact, comment = change.db, change.artifact, _existing(change, comment_id)
        if not comment.is_deletable_by(caller, artifact):
            raise Forbidden("Only its author, or the artifact's owner, can delete a comment.", "not_author")
        comment.body = comment.author_id = comment.author_name = comment.edited_at = None
        comment.by_guest = comment.by_agent = False
        comments.save(db, artifact.pk, [comment])
        comments.drop_emptied(db, artifact.pk, comment.id)
        if comment.parent_id:
            comments.drop_emptied(db, artifact.pk, comment.parent_id)


def list_comments(
    backend: Backend, caller: Caller | None, artifact_id: str, after: int = 0, limit: int = MAX_PER_ARTIFACT
) -> CommentPage:
    """Those added after the cursor `after`, oldest first, as many as fit a response."""
    with backend.db.connection() as db:
        artifact = readable_artifact(db, caller, artifact_id)
        revision = annotations.revision(db, artifact)  # first, so that it never claims more than the page shows
        found, has_more = comments.page(db, artifact.pk, after, min(limit, MAX_PER_ARTIFACT), PAGE_BYTES)
        if found:  # asked again, so that nothing written since a rotation goes to the old link
            readable_artifact(db, caller, artifact_id)

    def page_of(shown: Sequence[Comment]) -> CommentPage:
        return {
            "comments": [comment_view(comment, artifact, caller) for comment in shown],
            "cursor": shown[-1].position if shown else after,
            "has_more": has_more or len(shown) < len(found),
            "revision": revision,
        }

    count, _ = fitting(found, lambda shown: orjson.dumps(page_of(shown)))
    return page_of(found[:count])


def _warm_masker(backend: Backend) -> Masker:
    """Loading the rules takes a moment, which must not be spent holding the artifact's lock."""
    backend.masker.warm()
    return backend.masker


def _anchor(change: Change, sent: CommentIn) -> Anchor:
    if sent.parent_id:
        return _parent(change, sent.parent_id).anchor
    anchor = comment_anchor(SHARE_TYPES[change.artifact.type], sent.anchor_type, sent.anchor_ref)
    change.check_target(anchor)
    return anchor


def _parent(change: Change, parent_id: str) -> Comment:
    parent = comments.find(change.db, change.artifact.pk, parent_id)
    if parent is None:
        raise invalid("parent_id", "unknown_comment", "names no comment on this artifact")
    if parent.parent_id:
        raise invalid("parent_id", "reply_to_reply", f"names a reply; reply to its parent, {parent.parent_id}")
    return parent


def _existing(change: Change, comment_id: str) -> Comment:
    comment = comments.find(change.db, change.artifact.pk, comment_id)
    if comment is None or comment.body is None:
        raise NotFound("There is no such comment.", "unknown_comment")
    return comment
