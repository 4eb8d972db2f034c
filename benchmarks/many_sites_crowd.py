"""Many sites in one process, for many_sites.py. Only their training is made up."""

import asyncio
from collections.abc import Iterator
from functools import partial

import numpy as np

from reminder_runtime.client import __main__ as client
from reminder_runtime.client.worker import Worker
from reminder_runtime.program import run_program
from reminder_runtime.protocol.settings import ClientSettings, ProgramSettings
from reminder_runtime.tasks.weights import Weights


class CrowdSettings(ProgramSettings):
    members: list[ClientSettings]


class Drift:
    """A task whose update is a direction that all sites share, plus as much again of noise."""

    rows = 10

    def record_keys(self) -> Iterator[bytes]:
        return (bytes([row]) for row in range(self.rows))

    def groups(self) -> None:
        return None

    def times(self) -> None:
        return None

    def answer(self, *_: object) -> dict:
        return {}

    def learner(self, plan: object) -> "Drift":
        return self

    def load(self, weights: Weights) -> None:
        self._parameters = weights.parameters

    def weights(self) -> Weights:
        return Weights.of(self._parameters)

    def train(self, rows: object) -> None:
        noise = np.random.default_rng().standard_normal(len(self._parameters), np.float32)
        self._parameters = self._parameters + 1e-3 * (1 + noise)


async def main(settings: CrowdSettings) -> None:
    worker = partial(Worker, make_task=lambda *_: Drift())
    await asyncio.gather(*(client.main(member, worker) for member in settings.members))


if __name__ == "__main__":
    run_program(CrowdSettings, main)
