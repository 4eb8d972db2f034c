"""Rows saved as sites' files, trained on by the real survey and round, and scored as `predict` would."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec
from reminder_runtime.api.read import ReadOptions
from reminder_runtime.simulation.play import play
from reminder_runtime.simulation.population import Population, Setting
from reminder_runtime.simulation.trial import Trial
from reminder_runtime.tasks import job_task
from reminder_runtime.tasks.table.prediction import Predictor
from reminder_runtime.tasks.table.quality.profile import Profile
from reminder_runtime.vectors import Matrix

Treatment = Literal["untreated", "treat: false", "defaults"]
"""Even `treat: false` fills gaps with the mean and pulls in far values. `untreated` takes that away too."""


@dataclass(frozen=True)
class Study:
    """In every matrix the last column is the class."""

    columns: Sequence[str]
    sites: Mapping[str, Matrix]
    tests: Sequence[Matrix]
    """Rows that no site has."""
    seed: int

    @classmethod
    def of(cls, columns: Sequence[str], sites: Sequence[Matrix], seed: int) -> "Study":
        """Withholds a fifth of each site's rows."""
        random = np.random.default_rng(seed)
        parts = [np.split(random.permutation(rows), [len(rows) // 5]) for rows in sites]
        kept = {f"site-{at + 1}": rows for at, (_, rows) in enumerate(parts)}
        return cls(columns, kept, [np.vstack([withheld for withheld, _ in parts])], seed)

    @classmethod
    def dealt(cls, columns: Sequence[str], rows: Matrix, seed: int) -> "Study":
        return cls.of(columns, np.array_split(np.random.default_rng(seed).permutation(rows), 5), seed)

    def only(self, site: str) -> "Study":
        return replace(self, sites={site: self.sites[site]})


@dataclass(frozen=True)
class Outcome:
    accuracies: list[float]
    """In points, on each of the study's tests."""
    profile: Profile
    seconds: float
    """Of CPU, for all the rounds of all the parties."""


def run(study: Study, model: str, level: str, treatment: Treatment, keep: int | None = None) -> Outcome:
    if treatment == "untreated":
        zeroed = {name: np.nan_to_num(rows) for name, rows in study.sites.items()}
        study = replace(study, sites=zeroed, tests=[np.nan_to_num(rows) for rows in study.tests])
    classes = np.unique(np.concatenate([rows[:, -1] for rows in study.sites.values()]))
    task = {
        "target": study.columns[-1],
        "classes": {f"{each:g}": [f"{each:g}"] for each in classes},
        "model": model,
        "columns": _as_found(study) if treatment == "untreated" else {},
    }
    spec = JobSpec.model_validate(
        {
            "clients": {"selector": {}},
            "dataset": "data",
            "task": {"table": task},
            "privacy": {"differential": {"level": level}, "minContributors": min(3, len(study.sites))},
            "quality": {"treat": treatment == "defaults", "features": {"keep": keep}},
        }
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        datasets = {
            site: Dataset(name="data", path=str(_save(folder / f"{site}.csv", study.columns, rows)))
            for site, rows in study.sites.items()
        }
        population = Population(Setting(spec, datasets, seed=study.seed))
        start = time.process_time()
        _, weights = play(population, Trial(favoured=False))
        seconds = time.process_time() - start
        for file, content in job_task(spec).export(population.plan, weights).items():
            (folder / file).write_bytes(content)
        predictor, accuracies = Predictor(folder), []
        for rows in study.tests:
            table = predictor.read(_save(folder / "test.csv", study.columns, rows), ReadOptions())
            accuracies.append(
                100 * float(np.mean(classes[predictor.outputs(table).argmax(1)] == rows[:, -1]))
            )
    return Outcome(accuracies, Profile.model_validate_json(population.review.files["quality.json"]), seconds)


def mean_and_error(values: Sequence[float]) -> str:
    return f"{np.mean(values):+.1f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.1f}"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in header, ["---"] * len(header), *rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def _as_found(study: Study) -> dict[str, dict[str, float]]:
    """Declarations that make the job scale each column by its plain mean and deviation."""
    pooled = np.vstack(list(study.sites.values()))
    return {
        name: {"mean": values.mean(), "deviation": values.std() or 1.0}
        for name, values in zip(study.columns[:-1], pooled[:, :-1].T, strict=True)
    }


def _save(path: Path, columns: Sequence[str], rows: Matrix) -> Path:
    np.savetxt(path, rows, "%.10g", ",", header=",".join(columns), comments="")
    path.write_text(path.read_text().replace("nan", ""))
    return path
