import re
import struct
import zlib
from base64 import b64decode

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import MARKUP, assert_accessible, borrow, press
from tests.support.attachments import PATCH, PNG, download, names, say
from tests.support.builders import make_room
from tests.support.rounds import Round
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

GIF = b64decode("R0lGODlhAQABAIAAAP8AAAAAACwAAAAAAQABAAACAkQBADs=")
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>'


def pick(page, files):
    with page.expect_file_chooser() as chooser:
        press(page, "Attach")
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()])


def drop(page, path):
    """The browser's own drag from the desktop, which Playwright has no word for."""
    session, data = page.context.new_cdp_session(page), {"items": [], "files": [str(path)]}
    for type in ("dragEnter", "dragOver", "drop"):
        event = {"type": type, "x": 600, "y": 300, "data": data | {"dragOperationsMask": 1}}
        session.send("Input.dispatchDragEvent", event)


def drawn(page, type):
    script = """type => {
        const canvas = document.createElement("canvas");
        canvas.getContext("2d").fillRect(0, 0, 99, 99);
        return canvas.toDataURL(type);
    }"""
    return b64decode(page.evaluate(script, type).partition(",")[2])


def blank_png(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    rows = b"IDAT" + zlib.compress(bytes(side * (side // 8 + 1)))
    return PNG[:8] + b"".join(map(chunk, (header, rows, b"IEND")))


def test_files_are_attached_by_picker_paste_and_drop_and_come_back_byte_for_byte(new_page, room, tmp_path):
    page, ops = new_page(permissions=["clipboard-read", "clipboard-write"]), room.standing("ops")
    borrow(page, ops)
    pick(page, {"fix.diff": PATCH, "wrong.txt": b"no", MARKUP: b""})
    press(page, "Remove wrong.txt")
    page.keyboard.type("Please review.")
    page.evaluate(
        """bytes => navigator.clipboard.write([
            new ClipboardItem({"image/png": new Blob([new Uint8Array(bytes)], {type: "image/png"})})
        ])""",
        list(PNG),
    )
    page.keyboard.press("Control+V")
    expect(page.locator("#held")).to_contain_text("image.png")
    (tmp_path / "a & b#.gif").write_bytes(GIF)
    drop(page, tmp_path / "a & b#.gif")
    drop(page, tmp_path)
    expect(page.locator("#held li")).to_have_count(5)
    assert_accessible(page)
    press(page, "Send")
    expect(page.locator("#unsent")).to_contain_text(f"{tmp_path.name}: It is a folder")
    press(page, f"Remove {tmp_path.name}")
    press(page, "Send")
    expect(page.locator(".files strong")).to_have_text(["fix.diff", MARKUP, "image.png", "a & b#.gif"])
    expect(page.locator(".files li").first).to_contain_text(f"{len(PATCH)} bytes")
    expect(page.locator(".markdown")).to_have_text("Please review.")
    expect(page.locator("#held")).to_be_hidden()
    (entry,) = room.entries()["entries"]
    assert (download(ops, entry).content, download(ops, entry, 4).content) == (PATCH, GIF)
    with page.expect_download() as saved:
        press(page, "Download fix.diff")
    assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == ("fix.diff", PATCH)


def test_nothing_is_lost_to_a_file_that_is_too_large_or_a_relay_that_is_down(page, scratch, database):
    with RelayProcess(scratch, database, RELAY_MAX_ATTACHMENT_BYTES="2000") as relay:
        ops = make_room(relay.api).standing("ops")
        borrow(page, ops)
        page.get_by_label("Message", exact=True).fill("The logs.")
        pick(page, {"big.log": bytes(2001), "fits.log": bytes(2000)})
        expect(page.locator("#toasts")).to_contain_text(
            "big.log is 2,001 bytes, and this relay takes at most"
        )
        relay.stop()
        press(page, "Send")
        # It names the file if the message's preview had come before the relay stopped.
        failure = re.compile(r"Not sent\. (fits\.log: )?The relay cannot be reached\.")
        expect(page.locator("#unsent")).to_contain_text(failure)
        ops.machine.api = relay.start().api
        press(page, "Send")
        expect(page.locator(".markdown")).to_have_text("The logs.")
        assert "Not sent" not in page.locator("body").inner_text()
        assert [names(ops, entry) for entry in ops.room.entries()["entries"]] == [["fits.log"]]


def test_files_go_four_at_once_and_keep_their_order(page, room):
    files, held = {f"part-{index}.txt": b"Part." for index in range(6)}, []
    borrow(page, room.standing("ops"))
    page.route("**/attachments?*", lambda route: held.append(route) if len(held) < 4 else route.continue_())
    pick(page, files)
    page.get_by_label("Message", exact=True).fill("The parts.")
    press(page, "Send")
    wait_until(lambda: page.wait_for_timeout(10) or len(held) == 4, 60)
    for route in reversed(held):
        with page.expect_response(route.request.url):
            route.continue_()
    expect(page.locator(".files strong")).to_have_text(list(files))


def test_images_and_text_are_previewed_and_all_else_only_downloads(page, room):
    borrow(page, room.standing("ops"))
    images = {"a.png": PNG, "b.gif": GIF, "c.jpg": drawn(page, "image/jpeg"), "d": drawn(page, "image/webp")}
    code = {"fix.diff": PATCH, "long.py": f"x = '{MARKUP}'\n".encode() * 700 + b"return"}
    others = {"a.svg": SVG, "svg.png": SVG, "a.html": MARKUP.encode(), "a.bin": b"\0"}
    unfit = {"cut.png": PNG[:12], "bomb.png": blank_png(8000)}
    bot = room.standing("bot")
    entry = say(bot, "ask", images | unfit | code | others, to=["ops"])
    page.locator("#threads a").click()
    for name in images | unfit:
        page.get_by_role("button", name=f"Preview {name}", exact=True).scroll_into_view_if_needed()
        if name in images:
            expect(page.get_by_alt_text(name, exact=True)).to_be_visible()
    expect(page.locator(".picture .notice")).to_contain_text(["damaged", "too many pixels"])
    for name in others:
        row = page.locator(".files li").filter(has=page.get_by_text(name, exact=True))
        expect(row.get_by_role("button")).to_have_text(["Preview"] * (name != "a.bin") + ["Download"])
        if name != "a.bin":
            press(page, f"Preview {name}")
            expect(row.locator("pre")).to_have_text(others[name].decode())
    press(page, "Preview fix.diff")
    expect(page.locator(".code .gi").last).to_contain_text("new")
    press(page, "Preview long.py")
    press(page, "Show more of long.py")
    expect(page.locator(".code .k")).to_have_text("return")
    assert page.locator("#forged, main svg").count() == 0 and page.locator("#log img").count() == len(images)
    assert_accessible(page)

    press(page, f"Reply to #{entry['entry_id']}")
    page.keyboard.type("Fine.")
    pick(page, {"notes.txt": b"ok"})
    press(page, "Send")
    expect(page.locator("#entries")).to_contain_text("you answered")
    expect(page.locator(".code")).to_have_count(5)
    press(page, f"Redact #{entry['entry_id']}", confirm="Redact")
    expect(page.locator(".files strong")).to_have_text(["notes.txt"])


def test_a_sealed_answers_files_show_only_once_the_round_closes(page, room):
    convener, first, second = (room.standing(name, room.admit()) for name in "abc")
    round = Round(convener, first, second)
    say(first, "reply", {"plan.py": b"pass"}, entry_id=round.id)
    borrow(page, room.standing("ops"))
    expect(page.get_by_text("Sealed until the round closes.")).to_be_visible()
    assert "plan.py" not in page.content()
    round.answer(second)
    for place in ("#round", "#entries"):
        expect(page.locator(f"{place} .files strong")).to_have_text("plan.py")
