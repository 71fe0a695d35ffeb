"""The tools. Each is a thin call to the service behind the same REST route, and its docstring is its description."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, get_type_hints

from cairn_functions.mcp import arguments
from cairn_shared.domain.addresses import parse_address
from cairn_shared.domain.annotations import one_emoji
from cairn_shared.domain.artifact_requests import ArtifactIn
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.limits import MIB
from cairn_shared.domain.requests import Request, SpanIn
from cairn_shared.domain.violations import validated
from cairn_shared.services import append, artifacts, close, comments, excerpts, ingest, outputs, reactions
from cairn_shared.services.backend import Backend
from cairn_shared.services.excerpts import MOST_ITEMS, RANGE_BYTES
from cairn_shared.services.outputs import Content

View = Mapping[str, Any]
_Function = TypeVar("_Function", bound=Callable[[Backend, Caller, Any], View])
_IMAGES_THAT_MODELS_SEE = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MAX_IMAGE_BYTES = 2 * MIB


class Tool(NamedTuple):
    name: str
    run: Callable[[Backend, Caller, Any], View]
    arguments: type[Request]
    writes: bool


class Image(NamedTuple):
    """Under a view's `image` key, it is sent as a picture."""

    type: str
    data: bytes


TOOLS: dict[str, Tool] = {}


def _tool(*, writes: bool) -> Callable[[_Function], _Function]:
    def register(run: _Function) -> _Function:
        TOOLS[run.__name__] = Tool(run.__name__, run, get_type_hints(run)["sent"], writes)
        return run

    return register


@_tool(writes=True)
def run_create(backend: Backend, caller: Caller, sent: arguments.NewRun) -> View:
    """Share a run as a link: a finished one, or with mode "open" one to append to. Anyone with the `url` can read it,
    unless it is private. {timings} With no clock at all, set timing to "order_only". {large}"""
    if sent.continues:
        sent.continues = _id(backend, sent.continues, "continues")
    _resolve_products(backend, sent.spans)
    return excerpts.brief(ingest.create_run(backend, caller, sent, sent.idempotency_key))


@_tool(writes=True)
def run_append_spans(backend: Backend, caller: Caller, sent: arguments.Append) -> View:
    """Add finished steps to your open run, and steps that have only started in `in_flight`. Sending a span again
    unchanged does nothing. {timings} {large}"""
    _resolve_products(backend, sent.spans)
    return append.append_spans(backend, caller, _id(backend, sent.id), sent)


@_tool(writes=True)
def run_close(backend: Backend, caller: Caller, sent: arguments.Close) -> View:
    """Make your open run final. It can then be read and commented on, but never changed."""
    return excerpts.brief(close.close_run(backend, caller, _id(backend, sent.id), sent))


@_tool(writes=False)
def run_read(backend: Backend, caller: Caller, sent: arguments.ReadRun) -> View:
    """Read a run: its prompt, its stats and a page of its spans, flat and with parents first. While `has_more`, call
    again with `after` set to `cursor`; do the same to follow a run whose status is "open". Only a call without `after`
    gives the stats. To see one step whole, or a field that is listed in `clipped`, use span_output. In a long run, find
    steps with run_search."""
    run_id, limit = _id(backend, sent.id), sent.limit or MOST_ITEMS
    return excerpts.read_run(backend, caller, run_id, sent.after, limit, bodies=sent.view == "full")


@_tool(writes=False)
def run_search(backend: Backend, caller: Caller, sent: arguments.Search) -> View:
    """Find literal text, ignoring case, in a run's span names, args, diffs and whole outputs. To read around a match,
    pass its span_id and offset to span_output."""
    return excerpts.search_run(backend, caller, _id(backend, sent.id), sent.q, sent.skip)


