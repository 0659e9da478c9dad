import argparse
import platform
import shutil
import sys
import time
import traceback

import psutil

from relay.server.operator.serve.listen_socket import allow_many_connections
from tests.benchmarks import (
    commands,
    console,
    features,
    fleet,
    growth,
    hook,
    idle,
    neighbour,
    overload,
    peer,
    push,
    review,
    scaling,
    throughput,
)
from tests.benchmarks.stage import Stage

PARTS = {
    "throughput": throughput.run,
    "peer": peer.run,
    "idle": idle.run,
    "scaling": scaling.run,
    "growth": growth.run,
    "push": push.run,
    "fleet": fleet.run,
    "largest-fleet": fleet.find_largest,
    "listening": fleet.run_with_agents,
    "overload": overload.run,
    "neighbour": neighbour.run,
    "hook": hook.run,
    "commands": commands.run,
    "console": console.run,
    "review": review.run,
    "features": features.run,
}


def _positive(text):
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--rounds", type=_positive, default=5)
    parser.add_argument("--seconds", type=_positive, default=3, help="of each workload in each round")
    parser.add_argument("--gateways", type=_positive, help="by default, in proportion to the floor")
    parser.add_argument("--agents", type=_positive, default=2000, help="that listen beside the gateways")
    parser.add_argument("--fleet-seconds", type=_positive, default=600)
    parser.add_argument("--against", metavar="COMMIT", help="for `idle`; the released commit by default")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    if not shutil.which("wrk"):
        sys.exit("The benchmark needs wrk. On Debian: apt-get install wrk")
    parts = {name: PARTS[name] for name in options.parts or PARTS}
    if "fleet" in parts and parts.pop("largest-fleet", None):
        parts["fleet"] = fleet.run_and_find_largest
    allow_many_connections()
    with Stage() as stage:
        print(
            f"{psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, ", end=""
        )
        print(stage.describe_postgres())
        met = []
        for name, run in parts.items():
            print(f"\n## {name}\n", flush=True)
            psutil.cpu_times_percent()
            began = time.monotonic()
            try:
                met.append(run(stage, options))
            except AssertionError:
                traceback.print_exc()
                met.append(False)
            stolen = getattr(psutil.cpu_times_percent(), "steal", 0)
            took = time.monotonic() - began
            print(f"\nThat took {took:.0f} s. The host took {stolen:.0f}% of this machine's processor time.")
    print("\nEvery target is met." if all(met) else "\nA target is missed.")
    sys.exit(not all(met))


main()
