"""Noticing that Gemini CLI has compressed a session.

Its `PreCompress` hook runs before every request to the model, whether or not anything is then compressed.
So a window's listener reads on in the session's transcript.
"""

from contextlib import suppress
from pathlib import Path

# The answer that it puts after its summary. Inside a message's text, these quotes would be escaped.
_MARK = b'"type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]'


class Transcript:
    def __init__(self) -> None:
        self._read_to: dict[str, int] = {}

    def was_compacted(self, path: str, size_then: int) -> bool:
        """Since the last call, or since the file had `size_then` bytes."""
        start, found = max(self._read_to.get(path, 0), size_then), False
        with suppress(OSError), Path(path).open("rb") as file:
            file.seek(start)
            for line in file:
                if line.endswith(b"\n"):
                    start, found = start + len(line), found or _MARK in line
        self._read_to[path] = start
        return found
