"""A notice as each kind of receiver takes it. Users' text stays text in all of them. No I/O."""

import base64
import hmac
import re
import secrets
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import httpx2
import orjson

from relay.server.notifications.schemas import Format

NEEDS_YOU = "participant.needed"
TEST = "subscription.test"
TEXT_CHARACTERS = 500

_SECRET_PREFIX = "whsec_"
_ITEMS_SHOWN = 5
# ntfy makes a file of a message that reaches 4,096 bytes.
_NTFY_BYTES = 4095
# Discord refuses a longer message.
_CHAT_CHARACTERS = 2000
_DISCORD_SUPPRESS_EMBEDS = 1 << 2
_DISCORD_HOST = re.compile(r"(canary\.|ptb\.)?discord(app)?\.com")
# A card reads `{{DATE(…)}}` and `{{TIME(…)}}` even where it reads no Markdown.
_CARD_FUNCTION = re.compile(r"\{(?=\{(DATE|TIME)\()")
# Controls, and the marks that reverse the direction of what follows.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CHAT_SIGNS = re.compile(r"[`@<]|&(?=#?\w+;)")
_LOOKALIKES = {"`": "\u02cb", "@": "\uff20", "<": "\uff1c", "&": "\uff06"}
_JSON = {"content-type": "application/json"}
_SAYINGS = {
    "question": "A question from {author}",
    "approval": "An approval to give, from {author}",
    "task": "Task {thread_id} needs you",
    "paused": "The room paused itself",
    "entry.created": "A message from {author}",
    "round.closed": "Round {thread_id} closed",
    "round.decided": "A decision on #{thread_id}, from {author}",
    "council.ended": "Council {thread_id} ended",
    "room.paused": "The room was paused",
    "test": "This is a test notice",
}


class Notice(NamedTuple):
    id: str
    type: str
    at: int
    room_id: str
    room_name: str
    # Whose subscription it is.
    name: str
    # Each has `kind` and `link`, and whatever else is known of its entry.
    items: Sequence[dict[str, Any]]


class Request(NamedTuple):
    headers: dict[str, str]
    body: bytes


def default_for(url: httpx2.URL) -> Format:
    host = url.host.removesuffix(".")
    if _DISCORD_HOST.fullmatch(host):
        return "slack" if url.path.rstrip("/").endswith("/slack") else "discord"
    if host.endswith(".api.powerplatform.com"):
        return "teams"
    return "slack" if host == "hooks.slack.com" else "ntfy" if host == "ntfy.sh" else "json"


def address(format: Format, url: httpx2.URL) -> httpx2.URL:
    """Without `wait`, Discord answers 204 even for a message that it then fails to save."""
    return url.copy_set_param("wait", "true") if format == "discord" else url


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def request(format: Format, notice: Notice, secret: str, unix_seconds: int) -> Request:
    if format == "json":
        return _signed(notice, secret, unix_seconds)
    return {"slack": _for_slack, "discord": _for_discord, "teams": _for_teams, "ntfy": _for_ntfy}[format](
        notice
    )


def _signed(notice: Notice, secret: str, unix_seconds: int) -> Request:
    """As the Standard Webhooks specification has it."""
    told = {"items": notice.items} if notice.type == NEEDS_YOU else notice.items[0]
    data = {"room_id": notice.room_id, "room_name": notice.room_name, "name": notice.name, **told}
    at = datetime.fromtimestamp(notice.at / 1000, UTC)
    body = orjson.dumps({"type": notice.type, "timestamp": at, "data": data}, option=orjson.OPT_UTC_Z)
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{notice.id}.{unix_seconds}.".encode() + body, "sha256"))
    signed = {"webhook-timestamp": str(unix_seconds), "webhook-signature": f"v1,{signature.decode()}"}
    return Request(_JSON | {"webhook-id": notice.id} | signed, body)


def _as_code(text: str) -> str:
    """Mattermost and Discord ignore `mrkdwn`, and read Markdown everywhere but in a code span.

    Even there a service may act on `@everyone`, `<!channel>` or an entity, and no escape works in them all.
    """
    return f"`{_CHAT_SIGNS.sub(lambda sign: _LOOKALIKES[sign[0]], text) or ' '}`"


