"""Time REMINDER beside its peers: python -m benchmarks.speed [SYSTEM:MODEL[:SITES] ...]"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.cases import Case, Effort
from benchmarks.speed.drivers import reminder
from benchmarks.speed.fleet import CaseError, Fleet
from benchmarks.speed.referee import Figures, Referee
from benchmarks.speed.table import figures_table


def measure(case: Case, effort: Effort, peers: Path) -> Figures | str:
    with tempfile.TemporaryDirectory(prefix="speed-") as folder, Fleet(Path(folder)) as fleet:
        try:
            return Referee(case, effort, fleet).time(reminder.prepare(case, fleet, peers))
        except CaseError as error:
            return str(error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Case.parse)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--limit", type=float, default=240)
    options = parser.parse_args()
    effort = Effort(options.rounds, options.seconds, 15, options.limit)
    results = {}
    for case in options.cases:
        results[case] = measure(case, effort, Path())
        print(case, results[case], file=sys.stderr)
    print(figures_table(results))


if __name__ == "__main__":
    main()
