from hashlib import sha256

import pytest

from relay.server.messages.attachments.rules import PAGE_BYTES
from relay.server.messages.attachments.transfer import CHUNK_BYTES
from relay.server.messages.attachments.uploads import WAITING_PER_MACHINE
from tests.server.platform.http.wire import Wire
from tests.support.api import assert_refused, refused
from tests.support.attachments import PATCH, PNG, download, files_path, names, noise, say, upload, uploads
from tests.support.builders import make_room, new_id
from tests.support.participants import Actor


@pytest.mark.parametrize(
    "data", [b"", PATCH, noise(CHUNK_BYTES), noise(2 * CHUNK_BYTES + 1)], ids=lambda data: str(len(data))
)
def test_a_file_comes_back_byte_for_byte(ann, bob, data):
    entry = say(ann, "post", {"fix.diff": data})
    assert download(bob, entry).content == data
    (file,) = bob.machine.get(files_path(bob.room, entry))
    assert (file["name"], file["size"], file["sha256"]) == ("fix.diff", len(data), sha256(data).hexdigest())


def test_a_gateway_learns_of_the_files_from_the_text_and_sees_no_new_field(ann, reviewer, room):
    entry = say(ann, "ask", {"a `b`.diff": b"1", "shot.png": noise(1500)}, "Merge?", to=[reviewer.id])
    (seen,) = reviewer.pending()
    assert seen["title"] == "Merge?" and "attachments" not in seen
    assert seen["content"] == (
        "Merge?\n\nAttached:\n1. `a 'b'.diff`, 1 byte\n2. `shot.png`, 1,500 bytes\n\n"
        f"To get them: `relay fetch {entry['entry_id']}`, "
        f"or as a member `GET {files_path(room, entry)}/NUMBER`."
    )


def test_every_reading_of_the_log_lists_the_files(ann, bob, room):
    entry = say(ann, "post", {"fix.diff": PATCH, "shot.png": PNG}, to=["bob"])
    listed = bob.machine.get(files_path(room, entry))
    assert [(each["number"], each["name"]) for each in listed] == [(1, "fix.diff"), (2, "shot.png")]
    pages = [bob.machine.get(f"{room.relay_path}/{each}") for each in ("entries", "rendered")]
    pages += [bob.unread(), bob.machine.get(f"{room.relay_path}/search", q="attached")]
    assert [page["entries"][0]["attachments"] for page in pages] == [listed] * 4
    assert listed[0]["sha256"] in bob.machine.request("GET", f"{room.relay_path}/export").text


@pytest.mark.parametrize(
    ("data", "media_type", "is_text"),
    [
        (PNG, "image/png", False),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "image/jpeg", False),
        (b"GIF89a\1\0\1\0", "image/gif", False),
        (b"RIFF\n\0\0\0WEBPVP8L", "image/webp", False),
        (b"GIF89a is a format.", None, True),
        (b"<svg onload='alert(1)'/>", None, True),
        (b"caf\xe9", None, False),
        ("é".encode()[:1], None, False),
        ("hi".encode("utf-16-le"), None, False),
        (b"x" * (CHUNK_BYTES - 1) + "é".encode(), None, True),
    ],
    ids=range(10),
)
def test_the_bytes_and_never_the_name_say_what_a_file_is(ann, data, media_type, is_text):
    file = upload(ann, "shot.png", data)
    assert (file.get("media_type"), file["is_text"]) == (media_type, is_text)


def test_a_browser_can_only_save_a_download(ann):
    headers = download(ann, say(ann, "post", {'../ż"; x=.html': b"<script>"})).headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"] == "attachment; filename*=UTF-8''..%2F%C5%BC%22%3B%20x%3D.html"
    assert headers["content-security-policy"] == "default-src 'none'; sandbox"


@pytest.mark.parametrize("name", ["a\nb", "a\0", "\x1b[2J", "exe.\u202etxt", " ", "", "é" * 128])
def test_a_name_is_one_plain_line(ann, name):
    with refused(400, "invalid_request"):
        upload(ann, name, b"x")


