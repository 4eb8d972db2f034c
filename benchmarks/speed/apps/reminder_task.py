"""The trainer as a REMINDER task."""

import networks
import torch
import trainer

from reminder_runtime import Task


class Noise(Task):
    def model(self) -> torch.nn.Module:
        return networks.build(self.params["model"], self.params["parameters"])

    def dataset(self, path: str) -> torch.utils.data.TensorDataset:
        # The site is connected and has imported PyTorch, but has not built or received a model.
        trainer.tell()
        return torch.utils.data.TensorDataset(torch.arange(10.0), torch.zeros(10))

    def train(self, model: torch.nn.Module, dataset: torch.utils.data.Dataset) -> None:
        trainer.train(tensor.numpy() for tensor in model.state_dict().values())
