"""Who has changed the same files. A connected agent's listener reports for it."""

from collections.abc import Iterable, Mapping, Sequence

from relay.client.calls import Calls
from relay.client.shapes import Overlap, OverlapNews


class Overlaps:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def list(self) -> Sequence[Overlap]:
        """Each pair in the room, with how many files they share."""
        return [Overlap.read(each) for each in self._calls.get("/overlaps")]

    def report(
        self, checkout: str, files: Mapping[str, str] | None = None, settled: Iterable[str] = ()
    ) -> None:
        """`files` has the hash of each changed file's version, by that of its path. Never give a path."""
        body: dict[str, object] = {"checkout": checkout, "settled": [*settled]}
        if files is not None:
            body["files"] = [{"file": file, "version": version} for file, version in files.items()]
        self._calls.call("POST", f"{self._calls.own}/changed-files", body)

    def own(self, checkout: str) -> OverlapNews:
        """Who else has changed the files that you reported there."""
        return OverlapNews.read(self._calls.get(f"{self._calls.own}/overlaps", checkout=checkout))
