"""One round's compression of the change to the parameters. Buffers travel as they are.

A kind that can be summed under encryption projects all sites' updates onto the same orthonormal basis,
which keeps the norms and angles of what is sent. Any other coarsens each update in its own way.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

from reminder_runtime.api.compression import Compression
from reminder_runtime.crypto.randomness import Source
from reminder_runtime.crypto.schemes.packing import FLOATS, Packing
from reminder_runtime.memories import Memory
from reminder_runtime.tasks.weights import Shapes
from reminder_runtime.vectors import Mask, Vector, joined

_DEFAULT_RATIO = 0.1


@dataclass
class Compressor:
    """As it stands, it compresses nothing."""

    settings: Compression
    parameters: int
    guide: Memory
    leaves_error: ClassVar[bool] = False
    """What it leaves out is worth sending later."""
    holds_last_step: ClassVar[bool] = True
    """Most of last round's step shows in this round's projection, so the two can be compared."""

    @classmethod
    def guidance(cls, settings: Compression, shapes: Shapes, round: int, memory: Memory) -> Memory:
        """At the keyholder: this round's `guide`, which is the same for each attempt."""
        return {}

    @property
    def size(self) -> int:
        """The length of a projection."""
        return self.parameters

    @property
    def packing(self) -> Packing:
        return FLOATS

    @property
    def trainable(self) -> Mask | None:
        """None if all parameters are."""
        return None

    def project(self, change: Vector) -> Vector:
        return change

    def lift(self, projection: Vector) -> Vector:
        """The shortest change with this projection."""
        return projection

    def coarsen(self, projection: Vector, source: Source) -> Vector:
        """At a site: a vector nearby that fits `packing`."""
        return projection

    def learned(self, mean: Vector) -> Memory:
        """At the keyholder: what to remember of the sites' mean projection."""
        return {}

    def project_update(self, update: Vector) -> Vector:
        return joined(self.project(update[: self.parameters]), update[self.parameters :])

    def lift_update(self, sent: Vector) -> Vector:
        return joined(self.lift(sent[: self.size]), sent[self.size :])


def kept_count(settings: Compression, parameters: int) -> int:
    return math.ceil((settings.ratio or _DEFAULT_RATIO) * parameters)
