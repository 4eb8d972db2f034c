"""The image and text examples' tests, and their baseline: the same network, trained by AdamW in one place."""

import math
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

from benchmarks.examples.jobs import Example, Trained
from benchmarks.examples.scores import Scores, accuracy
from reminder_runtime.tasks.python.user_code import load_task

_BATCH_ROWS = 64
_RATE = 0.005
_DECAY = 0.05


class _Study:
    epochs: int

    def __init__(self, example: Example) -> None:
        self._files = example.files
        self._task = load_task(example.spec)
        self._inputs, self._targets = self._rows(list(example.data.glob("test.*")))

    def naive(self) -> Scores:
        """The commonest class."""
        counts = self._rows(self._files)[1].bincount()
        return self._judged(counts.expand(len(self._targets), -1))

    def pooled(self, seed: int) -> Scores:
        return self._trained_on(self._files, seed)

    def alone(self, seed: int) -> list[Scores]:
        return [self._trained_on([file], seed) for file in self._files]

    def score(self, trained: Trained) -> Scores:
        model = self._task.model()
        model.load_state_dict(safetensors.torch.load_file(trained.results / "model.safetensors"))
        return self._judged(model.eval()(self._inputs).detach())

    def _rows(self, files: Sequence[Path]) -> tuple[Tensor, Tensor]:
        inputs, targets = zip(*(self._task.dataset(str(file)).tensors for file in files), strict=True)
        return torch.cat(inputs), torch.cat(targets)

    def _trained_on(self, files: Sequence[Path], seed: int) -> Scores:
        torch.manual_seed(seed)
        model, (inputs, targets) = self._task.model(), self._rows(files)
        optimizer = torch.optim.AdamW(model.parameters(), _RATE, weight_decay=_DECAY, fused=True)
        steps = self.epochs * math.ceil(len(targets) / _BATCH_ROWS)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
        for _ in range(self.epochs):
            for batch in torch.randperm(len(targets)).split(_BATCH_ROWS):
                optimizer.zero_grad()
                self._task.loss(model(inputs[batch]), targets[batch]).backward()
                optimizer.step()
                schedule.step()
        return self._judged(model.eval()(self._inputs).detach())

    def _judged(self, logits: Tensor) -> Scores:
        return accuracy(logits.argmax(1).numpy(), self._targets.numpy())


class Images(_Study):
    epochs = 60

    def _judged(self, logits: Tensor) -> Scores:
        area = roc_auc_score(self._targets, logits[:, 1] - logits[:, 0])
        return super()._judged(logits) | {"AUC": 100 * area}


class Text(_Study):
    epochs = 15
