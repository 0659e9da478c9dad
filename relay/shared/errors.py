"""The two ways the relay says no: to a request, and to whoever runs a command."""

from enum import StrEnum


class Code(StrEnum):
    """The protocol's closed list of error codes."""

    INVALID_REQUEST = "invalid_request"
    INVALID_THREAD = "invalid_thread"
    INVALID_RECIPIENT = "invalid_recipient"
    INVALID_REPLY = "invalid_reply"
    UNAUTHORIZED = "unauthorized"
    FORBIDDEN = "forbidden"
    NOT_FOUND = "not_found"
    CONFLICT = "conflict"
    CAPACITY = "capacity"
    INACTIVE_SESSION = "inactive_session"
    INVITE_UNAVAILABLE = "invite_unavailable"
    TOO_LARGE = "too_large"
    RATE_LIMITED = "rate_limited"
    ROOMS_UNAVAILABLE = "rooms_unavailable"


class Cause(StrEnum):
    """Which rule refused, where a client acts on that and the code does not say. It is sent as a header."""

    UNREAD = "unread"
    # The name in `Relay-Renew` was not kept, so the request was not begun.
    RENEWAL = "renewal"


CAUSE_HEADER = "relay-cause"
MESSAGE_CHARACTERS = 200


class Refusal(Exception):
    """A request that is not carried out. The message names the rule, never a secret or content."""

    def __init__(
        self, code: Code, message: str, *, retry_after: int | None = None, cause: Cause | None = None
    ) -> None:
        self.code = code
        self.cause = cause
        self.message = message[:MESSAGE_CHARACTERS]
        self.retry_after = retry_after
        super().__init__(self.message)


class FailedAttempt(Refusal):
    """A wrong secret. Too many from one address are answered with 429 instead."""


class CommandError(Exception):
    """A command cannot go on. It is printed as one line that says what to do, with no traceback."""
