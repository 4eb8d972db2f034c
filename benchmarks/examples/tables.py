"""The two table examples' tests, and their baselines from scikit-learn."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.examples.jobs import Example, Trained
from benchmarks.examples.scores import Scores, accuracy, errors
from reminder_runtime.api.read import ReadOptions
from reminder_runtime.tasks.table.prediction import Predictor
from reminder_runtime.vectors import Matrix, Vector


class _Study:
    def __init__(self, example: Example) -> None:
        self._example = example
        self._test = example.data / "test.csv"
        self._inputs, self._targets = self._read([self._test])

    def _read(self, files: Sequence[Path]) -> tuple[Matrix, Vector]:
        """The inputs that the job has, and the target."""
        spec, table = self._example.spec, pa.concat_tables(map(pyarrow.csv.read_csv, files))
        task, columns = spec.task.table, []
        for name in table.column_names:
            values, declared = table[name].to_numpy()[:, None], task.columns.get(name)
            if declared and declared.categories:
                columns.append(values.astype(str) == declared.categories)
            elif name not in (task.target, *task.exclude, *spec.training.split.columns):
                columns.append(values)
        return np.hstack(columns).astype(float), table[task.target].to_numpy()

    def _outputs(self, results: Path) -> Matrix:
        predictor = Predictor(results)
        return predictor.outputs(predictor.read(self._test, ReadOptions()))


class Energy(_Study):
    def naive(self) -> Scores:
        """The last hour's load."""
        return errors(pyarrow.csv.read_csv(self._test)["load_1h_ago"].to_numpy(), self._targets)

    def pooled(self, seed: int) -> Scores:
        model = LinearRegression().fit(*self._read(self._example.files))
        return errors(model.predict(self._inputs), self._targets)

    def alone(self, seed: int) -> list[Scores]:
        """Each home forecasts its own load, so the homes are scored together."""
        files = self._example.files
        own = zip(files, np.split(self._inputs, len(files)), strict=True)
        forecasts = [LinearRegression().fit(*self._read([file])).predict(inputs) for file, inputs in own]
        return [errors(np.concatenate(forecasts), self._targets)]

    def score(self, trained: Trained) -> Scores:
        return errors(self._outputs(trained.results)[:, 0], self._targets)


class Occupancy(_Study):
    def naive(self) -> Scores:
        """Always empty."""
        return accuracy(np.zeros(len(self._targets)), self._targets)

    def pooled(self, seed: int) -> Scores:
        return self._fitted(self._example.files)

    def alone(self, seed: int) -> list[Scores]:
        return [self._fitted([file]) for file in self._example.files]

    def score(self, trained: Trained) -> Scores:
        return accuracy(self._outputs(trained.results).argmax(1), self._targets)

    def _fitted(self, files: Sequence[Path]) -> Scores:
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(*self._read(files))
        return accuracy(model.predict(self._inputs), self._targets)
