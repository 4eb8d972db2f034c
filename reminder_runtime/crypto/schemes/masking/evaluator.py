"""The aggregator's side. Without the seeds, all that it holds is uniformly random."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import numpy as np

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes.chunks import ChunkCounter, numbered
from reminder_runtime.crypto.schemes.count_sketch import CountSketch
from reminder_runtime.crypto.schemes.masking.layout import (
    SKETCH_VALUES,
    WORD,
    WORD_BITS,
    Integers,
    Layout,
    Words,
    whole_weight,
)
from reminder_runtime.crypto.schemes.masking.share import sealed_bytes
from reminder_runtime.crypto.schemes.masking.sketch import MaskedSketch
from reminder_runtime.vectors import Vector


def _words(layout: Layout, index: int, chunk: bytes) -> Words:
    """Of an update, whose last chunk ends with the keyholder's share."""
    return layout.read(index, chunk, sealed_bytes(layout) if index == len(layout.spans) - 1 else 0)


def _blur(count: int) -> Integers:
    """Noise for a sum, in 2^-32 of a step: four uniform terms, each two steps wide.

    The keyholder chooses the weights. From an exact sum under the weights k + 1, k and k, it could read
    the first site's values as the remainders modulo k.
    """
    terms = np.frombuffer(randomness.Stream(randomness.seed()).read(4 * count), np.uint8).reshape(4, count)
    noise: Integers = np.left_shift(terms.sum(axis=0, dtype=np.int16) - 510, WORD_BITS - 7, dtype=np.int64)
    return noise


class MaskingSketcher:
    def __init__(self, layout: Layout, projection: CountSketch, projection_seed: bytes) -> None:
        self._layout = layout
        self._projection = projection
        self._projection_seed = projection_seed
        self._counter = ChunkCounter(len(layout.spans))
        self._sums = np.zeros(SKETCH_VALUES, np.int64)
        self._sealed_share = b""

    def add(self, chunk: bytes) -> None:
        index = self._counter.next_index()
        words = _words(self._layout, index, chunk)
        self._sums += self._projection.project(index, words)
        self._sealed_share = bytes(chunk[words.nbytes :])

    def finish(self) -> bytes:
        self._counter.require_all()
        return MaskedSketch(self._sums, self._projection_seed, self._sealed_share).to_bytes()


class MaskingEvaluator:
    def __init__(self, layout: Layout, seed: bytes) -> None:
        self._layout = layout
        # The keyholder is told this one, which says nothing of the aggregator's own.
        self._projection_seed = randomness.Stream(seed).read(randomness.SEED_BYTES)
        self._projection = layout.projection(self._projection_seed)

    def sketcher(self) -> MaskingSketcher:
        return MaskingSketcher(self._layout, self._projection, self._projection_seed)

    def weighted_sum(self, updates: Sequence[Iterable[bytes]], weights: Vector) -> Iterator[bytes]:
        """Made in 64 bits, of which the lower half is a fraction of a step and is rounded off."""
        layout = self._layout
        streams = [numbered(update, len(layout.spans)) for update in updates]
        for index in range(len(layout.spans)):
            total = _blur(layout.chunk_values(index))
            total += 1 << WORD_BITS - 1
            for stream, weight in zip(streams, weights, strict=True):
                total += _words(layout, *next(stream)) * whole_weight(weight)
            total >>= WORD_BITS
            yield total.astype(WORD).tobytes()

    def add(self, index: int, parts: Sequence[bytes]) -> bytes:
        total: Words = reduce(np.add, (self._layout.read(index, part) for part in parts))
        return total.astype(WORD, copy=False).tobytes()
