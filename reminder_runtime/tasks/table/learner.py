"""A network bound to one site's rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from reminder_runtime.memories import Memory
from reminder_runtime.tasks.interface import Predictions, Schedule, Tuning
from reminder_runtime.tasks.table.local_layers import first_values
from reminder_runtime.tasks.table.network import Network, probabilities
from reminder_runtime.tasks.table.plan import Number, Plan
from reminder_runtime.tasks.table.preparation.lessons import Lessons
from reminder_runtime.tasks.table.tuning import default_tuning
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Indices, Matrix, Vector

# In the target's deviations. Past it the squared loss turns linear (Huber's), so training cannot diverge.
_LARGEST_ERROR = 3.0
_LEAST_PROBABILITY = 1e-12


class TableLearner:
    def __init__(
        self,
        plan: Plan,
        inputs: Matrix,
        targets: Vector,
        lessons: Lessons | None = None,
        local: Sequence[str] = (),
    ) -> None:
        self._plan = plan
        self._lessons = lessons or Lessons(plan, np.ones(len(inputs), bool))
        self._inputs = inputs
        self._targets = targets
        self._known = ~np.isnan(targets)
        self._taught = self._known & self._lessons.kept
        self._network = Network(plan)
        self._local = {name: self._network.tensors()[name] for name in local}
        self.local_size = sum(tensor.size for tensor in self._local.values())
        self._shared = self._network.leading(local)
        self.load_local({})

    def tuning(self, schedule: Schedule) -> Tuning:
        return default_tuning(self._plan, schedule)

    def load(self, weights: Weights) -> None:
        self._shared[:] = weights.parameters

    def weights(self) -> Weights:
        return Weights.of(self._shared.copy())

    def local(self) -> Memory:
        return {name: tensor.copy() for name, tensor in self._local.items()}

    def load_local(self, tensors: Memory) -> None:
        for name, tensor in self._local.items():
            tensor[:] = tensors[name] if name in tensors else first_values(tensor.shape)

    def files(self) -> Mapping[str, bytes]:
        return self._network.files()

    def gradient(self, rows: Indices, clip: float | None) -> Vector:
        rows = rows[self._taught[rows]]
        versions = self._lessons.versions
        inputs = self._lessons.drawn(rows, self._inputs.take(rows, axis=0))
        *activations, outputs = self._network.forward(inputs)
        errors = self._errors(inputs, outputs, self._targets[rows].repeat(versions))
        total = self._network.gradient(activations, errors, clip)
        # Each version of a row is clipped, so their mean is within the clip too.
        return total / versions if versions > 1 else total

    def descend(self, step: Vector) -> None:
        self._network.parameters -= step

    def predict(self, rows: Indices) -> Predictions:
        outputs = self._network.outputs(self._inputs[rows])
        target, targets, known = self._plan.target, self._targets[rows], self._known[rows]
        if isinstance(target, Number):
            numbers = target.center + target.scale * outputs
            distances = np.abs(np.nan_to_num(numbers[:, 0] - targets)) / target.scale
            bounded = np.minimum(distances, _LARGEST_ERROR)
            losses = bounded * (distances - bounded / 2)
            return Predictions("regression", losses, numbers, targets, target.center, target.scale)
        shares = probabilities(outputs)
        classes = np.where(known, targets, -1)
        right = np.maximum(shares[np.arange(len(rows)), classes.astype(np.intp)], _LEAST_PROBABILITY)
        return Predictions("classification", np.where(known, -np.log(right), 0), shares, classes)

    def _errors(self, inputs: Matrix, outputs: Matrix, targets: Vector) -> Matrix:
        """The gradient of each record's loss at the output."""
        target = self._plan.target
        if isinstance(target, Number):
            errors = outputs - ((targets - target.center) / target.scale)[:, None]
            return np.clip(errors, -_LARGEST_ERROR, _LARGEST_ERROR).astype(np.float32)
        if outputs.shape[1] == 1:
            # The logistic function, in a form that cannot overflow.
            return (np.tanh(outputs / 2) / 2 + (0.5 - targets[:, None])).astype(np.float32)
        errors = probabilities(outputs)
        errors[np.arange(len(targets)), targets.astype(np.intp)] -= 1
        return errors
