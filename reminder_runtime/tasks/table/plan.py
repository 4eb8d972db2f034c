"""What the sites agreed on. It is also the content of preprocessing.json."""

from itertools import accumulate
from typing import Final, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from reminder_runtime.api.base import Model
from reminder_runtime.vectors import Vector

MODEL_FILE: Final = "model.safetensors"
PLAN_FILE: Final = "preprocessing.json"
OTHER_CLASS: Final = "(other)"
MAX_GLORE_INPUTS: Final = 500
"""An update grows with the square of this."""

Filling = Literal["mean", "median", "knn", "regression", "multiple", "dropRow"]


class Window(Model):
    """The range that holds nearly all of a column's values."""

    low: float
    high: float
    knee: float | None = None
    """For a heavy tail: x is replaced by asinh(x / knee) before anything else, `low` and `high` included."""

    @property
    def middle(self) -> float:
        return self.low / 2 + self.high / 2

    @property
    def reach(self) -> float:
        return self.high / 2 - self.low / 2

    def compressed(self, numbers: Vector) -> Vector:
        with np.errstate(over="ignore"):
            return numbers if self.knee is None else np.arcsinh(numbers / self.knee)

    def clipped(self, numbers: Vector) -> Vector:
        return np.clip(self.compressed(numbers), self.low, self.high)

    def positions(self, numbers: Vector) -> Vector:
        """From -1 at `low` to 1 at `high`."""
        return np.clip((self.clipped(numbers) - self.middle) / self.reach, -1, 1)


class Number(Model):
    type: Literal["number"] = "number"
    name: str
    window: Window
    center: float
    scale: float = Field(gt=0)
    indicator: bool = False
    """Whether a second input tells the model that the value is missing."""
    hidden: list[float] = Field(default=[])
    """Values that stand for a missing one, such as a cholesterol of 0."""
    missing: Filling = "mean"
    """How a gap is filled. `dropRow` keeps its row out of training, and takes the mean in prediction."""
    outliers: Literal["clip", "impute", "dropRow"] | None = None
    """The rule for a value outside the window. With none, and in prediction with `dropRow`, it is clipped."""
    median: float | None = None
    possible: Window | None = None
    """Where noise hid the tails: how far the sites' values may reach, in the column's own unit."""

    @property
    def width(self) -> int:
        return 1 + self.indicator


class Category(Model):
    type: Literal["category"] = "category"
    name: str
    categories: list[str]
    """One input each. A missing or unknown value sets none of them."""
    required: bool = False
    """Whether a row in which it is missing is kept out of training."""

    @property
    def width(self) -> int:
        return len(self.categories)


class Classes(Model):
    type: Literal["classes"] = "classes"
    name: str
    classes: dict[str, list[str]] = Field(min_length=2)
    """Each class with its values, in the order of the model's outputs. One with no values takes the rest."""


class Preparation(Model):
    """What the rules need beyond single columns. Tables have one column per number, in its deviations."""

    drop_duplicates: bool = False
    covariance: list[list[float]] = Field(default=[])
    """For `regression` and `multiple`. The target's columns follow those of the numbers."""
    target_means: list[float] = Field(default=[])
    prototypes: list[list[float]] = Field(default=[])
    """For KNN: means of similar rows, which stand in for the neighbors."""


class Plan(Model):
    format_version: Literal[1] = 1
    model: Literal["linear", "mlp", "glore", "similarity"]
    hidden_units: int = Field(default=64, ge=2, le=64)
    """Of an mlp. A site's student has fewer."""
    features: list[Number | Category] = Field(min_length=1)
    target: Number | Classes
    column_order: list[str] | None
    """The files' columns, if they are the same at all sites. It names those of a file with no header."""
    twins: list[str] = Field(default=[])
    """Folded names that two columns share at half of the sites. Such a column must be spelled exactly."""
    missing: list[str]
    """The sites' own markers for a missing value."""
    sites: int = Field(ge=1)
    typical_rows: float = Field(gt=0)
    """The rows of the median site, from which all sites derive the length of a round's step."""
    notes: list[str]
    exact: bool = False
    """Inputs keep double precision, and are not bounded."""
    preparation: Preparation = Preparation()

    @model_validator(mode="after")
    def _rules_have_their_tables(self) -> Self:
        rules, tables, width = {each.missing for each in self.numbers}, self.preparation, len(self.numbers)
        if "knn" in rules and np.shape(tables.prototypes)[1:] != (width,):
            raise ValueError("the prototypes do not fit the columns")
        if rules & {"regression", "multiple"}:
            if np.shape(tables.covariance) != (width + len(tables.target_means),) * 2:
                raise ValueError("the covariance does not fit the columns")
            # Its error is a ValueError.
            np.linalg.cholesky(tables.covariance)
        return self

    @property
    def numbers(self) -> list[Number]:
        return [feature for feature in self.features if isinstance(feature, Number)]

    @property
    def starts(self) -> list[int]:
        """Each feature's first input."""
        return list(accumulate((feature.width for feature in self.features[:-1]), initial=0))

    @property
    def number_inputs(self) -> list[int]:
        """Where the values of `numbers` are among the inputs."""
        pairs = zip(self.features, self.starts, strict=True)
        return [start for feature, start in pairs if isinstance(feature, Number)]

    @property
    def inputs(self) -> int:
        return sum(feature.width for feature in self.features)

    @property
    def outputs(self) -> int:
        """One for a number, and for the log-odds of the second of two classes."""
        classes = len(self.target.classes) if isinstance(self.target, Classes) else 0
        return classes if classes > 2 else 1
