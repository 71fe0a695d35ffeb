"""Sharing a report or a file, and reading any artifact's metadata."""

from cairn_shared.domain import times
from cairn_shared.domain.artifact import Artifact
from cairn_shared.domain.artifact_requests import ArtifactIn
from cairn_shared.domain.artifact_views import ArtifactView, Producer, WrittenArtifact, artifact_header
from cairn_shared.domain.body import mask_body, sent_body
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.errors import NotFound
from cairn_shared.domain.ids import is_id, new_id
from cairn_shared.domain.presenting import provenance
from cairn_shared.domain.share_types import SHARE_TYPES
from cairn_shared.services.artifact_access import readable_artifact
from cairn_shared.services.backend import Backend
from cairn_shared.services.blob_writes import transaction_with_blobs
from cairn_shared.services.ingest import expiry
from cairn_shared.services.outputs import Content
from cairn_shared.storage import artifacts
from cairn_shared.storage.database import Connection

_MOST_PRODUCERS = 100


def create_artifact(backend: Backend, caller: Caller, sent: ArtifactIn) -> WrittenArtifact:
    caller.require("write")
    masked = mask_body(backend.masker, sent.title, *sent_body(sent))
    artifact = Artifact(
        pk=0, id=new_id(), type=sent.type, owner_id=caller.user_id, owner_name=caller.name, title=masked.title,
        visibility=sent.visibility, channel=caller.channel, on_behalf_of=None, created_at=times.now(),
        expires_at=expiry(backend, sent.expires_in_s),
    )  # fmt: skip
    with transaction_with_blobs(backend, masked.blobs) as (db, blob_writes):
        artifacts.insert(db, artifact, masked.body)
        blob_writes.keep(artifact, masked.blobs)
        return {**artifact_view(backend, db, caller, artifact), "masked": masked.masked}


def read_artifact(backend: Backend, caller: Caller | None, artifact_id: str, run_id: str | None = None) -> ArtifactView:
    """`run_id` shows that the reader already has the link of a run that produced it."""
    with backend.db.connection() as db:
        return artifact_view(backend, db, caller, readable_artifact(db, caller, artifact_id), run_id)


def find_body(backend: Backend, caller: Caller | None, artifact_id: str) -> tuple[Artifact, Content]:
    with backend.db.connection() as db:
        artifact = readable_artifact(db, caller, artifact_id)
        body = artifacts.find_body(db, artifact.pk)
    if body is None:
        raise NotFound("A run has no body. Read it at /v1/runs/{id}.", "no_body")
    return artifact, Content(*body)


def artifact_view(
    backend: Backend, db: Connection, caller: Caller | None, artifact: Artifact, run_id: str | None = None
) -> ArtifactView:
    share_type, is_owner = SHARE_TYPES[artifact.type], artifact.is_owned_by(caller)
    view: ArtifactView = {
        **artifact_header(artifact, backend.origin),  # type: ignore[typeddict-item]  # it has no optional key
        "provenance": provenance(artifact),
        "is_owner": is_owner,
        "anchors": {"reactions": list(share_type.reaction_anchors), "comments": list(share_type.comment_anchors)},
        "produced_by": _producers(db, caller, artifact, run_id),
    }
    if body := artifacts.find_body(db, artifact.pk):
        view["content"] = {
            "media_type": body.media_type,
            "size": body.size,
            "sha256": body.sha256,
            "is_binary": body.is_binary,
        }
    elif is_owner:
        view["part_count"] = len(artifacts.with_parts(db, artifact.pk))
    return view


def _producers(db: Connection, caller: Caller | None, artifact: Artifact, run_id: str | None) -> list[Producer]:
    """A report's link must not give away its run's."""
    if artifact.is_readable_as_owner(caller):
        edges = artifacts.producers(db, artifact.pk, None, _MOST_PRODUCERS)
    else:
        edges = artifacts.producers(db, artifact.pk, run_id, _MOST_PRODUCERS) if run_id and is_id(run_id) else []
    return [{"run_id": run, "span_id": span_id, "run_title": title} for run, span_id, title in edges]
