"""The five ways to use a feature. Each carries out its own cell of the table, with the blanks filled."""

import json
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace
from uuid import uuid4

import httpx
from playwright.sync_api import sync_playwright

from relay.client import Participant
from relay.client.home import Home, Identity, SavedRoom
from tests.server.console.steps import device_link, press, sign_in
from tests.server.mcp.raw import result_of, tool_call
from tests.support.keys import Key
from tests.support.server import clean_environment


def _filled(cell, blanks):
    """A text that is only a blank becomes its value, of whatever type."""
    if isinstance(cell, dict):
        return {key: _filled(value, blanks) for key, value in cell.items()}
    if isinstance(cell, str):
        return blanks[cell[1:-1]] if cell.startswith("{") else cell.format(**blanks)
    return cell


class Interface(ExitStack):
    """One user of the room, who is nearby unless there is a `FarProxy` of their own."""

    def __init__(self, place, far, folder, browser):
        super().__init__()
        self.place, self.folder, self.browser = place, folder, browser
        self.line = far or SimpleNamespace(url=place.relay.url, round_trip=0, trips=0)
        self.url = self.line.url
        self.me, self.room = place.people[self.column], place.room
        folder.mkdir(parents=True)
        self.paths = [folder / name for name in place.files]
        for path in self.paths:
            path.write_bytes(place.files[path.name])

    def time(self, feature):
        """Its milliseconds and round trips."""
        fresh = f"x{uuid4().hex[:12]}"
        (folder := self.folder / fresh).mkdir()
        own = {"me": self.me.id, "name": self.column, "fresh": fresh, "folder": folder, "paths": self.paths}
        blanks = self.place.ids | own | feature.given(self.place, self.me)
        if "link" in blanks:
            blanks["link"] = self.moved(blanks["link"])
        self.start()
        self.do(getattr(feature, self.column), blanks)
        return (time.perf_counter() - self.began) * 1000, self.line.trips - self.trips_before

    def start(self):
        self.began, self.trips_before = time.perf_counter(), self.line.trips

    def moved(self, link):
        return link.replace(self.place.relay.url, self.url)

    def make_home(self):
        with (home := Home(self.folder / "home")).changing() as state:
            state.identities[self.url] = Identity(self.room.owner.id, self.room.owner.token, admitted=True)
            state.rooms.append(room := SavedRoom(self.url, self.room.id, self.room.name))
            state.add_name(room, self.me.id, self.column, default=True)
        return home.folder


class Api(Interface):
    """A request, with any body, on a kept connection. `~` is the room, and `~/me` the participant."""

    column, title = "api", "API"

    def __enter__(self):
        options = {"base_url": self.url, "verify": ssl.create_default_context(), "timeout": 30}
        self.http = self.enter_context(httpx.Client(**options, trust_env=False))
        self.send("GET /healthz")
        return self

    def send(self, request, body=None, token=None):
        method, path = request.replace("~/me", self.me.path).replace("~", self.room.relay_path).split()
        token = token or (self.place.relay.admin_token if "/admin/" in path else self.room.owner.token)
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        content = {"content" if isinstance(body, bytes) else "json": body}
        answer = self.http.request(method, path, headers=headers, **content)
        assert answer.is_success, answer.text
        return answer

    def do(self, cell, blanks):
        if callable(cell):
            cell(self.send, SimpleNamespace(**blanks))
        else:
            self.send(*(_filled(each, blanks) for each in (cell if isinstance(cell, tuple) else [cell])))


class Mcp(Api):
    """A tool and its arguments, with a key, on a kept connection."""

    column, title = "mcp", "MCP"

    def __enter__(self):
        self.key = Key(self.room, self.column, moderator=True).token
        return super().__enter__()

    def do(self, cell, blanks):
        tool, arguments = cell
        call = tool_call(blanks["fresh"], tool, **_filled(arguments, blanks))
        result_of(self.send("POST /mcp", call, self.key).json())


class Command(Interface):
    """A command in a new process. An option whose blank is a list is repeated."""

    column, title = "command", "Command"

    def __enter__(self):
        self.home = self.make_home()
        return self

    def do(self, cell, blanks):
        words = []
        for word in cell.split():
            option, _, blank = word.partition("=")
            words += (
                [f"{option}={each}" for each in _filled(blank, blanks)] if blank else [word.format(**blanks)]
            )
        environment = clean_environment(
            RELAY_HOME=blanks["folder"] if "link" in blanks else self.home,
            RELAY_URL=self.url,
            RELAY_DATA_DIR=self.folder / "data",
            RELAY_ADMIN_TOKEN=self.place.relay.admin_token,
        )
        done = subprocess.run(
            [sys.executable, "-m", "relay", *words],
            env=environment,
            cwd=self.folder,
            input="",
            capture_output=True,
            text=True,
            check=False,
        )
        assert not done.returncode, done.stderr


class Python(Interface):
    """A function of the participant, in a program that has made a call before."""

    column, title = "python", "Python"

    def __enter__(self):
        self.participant = Participant.load(home=self.make_home())
        self.participant.room.rules()
        return self

    def do(self, cell, blanks):
        cell(self.participant, SimpleNamespace(**blanks))


class Console(Interface):
    """Steps in Chromium, from an open room with no thread shown. What comes before a `start` is not timed."""

    column, title = "console", "Console"

    def __enter__(self):
        self.chromium = self.enter_context(
            self.enter_context(sync_playwright()).chromium.launch(**self.browser)
        )
        self.own, self.admin = self.chromium.new_page(), self.chromium.new_page()
        self.own.goto(self.moved(device_link(self.me.session, moderator=True)))
        self.own.locator("#threads li").first.wait_for()
        sign_in(self.admin, self, self.place.relay.admin_token)
        self.admin.locator("#tabs [aria-current]").wait_for()
        return self

    def do(self, cell, blanks):
        with ExitStack() as stack:
            if cell[0] == "stranger":
                page = stack.enter_context(self.chromium.new_page())
            elif cell[0] == "admin":
                (page := self.admin).evaluate("location.hash = 'tokens'")
                page.locator("#tabs [aria-current][href='#tokens']").wait_for()
            else:
                (page := self.own).evaluate(_BLANK)
                page.locator("#thread-title", has_text="New thread").wait_for()
            for step in cell if "start" in cell else ["start", *cell]:
                self._take(page, *step.format(**blanks).partition(" ")[::2], blanks["fresh"])

    def _take(self, page, verb, what, text):
        match verb:
            case "start":
                page.wait_for_timeout(100 + self.line.round_trip * 3000)  # For what the steps before set off.
                self.start()
            case "visit":
                page.goto(what if "://" in what else self.url + what, wait_until="commit")
            case "go":
                page.evaluate(f"location.hash = {json.dumps(what)}")
            case "press":
                press(page, what)
            case "fill":
                self._take(page, "see", what, text)
                page.locator(what).fill(text)
            case "search":
                page.locator("#search input").fill(what)
                page.keyboard.press("Enter")
            case "attach":
                page.locator("#file-picker").set_input_files(self.paths)
            case "see":
                # Playwright's own waits look less and less often.
                while not page.locator(what).first.is_visible():
                    assert time.perf_counter() - self.began < 60, f"The console does not show {what}."
                    page.wait_for_timeout(10)


_BLANK = """() => {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const search = document.querySelector("#search");
  search.reset();
  search.requestSubmit();
  location.hash = "new";
}"""

INTERFACES = [Api, Command, Mcp, Python, Console]
