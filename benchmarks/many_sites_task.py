"""The keyholder's model in many_sites.py: one flat tensor."""

import torch

from reminder_runtime import Task


class Flat(Task):
    def model(self) -> torch.nn.Module:
        return torch.nn.ParameterList([torch.zeros(self.params["parameters"])])

    def dataset(self, path: str) -> torch.utils.data.Dataset:
        raise NotImplementedError("the sites of many_sites.py make their updates without data")

    def train(self, model: torch.nn.Module, dataset: torch.utils.data.Dataset) -> None:
        raise NotImplementedError("the sites of many_sites.py make their updates without data")
