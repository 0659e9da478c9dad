"""The rules that need no relay. No address here is ever called."""

import base64
import json
import random
import re
import time
from email.header import decode_header, make_header
from email.utils import formatdate
from ipaddress import ip_address

import pytest
from markdown_it import MarkdownIt

from relay.server.notifications import formats, http_call, schedule
from relay.server.platform.webhook_rule import Allowed, objection
from relay.shared.errors import Refusal

NOTHING = Allowed()


@pytest.mark.parametrize(
    "address",
    [
        *["0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "127.8.8.8", "169.254.1.1", "172.16.0.1"],
        *["192.0.0.9", "192.168.1.1", "198.18.0.1", "224.0.1.1", "240.0.0.1", "255.255.255.255"],
        *["::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff0e::1", "::ffff:10.0.0.1"],
        *["::10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:a00:1::1", "2001::1", "2001:db8::1"],
    ],
)
def test_an_address_that_is_not_public_is_refused(address):
    assert "not public" in objection("https", "hooks.example", ip_address(address), NOTHING)


@pytest.mark.parametrize(
    "address", ["93.184.215.14", "2606:2800::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"]
)
def test_a_public_address_is_called_only_by_https(address):
    assert objection("https", "hooks.example", ip_address(address), NOTHING) is None
    assert "HTTPS" in objection("http", "hooks.example", ip_address(address), NOTHING)


def test_what_the_operator_lists_may_be_private_and_use_http_and_nothing_beside_it():
    allowed = Allowed.parse(" NTFY.lan. , 10.20.0.1/16 [::1],")
    for host, address in [
        ("ntfy.LAN", "192.168.0.2"),
        ("a", "10.20.9.9"),
        ("a", "::ffff:10.20.9.9"),
        ("a", "::1"),
    ]:
        assert objection("http", host, ip_address(address), allowed) is None
    for host, address in [
        ("a.ntfy.lan", "192.168.0.2"),
        ("ntfy.lan.example", "10.0.0.1"),
        ("a", "10.21.0.1"),
    ]:
        assert objection("https", host, ip_address(address), allowed)


@pytest.mark.parametrize("listed", ["http://ntfy.lan", "ntfy.lan:80", "10.0.0.0/33", "*", "10.0.0"])
def test_a_bad_list_is_explained(listed):
    with pytest.raises(ValueError, match="no scheme or port"):
        Allowed.parse(listed)


@pytest.mark.parametrize(
    "typed", [" https://a.example/x\r\n", "<https://a.example/x>", '"HTTPS://A.example/x"']
)
def test_a_url_is_taken_as_it_is_pasted(typed):
    assert str(http_call.parse(typed)) == "https://a.example/x"


@pytest.mark.parametrize(
    "typed", ["a.example/x", "ftp://a.example", "https://", "https://a:99999", "https://a:0", "https://a/\nb"]
)
def test_what_is_no_url_is_refused(typed):
    with pytest.raises(Refusal, match="no web address"):
        http_call.parse(typed)


@pytest.mark.parametrize("sign", "#/?")
@pytest.mark.parametrize(
    "login", ["bot:hun{}ter2", "bot:123{}ter2", "a.b:{}ter2", "bot:h@un{}ter2", "b{}t:ter2"]
)
def test_a_sign_in_a_password_is_named_as_the_cause_and_its_remedy_works(login, sign):
    escape = f"%{ord(sign):02X}"
    with pytest.raises(Refusal, match=re.escape(f"write {sign} as {escape}")) as refusal:
        http_call.parse_typed(f"https://{login.format(sign)}@a.example/x")
    assert "ter2" not in str(refusal.value)
    url = http_call.parse_typed(f"https://{login.format(escape)}@a.example/x")
    assert (url.host, f"{url.username}:{url.password}") == ("a.example", login.format(sign))


@pytest.mark.parametrize(
    "start", ["a.example", "a.example:8443", "u:p@a.example", "[::1]:81", "localhost:81"]
)
def test_an_at_sign_in_a_path_or_query_is_no_password(start):
    for url in (f"https://{start}/hook/a@b", f"https://{start}?email=a@b.example"):
        assert http_call.parse_typed(url) == http_call.parse(url)


def test_a_secret_in_the_hosts_first_label_is_not_shown():
    assert http_call.site(http_call.parse("https://user:pw@s3cret.hooks.example/x")) == "hooks.example"


def hostile(count=1, text="<!channel> <@U1> & *bold*\r\nClick: https://elsewhere.example"):
    author = {"author_title": "<!here>\nTags: x", "author_machine_name": "é<", "text": text}
    item = {"kind": "question", "link": "https://relay.example/rooms/r#entry=1", **author}
    room = "ops\r\nActions: view <!everyone> 房间"
    return formats.Notice("msg_1", formats.NEEDS_YOU, 0, "r", room, "lead", [item] * count)


def test_whatever_members_write_is_only_text_to_a_chat_that_reads_markdown():
    pieces = ["@channel", "@everyone", "<!here>", "<@1>", "![a](https://x.example/a)", "https://x.example"]
    pieces += ["`", "```", "\\", "\n", "\n\n# ", " ", "**", "&lt;", "&#64;", "\u202e", "\x1b", "|", "a"]
    chance, markdown = random.Random(1), MarkdownIt("gfm-like")
    for _ in range(300):
        room, name, title, machine, text = ("".join(chance.choices(pieces, k=3)) for _ in range(5))
        notice = hostile(1, text)._replace(room_name=room, name=name)
        notice.items[0].update(author_title=title, author_machine_name=machine)
        body = json.loads(formats.request("slack", notice, "", 0).body)
        assert not re.search("[@<\u202e\x1b]|&#?\\w+;", body["text"])
        _, paragraph, _ = markdown.parse(body["text"])
        outside = "".join("_" if each.type == "code_inline" else each.content for each in paragraph.children)
        assert outside == f"_ needs _A question from _ on _: {notice.items[0]['link']}_"
    assert (body["mrkdwn"], body["link_names"]) == (False, False)


def test_code_reaches_a_chat_as_it_was_typed():
    command = "rm src/**/*.py && echo 2*3*4 > a_b_c"
    assert f"`{command}`" in json.loads(formats.request("slack", hostile(1, command), "", 0).body)["text"]


def test_the_largest_notice_is_short_enough_for_discord_and_counts_what_it_leaves_out():
    notice = hostile(7, "😀" * 501)
    notice.items[0].update(author_title="😀" * 100, author_machine_name="😀" * 100)
    text = json.loads(formats.request("slack", notice, "", 0).body)["text"]
    assert len(text.encode("utf-16-le")) <= 4000
    assert text.endswith(f"And {7 - text.count('A question')} more.")


@pytest.mark.parametrize(
    ("url", "format"),
    [
        ("hooks.slack.com/services/x", "slack"),
        ("ntfy.sh./topic", "ntfy"),
        ("Discord.com/api/webhooks/1/x?thread_id=2", "discord"),
        ("ptb.discordapp.com/api/webhooks/1/x", "discord"),
        ("discord.com/api/webhooks/1/x/slack", "slack"),
        ("default0.1a.environment.api.powerplatform.com:443/powerautomate/x", "teams"),
        ("notdiscord.com/x", "json"),
        ("a.api.powerplatform.com.example/x", "json"),
    ],
)
def test_the_host_chooses_the_format(url, format):
    assert formats.default_for(http_call.parse(f"https://{url}")) == format


def test_discord_gets_the_chats_text_and_may_mention_nobody_and_embed_nothing():
    slack, discord = (
        json.loads(formats.request(each, hostile(7), "", 0).body) for each in ("slack", "discord")
    )
    assert discord == {"content": slack["text"], "allowed_mentions": {"parse": []}, "flags": 4}


def card_runs(notice):
    (attachment,) = json.loads(formats.request("teams", notice, "", 0).body)["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    runs = [run for block in attachment["content"]["body"] for run in block["inlines"]]
    assert {run["type"] for run in runs} == {"TextRun"}
    return runs


def test_whatever_members_write_is_only_text_in_a_teams_card():
    typed = "[a](https://x.example) **b** <at>lead</at> ${{ c }}"
    notice = hostile(1, typed + " {{DATE(2027-01-01T00:00:00Z)}}")
    runs = card_runs(notice)
    assert runs[-1]["text"] == typed + " \uff5b{DATE(2027-01-01T00:00:00Z)}}"
    assert [run["selectAction"]["url"] for run in runs if "selectAction" in run] == [notice.items[0]["link"]]


def test_the_largest_card_is_within_the_28_kb_of_teams_even_if_it_is_escaped():
    notice = hostile(100, "😀" * 501)._replace(room_name="😀" * 100, name="😀" * 100)
    notice.items[0].update(author_title="😀" * 100, author_machine_name="😀" * 100)
    assert len(json.dumps(json.loads(formats.request("teams", notice, "", 0).body))) < 28_000
    assert card_runs(notice)[-1]["text"] == "And 95 more."


def test_a_line_break_forges_no_ntfy_header():
    headers, body = formats.request("ntfy", hostile(), "", 0)
    assert set(headers) == {"content-type", "title", "click", "markdown"}
    assert all(value.isascii() and value.isprintable() for value in headers.values())
    assert (
        str(make_header(decode_header(headers["title"]))) == "ops Actions: view <!everyone> 房间 needs lead"
    )
    assert len(body.splitlines()) == 2


def test_a_long_burst_is_counted_and_not_listed():
    body = formats.request("ntfy", hostile(100, "😀" * 501), "", 0).body
    assert body.decode().endswith("And 95 more.")


def test_the_largest_notice_is_still_a_message_to_ntfy():
    notice = hostile(5, "😀" * 501)
    notice.items[0].update(author_title="😀" * 100, author_machine_name="😀" * 100)
    for _ in range(4):  # So that the cut falls at each byte of a character.
        notice.items[0]["link"] += "1"
        body = formats.request("ntfy", notice, "", 0).body
        assert 4090 < len(body.decode().encode()) < 4096


def test_a_signing_secret_has_the_specifications_form():
    assert 24 <= len(base64.b64decode(formats.new_secret().removeprefix("whsec_"), validate=True)) <= 64


def test_retries_slow_down_and_end_after_a_day():
    now, pauses = 0, []
    while due := schedule.next_try(now, 0, len(pauses) + 1, 500, 0):
        pauses.append(due - now)
        now = due
    assert pauses == sorted(pauses)
    assert (pauses[0], pauses[-1]) == (2000, 3_600_000)
    assert schedule.DAY <= now < schedule.DAY + 3_600_000


def test_retry_after_is_a_number_or_a_date():
    assert [*map(http_call.retry_after, ["120", "", "soon", "-1", "9" * 5000])] == [120, 0, 0, 0, 999_999_999]
    assert 590 < http_call.retry_after(formatdate(time.time() + 600, usegmt=True)) <= 601
