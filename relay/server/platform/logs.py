"""One JSON object a line on standard error, with no secret or message content in it."""

import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class Bug(Exception):
    """A fault of the relay's own, with facts that are safe to log."""

    def __init__(self, **facts: object) -> None:
        super().__init__(facts)
        self.facts = facts


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "pid": record.process,
            "request_id": request_id.get(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own text may quote what a user sent, so only its type and place are kept.
            line["error"] = type(error).__name__
            if isinstance(error, Bug):
                line |= error.facts
            line["trace"] = [
                f"{frame.filename}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return orjson.dumps({key: value for key, value in line.items() if value is not None}).decode()


def configure(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonFormatter())
    # Libraries stay at warnings whatever the level: their debug lines quote requests.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("relay").setLevel(level.upper())
