"""What each kind of compression saves and costs: accuracy, bytes, and how `auto` treats honest sites.

Accuracy and rejections come from the simulator, and bytes from a short `reminder run` of the same job.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import yaml
from sklearn.datasets import load_digits

from reminder_runtime.api.compression import SUMMABLE
from reminder_runtime.api.dataset import Dataset, Sample
from reminder_runtime.api.job import JobSpec
from reminder_runtime.simulation.campaign import Campaign
from reminder_runtime.simulation.partition import Partition
from reminder_runtime.simulation.play import play
from reminder_runtime.simulation.population import Population, Setting
from reminder_runtime.simulation.trial import Result, Trial

Document = dict[str, Any]

WIDTH, SITES, ROUNDS = 420, 5, 30
PARAMETERS = 65 * WIDTH + (WIDTH + 1) * (WIDTH + 10)
KINDS: dict[str, Document] = {
    "none": {},
    "mask": {"kind": "mask"},
    "lowRank": {"kind": "lowRank"},
    "subset": {"kind": "subset", "tensors": ["4.*"]},
    "topK": {"kind": "topK"},
    "qsgd": {"kind": "qsgd"},
    "ternary": {"kind": "ternary"},
    "sign": {"kind": "sign"},
}
MOST_BYTES, MOST_POINTS_LOST, MOST_PERCENT_REJECTED = 2.0, 1.0, 2.0


def job(task: Document, training: Document, level: str = "none") -> Document:
    is_summable = training["compression"].get("kind", "none") in SUMMABLE
    return {
        "clients": {"selector": {}},
        "dataset": "digits",
        "task": task,
        "training": training,
        "privacy": {"encryption": "ckks" if is_summable else "none", "differential": {"level": level}},
    }


def large_job(kind: str, rounds: int, seed: int) -> Document:
    task = {"python": {"entrypoint": "digits_task:Digits", "params": {"width": WIDTH, "seed": seed}}}
    compression = KINDS[kind] | ({} if kind == "none" else {"download": "half"})
    return job(task, {"rounds": rounds, "learningRate": 0.1, "compression": compression})


def write_sites(folder: Path, seed: int) -> dict[str, Path]:
    images, labels = load_digits(return_X_y=True)
    paths = {}
    for at, rows in enumerate(Partition(SITES).deal(labels, np.random.default_rng(seed))):
        path = paths[f"site-{at}"] = folder / f"site-{at}.npz"
        np.savez(path, images=(images[rows] / 8 - 0.6).astype(np.float32), labels=labels[rows])
    return paths


def accuracy(kind: str, seed: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        paths = write_sites(Path(folder), seed)
        datasets = {name: Dataset(name="digits", path=str(path)) for name, path in paths.items()}
        spec = JobSpec.model_validate(large_job(kind, ROUNDS, seed))
        return play(Population(Setting(spec, datasets, seed=seed)), Trial())[0].score


def traffic(kind: str) -> tuple[float, float]:
    """Bytes per parameter and site, up and down. The first model is not yet rounded, so it is left out."""
    with tempfile.TemporaryDirectory() as name:
        folder, policy = Path(name), {"allowCustomCode": True, "allowUnencrypted": True}
        resources = [
            ("EdgeClient", site, {"datasets": [{"name": "digits", "path": str(path)}], "policy": policy})
            for site, path in list(write_sites(folder, 0).items())[:3]
        ] + [("FederatedJob", "bench", large_job(kind, 3, 0))]
        task = Path(__file__).with_name("digits_task.py")
        (folder / task.name).write_bytes(task.read_bytes())
        (folder / "job.yaml").write_text(
            yaml.safe_dump_all(
                {
                    "apiVersion": "fl.reminder.dev/v1alpha1",
                    "kind": each,
                    "metadata": {"name": name},
                    "spec": spec,
                }
                for each, name, spec in resources
            )
        )
        command = [
            Path(sys.executable).with_name("reminder"),
            "run",
            folder / "job.yaml",
            "--out",
            folder / "out",
        ]
        environment = os.environ | {"REMINDER_HOME": str(folder / "home")}
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
        rounds = json.loads((folder / "out" / "summary.json").read_text())["rounds"][1:]
    values = PARAMETERS * sum(len(record["accepted"]) for record in rounds)
    return sum(each["bytesUp"] for each in rounds) / values, sum(
        each["bytesDown"] for each in rounds
    ) / values


def screened(kind: str, alpha: float, level: str, seed: int, trial: Trial) -> Result:
    """Ten sites train the table task's MLP."""
    task = {"table": {"target": "target", "model": "mlp", "classes": {str(at): [at] for at in range(10)}}}
    compression = KINDS[kind] | {"subset": {"tensors": ["2.*"]}}.get(kind, {})
    spec = JobSpec.model_validate(job(task, {"rounds": 40, "compression": compression}, level))
    datasets = {"pool": Dataset(name="digits", sample=Sample(name="digits"))}
    return play(Population(Setting(spec, datasets, Partition(10, alpha), seed, is_declared=True)), trial)[0]


