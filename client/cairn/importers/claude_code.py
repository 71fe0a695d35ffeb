"""Claude Code: which files make up a session, and which agent each line belongs to."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from cairn.errors import CairnError
from cairn.importers.claude_code_lines import Conversation
from cairn.importers.reader import Feed, Reader
from cairn.importers.sources import Lines, Source, file_in, read_document
from cairn.importers.steps import Warnings
from cairn.importers.thread import Thread
from cairn.importers.values import Json, first_text, text
from cairn_shared.domain.limits import MAX_OUTPUT_BYTES

# Requests that the harness makes for itself. They cost tokens, but nobody delegated them.
_HOUSEKEEPING = ("acompact-", "aprompt_suggestion-", "aside_question-")
_TITLES = {"summary": (1, "summary"), "ai-title": (2, "aiTitle"), "custom-title": (3, "customTitle")}
_PLAIN_NAME = re.compile(r"[\w-]{1,100}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class ClaudeCode(Reader):
    def __init__(self, path: Path, source: Source, warnings: Warnings) -> None:
        super().__init__(path, source, warnings)
        self._conversation = self._converse(self.main)
        self._folders = {path.stem: None}  # beside the file, named after its session, even if the file was renamed
        self._is_sidechain: bool | None = None  # true when a sub-agent's own file is shared
        self._seen: set[str] = set()
        self._inline: dict[str, Conversation] = {}  # by the id of a line or of an agent
        self._latest_inline: Conversation | None = None
        self._titles: dict[tuple[int, str], str] = {}

    def feed(self, record: Json) -> None:
        kind = text(record.get("type"))
        if kind in _TITLES:
            rank, key = _TITLES[kind]
            self._titles[rank, text(record.get("leafUuid"))] = text(record.get(key))
            return
        if self._is_sidechain is None and kind in ("user", "assistant"):
            self._is_sidechain = bool(record.get("isSidechain"))
        if _PLAIN_NAME.fullmatch(session := text(record.get("sessionId"))):
            self._folders[session] = None
        inline = record.get("isSidechain") and self._is_sidechain is False
        self._feed(self._inline_conversation(record) if inline else self._conversation, record)

    def companions(self) -> Iterable[Path]:
        return () if self._is_sidechain else filter(None, self._subagent_files())

    def open_companion(self, path: Path) -> tuple[Source, Feed]:
        agent_id = path.stem.removeprefix("agent-")
        if agent_id.startswith(_HOUSEKEEPING):
            thread = Thread(self.recording, agent_id)
        else:
            thread = self.family.subagent(agent_id)
            thread.title = _description(path)
        return Lines(path), partial(self._feed, self._converse(thread))

    def caught_up(self, final: bool) -> None:
        # A file can open with summaries of other sessions.
        own = [(rank, title) for (rank, leaf), title in self._titles.items() if not leaf or leaf in self._seen]
        self.recording.title = max(reversed(own), key=lambda each: each[0], default=(0, ""))[1]

    def _feed(self, conversation: Conversation, record: Json) -> None:
        """A resumed session and a forked sub-agent repeat earlier lines, ids and all."""
        line_id = text(record.get("uuid"))
        if line_id not in self._seen:
            conversation.feed(record)
            if line_id:
                self._seen.add(line_id)

    def _converse(self, thread: Thread) -> Conversation:
        return Conversation(thread, self._saved_output)

    def _inline_conversation(self, record: Json) -> Conversation:
        line_id, parent, agent_id = (text(record.get(key)) for key in ("uuid", "parentUuid", "agentId"))
        known = self._inline.get(agent_id) if agent_id else self._inline.get(parent, parent and self._latest_inline)
        conversation = self._latest_inline = known or self._converse(self.family.subagent(agent_id or line_id))
        if agent_id or line_id:
            self._inline[agent_id or line_id] = conversation
        return conversation

    def _subagent_files(self) -> Iterator[Path | None]:
        """A fork repeats lines of an earlier session. From that one's folder, only what they name belongs here."""
        project = self.path.parent
        for name in [self.path.stem] if _UUID.fullmatch(self.path.stem) else self._folders:
            for path in (project / name / "subagents").rglob("agent-*.jsonl"):
                if path not in self._companions:  # checking where it leads is most of an idle follower's work
                    yield file_in(project, str(path.relative_to(project)))
        for each in self.family.delegations():
            if _PLAIN_NAME.fullmatch(each.agent_id) and each.agent_id not in self.family.subagents and each.step.open:
                folders = [*(f"{name}/subagents" for name in self._folders), "."]
                yield next(filter(None, (file_in(project, at, f"agent-{each.agent_id}.jsonl") for at in folders)), None)

    def _saved_output(self, name: str) -> str | None:
        """A large output, from the session's own folder whatever folder the transcript names."""
        for folder in self._folders:
            path = file_in(self.path.parent, folder, "tool-results", name)
            if path and path.parent.name == "tool-results":
                try:
                    with path.open("rb") as file:
                        return file.read(MAX_OUTPUT_BYTES + 1).decode(errors="replace")
                except OSError:
                    break
        return None


def _description(path: Path) -> str:
    meta = file_in(path.parent, f"{path.stem}.meta.json")
    try:
        return first_text(read_document(meta), "description", "agentType") if meta else ""
    except CairnError:
        return ""
