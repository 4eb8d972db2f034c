"""Time REMINDER beside its peers. The method is in docs/performance.md."""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from benchmarks.speed.cases import PARAMETERS, PRODUCT, STANDARD, TITLES, Case, Effort
from benchmarks.speed.drivers import flare, flower, reminder
from benchmarks.speed.fleet import CaseError, Fleet
from benchmarks.speed.referee import Figures, Referee
from benchmarks.speed.table import Results, figures_table
from benchmarks.speed.targets import targets_table

_DRIVERS = {
    **dict.fromkeys(PRODUCT, reminder.prepare),
    "flower": flower.prepare_plain,
    "flower-secagg": flower.prepare_deployment,
    "flower-secagg-bare": flower.prepare_bare,
    "flare": flare.prepare,
    "flare-ckks": flare.prepare,
}


def measure(case: Case, effort: Effort, peers: Path) -> Figures | str:
    with tempfile.TemporaryDirectory(prefix="speed-") as folder, Fleet(Path(folder)) as fleet:
        try:
            return Referee(case, effort, fleet).time(_DRIVERS[case.system](case, fleet, peers))
        except CaseError as error:
            return str(error)


def save(results: Results, path: Path) -> None:
    cases = {str(case): each if isinstance(each, str) else asdict(each) for case, each in results.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"formatVersion": 1, "cases": cases}, indent=1))


def load(path: Path) -> dict[Case, Figures | str]:
    cases = json.loads(path.read_text())["cases"]
    return {
        Case.parse(case): each if isinstance(each, str) else Figures(**each) for case, each in cases.items()
    }


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        epilog=f"Systems: {', '.join(TITLES)}. Models: {', '.join(PARAMETERS)}.",
    )
    add = parser.add_argument
    add(
        "cases",
        nargs="*",
        type=Case.parse,
        metavar="SYSTEM:MODEL[:SITES]",
        help="by default, the standard set",
    )
    add("--rounds", type=int, default=3, help="time at least so many rounds (%(default)s)")
    add("--seconds", type=float, default=3, help="and for at least so long (%(default)s)")
    add("--patience", type=float, default=10, help="but begin no round after so long (%(default)s)")
    add("--limit", type=float, default=240, help="give a case up after so many seconds (%(default)s)")
    add(
        "--peers",
        type=Path,
        default=os.environ.get("PEERS", "build/peers"),
        help="where to install the peers",
    )
    add("--json", type=Path, default="out/speed.json", help="written after each case (%(default)s)")
    add("--resume", action="store_true", help="keep the JSON's figures, but for the cases that are named")
    add("--plot", type=Path, help="the image to draw")
    return parser.parse_args()


def main() -> None:
    given = options()
    effort = Effort(given.rounds, given.seconds, given.patience, given.limit)
    results = load(given.json) if given.resume else {}
    # So that a case's processes end with this one.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for case in given.cases or [case for case in STANDARD if case not in results]:
        began = time.monotonic()
        results[case] = measure(case, effort, given.peers)
        print(f"{case}, after {time.monotonic() - began:.0f} s: {results[case]}", file=sys.stderr)
        save(results, given.json)
    print(figures_table(results), targets_table(results), sep="\n\n")
    if given.plot:
        from benchmarks.speed.plot import draw

        draw(results, given.plot)


if __name__ == "__main__":
    main()
