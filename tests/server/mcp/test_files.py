"""Attachments through the official MCP client."""

from base64 import b64decode

import pytest

from relay.server.mcp.files import IMAGE_BYTES
from tests.server.mcp.agent import ToolFailed
from tests.server.mcp.test_rounds import chair, join
from tests.support.attachments import PATCH, PNG, download, names, noise, say

__all__ = ["chair", "join"]


def test_a_model_reads_text_in_pages_and_learns_of_files_when_the_entry_is_cut(chair, author):
    text = "\ufeff" + "zażółć\r\n" * 9000
    entry_id = say(author, "post", {"shot.png": PNG, "log": text.encode()}, "x" * 5000)["entry_id"]
    assert chair("read")["entries"][-1]["files"] == ["shot.png", "log"]
    pages = [chair("read", entry_id=entry_id, file=2)]
    while "next" in pages[-1]:
        pages.append(chair("read", **pages[-1]["next"]))
    assert len(pages) == 8 and "".join(page["text"] for page in pages) == text
    with pytest.raises(ToolFailed, match="no such file"):
        chair("read", entry_id=entry_id, file=3)


def test_an_image_comes_as_an_image_unless_a_model_could_not_take_it(chair, author):
    files = {"shot": (shot := PNG + noise(300_000)), "large.png": PNG + noise(IMAGE_BYTES), "core": b"\0"}
    entry_id = say(author, "post", files)["entry_id"]
    _, image = chair.portal.call(chair.client.call_tool, "read", {"entry_id": entry_id, "file": 1}).content
    assert (image.type, image.mime_type, b64decode(image.data)) == ("image", "image/png", shot)
    for number in (2, 3):
        assert f"relay fetch {entry_id}" in chair("read", entry_id=entry_id, file=number)["not_shown"]


def test_each_tool_that_writes_attaches_text_as_it_was_given(chair, join, author):
    join("ann"), join("bob")
    given = {"content": "See.", "attach_text": PATCH.decode(), "attach_name": "fix.diff"}
    written = [
        chair("post", **given)["entry_id"],
        chair("ask", to="ann", **given)["entry_id"],
        chair("reply", reply_to=author.publish()["entry_id"], **given)["entry_id"],
        chair("open_round", members=["ann", "bob"], **given)["round_id"],
        chair("open_council", members=["ann", "bob"], **given)["council_id"],
    ]
    for entry in ({"entry_id": each} for each in written):
        assert (names(author, entry), download(author, entry).content) == (["fix.diff"], PATCH)


def test_a_refusal_or_a_retry_leaves_no_upload(relay, room, chair):
    given = {"content": "See.", "attach_text": "x" * 200_000, "idempotency_key": "once"}
    with pytest.raises(ToolFailed, match="nobody"):
        chair("post", to="nobody", **given)
    entry_id = chair("post", **given)["entry_id"]
    assert chair("post", **given)["entry_id"] == entry_id
    kept = relay.database.rows("SELECT entry_id, name FROM attachments WHERE room_id = $1", room.id)
    assert kept == [{"entry_id": entry_id, "name": "attachment.txt"}]


def test_an_attachment_is_never_dropped_in_silence(chair):
    with pytest.raises(ToolFailed, match="needs attach_text"):
        chair("post", content="See.", attach_name="src/main.py")
    with pytest.raises(ToolFailed, match="takes no attach_text"):
        chair("reply", reply_to=1, content="No.", decline=True, attach_text="Why not.")
    with pytest.raises(ToolFailed, match="file needs entry_id"):
        chair("read", file=1)


def test_text_that_is_too_long_is_refused_with_the_argument_that_takes_it(chair):
    with pytest.raises(ToolFailed, match="as a file, with attach_text"):
        chair("post", content="x" * 70_000)
