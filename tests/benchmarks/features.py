"""Every feature through each interface: at the usual size and at ten times that, near and 200 ms away.

A near time is the better of two runs, with nothing else running. From afar, round trips in turn are
counted, and a command's include two for connecting over TLS. Far runs mostly wait, and so they overlap.
"""

import os
import shutil
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product
from unittest.mock import patch

from tests.benchmarks import report
from tests.benchmarks.console import ROUND_TRIP, trusting
from tests.benchmarks.features_interfaces import INTERFACES, Console
from tests.benchmarks.features_room import USUAL, FeatureRoom
from tests.benchmarks.features_table import FEATURES
from tests.server.console.conftest import LEAN, PROGRAMS
from tests.support.far_proxy import FarProxy

SIZES = (1, 10)
# Below this, a ratio of times says more of the machine than of the relay.
LEAST_GROWTH_MS = 20
# What is linear, as an export is, takes about ten times as long, and what is quadratic a hundred.
MOST_GROWTH = 15


def measure(stage, features, interfaces):
    """Milliseconds nearby, and round trips from afar. Each is by feature and interface, then by size."""
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    assert program, "This part needs Chromium on PATH. On Debian: apt-get install chromium"
    folder, near, trips = stage.folder / "features", defaultdict(dict), defaultdict(dict)
    places, lines = {}, {}

    def run(interface, size, far=None):
        own = folder / f"{interface.column}-{size}"
        browser = {"executable_path": program, "args": [*LEAN, trusting(own / "far" / "fullchain.pem")]}
        with interface(places[size], far, own / ("away" if far else "near"), browser) as user:
            for feature in (each for each in features if getattr(each, interface.column)):
                if far:
                    trips[feature.name, interface][size] = user.time(feature)[1]
                else:
                    near[feature.name, interface][size] = min(user.time(feature)[0] for _ in range(2))

    with ExitStack() as stack:
        for size in SIZES:
            relay = stack.enter_context(stage.relay())
            places[size] = FeatureRoom(relay, size, [each.column for each in INTERFACES])
            for each in interfaces:
                far = FarProxy(relay.url, folder / f"{each.column}-{size}", ROUND_TRIP)
                lines[each, size] = stack.enter_context(far)
        authorities = folder / "all.pem"
        authorities.write_text("".join(each.authority.read_text() for each in lines.values()))
        stack.enter_context(patch.dict(os.environ, SSL_CERT_FILE=str(authorities)))
        for user in lines:
            run(*user)
        # A page would draw all that the others do in its room.
        for group in (set(interfaces) - {Console}, set(interfaces) & {Console}):
            with ThreadPoolExecutor(len(lines)) as threads:
                list(threads.map(lambda user: run(*user, lines[user]), product(group, SIZES)))
    return near, trips


def show(*figures):
    near, trips = ({key: [found[size] for size in SIZES] for key, found in each.items()} for each in figures)

    def cell(key):
        return "{:.0f}/{:.0f} ms, {}/{}".format(*near[key], *trips[key]) if key in near else ""

    print("The usual size is " + ", ".join(f"{count:,} {what}" for what, count in USUAL.items()) + ".")
    print("A cell has the time nearby, then the round trips from afar, each as usual/tenfold.\n")
    report.heading("Feature", *(each.title for each in INTERFACES))
    for feature in FEATURES:
        report.row(feature.name, *(cell((feature.name, each)) for each in INTERFACES))
    growth = {key: large / small for key, (small, large) in near.items() if large - small > LEAST_GROWTH_MS}
    worst = {"Most round trips": {key: max(each) for key, each in trips.items()}, "Steepest growth": growth}
    for title, figures in worst.items():
        keys = sorted(figures, key=figures.get, reverse=True)[:6]
        named = (
            f"{name} ({interface.title}) {round(figures[name, interface], 1)}" for name, interface in keys
        )
        print(f"\n{title}: {'; '.join(named)}.")
    met = max(growth.values(), default=1) <= MOST_GROWTH
    print("\n" + report.verdict(f"Nothing takes over {MOST_GROWTH} times as long", met))
    return met


def run(stage, options):
    return show(*measure(stage, FEATURES, INTERFACES))
