"""A site's sums."""

import math
from collections.abc import Mapping

import numpy as np

from reminder_runtime.privacy.release import Noised, Release
from reminder_runtime.tasks.interface import Predictions, Schedule, Tuning
from reminder_runtime.tasks.table.glore.design import Design
from reminder_runtime.tasks.table.network import Network
from reminder_runtime.tasks.table.plan import Plan
from reminder_runtime.tasks.table.preparation.lessons import Lessons
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Indices, Matrix, Vector

# Whatever the plan says, a private row's squared length must be finite.
_LARGEST_INPUT = 1e6


class GloreLearner:
    def __init__(self, plan: Plan, inputs: Matrix, targets: Vector, lessons: Lessons | None = None) -> None:
        self._lessons = lessons or Lessons(plan, np.ones(len(inputs), bool))
        self._plan = plan
        self._inputs = inputs
        self._design = Design(plan)
        self._classes = np.nan_to_num(targets, nan=-1)
        self._typical_length = math.sqrt(len(plan.features) + 1)
        self._coefficients: Vector = np.zeros(self._design.width)

    def tuning(self, schedule: Schedule) -> Tuning:
        return Tuning(1.0, self._typical_length)

    def load(self, weights: Weights) -> None:
        self._coefficients = weights.parameters

    def weights(self) -> Weights:
        return Weights.of(self._coefficients.copy())

    def files(self) -> Mapping[str, bytes]:
        network = Network(self._plan)
        network.parameters[:] = self._design.as_layer(self._coefficients)
        return network.files()

    def update(self, rows: Indices, clip: float | None, release: Release) -> Noised:
        sums = self._design.joined(*self._sums(rows, clip))
        if clip is None:
            return release.vector(sums, math.inf, 1)
        noised = release.vector(sums, sensitivity(clip), 1)
        return Noised(np.append(noised.values, noised.deviation), noised.deviation)

    def gradient(self, rows: Indices, clip: float | None) -> Vector:
        return -self._sums(rows, clip)[0]

    def descend(self, step: Vector) -> None:
        self._coefficients = self._coefficients - step

    def predict(self, rows: Indices) -> Predictions:
        logits, classes = self._design.rows(self._inputs[rows]) @ self._coefficients, self._classes[rows]
        losses = np.where(classes < 0, 0, np.logaddexp(0, (1 - 2 * classes) * logits))
        return Predictions("classification", losses, _chance(np.outer(logits, [-1, 1])), classes)

    def _sums(self, rows: Indices, clip: float | None) -> tuple[Vector, Matrix]:
        rows = rows[(self._classes[rows] >= 0) & self._lessons.kept[rows]]
        versions = self._lessons.versions
        inputs = self._design.rows(self._lessons.drawn(rows, self._inputs[rows]))
        signs, counts = 2 * self._classes[rows].repeat(versions) - 1, np.ones(len(inputs))
        if clip is not None:
            # A long row counts for less. Its class has no say in that, so the fit is not pulled to one class.
            inputs = inputs.clip(-_LARGEST_INPUT, _LARGEST_INPUT)
            counts = np.minimum(1, clip**2 / np.einsum("ij,ij->i", inputs, inputs))
        margins = signs * (inputs @ self._coefficients)
        errors = counts / versions * _chance(-margins)
        return (signs * errors) @ inputs, (inputs.T * (errors * _chance(margins))) @ inputs


def sensitivity(clip: float) -> float:
    """The most that one row moves the sums.

    With an error e from 0 to 1, its gradient is at most e·clip long, and its matrix e(1 - e)·clip². The two
    together peak at e = 1, or at the one other maximum that they have from clip² = 8 on.
    """
    error = (3 - math.sqrt(max(1 - 8 / clip**2, 0))) / 4
    return clip * max(1, error * math.hypot(1, (1 - error) * clip))


def _chance(logits: Matrix) -> Matrix:
    """The logistic function, in a form that keeps its precision near 0."""
    chances: Matrix = np.exp(-np.logaddexp(0, -logits))
    return chances
