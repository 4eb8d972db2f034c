"""Each example beside a naive guess, its sites alone and pooled training, on rows that no site had."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from benchmarks.examples.jobs import Example, Trained
from benchmarks.examples.networks import Images, Text
from benchmarks.examples.ratings import Recommender
from benchmarks.examples.scores import Scores, gap, is_error
from benchmarks.examples.tables import Energy, Occupancy

DOWNLOADS = Path(__file__).resolve().parents[3] / "shared" / "data"
HEADER = ["Example", "Metric", "Naive", "Alone", "Pooled", "Federated", "Gap", "With DP"]


class Study(Protocol):
    def naive(self) -> Scores: ...

    def pooled(self, seed: int) -> Scores: ...

    def alone(self, seed: int) -> list[Scores]: ...

    def score(self, trained: Trained) -> Scores: ...


# Each example's downloads, its study, and its number of runs: more where the test is small.
STUDIES = {
    "energy": ("citylearn-2022", Energy, 3),
    "occupancy": ("occupancy", Occupancy, 3),
    "images": ("breastmnist", Images, 5),
    "text": ("banking77", Text, 1),
    "recommender": ("itm-rec", Recommender, 1),
}


def report(example: Example, study: Study, runs: int, private_runs: int) -> str:
    """Prints the example's rows, and returns how many updates the defence rejected."""
    plain = [example.without_privacy(seed) for seed in range(runs)]
    private = [example.as_shipped(number) for number in range(private_runs)]
    federated, with_privacy = list(map(study.score, plain)), list(map(study.score, private))
    pooled, alone = [study.pooled(seed) for seed in range(runs)], study.alone(0)
    for metric, naive in study.naive().items():
        print_row(
            example.folder.name,
            metric,
            figure(metric, naive),
            ", ".join(figure(metric, scores[metric]) for scores in alone),
            summary(metric, pooled),
            summary(metric, federated),
            gap(metric, *(np.mean([scores[metric] for scores in each]) for each in (federated, pooled))),
            summary(metric, with_privacy),
        )
    rejected, updates = np.sum([(job.rejected, job.updates) for job in plain + private], axis=0)
    return f"{example.folder.name} {rejected} of {updates}"


def figure(metric: str, value: float) -> str:
    return f"{value:.3f}" if is_error(metric) else f"{value:.1f}"


def summary(metric: str, runs: Sequence[Scores]) -> str:
    """The mean, and its standard error where that shows."""
    if not (values := [scores[metric] for scores in runs]):
        return "not run"
    error = figure(metric, np.std(values, ddof=1) / np.sqrt(len(values)) if len(values) > 1 else 0)
    return figure(metric, np.mean(values)) + (f" ± {error}" if float(error) else "")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--example", action="append", choices=STUDIES, help="by default, all")
    parser.add_argument("--downloads", type=Path, default=DOWNLOADS, help="has a folder for each data set")
    parser.add_argument("--runs", type=int, help="without DP; by default 1 to 5")
    parser.add_argument("--private-runs", type=int, default=1, help="of the manifest as it is shipped")
    options = parser.parse_args()
    print_row(*HEADER)
    print_row(*["---"] * len(HEADER))
    rejections = []
    for name in options.example or STUDIES:
        source, study, runs = STUDIES[name]
        if not (downloads := options.downloads / source).is_dir():
            print(f"skipped {name}: it needs {downloads}")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            example = Example(name, downloads, Path(scratch))
            rejections.append(report(example, study(example), options.runs or runs, options.private_runs))
    print(f"\nHonest updates rejected: {'; '.join(rejections)}")


if __name__ == "__main__":
    main()
