"""Checks that the schemes share: an update is finite, and has the right number of values and of chunks."""

import math
from collections.abc import Iterable, Iterator

from reminder_runtime.crypto.schemes.interface import MalformedError
from reminder_runtime.vectors import Vector


def finite(values: Vector, limit: float = math.inf) -> Vector:
    if not -limit < float(values.min()) <= float(values.max()) < limit:
        raise MalformedError("a value is not a finite number, or is too large to add up")
    return values


def require_update(update: Vector, size: int) -> None:
    if update.shape != (size,):
        raise ValueError(f"expected {size} parameters, got shape {update.shape}")
    finite(update)


class ChunkCounter:
    def __init__(self, expected: int) -> None:
        self._expected = expected
        self._seen = 0

    def next_index(self) -> int:
        if self._seen == self._expected:
            raise MalformedError(f"more than the {self._expected} chunks expected")
        self._seen += 1
        return self._seen - 1

    def require_all(self) -> None:
        if self._seen < self._expected:
            raise MalformedError(f"only {self._seen} of the {self._expected} chunks expected")


def numbered(chunks: Iterable[bytes], expected: int) -> Iterator[tuple[int, bytes]]:
    """Like `enumerate`, for exactly `expected` chunks."""
    counter = ChunkCounter(expected)
    # No variable names a chunk: a sum pauses one of these for each client, and each would hold one.
    yield from map(lambda chunk: (counter.next_index(), chunk), chunks)  # noqa: C417
    counter.require_all()
