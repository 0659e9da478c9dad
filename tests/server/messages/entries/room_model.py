"""One room's reply and delivery rules, apart from the relay's code. Numbers are the publishing steps."""

from dataclasses import dataclass, field

OPEN = ("pending", "delivered")


class Refused(Exception):
    """Holds several codes when a request breaks rules that the protocol does not put in order."""

    def __init__(self, *codes):
        self.codes = set(codes)


@dataclass
class Session:
    state: str
    wake_allowed: bool
    live: bool = True


@dataclass
class Entry:
    author: str
    content: str
    kind: str
    title: str | None
    thread_id: int | None
    reply_to: int | None = None
    reply_required: bool = False
    deliveries: dict = field(default_factory=dict)
    answers: dict = field(default_factory=dict)
    entry_id: int | None = None

    def shown(self):
        shown = {
            "entry_id": self.entry_id,
            "thread_id": self.thread_id,
            "author_session_id": self.author,
            "content": self.content,
            "kind": self.kind,
            "ping": sorted(self.deliveries),
        }
        if self.title:
            shown["title"] = self.title
        if self.reply_to:
            shown["reply_to"] = self.reply_to
        if self.reply_required:
            shown["reply_required"] = True
            shown["replies"] = [
                {"session_id": session, "state": state}
                | ({"reply_entry_id": self.answers[session]} if session in self.answers else {})
                for session, state in sorted(self.deliveries.items())
            ]
        return shown


class RoomModel:
    def __init__(self):
        self.sessions = {}
        self.claims = {}
        self.entries = {}
        self.keys = {}

    def presence(self, machine, sessions):
        if any(self.claims.get(session, machine) != machine for session in sessions):
            raise Refused("conflict")
        for session in self.sessions_of(machine):
            if session not in sessions:
                self._drop(session)
        for session, (state, wake_allowed) in sessions.items():
            self.claims[session] = machine
            self.sessions[session] = Session(state, wake_allowed)

    def lapse(self, machine):
        for session in self.sessions_of(machine):
            self.sessions[session].live = False

    def leave(self, machine):
        self.presence(machine, {})
        self.claims = {session: holder for session, holder in self.claims.items() if holder != machine}

    def sessions_of(self, machine):
        return [session for session in self.sessions if self.claims[session] == machine]

    def active(self):
        return sorted(key for key, each in self.sessions.items() if each.live and each.state != "idle")

    def inbox(self, machine, session):
        self._own(machine, session)
        return [entry for entry in self.entries.values() if entry.deliveries.get(session) in OPEN]

    def pending(self, machine, session):
        return [entry for entry in self.inbox(machine, session) if entry.reply_required]

    def receipts(self, machine, receipts):
        faults = []
        for session, entry_id, _ in receipts:
            if not self._holds(machine, session):
                faults.append("forbidden")
            elif entry_id not in self.entries or session not in self.entries[entry_id].deliveries:
                faults.append("not_found")
        if faults:
            raise Refused(*faults)
        for session, entry_id, state in receipts:
            if self.entries[entry_id].deliveries[session] in OPEN:
                self.entries[entry_id].deliveries[session] = state

    def decide(self, machine, author, request, wake=False):
        """The entry that this request gives. A new one has no id until `store`."""
        session = self._own(machine, author)  # 1
        if wake and not session.wake_allowed:
            raise Refused("inactive_session")
        if session.state not in (("running", "queued", "idle") if wake else ("running", "queued")):
            raise Refused("inactive_session")

        request = normalised(request)  # 2 and 4
        if earlier := self.keys.get((author, request.get("idempotency_key"))):  # 5
            if earlier[0] != request:
                raise Refused("conflict")
            return earlier[1]

        thread_id = request.get("thread_id")  # 6
        if thread_id and not (thread_id in self.entries and self.entries[thread_id].thread_id == thread_id):
            raise Refused("invalid_thread")

        ping, required = request.get("ping"), request.get("reply_required", False)
        question = None
        if "reply_to" in request:  # 7
            asked = self._question(author, request)
            thread_id = asked.thread_id
            question = None if author in asked.answers else asked
        elif thread_id and not (ping or required or wake):  # 8
            pinged = [e for e in self.entries.values() if e.thread_id == thread_id and author in e.deliveries]
            if pinged and pinged[-1].reply_required and author not in pinged[-1].answers:
                question = pinged[-1]

        if question:  # 10
            deliveries = {question.author: "pending" if question.author in self.sessions else "unavailable"}
        elif wake:
            deliveries = {author: "pending"}
        else:
            deliveries = {each: self._first_state(each) for each in self._recipients(author, ping, required)}
        title = None if thread_id else request.get("title", request["content"])
        reply_to = question.entry_id if question else None
        return Entry(
            author, request["content"], request["kind"], title, thread_id, reply_to, required, deliveries
        )

    def store(self, entry, entry_id, request):
        entry.entry_id = entry_id
        entry.thread_id = entry.thread_id or entry_id
        self.entries[entry_id] = entry
        if entry.reply_to:
            self.entries[entry.reply_to].deliveries[entry.author] = "replied"
            self.entries[entry.reply_to].answers[entry.author] = entry_id
        if "idempotency_key" in request:
            self.keys[entry.author, request["idempotency_key"]] = (normalised(request), entry)

    def _question(self, author, request):
        asked = self.entries.get(request["reply_to"])
        if asked is None:
            raise Refused("not_found")
        faults = []
        if (
            author not in asked.deliveries
            or asked.reply_to
            or request.get("reply_required")
            or request.get("thread_id", asked.thread_id) != asked.thread_id
            or request.get("ping", []) not in ([], [asked.author])
        ):
            faults.append("invalid_reply")
        if asked.author == author and author in asked.deliveries:
            faults.append("invalid_recipient")
        if faults:
            raise Refused(*faults)
        return asked

    def _recipients(self, author, ping, required):  # 9
        named = [each for each in self.active() if each != author] if ping == "all" else ping or []
        if any(each == author or each not in self.sessions for each in named) or (required and not named):
            raise Refused("invalid_recipient")
        return named

    def _first_state(self, recipient):
        session = self.sessions[recipient]
        reachable = session.live and (session.state != "idle" or session.wake_allowed)
        return "pending" if reachable else "unavailable"

    def _holds(self, machine, session):
        return session in self.sessions_of(machine) and self.sessions[session].live

    def _own(self, machine, session):
        if not self._holds(machine, session):
            raise Refused("forbidden")
        return self.sessions[session]

    def _drop(self, session):
        del self.sessions[session]
        for entry in self.entries.values():
            if entry.deliveries.get(session) in OPEN:
                entry.deliveries[session] = "unavailable"


def normalised(request):
    request = dict(request)
    if "thread_id" in request or "reply_to" in request:
        request.pop("title", None)
    if isinstance(request.get("ping"), list):
        request["ping"] = sorted({each.removeprefix("vis_session_id#") for each in request["ping"]})
    return request
