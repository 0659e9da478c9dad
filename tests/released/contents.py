"""Filling a released relay with some of all that it can store, and reading that back."""

import copy
import json
import re
from itertools import product
from types import SimpleNamespace

from tests.released.comparing import differences
from tests.server.messages.history.test_search import TEXTS
from tests.server.operator.backup.conftest import AWKWARD
from tests.support.api import Caller
from tests.support.attachments import PATCH, say
from tests.support.builders import new_secret
from tests.support.councils import Council, agenda, step
from tests.support.notices import Subscription, shared_receiver
from tests.support.participants import Actor
from tests.support.rounds import Round
from tests.support.tenants import ADMIN, Tenant

# A stream has no end, and the others tell of the process or are its pages.
NOT_STORED = {"/relay/v1/rooms/{room_id}/events", "/healthz", "/readyz", "/metrics", "/rooms/join"}
_LISTS_WITH_STEPS = [("/threads", "entries"), ("/.*/unread", "entries"), ("/.*/unread-threads", "threads")]


def fill(api, release):
    tenant, suspended = Tenant(api), Tenant(api)
    suspended.room("frozen")
    api.admin.post(f"{suspended.path}/suspend")
    token, revoked = (tenant.post(f"{ADMIN}/tokens", {"name": name}) for name in ("spare", "old"))
    tenant.delete(f"{ADMIN}/tokens/{revoked['token_id']}")

    library = tenant.room("library")
    librarian = library.standing("librarian")
    for text in TEXTS.values():
        librarian.publish(text)

    room = tenant.room()
    invitation, withdrawn = room.invite(), room.invite()
    withdrawn.revoke()
    lead = room.mark_person(room.standing("lead"))
    a, b = (room.standing(name, room.admit()) for name in ("a", "Żaneta"))
    room.owner.put(f"{room.relay_path}/moderators/{a.machine.id}")
    gateway = room.session(room.admit(), title="gateway")
    gateway.publish("The queue is slow.", ping=[lead])
    gateway.drop()

    question = lead.ask(a, b, content=AWKWARD, idempotency_key="asked once")
    a.publish("Yes.", reply_to=question["entry_id"])
    leak = a.publish("The password is swordfish.")
    room.owner.post(f"{room.relay_path}/entries/{leak['entry_id']}/redact")

    decided = Round(lead, a, b, max_revisits=1)
    decided.answer(a)
    decided.skip(b)
    decided.as_convener("revisit", reason="New figures.")
    decided.answer(a, "Still Postgres.")
    decided.answer(b, "Redis.")
    decided.as_convener("decision", decision="Postgres.", dissent="Żaneta fears the load.")
    sealed = Round(lead, a, b, content="Ship on Friday?", deadline_seconds=86_400)
    sealed.answer(a, "A sealed no.")

    later = fill_what_came_later(room) if release.revision >= "0012" else None
    room.set_policy("directed", director=lead.id, ping_budget=50)
    room.owner.post(f"{room.relay_path}/pause")
    held = lead.publish("Held by the pause.", ping=[b])
    return SimpleNamespace(**locals())


def fill_what_came_later(room):
    host, ann, bob, dismissed, watcher = (
        Actor(room, each) for each in ("host", "ann", "bob", "gone", "watcher")
    )
    room.dismiss("gone")
    filed = say(ann, "post", {"fix.patch": PATCH})
    declined = ann.do("ask", "Will you review it?", to=["bob"])
    decline = bob.do("decline", "No time: I am away.", entry_id=declined["entry_id"])

    steps = agenda(step("one", "chair", may=["council"]), step("two", "chair", may=["finish"]))
    ended = Council(host.session, ann.session, bob.session, agenda=steps, content="Is hunter1 safe?")
    for content in ("COUNCIL: Which index?", "A B-tree.", "Still a B-tree.", "Yes.", "FINISH: Ship it."):
        ended.answer(ann.session, content)
    assert ended.ended()["outcome"] == "complete"
    steps = agenda(step("propose", sealed=True, deadline="1d"), step("check", "critic", sees=["propose"]))
    running = Council(host.session, ann.session, bob.session, agenda=steps)
    running.answer(ann.session, "A sealed proposal.")

    receiver = shared_receiver()
    Subscription(watcher.session, receiver).test()
    browser_key = new_secret()
    Caller(room.owner.api, browser_key).post(
        "/relay/v1/hand-overs", {"code": ann.machine.post(f"{ann.path}/hand-overs")["code"]}
    )

    reader = Actor(room, "reader")
    first_read, skipped, last_read = (host.do("post", each) for each in ("Read.", "Skipped.", "Read too."))
    reader.mark(last_read, through=first_read["entry_id"])
    return SimpleNamespace(**locals())


def comparable(item):
    """Of HTML only the words, since signs and sessions' ids are shown otherwise now."""
    item.pop("progress", None)  # A checksum of a council's answer, which has gained fields.
    if "html" not in item:
        return item
    return item | {"html": re.findall(r"\w+", re.sub(r"<[^>]*>|&\w+;|\([0-9a-f-]{36}\)", " ", item["html"]))}


