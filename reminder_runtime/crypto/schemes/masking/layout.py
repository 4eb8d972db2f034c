"""The sizes and the precision of a masked update."""

import math
from typing import Final

import numpy as np
from numpy.typing import NDArray

from reminder_runtime.crypto.schemes.count_sketch import CHUNK_VALUES, CountSketch, spans
from reminder_runtime.crypto.schemes.interface import MalformedError
from reminder_runtime.errors import InputError

Words = NDArray[np.int32]
Integers = NDArray[np.int64]

WORD: Final = np.dtype("<i4")
WORD_BITS: Final = 32
STEP: Final = 2.0**-23
"""Of a fixed-point value, so a word holds up to 256."""
HIGHEST_NORM: Final = 128.0
"""Half of that, as a sketch only estimates a norm."""
FRACTION: Final = 2.0**-WORD_BITS
"""A sum is made in these parts of a step."""
WEIGHT_STEP: Final = 2.0**-14
"""An update lies on the grid of the model's floats. Under nearly equal weights, a sum's distance from that
grid would show one site's values. Under coarse ones, it shows only their lowest bits."""

SKETCH_VALUES: Final = 1024
FEWEST_VALUES: Final = 64 * SKETCH_VALUES
"""The keyholder knows the projection, so a sketch must be a small part of an update."""
MOST_VALUES: Final = 2**30


def whole_weight(weight: float) -> np.int64:
    return np.int64(round(float(weight) / FRACTION))


def require_maskable(size: int) -> None:
    if size < FEWEST_VALUES:
        raise InputError(
            f"encryption: masking needs {FEWEST_VALUES:,} trained parameters or more, after any "
            f"compression, and this job sends {size:,}. The keyholder would learn too much of them. "
            "Set privacy.encryption to ckks, which is cheap at this size."
        )
    if size > MOST_VALUES:
        raise InputError(
            f"encryption: masking takes updates of up to {MOST_VALUES:,} values, and this job's have "
            f"{size:,}. Send fewer, with training.compression."
        )


class Layout:
    def __init__(self, size: int) -> None:
        require_maskable(size)
        self.size = size
        self.spans = spans(size)
        self.most_carries = math.isqrt(size) // 2 + 64
        """An update of the highest norm has at most sqrt(size) / 4 on average."""

    def projection(self, seed: bytes) -> CountSketch:
        return CountSketch(self.size, SKETCH_VALUES, seed, np.int64)

    def chunk_values(self, index: int) -> int:
        return min(CHUNK_VALUES, self.size - index * CHUNK_VALUES)

    def read(self, index: int, chunk: bytes, trailing: int = 0) -> Words:
        """A chunk's words, which `trailing` other bytes follow."""
        count = self.chunk_values(index)
        if len(chunk) != count * WORD.itemsize + trailing:
            raise MalformedError(f"{len(chunk)} bytes are not a chunk of {count} masked values")
        return np.frombuffer(chunk, WORD, count)