def show_savings(kinds: list[str], runs: list[str], seeds: range) -> bool:
    print(f"{PARAMETERS} parameters\n{'kind':<9}{'accuracy':>9}{'bytes up':>10}{'down':>7}")
    scores, is_met = {}, False
    for kind in dict.fromkeys(["none", *kinds]):
        scores[kind] = mean(accuracy(kind, seed) for seed in seeds)
        up, down = traffic(kind) if kind in runs else (math.nan, math.nan)
        print(f"{kind:<9}{scores[kind]:>9.2f}{up:>10.3f}{down:>7.2f}", flush=True)
        is_met |= kind in SUMMABLE and up <= MOST_BYTES and scores[kind] >= scores["none"] - MOST_POINTS_LOST
    return is_met


def show_screening(kinds: list[str], seeds: range) -> bool:
    cells = [(alpha, level) for level in ("none", "record") for alpha in (math.inf, 0.5, 0.1)]
    print("percent of honest updates rejected (accuracy); last, accuracy with 3 of 10 sites flipping signs")
    print(
        " " * 9
        + "".join(f"{Partition(10, alpha)}{' DP' * (level != 'none')}".rjust(17) for alpha, level in cells)
    )
    worst, attack = 0.0, Trial(attackers=3, campaign=Campaign.parse("signflip"))
    for kind in kinds:
        line = f"{kind:<9}"
        for alpha, level in cells:
            results = [screened(kind, alpha, level, seed, Trial()) for seed in seeds]
            rejected = 100 * mean(float(each.flagged.mean()) for each in results)
            worst = max(worst, math.inf if any(each.failure for each in results) else rejected)
            line += f"{rejected:.1f} ({mean(each.score for each in results):.1f})".rjust(17)
        print(
            f"{line}{mean(screened(kind, 0.5, 'none', seed, attack).score for seed in seeds):>8.1f}",
            flush=True,
        )
    return worst <= MOST_PERCENT_REJECTED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument(
        "--runs", nargs="*", choices=KINDS, default=list(KINDS), help="the kinds to run for real"
    )
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", choices=["savings", "screening"])
    options = parser.parse_args()
    # A job names its task by a top-level module.
    sys.path.append(str(Path(__file__).parent))
    seeds, missed = range(options.seeds), []
    if options.only != "screening" and not show_savings(options.kinds, options.runs, seeds):
        missed.append(
            f"no encrypted kind sent {MOST_BYTES:g} bytes or less within {MOST_POINTS_LOST:g} point"
        )
    if options.only != "savings" and not show_screening(options.kinds, seeds):
        missed.append(f"auto rejected more than {MOST_PERCENT_REJECTED:g}% of honest updates")
    sys.exit("; ".join(missed) or None)


if __name__ == "__main__":
    main()
