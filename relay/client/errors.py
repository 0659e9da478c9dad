"""What can go wrong in a client. No message holds a secret or an entry's content."""

from collections.abc import Sequence
from os import PathLike

from relay.shared.errors import Code, CommandError


class RelayError(CommandError):
    """Every error of the client. Its text says what to do next."""


class Unreachable(RelayError):
    """No relay answered. The request may or may not have been carried out."""


class Misconfigured(RelayError):
    """This machine's certificates or proxy settings stop the request, so trying again will not help."""


class HomeError(RelayError):
    """RELAY_HOME cannot be read or written, or does not hold the room or name that was asked for."""


class FileError(RelayError):
    """A file cannot be read or written, or is past the relay's limits."""


class FileExists(FileError):
    """Saving would replace these `paths`."""

    def __init__(self, paths: Sequence[PathLike[str]]) -> None:
        self.paths = paths
        super().__init__(f"Saving would replace {', '.join(map(str, paths))}. Choose another folder.")


class TimedOut(RelayError):
    """The time to wait ran out. What was asked stays open, so do not ask it again."""

    def __init__(self, message: str, entry_id: int) -> None:
        self.entry_id = entry_id
        """The question or round, to wait for again."""
        super().__init__(message)


class Refused(RelayError):
    """The relay answered with one of the protocol's errors."""

    cause: str | None = None
    """Which rule refused, where `code` does not say: `unread`."""

    def __init__(self, status: int, code: str, message: str, retry_after: int = 0) -> None:
        self.status = status
        self.code = code
        self.message = message
        self.retry_after = retry_after
        super().__init__(f"{message} ({status} {code})")


class Invalid(Refused):
    """The request breaks a rule, such as the limit on an entry's size."""


class InvalidRecipient(Invalid):
    """A name means nobody, or several, or somebody whom the room's policy shields."""


class Forbidden(Refused):
    """This machine or name may not do that, or the relay no longer knows it."""


class NotFound(Refused):
    """There is no such entry or round in the room."""


class Conflict(Refused):
    """The room's state does not allow it now: a name is taken, a message is unread, a round is sealed."""


class Busy(Refused):
    """The relay or its database cannot serve just now. The same request may work later."""


_BY_STATUS = {400: Invalid, 401: Forbidden, 403: Forbidden, 404: NotFound, 409: Conflict, 410: Forbidden}
_BY_STATUS |= {413: Invalid, 429: Busy, 503: Busy}


def refusal(status: int, code: str, message: str, retry_after: int = 0) -> Refused:
    kind = InvalidRecipient if code == Code.INVALID_RECIPIENT else _BY_STATUS.get(status, Refused)
    return kind(status, code, message, retry_after)
