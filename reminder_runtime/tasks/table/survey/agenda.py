"""What the survey is to ask: what the job does not declare, as far as the noise lets it be learned."""

import json
import math

from reminder_runtime.api.job import Differential
from reminder_runtime.api.table import Column, TableTask
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table.columns import Columns
from reminder_runtime.tasks.table.names import listed
from reminder_runtime.tasks.table.plan import Window

# The least ratios of rows to noise, with the allowance split evenly over the columns.
# On the heart and breast-cancer data, a model with undeclared columns had the log loss of a coin at 1.1 to
# 1.4, and measuring the moments stopped paying at about 0.7.
LEAST_FOR_TYPES = 1.5
LEAST_FOR_MOMENTS = 1.0
# Two even classes were found in half of the runs at 10, and in none at 5.
LEAST_FOR_CLASSES = 7.0
# A column with no bounds reaches this many deviations from its declared mean.
_REACH = 5
# What a column needs of the allowance, beside one of which nothing is known.
_MOMENTS_NEED, _LABELS_NEED = 0.5, 3.0


class Agenda:
    def __init__(
        self, task: TableTask, columns: Columns, settings: Differential, clarity: float, *, profiles: bool
    ) -> None:
        """With `profiles`, declared columns are measured too, as they are wherever that is free."""
        measures_all = profiles or math.isinf(clarity)
        names = columns.features + [columns.target] * (task.kind == "regression")
        declared = {name: columns.declared(name) for name in names}
        self.finds_classes = task.kind == "classification" and task.classes is None
        self.windows = {name: window for name in names if (window := _window(declared[name]))}
        """The numbers whose range is declared."""
        self.wordy = [name for name in names if declared[name].is_category]
        """The declared categories."""
        self.unknown = [name for name in names if name not in self.windows and name not in self.wordy]
        self.measured = [name for name in self.windows if measures_all or declared[name].mean is None]
        """Those of `windows` whose moments are asked for."""
        self.notes: list[str] = []
        self.hidden: list[str] = []
        """Left out, as they are not declared and cannot be learned."""

        unlisted = [name for name in self.wordy if declared[name].categories is None]
        each = clarity / math.sqrt(len(self.unknown + unlisted + self.measured) or 1)
        if each < LEAST_FOR_TYPES:
            self.hidden = self.unknown + unlisted
        elif settings.level == "site":
            self.hidden = unlisted
        lacks_classes = self.finds_classes and clarity < LEAST_FOR_CLASSES
        if lacks_classes or columns.target in self.hidden or 2 * len(self.hidden) > len(names):
            raise _refusal(self.hidden, self.finds_classes, settings)
        self.unknown, self.wordy, unlisted = (
            [name for name in group if name not in self.hidden]
            for group in (self.unknown, self.wordy, unlisted)
        )
        if self.hidden:
            self.notes.append(
                f"Left out, as privacy noise would hide their types and scales: {listed(self.hidden)}. "
                "To use one, give its min and max, or its categories, in task.table.columns."
            )
        if self.measured and each < LEAST_FOR_MOMENTS:
            self.notes.append(
                f"Scaled by their bounds alone, as privacy noise would hide more: {listed(self.measured)}. "
                "For a better model, give each its mean and deviation in task.table.columns."
            )
            self.measured = []

        need = len(self.unknown) + _LABELS_NEED * len(unlisted) + _MOMENTS_NEED * len(self.measured)
        self.part = 1 if measures_all else min(1, math.sqrt(need / len(names)))
        """Of the columns' allowance. The root splits the saving between the other columns and training."""
        self.is_empty = not (need or self.finds_classes or measures_all)


def _window(column: Column) -> Window | None:
    low, high = column.min, column.max
    if column.mean is not None and column.deviation is not None:
        low = column.mean - _REACH * column.deviation if low is None else low
        high = column.mean + _REACH * column.deviation if high is None else high
    return None if low is None or high is None else Window(low=low, high=high)


def _refusal(hidden: list[str], finds_classes: bool, settings: Differential) -> InputError:
    lost, example = [], []
    if hidden:
        lost.append(f"the types and scales of {listed(hidden)}")
        name = json.dumps(hidden[0], ensure_ascii=False)
        example.append(f"`columns: {{{name}: {{min: 0, max: 100}}}}` (or `{{categories: [a, b]}}`)")
    if finds_classes:
        lost.append("the target's classes")
        example.append('`classes: {healthy: ["0"], ill: ["1"]}`')
    more = "add sites, or use level: record" if settings.level == "site" else "or add sites or rows"
    return InputError(
        f"At level {settings.level} and epsilon {settings.epsilon:g}, privacy noise would hide "
        f"{', and '.join(lost)}. Declare them under task.table, which costs no privacy, as in "
        f"{' and '.join(example)}. Otherwise raise privacy.differential.epsilon, {more}."
    )
