"""`encryption: none`: the same round on values that the aggregator can read."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes.chunks import ChunkCounter, numbered
from reminder_runtime.crypto.schemes.interface import MalformedError, Term
from reminder_runtime.crypto.schemes.packing import FLOATS, Packing, pack_floats, unpack, unpack_floats
from reminder_runtime.vectors import Vector

CHUNK_VALUES = 1 << 17
SKETCH_VALUES = 4096
"""A model up to this size is its own sketch."""
LARGEST_VALUE = 1e36
"""Just short of infinity in float32, so that no weighted sum overflows."""


def _finite(values: Vector, limit: float = math.inf) -> Vector:
    if not -limit < float(values.min()) <= float(values.max()) < limit:
        raise MalformedError("a value is not a finite number, or is too large to add up")
    return values


class PlainScheme:
    norm_range = (0.0, math.inf)
    weight_step = 2.0**-40
    sum_error = 0.0
    """Nothing is added to the rounding of the updates' own float type."""

    def __init__(self, size: int, sketch_size: int = SKETCH_VALUES, packing: Packing = FLOATS) -> None:
        self._packing = packing
        self.size = size
        self.sketch_size = min(size, sketch_size)
        self.chunk_count = math.ceil(size / CHUNK_VALUES)
        self.chunk_limit = 8 * min(size, CHUNK_VALUES)

    def opener(self) -> "PlainOpener":
        return PlainOpener(self)

    def evaluator(self, evaluation_key: bytes, seed: bytes) -> "PlainEvaluator":
        _require_no_key(evaluation_key)
        return PlainEvaluator(self, randomness.Stream(seed))

    def prepare(self, public_key: bytes) -> None:
        """There is nothing to do ahead."""

    def encrypt(self, public_key: bytes, update: Vector, unit: float = 1.0) -> Iterator[bytes]:
        _require_no_key(public_key)
        if update.shape != (self.size,):
            raise ValueError(f"expected {self.size} parameters, got shape {update.shape}")
        _finite(update)
        starts = range(0, self.size, CHUNK_VALUES)
        return (self._packing.pack(update[at : at + CHUNK_VALUES] / unit, at) for at in starts)

    def read(self, index: int, chunk: bytes) -> Vector:
        return unpack(chunk, min(CHUNK_VALUES, self.size - index * CHUNK_VALUES))


def _require_no_key(key: bytes) -> None:
    if key:
        raise MalformedError("a key was given, but this job is not encrypted")


class PlainOpener:
    public_key = b""
    evaluation_key = b""

    def __init__(self, scheme: PlainScheme) -> None:
        self._scheme = scheme

    def open_sketch(self, sketch: bytes) -> Vector:
        return _finite(unpack_floats(sketch, self._scheme.sketch_size)).astype(np.float64)

    def open_sum(self, chunks: Iterable[bytes], terms: Sequence[Term]) -> Vector:
        total = np.empty(self._scheme.size)
        for index, chunk in numbered(chunks, self._scheme.chunk_count):
            start = index * CHUNK_VALUES
            total[start : start + CHUNK_VALUES] = _finite(self._scheme.read(index, chunk))
        return total


class CountSketch:
    """Adds each value to one secret bucket, with a secret sign (Charikar, Chen and Farach-Colton, 2002).

    Every chunk reads the same two tables, so the secret does not grow with the model. It reads each from
    its own offset: with one offset for both, smooth chunks would add up or cancel.
    """

    def __init__(self, scheme: PlainScheme, source: randomness.Source) -> None:
        width = min(scheme.size, CHUNK_VALUES)
        self._buckets = (source.uniform(2 * width) * scheme.sketch_size).astype(np.intp)
        self._length = scheme.sketch_size
        self._signs = np.copysign(1.0, source.uniform(2 * width) - 0.5)
        self._offsets = (source.uniform(2 * scheme.chunk_count) * width).astype(np.intp).reshape(-1, 2)

    def project(self, index: int, values: Vector) -> Vector:
        buckets, signs = (slice(start, start + len(values)) for start in self._offsets[index])
        sums = np.bincount(self._buckets[buckets], self._signs[signs] * values, self._length)
        return np.asarray(sums, np.float64)


class PlainSketcher:
    def __init__(self, scheme: PlainScheme, projection: CountSketch | None) -> None:
        self._scheme = scheme
        self._projection = projection
        self._counter = ChunkCounter(scheme.chunk_count)
        self._sketch = np.zeros(scheme.sketch_size)

    def add(self, chunk: bytes) -> None:
        index = self._counter.next_index()
        values = _finite(self._scheme.read(index, chunk), LARGEST_VALUE)
        if self._projection:
            self._sketch += self._projection.project(index, values)
        else:
            self._sketch[index * CHUNK_VALUES :][: len(values)] = values

    def finish(self) -> bytes:
        self._counter.require_all()
        return pack_floats(self._sketch)


class PlainEvaluator:
    def __init__(self, scheme: PlainScheme, source: randomness.Source) -> None:
        self._scheme = scheme
        self._projection = CountSketch(scheme, source) if scheme.size > scheme.sketch_size else None

    def sketcher(self) -> PlainSketcher:
        return PlainSketcher(self._scheme, self._projection)

    def weighted_sum(self, updates: Sequence[Iterable[bytes]], weights: Vector) -> Iterator[bytes]:
        streams = [numbered(update, self._scheme.chunk_count) for update in updates]
        for _ in range(self._scheme.chunk_count):
            terms = (
                float(weight) * self._scheme.read(*next(stream))
                for stream, weight in zip(streams, weights, strict=True)
            )
            yield pack_floats(sum(terms, start=next(terms)))

    def add(self, index: int, parts: Sequence[bytes]) -> bytes:
        return pack_floats(np.sum([self._scheme.read(index, part) for part in parts], axis=0))
