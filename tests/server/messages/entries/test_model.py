"""Random conversations must go the same way on the relay as in `room_model`."""

from collections import Counter
from uuid import UUID

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.server.messages.entries.room_model import Refused, RoomModel
from tests.support.api import assert_refused
from tests.support.builders import make_room

STATUS = {"forbidden": 403, "not_found": 404, "conflict": 409, "inactive_session": 409}
LEASE_SECONDS = 90
MISSING_ENTRY = 2**53 - 1
# A seat is a gateway: its machine may be replaced, and its session ids stay. Seat 0 owns the room.
SEATS = [[str(UUID(int=10 * seat + n)) for n in (1, 2)] for seat in range(3)]
SEAT_OF = {session: seat for seat, sessions in enumerate(SEATS) for session in sessions}
SESSIONS = list(SEAT_OF)
STATES = ["running"] * 5 + ["queued", "held", "idle", "idle"]
KINDS = ["coordination", "informational", "complain"]
# Hypothesis's own choices favour the simplest, which seldom reach the later steps of publishing.
DICE = st.randoms(use_true_random=True)


class Conversation(RuleBasedStateMachine):
    def __init__(self, api, clock, seen):
        super().__init__()
        self.clock, self.seen = clock, seen
        self.room = make_room(api, members=2)
        self.machines = [self.room.owner, *self.room.members]
        self.model = RoomModel()
        self.sent = []

    @initialize()
    def everyone_arrives(self):
        for seat, sessions in enumerate(SEATS):
            self.present(seat, dict.fromkeys(sessions, ("running", True)))

    @rule(dice=DICE)
    def sessions_talk(self, dice):
        moves = [self.start, self.start, self.reply, self.reply, self.go_on, self.go_on]
        for move in dice.choices([*moves, self.wake, self.retry, self.send_receipts], k=4):
            move(dice)

    @rule(dice=DICE)
    def the_room_changes_and_talk_goes_on(self, dice):
        change = dice.choice([self.change_presence] * 3 + [self.let_a_lease_lapse, self.reconnect])
        change(dice, dice.choice([1, 2] if change == self.reconnect else [0, 1, 2]))
        listed = [(each["session_id"], each["state"]) for each in self.room.sessions()]
        assert listed == [(session, self.model.sessions[session].state) for session in self.model.active()]
        self.sessions_talk(dice)

    @rule(dice=DICE)
    def a_requester_goes_quiet_and_is_answered_and_asked(self, dice):
        seat = dice.choice([1, 2])
        requester, answerer = dice.choice(SEATS[seat]), dice.choice(SEATS[0])
        for each in (0, seat):
            self.present(each, dict.fromkeys(SEATS[each], ("running", False)))
        self.publish(dice, requester, ping=[answerer], reply_required=True)
        asked = max(self.model.entries, default=MISSING_ENTRY)
        dice.choice(
            [
                lambda: self.present(seat, {requester: ("idle", dice.random() < 0.3)}),
                lambda: self.present(seat, {}),
                lambda: self.let_a_lease_lapse(dice, seat),
                lambda: self.reconnect(dice, seat),
            ]
        )()
        for _ in range(dice.randint(1, 2)):
            self.publish(dice, answerer, **{dice.choice(["reply_to", "reply_to", "thread_id"]): asked})
        self.publish(dice, answerer, ping=[requester], reply_required=True)
        self.present(seat, dict.fromkeys(SEATS[seat], ("running", True)))
        self.poll(dice, requester)

    @rule(dice=DICE)
    def sessions_talk_and_one_polls(self, dice):
        self.sessions_talk(dice)
        self.poll(dice, dice.choice(SESSIONS))

    def poll(self, dice, session):
        machine = self.machine_for(session, dice)
        for name, rule_of_model, query in (
            ("inbox", self.model.inbox, {"limit": 50}),
            ("pending", self.model.pending, {}),
        ):
            response = machine.request(
                "GET", f"{self.room.path}/{name}", params={"session_id": session} | query
            )
            expected = self.agree(response, rule_of_model, machine.id, session)
            if response.is_success:
                given = response.json()["entries"] if name == "inbox" else response.json()
                assert [comparable(entry) for entry in given] == [entry.shown() for entry in expected[:50]]

    @invariant()
    def the_latest_entries_show_the_states_of_the_model(self):
        latest = list(self.model.entries.values())[-8:]
        self.check_log(latest, after=latest[0].entry_id - 1 if latest else 0)

    def teardown(self):
        self.check_log(list(self.model.entries.values())[:50], after=0)

    def check_log(self, expected, after):
        given = self.room.entries(after=after)["entries"]
        assert [comparable(entry) for entry in given] == [entry.shown() for entry in expected]

    def start(self, dice):
        self.publish(dice, self.speaker(dice), ping=self.ping(dice), reply_required=dice.random() < 0.7)

    def reply(self, dice):
        author, entry = self.recipient_and_entry(dice)
        fields = {"reply_to": entry.entry_id if entry and dice.random() < 0.95 else MISSING_ENTRY}
        if entry and dice.random() < 0.3:
            fields["ping"] = dice.choice([[], [entry.author], [entry.author], self.ping(dice)])
        if entry and dice.random() < 0.2:
            fields["thread_id"] = dice.choice([entry.thread_id, self.thread(dice)])
        self.publish(dice, author, reply_required=dice.random() < 0.05, **fields)

    def go_on(self, dice):
        author, entry = self.recipient_and_entry(dice)
        thread_id = entry.thread_id if entry and dice.random() < 0.85 else self.thread(dice)
        if dice.random() < 0.6:
            self.publish(dice, author, thread_id=thread_id, ping=dice.choice([None, []]))
        else:
            required = dice.random() < 0.5
            self.publish(dice, author, thread_id=thread_id, ping=self.ping(dice), reply_required=required)

    def wake(self, dice):
        self.publish(dice, dice.choice(SESSIONS), wake=True, thread_id=dice.choice([None, self.thread(dice)]))

    def retry(self, dice):
        if not self.sent:
            return
        author, request, wake = dice.choice(self.sent)
        change = dice.choice([{}, {"content": "Other words"}, {"title": "Another title"}])
        if isinstance(request.get("ping"), list):
            change["ping"] = request["ping"][::-1] * 2
        self.send(dice, author if dice.random() < 0.8 else self.speaker(dice), request | change, wake)

    def send_receipts(self, dice):
        session, entry = self.recipient_and_entry(dice)
        entry_ids = {entry.entry_id if entry else MISSING_ENTRY}
        if dice.random() < 0.3:
            entry_ids.add(self.thread(dice))
        states = ["delivered", "delivered", "interrupted", "unavailable"]
        receipts = [(session, entry_id, dice.choice(states)) for entry_id in sorted(entry_ids)]
        body = [dict(zip(("session_id", "entry_id", "state"), each, strict=True)) for each in receipts]
        machine = self.machine_for(session, dice)
        response = machine.request("POST", f"{self.room.path}/receipts", json={"receipts": body})
        self.agree(response, self.model.receipts, machine.id, receipts)

    def change_presence(self, dice, seat):
        shown = [session for session in SEATS[seat] if dice.random() < 0.75]
        if dice.random() < 0.1:
            shown += [session for session in self.model.sessions if SEAT_OF[session] != seat][:1]
        self.present(seat, {session: (dice.choice(STATES), dice.random() < 0.5) for session in shown})

    def let_a_lease_lapse(self, dice, silent):
        self.clock.advance(LEASE_SECONDS + 1)
        for seat, machine in enumerate(self.machines):
            self.model.lapse(machine.id)
            if seat != silent:
                kept = {key: self.model.sessions[key] for key in self.model.sessions_of(machine.id)}
                self.present(seat, {key: (each.state, each.wake_allowed) for key, each in kept.items()})

    def reconnect(self, dice, seat):
        machine = self.machines[seat]
        if dice.random() < 0.5:
            self.room.remove(machine)
        else:
            machine.delete(machine.path)
        self.model.leave(machine.id)
        self.machines[seat] = self.room.admit()
        if dice.random() < 0.5:
            self.present(seat, dict.fromkeys(SEATS[seat], ("running", False)))

    def present(self, seat, sessions):
        shown = [
            {"session_id": session, "title": "agent", "state": state, "wake_allowed": wake_allowed}
            for session, (state, wake_allowed) in sessions.items()
        ]
        body = {"sessions": shown, "lease_seconds": LEASE_SECONDS}
        response = self.machines[seat].request("POST", f"{self.room.path}/presence", json=body)
        self.agree(response, self.model.presence, self.machines[seat].id, sessions)

    def publish(self, dice, author, wake=False, **fields):
        number = len(self.sent)
        request = {"content": f"Message {number}", "kind": dice.choice(KINDS)}
        request |= {name: value for name, value in fields.items() if value is not None and value is not False}
        if dice.random() < 0.3:
            request["title"] = f"Title {number}"
        if dice.random() < 0.5:
            request["idempotency_key"] = f"key-{number}"
            self.sent.append((author, request, wake))
        self.send(dice, author, request, wake)

    def send(self, dice, author, request, wake):
        machine = self.machine_for(author, dice)
        path, name = ("wake", "event") if wake else ("entries", "publication")
        body = {"session_id": author, name: request}
        response = machine.request("POST", f"{self.room.path}/{path}", json=body)
        entry = self.agree(response, self.model.decide, machine.id, author, request, wake)
        if entry is None:
            return
        if entry.entry_id:
            self.seen["repeat"] += 1
        else:
            assert response.json()["entry_id"] > max(self.model.entries, default=0)
            self.model.store(entry, response.json()["entry_id"], request)
            self.seen[NEW_ENTRY["reply_to" in request, bool(entry.reply_to)]] += 1
            self.seen.update(entry.deliveries.values())
        assert comparable(response.json()) == entry.shown(), body

    def agree(self, response, rule_of_model, *arguments):
        """The model's result, or `None` if it refuses. The relay must have done the same."""
        try:
            result = rule_of_model(*arguments)
        except Refused as refusal:
            code = response.json()["error"]["code"] if response.is_error else None
            assert code in refusal.codes, (arguments, response.text)
            assert_refused(response, STATUS.get(code, 400), code)
            self.seen[code] += 1
            return None
        assert response.status_code == 200, (arguments, response.text)
        return result

    def machine_for(self, session, dice):
        return self.machines[SEAT_OF[session]] if dice.random() < 0.96 else dice.choice(self.machines)

    def speaker(self, dice):
        return dice.choice(self.model.active() * 4 + SESSIONS)

    def ping(self, dice):
        known = list(self.model.sessions) * 3 + SESSIONS
        named = [
            dice.choice(["", "vis_session_id#"]) + each for each in dice.sample(known, dice.randint(1, 2))
        ]
        return dice.choice([named, named, named, "all", "all", None])

    def thread(self, dice):
        """Any entry's id, which may not be a thread's."""
        return dice.choice([*self.model.entries, MISSING_ENTRY])

    def recipient_and_entry(self, dice):
        """Mostly a recent entry and a session that it pinged."""
        entries = list(self.model.entries.values())
        recent = [entry for entry in entries if entry.deliveries][-4:]
        if recent and dice.random() < 0.9:
            entry = dice.choice(recent)
            return dice.choice(sorted(entry.deliveries)[:3]), entry
        return self.speaker(dice), dice.choice(entries) if entries else None


# By whether the request had `reply_to`, and whether the entry has.
NEW_ENTRY = {
    (False, False): "plain entry",
    (False, True): "automatic answer",
    (True, False): "second answer",
    (True, True): "answer",
}


def comparable(entry):
    """An entry without what the model does not decide."""
    kept = {name: value for name, value in entry.items() if name not in ("group_id", "source", "created_at")}
    if kept.get("reply_required") is False:
        del kept["reply_required"]
    if "replies" in kept:
        kept["replies"] = sorted(kept["replies"], key=lambda reply: reply["session_id"])
    return kept


def test_random_conversations_follow_the_reply_and_delivery_rules(api, clock):
    seen = Counter()
    run_state_machine_as_test(
        lambda: Conversation(api, clock, seen),
        settings=settings(
            max_examples=8,
            stateful_step_count=16,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    refusals = {*STATUS, "invalid_thread", "invalid_reply", "invalid_recipient"}
    assert set(seen) == {*NEW_ENTRY.values(), "repeat", "pending", "unavailable", *refusals}, seen
