"""A user's model, bound to one site's rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm
from torch.utils._pytree import tree_map

from reminder_runtime.errors import InputError
from reminder_runtime.memories import Memory
from reminder_runtime.tasks.interface import Predictions, Schedule, Tuning
from reminder_runtime.tasks.python.gradients import Gradients
from reminder_runtime.tasks.python.layout import MODEL_FILE, Layout, as_file, as_tensor, state_of
from reminder_runtime.tasks.python.objective import Objective
from reminder_runtime.tasks.python.predictor import Predictor
from reminder_runtime.tasks.python.private_layers import check_layers, unchanged
from reminder_runtime.tasks.python.records import Batch, Records
from reminder_runtime.tasks.python.task import Task
from reminder_runtime.tasks.python.user_code import Level, build_model, calling, defines
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Indices, Vector

_SAMPLE_ROWS = 4
_PLAIN_RATE = 0.1
_LARGEST_PRIVATE_RATE = 0.5
# The deviation of the noise that a whole job may add to one parameter at one site.
# Small MLPs and CNNs did well between 0.2 and 0.35, at epsilon 2 and 8.
_NOISE_ALLOWED = 0.25


class TorchLearner:
    def __init__(
        self,
        task: Task,
        records: Records,
        layout: Layout,
        level: Level,
        batch_size: int,
        local_layers: Sequence[str] = (),
    ) -> None:
        self._task = task
        self._records = records
        self._layout = layout
        self._level = level
        self._batch_size = batch_size
        self._model = _seeded_model(task) if local_layers else build_model(task)
        Layout.of(self._model, local_layers).require(layout)
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._model.to(self._device)
        state = state_of(self._model)
        local = [state[entry.names[0]] for entry in layout.local if entry.role == "parameter"]
        self._parameters = [state[entry.names[0]] for entry in layout.having("parameter")] + local
        self.local_size = sum(parameter.numel() for parameter in local)
        self._first_local = self.local()
        self._float = self._parameters[0].dtype
        self._keep_state(first := layout.pack(state))
        self._objective = Objective(task, self._model)
        self._gradients = Gradients(self._objective, self._parameters, layout.dtype)
        self._training: bool | None = None
        check_layers(self._model, level)
        if not defines(task, "train"):
            self._set_mode(training=True)
            with unchanged(self._model, level):
                self._objective.study(self._sample())
            self.load(first)
            self.load_local({})

    def tuning(self, schedule: Schedule) -> Tuning:
        if not schedule.noise_multiplier:
            return Tuning(_PLAIN_RATE, clip=1.0)
        noise = schedule.noise_multiplier * math.sqrt(schedule.rounds * schedule.steps) / schedule.batch_size
        return Tuning(min(_LARGEST_PRIVATE_RATE, _NOISE_ALLOWED / noise), clip=1.0)

    def load(self, weights: Weights) -> None:
        state = state_of(self._model)
        for name, tensor in self._layout.unpack(weights).items():
            state[name].detach().copy_(tensor)
        self._keep_state(weights)

    def _keep_state(self, weights: Weights) -> None:
        """Copies of all but the parameters, so that the download that they are views of can be freed."""
        buffers, variances = weights.buffers.copy(), weights.variances.copy()
        self._loaded = Weights(buffers[:0], buffers, variances, weights.fixed)

    def weights(self) -> Weights:
        weights = self._layout.pack(state_of(self._model), self._loaded.fixed)
        # No noise covers the buffers, so under DP they go back as they came, whatever the model did.
        return weights if self._level == "none" else replace(self._loaded, parameters=weights.parameters)

    def local(self) -> Memory:
        state = state_of(self._model)
        return {
            entry.names[0]: state[entry.names[0]].detach().to("cpu", self._layout.dtype, copy=True).numpy()
            for entry in self._layout.local
        }

    def load_local(self, tensors: Memory) -> None:
        state = state_of(self._model)
        for entry in self._layout.local:
            name = entry.names[0]
            # No noise covers a buffer, which could carry a record into the next round's gradients.
            is_kept = name in tensors and (entry.role == "parameter" or self._level != "record")
            state[name].detach().copy_(as_tensor(tensors[name] if is_kept else self._first_local[name]))

    def files(self) -> Mapping[str, bytes]:
        return {MODEL_FILE: as_file(state_of(self._model))}

    def gradient(self, rows: Indices, clip: float | None) -> Vector:
        if not len(rows):
            return self._gradients.zeros().cpu().numpy()
        self._set_mode(training=True)
        if clip is not None:
            return self._gradients.clipped(self._batch(rows), clip).cpu().numpy()
        if len(rows) == 1:
            self._pause_batch_norm()
        return self._gradients.plain(self._batch(rows)).cpu().numpy()

    def descend(self, step: Vector) -> None:
        flat = as_tensor(step).to(self._device, self._layout.dtype)
        parts = flat.split_with_sizes([parameter.numel() for parameter in self._parameters])
        for parameter, part in zip(self._parameters, parts, strict=True):
            parameter.detach().sub_(part.view(parameter.shape))

    def predict(self, rows: Indices) -> Predictions:
        self._set_mode(training=False)
        size = self._batch_size
        with torch.no_grad():
            return self._predictor.predict(
                self._batch(rows[at : at + size]) for at in range(0, len(rows), size)
            )

    @cached_property
    def _predictor(self) -> Predictor:
        sample = self._sample()
        if defines(self._task, "train"):
            self._objective.study(sample)
        return Predictor(self._objective, sample, isolate=self._level == "record")

    def _sample(self) -> Batch:
        return self._batch(np.arange(_SAMPLE_ROWS) % self._records.count)

    def _batch(self, rows: Indices) -> Batch:
        batch: Batch = tree_map(self._place, self._records.batch(rows))
        return batch

    def _place(self, tensor: Tensor) -> Tensor:
        # NumPy and Python numbers arrive as float64, which a float32 model would refuse.
        return tensor.to(self._device, self._float if tensor.is_floating_point() else None)

    def _set_mode(self, training: bool) -> None:
        if self._training != training:
            with calling("model.train()"):
                self._model.train(training)
            self._training = training

    def _pause_batch_norm(self) -> None:
        """A lone row has no variance, so it is normalized by the running statistics."""
        for layer in self._model.modules():
            if isinstance(layer, _BatchNorm):
                layer.eval()
                self._training = None


def _seeded_model(task: Task) -> torch.nn.Module:
    """Sites whose local layers began apart would pull the shared ones in unrelated directions."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return build_model(task)


class OwnLoopLearner(TorchLearner):
    def train(self, rows: Indices) -> None:
        dataset = self._records.subset(rows)
        with calling("train()"):
            # The loop gets its model where its rows are, and may move both.
            self._model.cpu().train().zero_grad()
            result = self._task.train(self._model, dataset)  # type: ignore[func-returns-value]
        self._model.to(self._device)
        self._training = None
        if isinstance(result, torch.nn.Module) and result is not self._model:
            raise InputError("The task's train() returned another model. Change the given one in place.")
        shapes = {name: tuple(tensor.shape) for name, tensor in state_of(self._model).items()}
        if shapes != {name: entry.shape for entry in self._layout.entries for name in entry.names}:
            raise InputError("The task's train() changed the model's layers. Change only their values.")
