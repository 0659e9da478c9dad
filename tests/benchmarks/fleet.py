"""How many gateways in 100 tenants one worker holds, for each request a second of the floor."""

import math
from contextlib import contextmanager
from statistics import median

from tests.benchmarks import report
from tests.benchmarks.agents import Agents
from tests.benchmarks.crowds import Crowd
from tests.benchmarks.gateways import GATEWAYS_A_ROOM, REFRESH_SECONDS, Gateways
from tests.benchmarks.trial import COLUMNS, Trial
from tests.benchmarks.yardstick import floor_beside

# Gateways for each request a second of the floor: alone, and with agents listening beside them.
TARGET, BESIDE_AGENTS = 3.7, 1.8
# For the search: the step, in gateways for each request a second of the floor, and the length of each run.
STEP, STEP_SECONDS = 0.3, 30
MOST_GATEWAYS = 15_000


def _rooms_for(gateways):
    return math.ceil(gateways / GATEWAYS_A_ROOM)


class _Fleet:
    """Its size, and its ratio to the floor, go by the floor as it was before."""

    def __init__(self, stage, relay, floor_rate, gateways):
        self._stage, self.relay, self.floor_rate = stage, relay, floor_rate
        self.crowd = Crowd(relay)
        self.gateways = Gateways(self.crowd)
        self.rooms = _rooms_for(gateways)

    def trial(self, rooms, seconds, *others):
        self.gateways.resize(rooms)
        return Trial(self._stage, self.relay, seconds, self.gateways, *others)

    def ratio(self):
        return len(self.gateways) / self.floor_rate

    def show(self, trial, seconds):
        size = f"{len(self.gateways):,}", f"{self.ratio():.2f}", seconds
        report.row(*size, *trial.cells(), "yes" if trial.holds else "no")


@contextmanager
def _fleet(stage, options, ratio=TARGET):
    """A relay with the default settings. The floor is measured before the block and after it."""
    with stage.relay(rate_limit=None) as relay, floor_beside(stage, relay) as floor:

        def floor_rate(when):
            rates = [floor.measure(options.seconds).rate for _ in range(options.rounds)]
            print(f"The floor {when}: {report.spread(rates, ',.0f')} requests a second.", flush=True)
            return median(rates)

        before = floor_rate("before")
        fleet = _Fleet(stage, relay, before, options.gateways or ratio * before)
        print()
        report.heading("Gateways", "For each request a second of the floor", "Seconds", *COLUMNS, "Holds")
        yield fleet
        print()
        floor_rate("after")


def _hold_for_long(fleet, options, *others):
    trial = fleet.trial(fleet.rooms, options.fleet_seconds, *others)
    fleet.show(trial, options.fleet_seconds)
    if not trial.memory_is_flat:
        print("\nMISSED: the worker grew by more than a tenth.")
    return trial.holds and trial.memory_is_flat


def _judge(ratio, name="fleet"):
    print(
        report.verdict(f"The {name} that held is {ratio:.2f} of the floor, against {TARGET}", ratio >= TARGET)
    )
    return ratio >= TARGET


def run(stage, options):
    with _fleet(stage, options) as fleet:
        held = _hold_for_long(fleet, options)
    return held and _judge(fleet.ratio())


def run_with_agents(stage, options):
    with _fleet(stage, options, BESIDE_AGENTS) as fleet:
        agents = Agents(fleet.crowd, options.agents)
        held = _hold_for_long(fleet, options, agents)
        print(f"\nBeside them, {len(agents.listeners):,} agents listened.\n")
        report.heading("Agents' call", "Count", "p50, ms", "p99, ms")
        for name, times in (("Hook", agents.hooks), ("From a ping until it is heard", agents.heard)):
            figures = (f"{report.percentile(times, share):.1f}" for share in (0.5, 0.99))
            report.row(name, f"{len(times):,}", *figures)
    return held


def _search(fleet):
    """From the target's size, it steps up while the fleet holds, or down until it does."""
    rooms, step, tried, largest = fleet.rooms, _rooms_for(STEP * fleet.floor_rate), set(), 0
    while 0 < rooms <= _rooms_for(MOST_GATEWAYS) and rooms not in tried:
        tried.add(rooms)
        fleet.show(trial := fleet.trial(rooms, STEP_SECONDS), STEP_SECONDS)
        largest = fleet.ratio() if trial.holds else largest
        rooms += step if trial.holds else -step
    return largest


def find_largest(stage, options):
    with _fleet(stage, options) as fleet:
        # A new relay opens its connections and plans its statements, which in half a minute would be the p99.
        fleet.trial(min(50, fleet.rooms), REFRESH_SECONDS)
        largest = _search(fleet)
    return _judge(largest, "largest fleet")


def run_and_find_largest(stage, options):
    """Both parts on one relay, so that the gateways are made only once."""
    with _fleet(stage, options) as fleet:
        held, ratio = _hold_for_long(fleet, options), fleet.ratio()
        largest = _search(fleet)
    return all([held and _judge(ratio), _judge(largest, "largest fleet")])