def _requests(made):
    """Each of the release's GET routes, for each thing of its kind, with someone who may call it."""
    values = {
        "room_id": [made.room.id],
        "tenant_id": [made.tenant.id],
        "token_id": [made.token["token_id"]],
        "entry_id": [made.question["entry_id"]],
        "round_id": [made.decided.id, made.sealed.id],
    }
    readers = {}
    if it := made.later:
        readers = {each.id: each.machine for each in (it.ann, it.reader, it.watcher)}
        values |= {"council_id": [it.ended.id, it.running.id], "session_id": readers, "number": [1]}
        values["entry_id"] += [each["entry_id"] for each in (it.filed, it.declined, it.decline)]
    to_b = {"session_id": made.b.id}
    queries = {
        "inbox": to_b,
        "pending": to_b,
        "search": {"q": "Postgres"},
        "catch-up": {"since": 0},
        "retention": {"days": 1},
    }
    routes = json.loads((made.release.folder / "openapi.json").read_bytes())["paths"]
    # Device links took its place, and `use_what_came_later` signs that browser in by one.
    routes.pop("/relay/v1/hand-overs", None)
    for template in (path for path, methods in routes.items() if "get" in methods and path not in NOT_STORED):
        keys, name = re.findall(r"{(\w+)}", template), template.rsplit("/", 1)[1]
        choices = values | ({"entry_id": [it.filed["entry_id"]]} if "number" in keys else {})
        for chosen in product(*(choices[key] for key in keys)):
            given = dict(zip(keys, chosen, strict=True))
            caller = made.api.admin if template.startswith(ADMIN) else made.room.owner
            caller = made.b.machine if name in ("inbox", "pending", "needs", "participants") else caller
            yield readers.get(given.get("session_id"), caller), template.format(**given), queries.get(name)


def answers(made):
    found = {}
    for caller, path, query in _requests(made):
        response = caller.request("GET", path, params=query)
        assert response.status_code == 200, f"{path}: {response.text}"
        kind = response.headers["Content-Type"]
        if kind.startswith("application/json"):
            found[path] = json.loads(response.text, object_hook=comparable)
        else:
            lines = response.text.splitlines()
            found[path] = list(map(json.loads, lines)) if kind.startswith("application/x-ndjson") else lines
    return found


def changed_answers(answered, made, *, was_migrated=True):
    """What the release `answered`, and the relay that is now at its address does not."""
    now = answers(made)
    assert not re.search("swordfish|A sealed no|A sealed proposal", str(now))
    audit = now[f"{ADMIN}/audit"]["items"]
    audit[:] = [each for each in audit if each["action"] != "relay.restore"]
    # A tenant's export has gained kinds of line.
    export = f"{ADMIN}/tenants/{made.tenant.id}/export"
    kinds = {line["type"] for line in answered[export]}
    now[export] = [line for line in now[export] if line["type"] in kinds]
    if made.later:
        answered = _with_todays_councils(copy.deepcopy(answered), now, made, was_migrated)
    return differences(answered, now)


def _with_todays_councils(old, now, made, was_migrated):
    """Their briefs are in another order, their advice is listed, and their closed steps are quiet."""
    room = made.room.relay_path
    rounds = old[f"{room}/rounds"]["entries"]
    quiet = {each["round_id"] for each in rounds if "council_id" in each and each["state"] == "closed"}
    steps = {each["round_id"] for each in rounds if "council_id" in each}

    decisions = now[f"{room}/decisions"]["entries"]
    assert [each["decision"] for each in decisions if "advice" in each] == ["Ship it.", "Still a B-tree."]
    decisions[:] = [each for each in decisions if "advice" not in each]

    for path in [each for each in old if re.search(r"/councils/\d+/brief", each)]:
        before, after = (set(re.findall(r"\w+", str(each))) for each in (old.pop(path), now[path]))
        assert before - after <= {"text"}, f"More than the fences are gone: {before - after}"

    # A role that no step asks is no longer shown.
    for council, unasked in ((made.later.ended, "critic"), (made.later.running, "chair")):
        for each in old[f"{room}/councils/{council.id}"]["participants"]:
            each["roles"] = [role for role in each["roles"] if role != unasked]

    if not was_migrated:
        # Only today's relay marks a step as quiet, and either of the two may have run the job that began it.
        for side, (end, key) in product((old, now), _LISTS_WITH_STEPS):
            for listed in (side[path][key] for path in side if re.fullmatch(f"{room}{end}", path)):
                listed[:] = [each for each in listed if each["thread_id"] not in steps]
        # So too with the job that ends a council, whose command only today's relay keeps from the console.
        for each in (*old[f"{room}/rendered"]["entries"], *now[f"{room}/rendered"]["entries"]):
            each["html"] = re.sub(r"relay brief \d+ prints the brief", "", " ".join(each["html"])).split()
        for before, after in zip(old["/relay/v1/participants"], now["/relay/v1/participants"], strict=True):
            assert 0 < after["unread"] <= before.pop("unread")
        return old
    (advice,) = made.room.owner.get(f"{room}/decisions", q="ship")["entries"]
    assert advice["advice"]
    threads = old[f"{room}/threads"]["entries"]
    threads[:] = [each for each in threads if each["thread_id"] not in quiet]
    for path in [each for each in old if each.endswith("/unread")]:
        reader, found = path.split("/")[-2], old[path]["entries"]
        gone = [each for each in found if each["thread_id"] in steps and reader not in each["ping"]]
        found[:] = [each for each in found if each not in gone]
        by_thread = old[f"{path}-threads"]["threads"]
        for each in by_thread:
            each["entry_ids"] = sorted({*each["entry_ids"]} - {entry["entry_id"] for entry in gone})
        by_thread[:] = [each for each in by_thread if each["entry_ids"]]
    for before, after in zip(old["/relay/v1/participants"], now["/relay/v1/participants"], strict=True):
        assert 0 < after["unread"] < before.pop("unread")
    return old
