"""Add the mean update to the model. It is also the interface that the other optimizers override."""

from dataclasses import dataclass
from typing import ClassVar

from reminder_runtime.api.optimization import ServerOptimizer
from reminder_runtime.memories import Memory
from reminder_runtime.vectors import Vector


@dataclass(frozen=True)
class Sgd:
    settings: ServerOptimizer
    is_private: bool
    """Then the sites' rates already admit all the noise that the model can bear, so defaults add none."""
    rate_share: float = 1.0
    """The schedule's part in the size of this round's updates."""

    usual_inertia: ClassVar[float] = 0.0

    @property
    def inertia(self) -> float:
        return self.usual_inertia if self.settings.beta1 is None else self.settings.beta1

    def step(self, mean: Vector, memory: Memory) -> tuple[Vector, Memory]:
        """What to add to the parameters, and what to keep."""
        rate = self.settings.learning_rate
        return (rate * mean if rate else mean), {}
