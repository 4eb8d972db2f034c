"""A small network whose training also sleeps. It notes when each global model came, and how good it was."""

import time
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, TensorDataset

from reminder_runtime import Task


class Sleepy(Task):
    def model(self) -> torch.nn.Module:
        torch.manual_seed(self.params["seed"])
        return torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.ReLU(), torch.nn.Linear(32, 10))

    def dataset(self, path: str) -> TensorDataset:
        with np.load(path) as file:
            self.data = {name: torch.from_numpy(array) for name, array in file.items()}
        self.diary = Path(self.params["diaries"]) / f"{Path(path).stem}.csv"
        return TensorDataset(self.data["inputs"], self.data["labels"])

    def train(self, model: torch.nn.Module, dataset: Dataset) -> None:
        right = model(self.data["test_inputs"]).argmax(dim=1) == self.data["test_labels"]
        with self.diary.open("a") as diary:
            diary.write(f"{time.time()},{100 * right.float().mean().item()}\n")
        time.sleep(self.data["pause"].item())
        for inputs, labels in DataLoader(dataset, batch_size=16, shuffle=True):
            model.zero_grad()
            self.loss(model(inputs), labels).backward()
            with torch.no_grad():
                for parameter in model.parameters():
                    parameter -= 0.3 * parameter.grad
