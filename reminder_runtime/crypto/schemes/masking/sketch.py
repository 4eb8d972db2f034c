"""What the aggregator passes on of one update. It gives the keyholder one sketch, and nothing else."""

from typing import NamedTuple

import numpy as np

from reminder_runtime.crypto.randomness import SEED_BYTES
from reminder_runtime.crypto.schemes.interface import MalformedError
from reminder_runtime.crypto.schemes.masking.layout import SKETCH_VALUES, Integers, Layout
from reminder_runtime.crypto.schemes.masking.share import sealed_bytes

_SUM = np.dtype("<i8")
_SUMS_BYTES = SKETCH_VALUES * _SUM.itemsize


class MaskedSketch(NamedTuple):
    sums: Integers
    """The projection of the aggregator's share."""
    projection_seed: bytes
    sealed_share: bytes

    def to_bytes(self) -> bytes:
        return self.sums.astype(_SUM).tobytes() + self.projection_seed + self.sealed_share

    @classmethod
    def parse(cls, layout: Layout, data: bytes) -> "MaskedSketch":
        if len(data) != _SUMS_BYTES + SEED_BYTES + sealed_bytes(layout):
            raise MalformedError(f"{len(data)} bytes are not the sketch of a masked update")
        rest = bytes(data[_SUMS_BYTES:])
        return cls(np.frombuffer(data, _SUM, SKETCH_VALUES), rest[:SEED_BYTES], rest[SEED_BYTES:])
