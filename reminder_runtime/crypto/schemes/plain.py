"""`encryption: none`: the same round on values that the aggregator can read."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import numpy as np

from reminder_runtime.crypto.schemes.chunks import ChunkCounter, finite, numbered, require_update
from reminder_runtime.crypto.schemes.count_sketch import CHUNK_VALUES, CountSketch, spans
from reminder_runtime.crypto.schemes.interface import MalformedError, Term
from reminder_runtime.crypto.schemes.packing import FLOATS, Packing, pack_floats, unpack, unpack_floats
from reminder_runtime.vectors import Vector

SKETCH_VALUES = 4096
"""A model up to this size is its own sketch."""
LARGEST_VALUE = 1e36
"""Just short of infinity in float32, so that no weighted sum overflows, nor a chunk's sketch."""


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
        return PlainEvaluator(self, seed)

    def prepare(self, public_key: bytes) -> None:
        """There is nothing to do ahead."""

    def encrypt(self, public_key: bytes, update: Vector, unit: float = 1.0) -> Iterator[bytes]:
        _require_no_key(public_key)
        require_update(update, self.size)
        return (self._packing.pack(update[span] / float(unit), span.start) for span in spans(self.size))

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
        return finite(unpack_floats(sketch, self._scheme.sketch_size)).astype(np.float64)

    def open_sum(self, chunks: Iterable[bytes], terms: Sequence[Term]) -> Vector:
        total: Vector = np.empty(self._scheme.size, np.float32)
        for index, chunk in numbered(chunks, self._scheme.chunk_count):
            values = finite(self._scheme.read(index, chunk), 2 * LARGEST_VALUE)
            start = index * CHUNK_VALUES
            if values.itemsize > total.itemsize:
                narrow, total = total[:start], np.empty(self._scheme.size, values.dtype)
                total[:start] = narrow
            total[start : start + len(values)] = values
        return total


class PlainSketcher:
    def __init__(self, scheme: PlainScheme, projection: CountSketch | None) -> None:
        self._scheme = scheme
        self._projection = projection
        self._counter = ChunkCounter(scheme.chunk_count)
        self._sketch = np.zeros(scheme.sketch_size)

    def add(self, chunk: bytes) -> None:
        index = self._counter.next_index()
        values = finite(self._scheme.read(index, chunk), LARGEST_VALUE)
        if self._projection:
            self._sketch += self._projection.project(index, values)
        else:
            self._sketch[index * CHUNK_VALUES :][: len(values)] = values

    def finish(self) -> bytes:
        self._counter.require_all()
        return pack_floats(self._sketch)


class PlainEvaluator:
    def __init__(self, scheme: PlainScheme, seed: bytes) -> None:
        self._scheme = scheme
        size, length = scheme.size, scheme.sketch_size
        self._projection = CountSketch(size, length, seed, np.float32) if size > length else None

    def sketcher(self) -> PlainSketcher:
        return PlainSketcher(self._scheme, self._projection)

    def weighted_sum(self, updates: Sequence[Iterable[bytes]], weights: Vector) -> Iterator[bytes]:
        streams = [numbered(update, self._scheme.chunk_count) for update in updates]
        for _ in range(self._scheme.chunk_count):
            terms = (
                float(weight) * self._scheme.read(*next(stream))
                for stream, weight in zip(streams, weights, strict=True)
            )
            yield pack_floats(reduce(_add_into, terms))

    def add(self, index: int, parts: Sequence[bytes]) -> bytes:
        return pack_floats(reduce(np.add, (self._scheme.read(index, part) for part in parts)))


def _add_into(total: Vector, term: Vector) -> Vector:
    """In place, unless that would round the term."""
    return np.add(total, term, out=total if total.itemsize >= term.itemsize else None)
