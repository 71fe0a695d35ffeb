"""Every failure that a caller can tell apart.

DomainError
├── Invalid            validation_failed  (reasons: unknown_parent_span, empty_category, invalid_duration, ...)
├── Unauthorized       unauthorized
├── Forbidden          forbidden
├── NotFound           not_found
├── Conflict           conflict
│   └── RunClosed
├── TooLarge           payload_too_large
├── RateLimited        rate_limited
└── Unavailable        unavailable
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Violation:
    field: str
    reason: str
    message: str


class DomainError(Exception):
    code: ClassVar[str] = "internal"
    retry_after_s: int | None = None
    violations: Sequence[Violation] = ()

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.reason = reason or self.code


class Invalid(DomainError):
    code = "validation_failed"

    def __init__(self, *violations: Violation) -> None:
        super().__init__(violations[0].message, violations[0].reason)
        self.violations = violations


def invalid(field: str, reason: str, complaint: str) -> Invalid:
    """One violation, whose message is the field followed by the complaint."""
    return Invalid(Violation(field, reason, f"{field} {complaint}"))


class Unauthorized(DomainError):
    code = "unauthorized"


class InvalidToken(Unauthorized):
    def __init__(self) -> None:
        super().__init__("The token is unknown, expired or revoked.", "invalid_token")


class Forbidden(DomainError):
    code = "forbidden"


class NotFound(DomainError):
    code = "not_found"

    # One message for unknown, expired, deleted, rotated and private ids, so that none can be told from another.
    def __init__(self, message: str = "Nothing is shared at this link.", reason: str | None = None) -> None:
        super().__init__(message, reason)


class Conflict(DomainError):
    code = "conflict"


class RunClosed(Conflict):
    def __init__(self) -> None:
        super().__init__("The run is closed and cannot change. Open a new run.", "run_closed")


class TooLarge(DomainError):
    code = "payload_too_large"


class RateLimited(DomainError):
    code = "rate_limited"

    def __init__(self, retry_after_s: int) -> None:
        super().__init__(f"Too many requests. Try again in {retry_after_s} s.")
        self.retry_after_s = retry_after_s


class Unavailable(DomainError):
    code = "unavailable"
    retry_after_s = 2
