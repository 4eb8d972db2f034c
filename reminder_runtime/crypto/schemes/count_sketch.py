"""A count sketch (Charikar, Chen and Farach-Colton, 2002) that costs one product and one sum per value.

An update is cut into rows as long as the sketch. Each value gets a secret sign, each row is turned by a
secret number of places, and the rows are added up. Values of one row never share a bucket. Any two others
do by chance, as in the usual sketch, so the error is no larger and a site cannot aim at a bucket.
"""

import math
from typing import Any, Final

import numpy as np
from numpy.typing import DTypeLike, NDArray

from reminder_runtime.crypto.randomness import Stream

CHUNK_VALUES: Final = 1 << 17


def spans(size: int) -> list[slice]:
    """The part of an update that each chunk holds."""
    return [slice(start, min(start + CHUNK_VALUES, size)) for start in range(0, size, CHUNK_VALUES)]


class CountSketch:
    """Every chunk reads one table of signs, from a secret offset of its own, so the table stays small."""

    def __init__(self, size: int, length: int, seed: bytes, dtype: DTypeLike) -> None:
        """Sums are made in `dtype`, or in the values' type if that is wider."""
        stream, width, chunks = Stream(seed), min(size, CHUNK_VALUES), math.ceil(size / CHUNK_VALUES)
        bits = np.unpackbits(np.frombuffer(stream.read(math.ceil(width / 4)), np.uint8))
        self._length = length
        self._signs = (1 - 2 * bits.view(np.int8)).astype(dtype)
        self._offsets = (stream.uniform(chunks) * width).astype(np.intp)
        turns = stream.uniform(chunks * math.ceil(width / length)) * length
        self._turns = turns.astype(np.intp).reshape(chunks, -1)

    def project(self, index: int, values: NDArray[Any]) -> NDArray[Any]:
        """One chunk's part of the sketch."""
        length = self._length
        signed = values * self._signs[self._offsets[index] :][: len(values)]
        unrolled = np.zeros(2 * length, signed.dtype)
        for start, turn in zip(range(0, len(values), length), self._turns[index].tolist(), strict=False):
            row = signed[start : start + length]
            buckets = unrolled[turn : turn + len(row)]
            buckets += row
        sums: NDArray[Any] = unrolled[:length] + unrolled[length:]
        return sums
