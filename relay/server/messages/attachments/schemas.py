from typing import Annotated, Literal, NotRequired

from pydantic import Field

from relay.server.platform.shapes import Answer, Digits, EntryId, Id, Input, Natural, Text

FILES_PER_ENTRY = 20

MediaType = Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
Number = Annotated[int, Field(ge=1, le=FILES_PER_ENTRY)]
UploadIds = Annotated[
    list[Id], Field(max_length=FILES_PER_ENTRY, description="Your machine's uploads to this room, in order.")
]


class UploadQuery(Input):
    name: Annotated[Text, Field(description="One line of at most 255 UTF-8 bytes. It is text, not a path.")]


class File(Answer):
    name: str
    size: Natural
    sha256: Annotated[str, Field(description="In hexadecimal.")]
    media_type: NotRequired[Annotated[MediaType, Field(description="Judged by its bytes, never its name.")]]
    is_text: Annotated[bool, Field(description="All of it is UTF-8, with no NUL.")]


class Upload(File):
    attachment_id: Id


class Attachment(File):
    entry_id: EntryId
    number: Annotated[Number, Field(description="Its place among its entry's files.")]


class TextQuery(Input):
    start: Annotated[Digits[Natural], Field(description="In bytes: the `next` of the page before.")] = 0


class TextPage(Answer):
    text: str
    next: NotRequired[Annotated[Natural, Field(description="Absent from the last page.")]]


class AttachmentLimits(Answer):
    max_bytes: Annotated[Natural, Field(description="Of one file.")]
    max_files: Annotated[Natural, Field(description="Of one entry.")]
