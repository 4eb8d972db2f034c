"""The built-in task for tables."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo

from reminder_runtime.api.base import Cell, Model, NumberAsText
from reminder_runtime.api.read import MAX_COLUMNS
from reminder_runtime.api.rules import rule

Key = Annotated[str, NumberAsText]


NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def label_order(label: str) -> tuple[int, float, str]:
    """Numbers by their size, and then words."""
    return (0, float(label), "") if NUMBER.fullmatch(label) else (1, 0, label.casefold().replace(" ", ""))


def _in_order(classes: dict[str, list[str]], info: ValidationInfo) -> dict[str, list[str]]:
    """Kubernetes does not keep the order in which a map was written, so nothing may depend on it."""
    positive = info.data.get("positive")
    names = sorted(classes, key=lambda name: (name == positive, min(map(label_order, classes[name])), name))
    return {name: classes[name] for name in names}


_Classes = Annotated[
    dict[Key, Annotated[list[Cell], Field(min_length=1)]],
    Field(min_length=2, max_length=1000),
    AfterValidator(_in_order),
]


class Column(Model):
    type: Literal["number", "category"] | None = None
    """How the model treats the column. By default, as most sites' values suggest."""
    min: float | None = None
    """A number's lowest plausible value. An input below it counts as this."""
    max: float | None = None
    """A number's highest plausible value. An input above it counts as this."""
    mean: float | None = None
    """A number's typical value, from public knowledge. It needs `deviation`, and need not be exact."""
    deviation: float | None = Field(default=None, gt=0)
    """A number's standard deviation, from public knowledge. It needs `mean`."""
    categories: list[Cell] | None = Field(default=None, min_length=1, max_length=1000)
    """A category's possible values. Any other counts as missing."""

    @property
    def is_number(self) -> bool:
        return self.type == "number" or (self.min, self.max, self.mean) != (None, None, None)

    @property
    def is_category(self) -> bool:
        return self.type == "category" or self.categories is not None

    @rule(
        "!((self.?type.orValue('') == 'number' || has(self.min) || has(self.max) || has(self.mean))"
        " && (self.?type.orValue('') == 'category' || has(dyn(self).categories)))",
        "a column is either a number, with min, max and mean, or a category, with categories",
    )
    def _has_one_type(self) -> bool:
        return not (self.is_number and self.is_category)

    @rule("!has(self.min) || !has(self.max) || self.min < self.max", "min must be less than max")
    def _bounds_are_in_order(self) -> bool:
        return self.min is None or self.max is None or self.min < self.max

    @rule("has(self.mean) == has(self.deviation)", "mean and deviation go together; give both or neither")
    def _has_both_moments(self) -> bool:
        return (self.mean is None) == (self.deviation is None)

    @rule(
        "!has(self.mean) || ((!has(self.min) || self.min <= self.mean)"
        " && (!has(self.max) || self.mean <= self.max))",
        "mean must lie between min and max",
    )
    def _mean_is_within_bounds(self) -> bool:
        values = [value for value in (self.min, self.mean, self.max) if value is not None]
        return self.mean is None or values == sorted(values)


class TableTask(Model):
    target: Cell
    """The column to predict."""
    kind: Literal["classification", "regression"] = "classification"
    """Whether the target is a class or a number."""
    positive: str | None = Field(default=None, max_length=1024)
    """The class that F1 and odds ratios are about. By default, the one with the higher values."""
    classes: _Classes | None = None
    """Each class, with the target's values that belong to it. An unlisted value is an error."""
    exclude: list[Cell] = Field(default=[], max_length=MAX_COLUMNS)
    """Columns that the model must not see."""
    columns: dict[Key, Column] = Field(default={}, max_length=MAX_COLUMNS)
    """Types, bounds, scales and categories, by column. What is declared costs no privacy."""
    model: Literal["linear", "mlp", "glore", "similarity"] = "linear"
    """Linear or logistic regression, one hidden layer, exact logistic regression, or patient similarity."""

    @rule(
        "!has(self.positive) || (has(dyn(self).classes) && dyn(self).classes[?self.positive].hasValue())",
        "positive must be one of the names in classes",
    )
    def _positive_is_a_class(self) -> bool:
        return self.positive is None or self.positive in (self.classes or ())

    @rule("!has(dyn(self).classes) || self.kind == 'classification'", "classes needs kind: classification")
    def _classes_need_classification(self) -> bool:
        return self.classes is None or self.kind == "classification"

    @rule(
        "self.model != 'glore' || (self.kind == 'classification'"
        " && (!has(dyn(self).classes) || size(dyn(self).classes) == 2))",
        "model: glore needs kind: classification, with two classes",
    )
    def _glore_has_two_classes(self) -> bool:
        return self.model != "glore" or (self.kind == "classification" and len(self.classes or ()) in (0, 2))

    @rule(
        "self.model != 'similarity' || self.kind == 'classification'",
        "model: similarity needs kind: classification; to predict a number, use linear or mlp",
    )
    def _similarity_scores_classes(self) -> bool:
        return self.model != "similarity" or self.kind == "classification"
