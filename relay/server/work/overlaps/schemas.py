from typing import Annotated

from pydantic import Field

from relay.server.platform.shapes import Answer, Input, Natural, Omittable
from relay.shared.overlaps import MOST_FILES, MOST_HASHES

Checkout = Annotated[
    str, Field(pattern="^[0-9a-f]{32}$", description="Stands for one worktree or clone, and never changes.")
]
FileHash = Annotated[
    str,
    Field(pattern="^[0-9a-f]{24}$", description="8 digits that stand for a repository, and 16 for a path."),
]
Version = Annotated[str, Field(pattern="^[0-9a-f]{8}$", description="A keyed hash of the file's state.")]


class ChangedFile(Input):
    file: FileHash
    version: Version


class ChangeReport(Input):
    checkout: Checkout
    files: Annotated[
        Omittable[Annotated[list[ChangedFile], Field(max_length=MOST_HASHES)]],
        Field(description="All that you have changed there. It replaces what you reported before."),
    ] = None
    built_on: Annotated[
        list[Version],
        Field(
            max_length=MOST_HASHES,
            default_factory=list,
            description="With `files`: their earlier versions in your history, which are merged.",
        ),
    ]
    settled: Annotated[
        list[FileHash],
        Field(
            max_length=MOST_FILES,
            default_factory=list,
            description="Merged or undone there, whichever of this machine's names had changed them.",
        ),
    ]


class OverlapsQuery(Input):
    checkout: Checkout
    known: Annotated[str, Field(max_length=64, description="The `tag` of the last answer.")] = ""


class SharedFile(Answer):
    file: FileHash
    name: Annotated[str, Field(description="Who else has changed it.")]


class OverlapNews(Answer):
    tag: Annotated[str, Field(description="It changes whenever the rest does.")]
    shared: list[SharedFile]
    repositories: Annotated[list[str], Field(description="How the hashes of other checkouts begin.")]


class Overlap(Answer):
    """Two who have changed the same files, in different worktrees or clones."""

    names: list[str]
    files: Annotated[Natural, Field(description="How many. Only their own machines know which.")]
