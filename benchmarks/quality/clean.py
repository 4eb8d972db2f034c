"""What the defaults cost on data to which no fault was added."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer

from benchmarks.quality.fetal import COLUMNS, LEVELS, fetal_rows
from benchmarks.quality.jobs import Study, mean_and_error, print_table, run
from reminder_runtime.vectors import Matrix

HOSPITALS = "cleveland", "hungarian", "switzerland", "va"


def studies(data: Path) -> dict[str, Callable[[int], Study]]:
    heart = [np.genfromtxt(data / "heart-disease" / f"processed.{n}.data", delimiter=",") for n in HOSPITALS]
    heart = [np.column_stack([rows[:, :-1], rows[:, -1] > 0]) for rows in heart]
    cancer = np.column_stack(load_breast_cancer(return_X_y=True))
    rooms = np.loadtxt(data / "occupancy" / "datatest.txt", delimiter=",", skiprows=1, usecols=range(2, 8))
    return {
        "Fetal": partial(Study.dealt, COLUMNS, fetal_rows(data)),
        "Heart": partial(Study.of, _numbered(heart[0]), heart),
        "Breast cancer": partial(Study.dealt, _numbered(cancer), cancer),
        "Occupancy": partial(Study.dealt, _numbered(rooms), rooms),
    }


def report(data: Path, seeds: range) -> None:
    rows = []
    for name, study in studies(data).items():
        for (level, privacy), model in product(LEVELS.items(), ("linear", "similarity")):
            plain, treated = (
                [run(study(seed), model, level, treatment) for seed in seeds]
                for treatment in ("treat: false", "defaults")
            )
            before, after = (np.array([job.accuracies[0] for job in jobs]) for jobs in (plain, treated))
            change = mean_and_error(after - before)
            dropped = sum(len(job.profile.exclusions) for job in treated)
            rows.append([name, privacy, model, before.mean(), after.mean(), change, dropped])
    header = ["Data", "DP", "Model", "treat: false", "defaults", "Change", "Sites dropped"]
    print_table("Clean data (target: a change of -0.5 or better)", header, rows)


def _numbered(rows: Matrix) -> list[str]:
    return [f"x{at}" for at in range(rows.shape[1])]
