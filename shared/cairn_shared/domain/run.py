"""A run, without its spans."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from cairn_shared.domain.artifact import Artifact
from cairn_shared.domain.caller import Caller
from cairn_shared.domain.times import epoch_ms

Timing = Literal["measured", "order_only"]
Status = Literal["open", "closed"]


@dataclass(slots=True)
class Run(Artifact):
    prompt: str | None
    model: str | None
    timing: Timing
    started_at: datetime
    ended_at: datetime | None = None
    token_count: int | None = None
    cursor: int = 0  # the last position in the log
    pending_count: int = 0
    pending_revision: int = 0  # the last revision given to a pending span
    has_parts: bool = False
    was_redacted: bool = False

    @property
    def status(self) -> Status:
        return "open" if self.ended_at is None else "closed"

    @property
    def started_ms(self) -> int:
        return epoch_ms(self.started_at)

    def restrict_to(self, earlier: Artifact) -> None:
        """A reader of one part reaches the next, so a new part is no more widely shared, and for no longer."""
        if earlier.visibility == "private":
            self.visibility = "private"
        self.expires_at = min(filter(None, (self.expires_at, earlier.expires_at)), default=None)

    def hide_texts_from(self, writer: Caller) -> None:
        """The answer to a write must not show a private run to a token that cannot read it."""
        if self.visibility == "private" and not self.is_readable_as_owner(writer):
            self.title = self.prompt = self.model = self.on_behalf_of = None
