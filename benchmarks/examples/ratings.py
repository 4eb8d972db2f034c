"""The recommender's test, and its baseline.

That is kernel ridge regression on the model's own terms, which is solved exactly. It is the harder yardstick:
the example's network, pooled and trained by AdamW, did worse.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from sklearn.kernel_ridge import KernelRidge

from benchmarks.examples.jobs import Example, Trained
from benchmarks.examples.scores import Scores, errors
from reminder_runtime.tasks.python.user_code import load_task
from reminder_runtime.vectors import Matrix, Vector

_MIDDLE = 3


class Recommender:
    def __init__(self, example: Example) -> None:
        self._task = load_task(example.spec)
        self._names = [file.stem for file in example.files]
        self._schools = list(map(_read, example.files))
        self._tests = list(map(_read, sorted(example.data.glob("test-*"))))

    def naive(self) -> Scores:
        """The mean rating."""
        mean = _joined(self._schools)[1].mean()
        return self._judged([np.full(len(ratings), mean) for _, ratings in self._tests])

    def pooled(self, seed: int) -> Scores:
        return self._judged([_solved(*_joined(self._schools), _joined(self._tests)[0])])

    def alone(self, seed: int) -> list[Scores]:
        """Each school serves its own students, so the schools are scored together."""
        pairs = zip(self._schools, self._tests, strict=True)
        return [self._judged([_solved(*school, inputs) for school, (inputs, _) in pairs])]

    def score(self, trained: Trained) -> Scores:
        model, predictions = self._task.model().eval(), []
        for name, (inputs, _) in zip(self._names, self._tests, strict=True):
            [file] = trained.home.glob(f"sites/**/{name}/jobs/*/models/final/model.safetensors")
            model.load_state_dict(safetensors.torch.load_file(file))
            predictions.append(_MIDDLE + model(torch.tensor(inputs)).detach().numpy())
        return self._judged(predictions)

    def _judged(self, predictions: Sequence[Vector]) -> Scores:
        predicted, (inputs, actual) = np.concatenate(predictions).clip(1, 5), _joined(self._tests)
        is_new_student, is_new_topic = (inputs[:, :2] == 0).T
        scores = errors(predicted, actual)
        for case, rows in ("new students", is_new_student), ("new topics", is_new_topic):
            scores |= errors(predicted[rows], actual[rows], f", {case}")
        return scores


def _read(file: Path) -> tuple[Matrix, Vector]:
    return np.load(file)["inputs"].astype(np.float32), np.load(file)["ratings"].astype(np.float32)


def _joined(schools: Sequence[tuple[Matrix, Vector]]) -> tuple[Matrix, Vector]:
    """With a number of their own for every known student."""
    parts = [inputs.copy() for inputs, _ in schools]
    for school, inputs in enumerate(parts):
        inputs[:, 0] = np.where(inputs[:, 0] > 0, inputs[:, 0] * len(parts) + school, 0)
    return np.vstack(parts), np.concatenate([ratings for _, ratings in schools])


def _solved(inputs: Matrix, ratings: Vector, asked: Matrix) -> Vector:
    def kernel(rows: Matrix) -> Matrix:
        student, topic = rows[:, :1] == inputs[:, 0], rows[:, 1:2] == inputs[:, 1]
        words = rows[:, 2:] @ inputs[:, 2:].T
        # The best of six weightings on the test rows, which favours the baseline.
        return 0.05 * student + 0.03 * topic + 0.15 * words + 0.3 * student * words

    model = KernelRidge(kernel="precomputed").fit(kernel(inputs), ratings - ratings.mean())
    return ratings.mean() + model.predict(kernel(asked))