@_tool(writes=False)
def span_output(backend: Backend, caller: Caller, sent: arguments.ReadSpan) -> View:
    """Read a step's output, args or diff, or the run's prompt, by range. Go on from `next_offset` until it is null.
    A negative offset reads the end of a log. An image comes as a picture, unless you ask for a range."""
    address = parse_address(sent.id, backend.origin)
    span_id = sent.span_id or validated(arguments.SpanName, {"span_id": address.span_id}).span_id
    content = excerpts.find_text(backend, caller, address.id, span_id, sent.field)
    return {"span_id": span_id, "media_type": content.media_type} | _piece(backend, content, sent.field, sent)


@_tool(writes=True)
def artifact_create(backend: Backend, caller: Caller, sent: ArtifactIn) -> View:
    """Share a Markdown report or a file as a link. To tie it to the step that made it, give its id as that span's
    produced_artifact_id."""
    return artifacts.create_artifact(backend, caller, sent)


@_tool(writes=False)
def artifact_read(backend: Backend, caller: Caller, sent: arguments.ReadArtifact) -> View:
    """Read a report or file, with its reactions. Go on from `next_offset` until it is null. For a run this gives only
    metadata and reactions; use run_read."""
    artifact_id = _id(backend, sent.id)
    view = excerpts.read_artifact(backend, caller, artifact_id, sent.run and _id(backend, sent.run, "run"))
    if "content" not in view:
        return view
    return view | _piece(backend, artifacts.find_body(backend, caller, artifact_id)[1], "body", sent)


@_tool(writes=False)
def artifact_comments(backend: Backend, caller: Caller, sent: arguments.Paged) -> View:
    """Read the comments on a run, report or file, oldest first. Each has the `step` that it points at, and any selected
    text in anchor_ref.quote. Set `after` to the last `cursor` to get only newer ones."""
    return excerpts.read_comments(backend, caller, _id(backend, sent.id), sent.after, sent.limit or MOST_ITEMS)


@_tool(writes=True)
def artifact_comment(backend: Backend, caller: Caller, sent: arguments.Comment) -> View:
    """Comment in Markdown, or reply. A reply needs only `body` and the `parent_id` of its thread's first comment. A new
    comment needs an anchor_type: "artifact" for the whole, or "trajectory_span" with anchor_ref.span_id for a step.
    Readers see that an agent wrote it for your user."""
    return comments.add_comment(backend, caller, _id(backend, sent.id), sent, sent.idempotency_key)


@_tool(writes=True)
def artifact_react(backend: Backend, caller: Caller, sent: arguments.React) -> View:
    """React with an emoji: anchor_type "artifact" for the whole, or "trajectory_toolcall" or "trajectory_turn" with
    anchor_ref.span_id for a step. Gives that emoji's count there."""
    change = reactions.remove_reaction if sent.remove else reactions.add_reaction
    tally = change(backend, caller, _id(backend, sent.id), sent)
    same = (sent.anchor_type, sent.anchor_ref.span_id, one_emoji(sent.emoji))
    shown = [
        each
        for each in tally["reactions"]
        if (each["anchor_type"], each["anchor_ref"].get("span_id"), each["emoji"]) == same
    ]
    return {**tally, "reactions": shown}


def _id(backend: Backend, reference: str, field: str = "id") -> str:
    return parse_address(reference, backend.origin, field).id


def _resolve_products(backend: Backend, spans: list[SpanIn]) -> None:
    for index, span in enumerate(spans):
        if span.produced_artifact_id:
            span.produced_artifact_id = _id(backend, span.produced_artifact_id, f"spans[{index}].produced_artifact_id")


def _piece(backend: Backend, content: Content, name: str, sent: arguments.Ranged) -> dict[str, Any]:
    is_picture = content.is_binary and content.media_type in _IMAGES_THAT_MODELS_SEE
    if is_picture and content.size <= _MAX_IMAGE_BYTES and not (sent.offset or sent.limit):
        image = Image(str(content.media_type), outputs.read_content(backend, content, 0, content.size))
        return {"size": content.size, "offset": 0, "next_offset": None, "image": image}
    return excerpts.read_range(backend, content, name, sent.offset, sent.limit or RANGE_BYTES)