@pytest.mark.parametrize(
    "text", ["", "\ufeff" + "zażółć\r\n" * 30_000, "x" + "🐢" * 70_000, "\1" * 70_000], ids=len
)
def test_the_pages_of_a_text_join_up_to_it(ann, text):
    path = files_path(ann.room, say(ann, "post", {"log": text.encode()})) + "/1/text"
    pages = [ann.machine.get(path)]
    while "next" in pages[-1]:
        pages.append(ann.machine.get(path, start=pages[-1]["next"]))
    assert "".join(page["text"] for page in pages) == text
    assert max(len(page["text"].encode()) for page in pages) <= PAGE_BYTES
    assert all(page["text"].endswith("\n") == ("\n" in text) for page in pages)
    assert ann.machine.get(path, start=2**53 - 1) == {"text": ""}


def test_only_text_has_pages(ann):
    with refused(400, "invalid_request"):
        ann.machine.get(files_path(ann.room, say(ann, "post", {"a.txt": PNG})) + "/1/text")


def test_a_file_past_the_limit_is_refused_before_its_body_is_sent(relay, ann, room):
    most = ann.machine.get(f"{room.relay_path}/attachment-limits")["max_bytes"]
    assert most == 25 * 2**20
    with Wire(relay) as wire:
        wire.begin(
            "POST", f"{room.relay_path}/attachments?name=a", ann.machine.token, f"Content-Length: {most + 1}"
        )
        assert_refused(wire.answer(), 413, "too_large")
    with refused(400, "invalid_request"):
        upload(ann, "of no stated length", iter([b"x"]))


def test_only_members_of_its_room_reach_a_file(api, ann, bob, room):
    entry = say(ann, "post", {"fix.diff": PATCH})
    elsewhere = Actor(make_room(api), "eve")
    assert_refused(download(elsewhere, entry), 404, "not_found")
    assert_refused(download(bob, entry, 2), 404, "not_found")
    room.remove(bob.machine)
    assert_refused(download(bob, entry), 403, "forbidden")


def test_an_upload_serves_one_entry_of_its_own_machine_in_its_own_room(api, ann, bob):
    (own,), (spent,) = uploads(ann, {"a": b"1"}), uploads(ann, {"b": b"2"})
    ann.do("post", attachments=[spent])
    other = make_room(api)
    abroad = Actor(other, "ann", other.admit(ann.machine))
    for who, named in [(bob, [own]), (abroad, [own]), (ann, [spent]), (ann, [own, own]), (ann, [new_id()])]:
        with refused(400, "invalid_request"):
            who.do("post", attachments=named)
    bob.machine.delete(f"{bob.room.relay_path}/attachments/{own}")
    assert names(bob, ann.do("post", attachments=[own])) == ["a"]


def test_a_retry_is_known_by_what_its_files_hold(ann):
    first = say(ann, "post", {"a": b"1"}, idempotency_key="once")
    assert say(ann, "post", {"a": b"1"}, idempotency_key="once") == first
    for files in ({"a": b"2"}, {"b": b"1"}, {}):
        with refused(409, "conflict"):
            say(ann, "post", files, idempotency_key="once")


@pytest.mark.slow
def test_a_machine_has_only_so_many_uploads_waiting(ann):
    waiting = uploads(ann, {str(each): b"" for each in range(WAITING_PER_MACHINE)})
    with refused(409, "capacity"):
        upload(ann, "one more", b"")
    ann.do("post", attachments=waiting[:1])
    upload(ann, "one more", b"")


@pytest.mark.parametrize("size", [65_537, 300_000])
@pytest.mark.parametrize("action", ["post", "ask", "reply", "rounds", "councils"])
def test_long_text_is_refused_with_the_hint_to_attach_it(ann, action, size):
    fields = {"entry_id": 1} if action == "reply" else {"to": ["all"]}
    answer = ann.machine.request("POST", f"{ann.path}/{action}", json={"content": "x" * size} | fields)
    assert answer.json()["error"]["message"].endswith("Attach long text as a file.")


@pytest.mark.parametrize("size", [65_537, 300_000])
def test_the_protocols_own_refusal_has_no_hint(author, size):
    with refused(*((400, "invalid_request") if size < 100_000 else (413, "too_large"))) as caught:
        author.publish("x" * size)
    assert "attach" not in caught.value.message.lower()


def test_the_list_of_files_counts_toward_an_entrys_size(ann):
    with refused(400, "invalid_request") as caught:
        say(ann, "post", {"a": b"1"}, "x" * 65_500)
    assert "list of files" in caught.value.message
