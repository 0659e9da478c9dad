"""What an everyday command costs: in starts of a bare interpreter, and in round trips to a far relay."""

import subprocess
import time
from collections import defaultdict
from statistics import median

from relay.shared import fingerprints, lan_file
from tests.benchmarks import report
from tests.benchmarks.hook import plain_python
from tests.cli.colleague import Colleague, link_to
from tests.cli.everyday import everyday_commands
from tests.support.builders import make_room
from tests.support.far_proxy import FarProxy
from tests.support.server import RelayProcess, clean_environment

STARTS = 10
TRIPS = 3
_ROUNDS = 3
_ROUND_TRIP = 0.2
# As the installed script has it.
_RELAY = "from relay.__main__ import main; main()"
_LAN = "127.0.0.2"


class _Desk:
    """Two colleagues in a room of their own, one of whom reaches the relay by `link` and is timed."""

    def __init__(self, python, folder, relay, link=lambda given: given, **at_joining):
        room, self._python = make_room(relay.api), python
        self._other = Colleague(folder / "other", relay.url, no_proxy="*")
        self._me = Colleague(folder / "me", relay.url, no_proxy="*")
        direct = link_to(room).partition("/rooms/")[2]
        self._other.text("join", f"{relay.url}/rooms/{direct}", "--as", "bo")
        joining = Colleague(self._me.home, relay.url, no_proxy="*", **at_joining)
        joining.text("join", link(link_to(room)), "--as", "ada")

    def seconds(self, *arguments):
        unset = dict.fromkeys(["PYTHONDONTWRITEBYTECODE", "SSL_CERT_FILE", "SSL_CERT_DIR"])
        environment, began = clean_environment(**self._me.settings, **unset), time.perf_counter()
        done = subprocess.run(
            [self._python, "-P", "-c", *map(str, arguments)],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr
        return time.perf_counter() - began

    def round(self):
        """Each command's name and seconds, with those of a bare interpreter just before it."""
        for name, arguments in everyday_commands(self._other, "ada"):
            bare = self.seconds("pass")
            yield name, self.seconds(_RELAY, *arguments), bare


def _starts(desks):
    """For each command, the median milliseconds over HTTP and the median ratio at each desk."""
    pairs = defaultdict(lambda: defaultdict(list))
    for _ in range(_ROUNDS):
        for desk in desks:
            for name, *pair in desk.round():
                pairs[name][desk].append(pair)
    return {
        name: (
            median(ours for ours, _ in found[desks[0]]) * 1000,
            [median(ours / bare for ours, bare in found[desk]) for desk in desks],
        )
        for name, found in pairs.items()
    }


def run(stage, options):
    folder = stage.folder / "commands"
    python = plain_python(folder / "plain")
    lan = RelayProcess(folder, stage.postgres.create_database(), RELAY_DATA_DIR=folder / "lan-data")
    lan.options = ["--lan", "--host", _LAN]
    with (
        stage.relay() as relay,
        lan,
        FarProxy(relay.url, folder, round_trip=0) as tls,
        FarProxy(relay.url, round_trip=_ROUND_TRIP) as line,
    ):
        fingerprint = lan_file.read(folder / "lan-data").fingerprint
        desks = [
            _Desk(python, folder / "http", relay),
            _Desk(python, folder / "lan", lan, lambda link: fingerprints.attach(link, fingerprint)),
            # The authority is remembered, so the commands trust it beside all of the system's.
            _Desk(python, folder / "authority", relay, tls.moved, SSL_CERT_FILE=tls.authority),
        ]
        far = _Desk(python, folder / "far", relay, lambda link: line.moved(link).replace("https:", "http:"))
        starts = _starts(desks)
        from_afar = {name: seconds for name, seconds, _ in far.round()}
    report.heading("Command", "ms", "Starts", "With --lan", "With an authority", "Target", "Trips", "Target")
    met = []
    for name, (milliseconds, ratios) in starts.items():
        trips = (from_afar[name] - milliseconds / 1000) / _ROUND_TRIP
        met += [max(ratios) <= STARTS, round(trips) <= TRIPS]
        report.row(
            name,
            f"{milliseconds:.0f}",
            *(f"{each:.1f}" for each in ratios),
            report.verdict(STARTS, met[-2]),
            f"{trips:.1f}",
            report.verdict(TRIPS, met[-1]),
        )
    return all(met)
