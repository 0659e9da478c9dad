"""Each feature, as each interface does it. `features_interfaces.py` says how a cell is read."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from relay.client import Participant
from tests.benchmarks.features_room import TEXT
from tests.support.builders import DAY_MS, new_id, new_secret, now_ms


@dataclass(frozen=True)
class Feature:
    """`given` prepares one run, untimed, from the room and the acting name. It gives more blanks."""

    name: str
    api: object = None
    command: str | None = None
    mcp: tuple | None = None
    python: Callable | None = None
    console: list | None = None
    given: Callable = lambda place, me: {}


def _invitation(place, me):
    made = place.room.invite()
    return {"token": made.token, "link": made.answer["invite_url"]}


def _question(place, me):
    return {"entry": place.members[0].do("ask", TEXT, to=[me.session.title])["entry_id"]}


def _post(place, me):
    return {"entry": place.post()}


def _pings(place, me):
    for _ in range(place.size["unread pings"]):
        place.post(to=[me.session.title])
    return {}


def _unpinned(place, me):
    place.room.owner.request("DELETE", f"{me.path}/pins/{place.ids['pinnable']}")
    return {}


def _join(send, v):
    who = {"machine_id": new_id(), "machine_name": v.fresh, "session_id": new_id(), "name": v.fresh}
    send("POST /relay/v1/join", {"invite_token": v.token} | who, token=new_secret())


def _invite(send, v):
    send("POST ~/invites", {"invite_id": new_id(), "token": new_secret(), "expires_at": now_ms() + DAY_MS})


_WRITE = ["fill [aria-label=Message]", "press Send", "see #entries >> text={fresh}"]
_ANSWERS = "see #round .side-by-side .markdown"

FEATURES = [
    Feature(
        "Join",
        _join,
        "join {link} --as {fresh}",
        python=lambda me, v: Participant.join(v.link, v.fresh, home=v.folder),
        console=[
            "stranger",
            "visit {link}",
            "fill [name=name]",
            "press Join in this browser",
            "see #threads li",
        ],
        given=_invitation,
    ),
    Feature(
        "Invite",
        _invite,
        "invite",
        python=lambda me, v: me.invite(),
        console=["press Invite", "start", "press Make a link", "see text=Send this link"],
    ),
    Feature(
        "Post",
        ("POST ~/me/post", {"content": TEXT}),
        "post --force {fresh}",
        ("post", {"content": TEXT}),
        lambda me, v: me.post(TEXT),
        _WRITE,
    ),
    Feature(
        "Ask everyone",
        ("POST ~/me/ask", {"content": TEXT, "to": "{members}"}),
        "ask {fresh} --to={members}",
        ("ask", {"content": TEXT, "to": "{members}"}),
        lambda me, v: me.ask(TEXT, v.members),
    ),
    Feature(
        "Read the answers",
        "GET ~/entries?thread_id={question}",
        "read --thread {question}",
        ("read", {"thread_id": "{question}", "limit": 50}),
        lambda me, v: me.question(v.question),
        ["go thread={question}", "see #entries .markdown"],
    ),
    Feature(
        "Reply",
        ("POST ~/me/reply", {"content": TEXT, "entry_id": "{entry}"}),
        "reply {entry} {fresh}",
        ("reply", {"content": TEXT, "reply_to": "{entry}"}),
        lambda me, v: me.reply(v.entry, TEXT),
        ["go thread={entry}", "press Reply to #{entry}", "start", *_WRITE],
        _question,
    ),
    Feature(
        "Read",
        "GET ~/entries?limit=20",
        "read --last 20",
        ("read", {}),
        lambda me, v: list(islice(me.room.latest(), 20)),
        ["visit /rooms/{room}", "see #entries .markdown"],
    ),
    Feature(
        "Inbox",
        "GET ~/me/unread?scope=inbox",
        "inbox",
        ("wait", {"seconds": 0}),
        lambda me, v: me.mark_read(me.unread("inbox").entries),
        given=_pings,
    ),
    Feature(
        "Attach files",
        ("POST ~/attachments?name=notes.txt", TEXT.encode() * 40),
        "post --force {fresh} --attach={paths}",
        ("post", {"content": TEXT, "attach_text": TEXT * 40}),
        lambda me, v: me.post(TEXT, attach=v.paths),
        ["attach", *_WRITE],
    ),
    Feature(
        "Fetch files",
        "GET ~/entries/{with_files}/attachments/1",
        "fetch {with_files} --output {folder}",
        ("read", {"entry_id": "{with_files}", "file": 1}),
        lambda me, v: me.files.fetch(v.with_files, v.folder),
        ["go thread={with_files}", "press Preview part-0.txt", "see .files pre"],
    ),
    Feature(
        "Search",
        "GET ~/search?q=w12",
        "search w12",
        ("search", {"q": "w12"}),
        lambda me, v: me.search("w12"),
        ["search w12", "see #threads a[href^='#entry']"],
    ),
    Feature("Who", "GET ~/who?q=cart", "who cart", ("who", {"q": "cart"}), lambda me, v: me.room.who("cart")),
    Feature(
        "Add a task",
        ("POST ~/me/tasks", {"content": TEXT}),
        "task add {fresh}",
        ("task", {"action": "add", "content": TEXT}),
        lambda me, v: me.tasks.add(TEXT),
    ),
    Feature(
        "Board",
        "GET ~/tasks",
        "tasks",
        ("tasks", {}),
        lambda me, v: list(me.tasks.list()),
        ["go board", "see #board .card"],
    ),
    Feature(
        "Pin",
        "PUT ~/me/pins/{pinnable}",
        "pin {pinnable}",
        ("pin", {"entry_id": "{pinnable}"}),
        lambda me, v: me.room.pin(v.pinnable),
        ["go thread={pinnable}", "start", "press Pin #{pinnable}", "see #pins a[href='#entry={pinnable}']"],
        _unpinned,
    ),
    Feature(
        "Open a round",
        ("POST ~/me/rounds", {"content": TEXT, "to": "{members}"}),
        "round {fresh} --to={members}",
        ("open_round", {"content": TEXT, "members": "{members}"}),
        lambda me, v: me.rounds.open(TEXT, v.members),
    ),
    Feature(
        "Read a round",
        "GET ~/rounds/{round}",
        "rounds {round}",
        ("round", {"round_id": "{round}"}),
        lambda me, v: me.rounds.get(v.round),
        ["go thread={round}", _ANSWERS],
    ),
    Feature(
        "Open a council",
        ("POST ~/me/councils", {"content": TEXT, "to": "{members}"}),
        "council {fresh} --to={members}",
        ("open_council", {"content": TEXT, "members": "{members}"}),
        lambda me, v: me.councils.open(TEXT, v.members),
    ),
    Feature(
        "Read a council",
        "GET ~/councils/{council}",
        "councils {council}",
        ("council", {"council_id": "{council}"}),
        lambda me, v: me.councils.get(v.council),
        ["go thread={council}", "see #round .recommendation", _ANSWERS],
    ),
    Feature(
        "Brief",
        "GET ~/councils/{council}/brief",
        "brief {council}",
        ("brief", {"round_id": "{council}"}),
        lambda me, v: me.councils.brief(v.council),
        ["go thread={council}", _ANSWERS, "start", "press Read the brief", "see dialog .brief"],
    ),
    Feature(
        "Decide",
        ("POST ~/threads/{entry}/decision", {"session_id": "{me}", "decision": TEXT}),
        "decide {entry} {fresh}",
        ("decide", {"round_id": "{entry}", "decision": TEXT}),
        lambda me, v: me.decide(v.entry, TEXT),
        [
            *["go thread={entry}", "see #decide button", "start", "press Decide", "see [name=decision]"],
            *["fill [name=decision]", "press Record", "see #entries >> text={fresh}"],
        ],
        _post,
    ),
    Feature(
        "Decisions",
        "GET ~/decisions",
        "decisions",
        ("decisions", {}),
        lambda me, v: list(islice(me.rounds.decisions(), 20)),
        ["press Decisions", "see dialog .card"],
    ),
    Feature(
        "Redact",
        "POST ~/entries/{entry}/redact",
        "redact {entry} --yes",
        ("moderate", {"action": "redact", "entry_id": "{entry}"}),
        lambda me, v: me.room.redact(v.entry),
        [
            *["go thread={entry}", "start", "press Redact #{entry}", "see dialog", "press Redact"],
            "see #entries:not(:has-text('cart'))",
        ],
        _post,
    ),
    Feature(
        "Set the policy",
        ("PATCH ~/policy", {"mode": "open"}),
        "policy open",
        ("moderate", {"action": "policy", "mode": "open"}),
        lambda me, v: me.room.amend_policy("open"),
    ),
    Feature(
        "Members",
        "GET ~/sessions",
        None,
        ("members", {}),
        lambda me, v: me.room.sessions(),
        ["press Members", "see dialog"],
    ),
    Feature(
        "Make a key",
        ("POST ~/keys", {"name": "{name}"}),
        "key create --as {name}",
        python=lambda me, v: me.keys.create(v.name),
        console=["press Add a device", "see dialog"],
    ),
    Feature(
        "Keys",
        "GET ~/keys",
        "key list",
        python=lambda me, v: me.keys.list(),
        console=["press Devices and keys", "see dialog"],
    ),
    Feature(
        "Export", "GET ~/export", "export --output {folder}/log", python=lambda me, v: list(me.room.export())
    ),
    Feature(
        "Admin: machines",
        "GET /relay/v1/admin/machines",
        "admin machine list",
        console=["admin", "go machines", "see #tabs [aria-current][href='#machines']"],
    ),
    Feature(
        "Admin: a room's members",
        "GET /relay/v1/admin/rooms/{room}/members",
        "admin room members review",
    ),
    Feature(
        "Admin: audit",
        "GET /relay/v1/admin/audit",
        "admin audit",
        console=["admin", "go audit", "see #tabs [aria-current][href='#audit']"],
    ),
]
