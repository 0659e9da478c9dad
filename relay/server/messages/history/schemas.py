from typing import Annotated, Literal, NotRequired

from pydantic import Field

from relay.server.access.presence.schemas import AuthorDisplayName
from relay.server.messages.attachments.schemas import Attachment
from relay.server.messages.entries.schemas import PAGE_ENTRIES, Entry, EntryEvent, Kind, Limit, Thread
from relay.server.platform.shapes import MAX_INTEGER, Answer, Digits, EntryId, Id, Input, Natural, Omittable

Order = Literal["newest", "oldest"]
Since = Annotated[Digits[Natural], Field(description="At or after this time.")]
Missing = Annotated[list[str], Field(description='The words that it lacks, but for such as "the".')]
Partial = Annotated[bool, Field(description="No entry has all the words, so this is a match of some.")]


class NamedEntry(Entry):
    """An entry with its author's session title, as it was then, and machine. The relay has no machine."""

    author_title: str
    author_machine_id: NotRequired[Id]
    author_machine_name: NotRequired[str]
    author_display_name: AuthorDisplayName
    redacted: NotRequired[bool]
    attachments: NotRequired[list[Attachment]]
    event: NotRequired[EntryEvent]


class NamedPage(Answer):
    """To go on, give the last entry's id as `before`, or when reading oldest first, as `after`."""

    entries: list[NamedEntry]
    has_more: bool


class Hit(NamedEntry):
    snippet: Annotated[str, Field(description="Plain text around the first match.")]
    partial: NotRequired[Partial]
    missing: NotRequired[Missing]
    room_name: NotRequired[Annotated[str, Field(description="In a search of every room.")]]


class HitPage(Answer):
    """Newest first. To go on, give the last entry's id as `before`. A `partial` page is best first."""

    entries: list[Hit]
    has_more: bool
    partial: NotRequired[Partial]


class Debt(Answer):
    """A session that owes an answer, with the oldest such request in the thread."""

    session_id: Id
    entry_id: EntryId
    title: str
    machine_name: str


class ThreadTitle(Answer):
    thread_id: EntryId
    title: str


class ActiveThread(Thread):
    author_title: str
    author_machine_id: NotRequired[Id]
    author_machine_name: NotRequired[str]
    last_entry_id: EntryId
    last_entry_at: Natural
    entry_count: Natural
    owed: list[Debt]
    council: NotRequired[Annotated[ThreadTitle, Field(description="The council of which it is a part.")]]


class ActivityPage(Answer):
    """To go on, give the last thread's `last_entry_id` as `before`."""

    entries: list[ActiveThread]
    has_more: bool


class BackwardQuery(Input):
    before: Digits[Natural] = MAX_INTEGER
    limit: Limit = PAGE_ENTRIES


class LogQuery(BackwardQuery):
    after: Digits[Natural] = 0
    since: Omittable[Since] = None
    order: Order = "newest"
    thread_id: Omittable[Digits[EntryId]] = None


class SearchQuery(BackwardQuery):
    q: Annotated[
        str, Field(max_length=500, description='Words, all needed. Also `"a phrase"`, `or` and `-word`.')
    ]
    match: Annotated[
        Literal["all", "best"],
        Field(description="If no entry has all the words, `best` gives those with some. Not with `before`."),
    ] = "all"
    limit: Limit = 20
    kind: Omittable[Kind] = None
    author: Omittable[
        Annotated[str, Field(max_length=200, description="A session's or machine's name or id.")]
    ] = None
    since: Omittable[Since] = None
    until: Omittable[Annotated[Digits[Natural], Field(description="Before this time.")]] = None


class ExportQuery(Input):
    format: Literal["jsonl", "markdown"] = "jsonl"


class Tally(Answer):
    hour: Annotated[Natural, Field(description="When it began.")]
    entries: Natural