def _chat_text(notice: Notice) -> str:
    for most in range(_ITEMS_SHOWN, 0, -1):
        text = f"{_heading(notice, _as_code)}\n{_lines(notice, _as_code, '', most)}"
        if len(text.encode("utf-16-le")) // 2 <= _CHAT_CHARACTERS:
            break
    return text


def _for_slack(notice: Notice) -> Request:
    plain = {"mrkdwn": False, "link_names": False, "unfurl_links": False, "unfurl_media": False}
    return Request(_JSON, orjson.dumps({"text": _chat_text(notice), **plain}))


def _for_discord(notice: Notice) -> Request:
    plain = {"allowed_mentions": {"parse": []}, "flags": _DISCORD_SUPPRESS_EMBEDS}
    return Request(_JSON, orjson.dumps({"content": _chat_text(notice), **plain}))


def _for_teams(notice: Notice) -> Request:
    """An Adaptive Card. A `TextBlock` would read Markdown, and a `TextRun` does not."""

    def paragraph(*runs: dict[str, Any]) -> dict[str, Any]:
        return {"type": "RichTextBlock", "inlines": runs}

    def run(text: str, **style: object) -> dict[str, Any]:
        return {"type": "TextRun", "text": _CARD_FUNCTION.sub("\uff5b", text), **style}

    body, shown = [paragraph(run(_heading(notice, str), weight="Bolder"))], notice.items[:_ITEMS_SHOWN]
    for item in shown:
        link = run("Open", color="Accent", selectAction={"type": "Action.OpenUrl", "url": item["link"]})
        body.append(paragraph(run(f"{_saying(item, str)}: "), link))
        if text := _one_line(item.get("text", ""), TEXT_CHARACTERS // len(shown)):
            body.append(paragraph(run(text, fontType="Monospace")))
    if more := len(notice.items) - len(shown):
        body.append(paragraph(run(f"And {more} more.")))
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": body,
    }
    attachment = {
        "contentType": "application/vnd.microsoft.card.adaptive",
        "contentUrl": None,
        "content": card,
    }
    return Request(_JSON, orjson.dumps({"type": "message", "attachments": [attachment]}))


def _for_ntfy(notice: Notice) -> Request:
    """The title is an encoded word of RFC 2047, so no character of a name reaches the header itself."""
    headers = {
        "content-type": "text/plain; charset=utf-8",
        "title": f"=?UTF-8?B?{base64.b64encode(_heading(notice, str).encode()).decode()}?=",
        "click": notice.items[0]["link"],
        # It outranks a `?markdown=yes` in the URL.
        "markdown": "no",
    }
    body = _lines(notice, str, "> ", _ITEMS_SHOWN).encode()
    return Request(headers, body[:_NTFY_BYTES].decode(errors="ignore").encode())


def _one_line(text: str, most: int = 80) -> str:
    line = _UNPRINTABLE.sub("\ufffd", " ".join(text[: most + 1].split()))
    return line[:most] + "…" * (len(text) > most)


def _heading(notice: Notice, quote: Callable[[str], str]) -> str:
    room = quote(_one_line(notice.room_name))
    return f"{room} needs {quote(_one_line(notice.name))}" if notice.type == NEEDS_YOU else room


def _saying(item: dict[str, Any], quote: Callable[[str], str]) -> str:
    author = "the relay"
    if machine := item.get("author_machine_name"):
        author = f"{quote(_one_line(item['author_title']))} on {quote(_one_line(machine))}"
    saying = _SAYINGS[item["kind"]].format(author=author, thread_id=item.get("thread_id"))
    return f"{saying}, {item['outcome']}" if "outcome" in item else saying


def _lines(notice: Notice, quote: Callable[[str], str], before_text: str, most: int) -> str:
    """Whatever a member wrote goes through `quote`."""
    lines, shown = [], notice.items[:most]
    for item in shown:
        lines.append(f"{_saying(item, quote)}: {item['link']}")
        if "text" in item:
            text = _one_line(item["text"], TEXT_CHARACTERS // len(shown))
            lines.append(before_text + quote(text))
    if more := len(notice.items) - len(shown):
        lines.append(f"And {more} more.")
    return "\n".join(lines)
