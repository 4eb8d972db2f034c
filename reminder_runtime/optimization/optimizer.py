"""The keyholder's side of a round's optimization. It sees only the released mean, so costs no privacy."""

import numpy as np

from reminder_runtime.api.job import JobSpec
from reminder_runtime.memories import Memories
from reminder_runtime.optimization import schedule
from reminder_runtime.optimization.algorithms import ALGORITHMS
from reminder_runtime.optimization.servers import SERVERS
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Vector, joined


class Optimizer:
    def __init__(
        self, spec: JobSpec, round: int, weights: Weights, memories: Memories, began: int = 0
    ) -> None:
        """`began` counts the rounds before this training, which follows the schedule anew."""
        training, is_private = spec.training, spec.privacy.differential.level != "none"
        self.rate_share = schedule.rate_share(training, round - began)
        self._server = SERVERS[training.server.name](training.server, is_private, self.rate_share)
        self._algorithm = training.algorithm.name
        self.inertia = max(self._server.inertia, ALGORITHMS[self._algorithm].least_inertia)
        self.latitude = ALGORITHMS[self._algorithm].latitude
        self._parameters = weights.parameters
        self.guidance: Memories = {
            self._algorithm: memories.get(self._algorithm, {}),
            schedule.OWNER: {"began": np.array(began)} if began else {},
        }
        self.memories = memories
        """For the next round, once `step` has been called."""

    def step(self, mean: Vector, turnout: float) -> Vector:
        """What to add to the model. `turnout` is the share of the sites that sent updates.

        What follows the parameters in the mean, such as running statistics, is passed on as it is.
        """
        server, algorithm = self._server.settings.name, self._algorithm
        gradual, rest = np.split(mean, [len(self._parameters)])
        step, kept = self._server.step(gradual, self.memories.get(server, {}))
        guidance = ALGORITHMS[algorithm].guidance(
            self.memories.get(algorithm, {}),
            gradual.astype(self._parameters.dtype, copy=False),
            self.rate_share,
            min(turnout, 1.0),
        )
        memories: Memories = {server: kept, algorithm: guidance}
        self.memories = {owner: memory for owner, memory in memories.items() if memory}
        return joined(step, rest)

    def heading(self, before: Vector | None, mean: Vector) -> Vector:
        """The moving average of the means that the model follows. For plain FedAvg, the mean."""
        if not self.inertia:
            return mean
        return (1 - self.inertia) * mean + (0 if before is None else self.inertia * before)
