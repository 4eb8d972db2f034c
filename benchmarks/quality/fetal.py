"""The paper's eight scenarios, on the fetal data over five sites."""

from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.quality.jobs import Outcome, Study, Treatment, mean_and_error, print_table, run
from benchmarks.quality.noise import BAD_SITE, NOISE
from reminder_runtime.api.read import ReadOptions
from reminder_runtime.data.reading import read_table
from reminder_runtime.errors import InputError
from reminder_runtime.vectors import Matrix

# The 21 measurements, and the target. CLASS and its ten indicators are a second diagnosis.
COLUMNS = (
    *("LB", "AC", "FM", "UC", "ASTV", "MSTV", "ALTV", "MLTV", "DL", "DS", "DP"),
    *("Width", "Min", "Max", "Nmax", "Nzeros", "Mode", "Mean", "Median", "Variance", "Tendency", "NSP"),
)
LEVELS = {"none": "off", "record": "epsilon 8"}
MODELS = "linear", "mlp", "similarity"
TREATMENTS: tuple[Treatment, ...] = "untreated", "treat: false", "defaults"


def fetal_rows(data: Path) -> Matrix:
    table = read_table(data / "cardiotocography" / "CTG.csv", ReadOptions())
    rows = np.column_stack([table.column(name).numbers for name in COLUMNS])
    return rows[~np.isnan(rows[:, -1])]


def spoiled(clean: Study) -> Study:
    """Its second test is the first with the faults in cells that the sound sites have."""
    random = np.random.default_rng([clean.seed, 1])
    sites = {name: NOISE[name].on_rows(rows, random) for name, rows in clean.sites.items()}
    [test], usual = clean.tests, [noise for name, noise in NOISE.items() if name != BAD_SITE]
    faulty = test.copy()
    for at, noise in enumerate(usual):
        faulty[at :: len(usual), :-1] = noise.on_cells(test[at :: len(usual), :-1], random)
    return replace(clean, sites=sites, tests=[test, faulty])


class Scenarios:
    def __init__(self, data: Path, seeds: range) -> None:
        rows = fetal_rows(data)
        self._clean = [Study.dealt(COLUMNS, rows, seed) for seed in seeds]
        self._noisy = [spoiled(study) for study in self._clean]
        self._jobs = cache(self._run)

    def report(self) -> None:
        commonest = np.mean([100 * np.mean(study.tests[0][:, -1] == 1) for study in self._clean])
        print(f"The commonest class scores {commonest:.1f}.")
        self._selection()
        self._accuracy()
        self._measures()
        self._features()
        self._sites_alone()

    def _run(self, model: str, level: str, treatment: Treatment, keep: int | None) -> list[Outcome]:
        return [run(study, model, level, treatment, keep) for study in self._noisy]

    def _selection(self) -> None:
        rows = []
        for level, privacy in LEVELS.items():
            profiles = [each.profile for each in self._jobs("linear", level, "defaults", None)]
            counts = Counter(site for profile in profiles for site in profile.exclusions)
            reason = next((each.exclusions[BAD_SITE] for each in profiles if BAD_SITE in each.exclusions), "")
            rows.append([privacy, f"{counts.pop(BAD_SITE, 0)} of {len(profiles)}", counts.total(), reason])
        header = ["DP", "Bad site dropped", "Others dropped", "A reason given"]
        print_table("Scenario 2: site selection (target: the bad site, and no other)", header, rows)

    def _accuracy(self) -> None:
        on_clean, on_faulty = [], []
        for level, privacy in LEVELS.items():
            for model in MODELS:
                found = np.array(
                    [[job.accuracies for job in self._jobs(model, level, t, None)] for t in TREATMENTS]
                )
                ideal = np.array(
                    [run(study, model, level, "defaults").accuracies[0] for study in self._clean]
                )
                for rows, (raw, mild, full) in (on_clean, found[..., 0]), (on_faulty, found[..., 1]):
                    rows.append(
                        [privacy, model, raw.mean(), mild.mean(), full.mean(), mean_and_error(full - raw)]
                    )
                on_clean[-1] += [ideal.mean(), mean_and_error(found[-1, :, 0] - ideal)]
        header = ["DP", "Model", *TREATMENTS, "Gain"]
        print_table(
            "Scenarios 4, 6 and 8: accuracy (targets: +10, or +7 for similarity; within 2 of clean)",
            [*header, "Clean data", "Against clean"],
            on_clean,
        )
        print_table("The same models on test rows that have the sound sites' faults", header, on_faulty)

    def _measures(self) -> None:
        dimensions, rows = ("completeness", "uniqueness", "consistency", "outliers"), []
        for level, privacy in LEVELS.items():
            profiles = [each.profile for each in self._jobs("linear", level, "defaults", None)]
            stages = {"before": [p.before for p in profiles], "after": [p.after for p in profiles]}
            for stage, scores in stages.items():
                found = [[m.score for each in scores if (m := each.measures[name])] for name in dimensions]
                rows.append([privacy, stage, *(f"{np.mean(f):.2f}" if f else "not measured" for f in found)])
        print_table("Scenario 5: the profile's scores", ["DP", "Treatment", *dimensions], rows)

    def _features(self) -> None:
        rows = []
        for level, privacy in LEVELS.items():
            for keep in None, 15, 10:
                jobs = self._jobs("linear", level, "defaults", keep)
                dropped = Counter(a.name for job in jobs for a in job.profile.attributes if a.dropped)
                usually = [name for name, count in dropped.most_common() if 2 * count > len(jobs)]
                accuracy = np.mean([job.accuracies[0] for job in jobs])
                seconds = f"{np.mean([job.seconds for job in jobs]):.2f}"
                rows.append([privacy, keep or "all", accuracy, seconds, ", ".join(usually)])
        header = ["DP", "features.keep", "Accuracy", "CPU s", "Dropped in most runs"]
        print_table("Scenarios 3 and 7: feature selection, with the linear model", header, rows)

    def _sites_alone(self) -> None:
        rows = [
            [privacy, treatment, *(self._alone(site, level, treatment) for site in NOISE)]
            for level, privacy in LEVELS.items()
            for treatment in ("untreated", "defaults")
        ]
        print_table("Scenario 1: each site alone, with the linear model", ["DP", "Treatment", *NOISE], rows)

    def _alone(self, site: str, level: str, treatment: Treatment) -> float | str:
        try:
            jobs = [run(study.only(site), "linear", level, treatment) for study in self._noisy]
        except InputError:
            return "refused"
        return float(np.mean([job.accuracies[0] for job in jobs]))


def report(data: Path, seeds: range) -> None:
    Scenarios(data, seeds).report()
