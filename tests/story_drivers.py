"""One participant's actions through each client. `pings` gives the texts that the client shows as new.

`policy` gives a function that makes the change later, so that a client has time to go stale.
"""

from playwright.sync_api import expect

from tests.server.console.steps import borrow, press


def until_empty(read):
    """Bounded, so that a client that repeats itself fails and does not hang."""
    shown = []
    for _ in range(5):
        shown += (page := read())
        if not page:
            break
    return shown


class ByApi:
    def __init__(self, session):
        self.session, self.machine, self.room = session, session.machine, session.room.relay_path
        self.own = f"{self.room}/participants/{session.id}"

    def post(self, content, to):
        self.machine.post(f"{self.own}/post", {"content": content, "to": to})

    def ask(self, content, to):
        self.machine.post(f"{self.own}/ask", {"content": content, "to": to})

    def reply(self, entry_id, content):
        self.machine.post(f"{self.own}/reply", {"entry_id": entry_id, "content": content})

    def open_round(self, content, to, approval=True):
        terms = {"sealed": False, "revisit_needs_approval": approval}
        self.machine.post(f"{self.own}/rounds", {"content": content, "to": to} | terms)

    def revisit(self, round_id, reason):
        body = {"session_id": self.session.id, "reason": reason}
        self.machine.post(f"{self.room}/rounds/{round_id}/revisit", body)

    def approve(self, round_id):
        self.machine.post(f"{self.room}/rounds/{round_id}/approve")

    def policy(self, **change):
        return lambda: self.machine.patch(f"{self.room}/policy", change)

    def pings(self):
        def read():
            entries = self.machine.get(f"{self.own}/unread", scope="addressed", limit=20)["entries"]
            self.machine.post(f"{self.own}/read", {"entry_ids": [each["entry_id"] for each in entries]})
            return [each["content"] for each in entries]

        return until_empty(read)


class ByClient:
    def __init__(self, me):
        self.me, self.post, self.ask, self.reply = me, me.post, me.ask, me.reply
        self.revisit, self.approve = me.rounds.revisit, me.rounds.approve

    def open_round(self, content, to):
        self.me.rounds.open(content, to, sealed=False, revisit_needs_approval=True)

    def policy(self, **change):
        return lambda: self.me.room.amend_policy(**change)

    def pings(self):
        return [each.content for each in self.me.listen(to_me=True, timeout=0)]


class ByCommandLine:
    def __init__(self, colleague):
        self.colleague = colleague

    def _to(self, to, *command):
        self.colleague.text(*command, *(f"--to={name}" for name in to))

    def post(self, content, to):
        self._to(to, "post", content)

    def ask(self, content, to):
        self._to(to, "ask", content)

    def reply(self, entry_id, content):
        self.colleague.text("reply", entry_id, content)

    def open_round(self, content, to):
        self._to(to, "round", content, "--needs-approval")

    def revisit(self, round_id, reason):
        self.colleague.text("revisit", round_id, reason)

    def approve(self, round_id):
        self.colleague.text("approve", round_id)

    def policy(self, mode=None, ping_budget=None):
        return lambda: self.colleague.text("policy", mode or f"--ping-budget={ping_budget}")

    def pings(self):
        return until_empty(lambda: self.colleague.contents("inbox", "--limit", 20))


class ByMcp:
    def __init__(self, agent):
        self.agent = agent

    def post(self, content, to):
        self.agent("post", content=content, to=to)

    def ask(self, content, to):
        self.agent("ask", content=content, to=to)

    def reply(self, entry_id, content):
        self.agent("reply", reply_to=entry_id, content=content)

    def open_round(self, content, to):
        self.agent("open_round", content=content, members=to, sealed=False, revisit_needs_approval=True)

    def revisit(self, round_id, reason):
        self.agent("manage_round", round_id=round_id, action="revisit", reason=reason)

    def approve(self, round_id):
        self.agent("manage_round", round_id=round_id, action="approve")

    def policy(self, mode=None, ping_budget=None):
        change = (
            {"action": "policy", "mode": mode} if mode else {"action": "ping_budget", "pings": ping_budget}
        )
        return lambda: self.agent("moderate", **change)

    def pings(self):
        return until_empty(lambda: [each["content"] for each in self.agent("wait", seconds=0)["entries"]])


class ByConsole:
    def __init__(self, page, session):
        self.page, self.dialog = page, page.get_by_role("dialog")
        borrow(page, session)

    def _go(self, place):
        self.page.evaluate("place => { location.hash = place }", place)

    def _submit(self, button, route, within=None):
        with self.page.expect_response(lambda each: each.url.split("?")[0].endswith(route)) as answer:
            press(within or self.page, button)
        assert answer.value.ok, answer.value.text()
        expect(self.dialog).to_have_count(0)

    def _send(self, content, route):
        self.page.get_by_label("Message", exact=True).fill(content)
        self._submit("Send", route)
        expect(self.page.locator("#entries")).to_contain_text(content)

    def post(self, content, to, route="/post"):
        self._go("new")
        expect(self.page.locator("#thread-title")).to_have_text("New thread")
        self.page.get_by_label("Needs a reply").set_checked(route == "/ask")
        self.page.locator("#ping-summary").click()
        for name in to:
            self.page.locator("#ping").get_by_label(f"/ {name}").check()
        self._send(content, route)

    def ask(self, content, to):
        self.post(content, to, "/ask")

    def reply(self, entry_id, content):
        self._go(f"entry={entry_id}")
        press(self.page, f"Reply to #{entry_id}")
        self._send(content, "/reply")

    def open_round(self, content, to):
        press(self.page, "Open a round")
        self.dialog.get_by_label("Question").fill(content)
        for label in (*to, "must approve"):
            self.dialog.get_by_label(label).check()
        self.dialog.get_by_label("Seal the answers").uncheck()
        self._submit("Open the round", "/rounds")

    def revisit(self, round_id, reason):
        self._go(f"thread={round_id}")
        press(self.page, "Ask again")
        self.dialog.get_by_label("Reason").fill(reason)
        self._submit("Ask again", "/revisit", self.dialog)

    def approve(self, round_id):
        self._submit("Approve", f"/{round_id}/approve")

    def policy(self, mode=None, ping_budget=None):
        press(self.page, "Policy")
        if mode:
            self.dialog.get_by_label("Mode").select_option(mode)
        else:
            self.dialog.get_by_label("Ping budget").fill(str(ping_budget))
        return lambda: self._submit("Set the policy", "/policy")

    def pings(self):
        """Open the latest thread, and page through it as a reader does."""
        read, latest = set(), self.page.locator("#threads a").first
        self.page.on(
            "requestfinished",
            lambda each: read.update(each.post_data_json["entry_ids"] if each.url.endswith("/read") else ()),
        )
        self.page.reload()
        latest.click()
        expect(self.page.locator("#thread-title")).to_have_text(latest.locator("strong").inner_text())
        entries = self.page.locator("#entries article")
        entries.first.wait_for()
        for entry in entries.all():
            entry_id = int(entry.get_attribute("id").removeprefix("entry-"))
            if entry_id not in read:
                entry.evaluate("entry => entry.scrollIntoView()")
            while entry_id not in read:
                self.page.wait_for_event("requestfinished")
        return [text.strip() for text in entries.locator(".markdown").all_inner_texts()]
