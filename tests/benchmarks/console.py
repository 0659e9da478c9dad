"""How soon a room can be read in Chromium, with the relay 200 ms away over HTTPS and HTTP/1.1.

A visit lasts from the navigation until a frame has the list of threads and the newest thread's messages.
The first opens a device link in a new profile. The next opens the room's plain address in another tab.
"""

import base64
import hashlib
import shutil
from statistics import median

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import sync_playwright

from tests.benchmarks import report
from tests.server.console.conftest import LEAN, PROGRAMS
from tests.server.console.steps import device_link
from tests.support.builders import make_room
from tests.support.far_proxy import FarProxy

ROUND_TRIP = 0.2
TARGETS = {"First visit": 2000, "Next visit": 1000, "Next visit, in a restarted browser": 1000}

_WHEN_READABLE = """
window.readable = new Promise((resolve) => {
  const shows = (selector) => document.querySelector(selector)?.checkVisibility();
  const look = () => shows("#threads li") && shows("#entries .markdown")
    ? resolve(performance.now()) : requestAnimationFrame(look);
  look();
});
"""
# The longest chain of requests, each begun after the last had ended, that was over by then.
_IN_TURN = """(until) => {
  const all = ["navigation", "resource"].flatMap((kind) => performance.getEntriesByType(kind));
  const depths = new Map();
  for (const each of all.filter((each) => each.transferSize && each.responseEnd <= until)) {
    const earlier = [...depths].filter(([other]) => other.responseStart <= each.startTime);
    depths.set(each, 1 + Math.max(0, ...earlier.map(([, depth]) => depth)));
  }
  return Math.max(...depths.values());
}"""


def trusting(certificate):
    """Chromium caches nothing from a site whose certificate's errors it merely ignores."""
    key = x509.load_pem_x509_certificate(certificate.read_bytes()).public_key()
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    return f"--ignore-certificate-errors-spki-list={base64.b64encode(digest).decode()}"


def _visit(profile, address):
    page = profile.new_page()
    page.add_init_script(_WHEN_READABLE)
    page.goto(address, wait_until="commit")
    page.locator("#entries .markdown").last.wait_for()
    milliseconds = page.evaluate("readable")
    in_turn = page.evaluate(_IN_TURN, milliseconds)
    # A reader stays a while.
    page.wait_for_timeout(3000)
    page.close()
    return milliseconds, in_turn


def run(stage, options):
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    assert program, "This part needs Chromium on PATH. On Debian: apt-get install chromium"
    folder, rounds = stage.folder / "console", []
    with (
        stage.relay() as relay,
        FarProxy(relay.url, folder, ROUND_TRIP) as far,
        sync_playwright() as playwright,
    ):
        room = make_room(relay.api)
        author, address = room.session(), f"{far.url}/rooms/{room.id}"
        for index in range(40):
            thread = author.publish(f"Topic {index}")["entry_id"]
        for index in range(40):
            author.publish(f"**Step {index}** is done.\n\n" + "Some words. " * 30, thread_id=thread)
        # A relay that is in use has started its process for Markdown.
        room.owner.get(f"{room.relay_path}/rendered")
        how = {"executable_path": program, "args": [*LEAN, trusting(folder / "far" / "fullchain.pem")]}
        for index in range(options.rounds):
            link, visits = far.moved(device_link(room.standing(f"reader {index}"))), []
            for addresses in ([link, address], [address]):
                with playwright.chromium.launch_persistent_context(folder / str(index), **how) as profile:
                    # The browser's own start is no part of a visit.
                    profile.pages[0].wait_for_timeout(2000)
                    visits += [_visit(profile, each) for each in addresses]
            rounds.append(visits)
    report.heading("Room readable", "ms", "Requests in turn", "Target")
    met = []
    for (name, target), visits in zip(TARGETS.items(), zip(*rounds, strict=True), strict=True):
        times, in_turn = zip(*visits, strict=True)
        met.append(median(times) <= target)
        report.row(name, report.spread(times, ".0f"), min(in_turn), report.verdict(target, met[-1]))
    return all(met)
