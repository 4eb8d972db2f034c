"""Dense layers with ReLU between them, over one flat vector.

The linear model is a single layer. So is the similarity model, but over the rows' signatures.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import safetensors.numpy

from reminder_runtime.tasks.table.plan import MODEL_FILE, PLAN_FILE, Plan
from reminder_runtime.tasks.table.similarity import Signatures
from reminder_runtime.vectors import Matrix, Vector

_BLOCK_ROWS = 8192


class Network:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        hidden = [plan.hidden_units] if plan.model == "mlp" else []
        self._signatures = Signatures(plan) if plan.model == "similarity" else None
        width = self._signatures.width if self._signatures else plan.inputs
        self._shapes = [(after, before) for before, after in pairwise([width, *hidden, plan.outputs])]
        self.parameters = np.zeros(sum(after * (before + 1) for after, before in self._shapes), np.float32)
        self._layers = list(self._views(self.parameters))

    def initialize(self) -> None:
        """Zero for the last layer. The hidden one starts at random, the same in every job."""
        random = np.random.default_rng(0)
        for weight, bias in self._layers[:-1]:
            # Opposite pairs of units, so that the network can be linear from the start.
            half = random.normal(0, 0.7 * weight.shape[1] ** -0.5, ((len(weight) + 1) // 2, weight.shape[1]))
            weight[:] = np.concatenate([half, -half])[: len(weight)]
            bias[:] = random.normal(0, 0.35, len(bias))

    def tensors(self) -> dict[str, Matrix]:
        """Named as by torch's Linear, or by Sequential(Linear, ReLU, Linear)."""
        prefixes = [""] if len(self._layers) == 1 else ["0.", "2."]
        return (self._signatures.tensors() if self._signatures else {}) | {
            prefix + name: tensor
            for prefix, layer in zip(prefixes, self._layers, strict=True)
            for name, tensor in zip(("weight", "bias"), layer, strict=True)
        }

    def files(self, without: Sequence[str] = ()) -> dict[str, bytes]:
        """What `reminder predict` reads."""
        tensors = {name: tensor for name, tensor in self.tensors().items() if name not in without}
        preprocessing = self._plan.model_dump_json(indent=2).encode() + b"\n"
        # A warm start must be sure that the two belong together.
        bond = {PLAN_FILE: hashlib.sha256(preprocessing).hexdigest()}
        return {MODEL_FILE: safetensors.numpy.save(tensors, bond), PLAN_FILE: preprocessing}

    def leading(self, last: Sequence[str]) -> Vector:
        """A view of the parameters before these tensors, which must be the last ones."""
        return self.parameters[: len(self.parameters) - sum(self.tensors()[name].size for name in last)]

    def load_tensors(self, tensors: Mapping[str, Matrix]) -> None:
        own = self.tensors()
        if {name: each.shape for name, each in tensors.items()} != {n: t.shape for n, t in own.items()}:
            raise ValueError("the tensors do not fit the plan")
        for name, tensor in own.items():
            tensor[:] = tensors[name]

    def forward(self, inputs: Matrix) -> list[Matrix]:
        """Each layer's input, and last the output."""
        activations = [self._signatures.of(inputs) if self._signatures else inputs]
        for weight, bias in self._layers[:-1]:
            activations.append(np.maximum(activations[-1] @ weight.T + bias, 0))
        weight, bias = self._layers[-1]
        return [*activations, activations[-1] @ weight.T + bias]

    def outputs(self, inputs: Matrix) -> Matrix:
        """For any number of rows, without holding all their activations."""
        blocks = np.split(inputs, range(_BLOCK_ROWS, len(inputs), _BLOCK_ROWS))
        return np.concatenate([self.forward(block)[-1] for block in blocks], dtype=float)

    def gradient(self, activations: list[Matrix], errors: Matrix, clip: float | None) -> Vector:
        """The sum of the records' clipped gradients, given each loss's gradient at the output.

        A record's gradient in a layer is the outer product of the layer's error and input, so its norm is
        the product of theirs (Goodfellow 2015, arXiv:1510.01799), and it need never be formed.
        """
        deltas = [errors]
        for (weight, _), active in zip(self._layers[:0:-1], activations[:0:-1], strict=True):
            deltas.insert(0, (deltas[0] @ weight) * (active > 0))
        if clip is not None:
            squares = sum(_squares(d) * (_squares(a) + 1) for d, a in zip(deltas, activations, strict=True))
            factors = (clip / np.maximum(np.sqrt(squares), clip))[:, None]
            deltas = [delta * factors for delta in deltas]
        parts = []
        for delta, active in zip(deltas, activations, strict=True):
            parts += [np.dot(delta.T, active).ravel(), np.add.reduce(delta)]
        return np.concatenate(parts, dtype=np.float32)

    def _views(self, flat: Vector) -> Iterator[tuple[Matrix, Vector]]:
        start = 0
        for after, before in self._shapes:
            end = start + after * before
            yield flat[start:end].reshape(after, before), flat[end : end + after]
            start = end + after


def probabilities(outputs: Matrix) -> Matrix:
    """One column per class."""
    logits = np.hstack([np.zeros_like(outputs), outputs]) if outputs.shape[1] == 1 else outputs
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Matrix = odds / odds.sum(axis=1, keepdims=True)
    return shares


def _squares(matrix: Matrix) -> Vector:
    squares: Vector = np.vecdot(matrix, matrix)
    return squares
