"""Asynchronous rounds against synchronous ones, and how often `auto` rejects honest updates.

The race goes through `reminder run`, with CKKS and `auto`, and without privacy noise. Each training sleeps,
and one site's of five sleeps ten times as long. The false alarms come from the simulator.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import yaml

from reminder_runtime.api.dataset import Dataset, Sample
from reminder_runtime.api.job import JobSpec
from reminder_runtime.audit.verify import verify
from reminder_runtime.data.samples import load_sample
from reminder_runtime.simulation.partition import Partition
from reminder_runtime.simulation.play import play
from reminder_runtime.simulation.population import Population, Setting
from reminder_runtime.simulation.trial import Trial

API_VERSION = "fl.reminder.dev/v1alpha1"
SITES, SLOWNESS, TEST_ROWS = 5, 10, 450
METHODS = {
    "all sites": ({}, {}),
    **{
        name: ({"perRound": 5, "selection": name}, {})
        for name in ("random", "resource", "importance", "reputation")
    },
    "asynchronous": ({}, {"asynchronous": {}}),
}


@dataclass(frozen=True)
class Course:
    seconds: np.ndarray
    """From the first training until a site had each global model."""
    accuracies: np.ndarray
    rounds: list[dict]

    def time_to(self, accuracy: float) -> float:
        return float(self.seconds[self.accuracies >= accuracy].min(initial=np.inf))


def write_sites(folder: Path, pause: float, alpha: float, seed: int) -> None:
    *pixels, target = load_sample(Sample(name="digits")).columns
    inputs = np.column_stack([column.numbers for column in pixels]).astype(np.float32) / 16
    labels = target.numbers.astype(np.int64)
    test = {"test_inputs": inputs[:TEST_ROWS], "test_labels": labels[:TEST_ROWS]}
    inputs, labels = inputs[TEST_ROWS:], labels[TEST_ROWS:]
    for at, rows in enumerate(Partition(SITES, alpha).deal(labels, np.random.default_rng(seed))):
        own = pause * (SLOWNESS if at == 0 else 1)
        np.savez(folder / f"site-{at}.npz", inputs=inputs[rows], labels=labels[rows], pause=own, **test)
    shutil.copy(Path(__file__).with_name("sleepy_task.py"), folder)


def run(folder: Path, name: str, training: dict, seed: int) -> Course:
    diaries, out, manifest = folder / f"{name}-diaries", folder / name, folder / f"{name}.yaml"
    diaries.mkdir()
    job = {
        "clients": {"selector": {}},
        "dataset": "digits",
        "task": {
            "python": {"entrypoint": "sleepy_task:Sleepy", "params": {"diaries": str(diaries), "seed": seed}}
        },
        "training": training | {"split": {"test": 0}},
        "privacy": {"differential": {"level": "none"}},
    }
    resources = [("FederatedJob", name, job)]
    for path in sorted(folder.glob("*.npz")):
        site = {"datasets": [{"name": "digits", "path": path.name}], "policy": {"allowCustomCode": True}}
        resources.append(("EdgeClient", path.stem, site))
    manifest.write_text(
        yaml.safe_dump_all(
            {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
            for kind, name, spec in resources
        )
    )
    command = [Path(sys.executable).with_name("reminder"), "run", manifest, "--out", out]
    environment = os.environ | {"REMINDER_HOME": str(folder / f"{name}-home")}
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    if problem := verify(out).problem:
        sys.exit(f"the audit of the {name} run failed: {problem}")
    times, accuracies = np.vstack([np.loadtxt(path, delimiter=",", ndmin=2) for path in diaries.iterdir()]).T
    return Course(times - times.min(), accuracies, json.loads((out / "summary.json").read_text())["rounds"])


def race(rounds: int, pause: float, alpha: float, seed: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_sites(folder, pause, alpha, seed)
        # A model is scored when the next round starts from it.
        jobs = {
            "synchronous": {"rounds": rounds + 1},
            "asynchronous": {"rounds": 3 * rounds, "asynchronous": {}},
        }
        # Both mostly sleep. Side by side, they meet the same load from the rest of the machine.
        with ThreadPoolExecutor() as pool:
            waiting, buffered = pool.map(lambda name: run(folder, name, jobs[name], seed), jobs)
    best = float(waiting.accuracies.max())
    print(f"The best accuracy in {rounds} synchronous rounds is {best:.1f}%.")
    for name, course in ("synchronous", waiting), ("asynchronous", buffered):
        accepted = [site for record in course.rounds for site in record["accepted"]]
        rejected = sum(len(record["rejected"]) for record in course.rounds)
        print(
            f"{name:<14}reaches it in {course.time_to(best):6.1f} s; best {course.accuracies.max():.1f}%; "
            f"{rejected} of {len(accepted) + rejected} updates rejected; "
            f"the slow site is in {accepted.count('site-0')} of {len(course.rounds)} rounds"
        )
    print(f"Time, asynchronous over synchronous: {buffered.time_to(best) / waiting.time_to(best):.2f}")
    for points in 1, 2, 5:
        ratio = buffered.time_to(best - points) / waiting.time_to(best - points)
        print(f"The same, for {best - points:.1f}%: {ratio:.2f}")
    pace = np.median([record["seconds"] for record in buffered.rounds])
    print(f"An asynchronous round took {pace:.1f} s, of which {pause:g} s is a fast site's sleep.")


def simulated_job(level: str, clients: dict, training: dict) -> JobSpec:
    return JobSpec.model_validate(
        {
            "clients": {"selector": {}} | clients,
            "dataset": "rows",
            "task": {"table": {"target": "target"}},
            "training": {"rounds": 30} | training,
            "privacy": {"differential": {"level": level}},
        }
    )


def false_alarms(levels: list[str], samples: list[str], seeds: int) -> None:
    """Ten honest sites, of which two are ten times slower."""
    print(f"{'privacy':<9}{'method':<14}{'rejected':>9}{'updates':>9}{'accuracy':>10}{'failed':>8}")
    for level in levels:
        results = {method: [] for method in METHODS}
        for sample, alpha, seed in product(samples, (np.inf, 0.5), range(seeds)):
            datasets = {"all": Dataset(name="rows", sample=Sample(name=sample))}
            setting = Setting(simulated_job(level, {}, {}), datasets, Partition(10, alpha), seed, True)
            population = Population(setting)
            for method, changes in METHODS.items():
                # The survey does not depend on who takes part in a round, so one serves all methods.
                population.setting = replace(setting, spec=simulated_job(level, *changes))
                results[method].append(play(population, Trial(slowness=(SLOWNESS, SLOWNESS)))[0])
        for method, found in results.items():
            flags = np.concatenate([result.flagged[result.invited] for result in found])
            accuracy = np.mean([result.score for result in found])
            failed = sum(bool(result.failure) for result in found)
            print(f"{level:<9}{method:<14}{flags.mean():>9.2%}{len(flags):>9}{accuracy:>10.1f}{failed:>8}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["race", "alarms"])
    parser.add_argument("--rounds", type=int, default=10, help="of the synchronous run")
    parser.add_argument("--pause", type=float, default=4, help="seconds that a fast site's training sleeps")
    parser.add_argument("--alpha", type=float, default=1, help="of the race's Dirichlet partition")
    parser.add_argument("--seed", type=int, default=0, help="of the race")
    parser.add_argument("--seeds", type=int, default=2, help="of the false alarms")
    parser.add_argument("--privacy", nargs="+", default=["none", "record"], help="of the false alarms")
    parser.add_argument(
        "--samples", nargs="+", default=["breast-cancer", "digits"], help="of the false alarms"
    )
    options = parser.parse_args()
    if options.only != "alarms":
        race(options.rounds, options.pause, options.alpha, options.seed)
    if options.only != "race":
        false_alarms(options.privacy, options.samples, options.seeds)


if __name__ == "__main__":
    main()
