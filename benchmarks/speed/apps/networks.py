"""The models: one flat tensor, or ResNet-18 (He et al., 2016) for 1,000 classes."""

import torch
from torch import Tensor, nn


class Flat(nn.Module):
    def __init__(self, parameters: int) -> None:
        super().__init__()
        self.values = nn.Parameter(torch.empty(parameters).normal_(std=0.1))


def _convolution(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = _convolution(inputs, outputs, 3, stride)
        self.second = _convolution(outputs, outputs, 3, 1)
        self.shortcut = nn.Identity() if stride == 1 else _convolution(inputs, outputs, 1, stride)

    def forward(self, images: Tensor) -> Tensor:
        return (self.second(self.first(images).relu()) + self.shortcut(images)).relu()


class ResNet18(nn.Sequential):
    def __init__(self) -> None:
        widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
        super().__init__(
            _convolution(3, 64, 7, 2),
            nn.ReLU(),
            nn.MaxPool2d(3, 2, padding=1),
            *map(_Block, widths, widths[1:]),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(512, 1000),
        )


def build(model: str, parameters: int) -> nn.Module:
    return ResNet18() if model == "resnet18" else Flat(parameters)
