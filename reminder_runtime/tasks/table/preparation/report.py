"""What the job's owner, and whoever predicts, is told of the rules."""

from collections.abc import Iterator, Sequence

import numpy as np

from reminder_runtime.data.table import Table
from reminder_runtime.tasks.table.names import listed
from reminder_runtime.tasks.table.plan import Category, Number, Plan
from reminder_runtime.tasks.table.preparation import cells
from reminder_runtime.tasks.table.preparation.policy import JOINT
from reminder_runtime.tasks.table.quality.profile import Rule

_FILLINGS = {
    "median": "the median",
    "knn": "the nearest prototypes",
    "regression": "regression on the other columns",
    "multiple": "multiple imputation",
}


def notes(before: Plan, after: Plan) -> Iterator[str]:
    numbers, kept = after.numbers, {feature.name for feature in after.features}
    required = [feature for feature in after.features if isinstance(feature, Category) and feature.required]
    findings: dict[str, Sequence[Number | Category]] = {
        "Left out by quality.rules": [feature for feature in before.features if feature.name not in kept],
        "Outliers are pulled in": [n for n in numbers if n.outliers == "clip"],
        "Outliers count as missing": [n for n in numbers if n.outliers == "impute"],
        "Rows with an outlier are not trained on": [n for n in numbers if n.outliers == "dropRow"],
        "Rows with a gap are not trained on": [*(n for n in numbers if n.missing == "dropRow"), *required],
    }
    for rule, words in _FILLINGS.items():
        findings[f"Gaps are filled by {words}"] = [n for n in numbers if n.missing == rule]
    for text, features in findings.items():
        if features:
            yield f"{text}: {listed([feature.name for feature in features])}."
    if after.preparation.drop_duplicates:
        yield "Rows that repeat an earlier row of their site are not trained on."
    if after.exact and any(feature.missing in JOINT for feature in numbers):
        yield "The intervals take filled gaps as measured, and so are too narrow."


def rules(plan: Plan) -> list[Rule]:
    """For the profile. Clipping to the survey's wide window mends no outlier, and is not listed."""
    listing = [Rule(dimension="uniqueness", action="dropRow")] * plan.preparation.drop_duplicates
    for feature in plan.features:
        if isinstance(feature, Category):
            listing += [
                Rule(dimension="completeness", action="dropRow", column=feature.name)
            ] * feature.required
            continue
        listing.append(Rule(dimension="completeness", action=feature.missing, column=feature.name))
        if feature.outliers:
            listing.append(Rule(dimension="outliers", action=feature.outliers, column=feature.name))
    return listing


def altered_in(plan: Plan, table: Table) -> Iterator[str]:
    """A value that is set aside may be true, and one that is pulled in wrong. Whoever predicts must hear."""
    for feature in plan.numbers:
        if (column := table.column(feature.name)) is None:
            continue
        fate = "missing" if feature.outliers == "impute" else "the nearest of them"
        far = cells.outlying(feature, cells.values(feature, table))
        if feature.possible and feature.outliers != "impute":
            far &= (column.numbers < feature.possible.low) | (column.numbers > feature.possible.high)
        hidden = np.isin(column.numbers, feature.hidden)
        findings = {
            f"a value far outside those that the model learned from, which counts as {fate}": far,
            "a value that stands for a gap at the sites, which counts as missing": hidden,
        }
        for finding, found in findings.items():
            if len(rows := np.flatnonzero(found)):
                yield (
                    f"{table.where(rows[0])}: column {column.name!r} has {finding} "
                    f"({len(rows):,} of {table.rows:,} rows)."
                )
