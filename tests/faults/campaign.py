"""python -m tests.faults.campaign: many seeded faults, and a table of what came of them."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import cycle, islice, product
from pathlib import Path
from random import Random

ISOLATED = ["unshare", "--user", "--map-root-user", "--mount", "--net"]
MOST_RECOVERY_SECONDS = 10
_ROUND_PHASES = ("announce", "training", "upload", "sum", "step", "commit")
# The longer ones outlast TCP's patience, and the longest a site's presence.
_OUTAGE_SECONDS = (1, 1, 4, 8, 15, 45)
_FAULTS_IN_A_JOB = 13


def schedule(count, seed):
    """Jobs with one fault in the survey and one at the finish. 200 faults have each kind in each phase."""
    from tests.faults.faults import ANYWHERE, IN_A_ROUND

    chance = Random(seed)

    def deck(kinds, phases):
        cards = list(product(kinds, phases))
        return cycle(chance.sample(cards, len(cards)))

    first, last = deck(ANYWHERE, ["survey"]), deck(ANYWHERE, ["finish"])
    middle, jobs = deck(IN_A_ROUND, _ROUND_PHASES), []
    for done in range(0, count, _FAULTS_IN_A_JOB):
        cards = [next(first), *islice(middle, _FAULTS_IN_A_JOB - 2), next(last)][: count - done]
        faults = [[*card, chance.choice(_OUTAGE_SECONDS)] for card in cards]
        # With three sites the job needs them all, and with four it has one to spare.
        jobs.append({"sites": 3 + len(jobs) % 2, "seed": chance.getrandbits(32), "faults": faults})
    return jobs


def run(folder, jobs, lanes=1):
    """A result for each fault that was injected. A job ends at its first failure."""
    folders, processes = [folder / f"lane-{lane}" for lane in range(lanes)], []
    for lane, own in enumerate(folders):
        own.mkdir(parents=True)
        (own / "jobs.json").write_text(json.dumps(jobs[lane::lanes]))
        with (own / "results").open("w") as results:
            command = [*ISOLATED, sys.executable, "-m", "tests.faults.lane", own]
            processes.append(subprocess.Popen(command, stdout=results, cwd=Path(__file__).parents[2]))
    assert [process.wait() for process in processes] == [0] * lanes
    return [json.loads(line) for own in folders for line in (own / "results").read_text().splitlines()]


def show(results):
    families = defaultdict(list)
    for result in results:
        if "error" in result:
            print("{kind}, in {phase}, with logs in {folder}:\n{error}".format(**result))
        else:
            families[result["kind"].split(":")[0]].append(result)
    print("| Fault | Count | Median recovery, s | Longest, s |\n|---|---|---|---|")
    for family, own in sorted(families.items()):
        times = [result["recovery"] for result in own]
        print(f"| {family} | {len(own)} | {statistics.median(times):.1f} | {max(times):.1f} |")
    loads = [result["load"] for result in results if "load" in result]
    print(dict(Counter(result["outcome"] for result in results)), f"load {min(loads)} to {max(loads)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--lanes", type=int, default=3, help="jobs at a time")
    arguments, folder = parser.parse_args(), Path(tempfile.mkdtemp(prefix="faults-"))
    print(f"logs and results: {folder}", flush=True)
    results = run(folder, schedule(arguments.faults, arguments.seed), arguments.lanes)
    show(results)
    sys.exit(any("error" in each or each["recovery"] >= MOST_RECOVERY_SECONDS for each in results))


if __name__ == "__main__":
    main()
