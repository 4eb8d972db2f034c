"""An MLP on scikit-learn's digits, whose sites each hold a file of rows."""

import numpy as np
import torch
from torch import nn
from torch.utils.data import TensorDataset

from reminder_runtime import Task


class Digits(Task):
    def model(self) -> nn.Module:
        torch.manual_seed(self.params["seed"])
        width = self.params["width"]
        return nn.Sequential(
            nn.Linear(64, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 10)
        )

    def dataset(self, path: str) -> TensorDataset:
        rows = np.load(path)
        return TensorDataset(torch.from_numpy(rows["images"]), torch.from_numpy(rows["labels"]))
