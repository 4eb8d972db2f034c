"""What a round needs from an encryption scheme, split by who may hold which key.

A scheme is built for one update length. It divides an update by the round's `unit`, so a typical one
has norm 1.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from reminder_runtime.vectors import Vector


class MalformedError(Exception):
    """Bytes from the network are not what this scheme produces. The message says how."""


class Term(NamedTuple):
    """One of the updates in a sum."""

    sketch: bytes
    weight: float


class Opener(Protocol):
    """The keyholder's side of one round. It holds the secret key, in memory only."""

    public_key: bytes
    """For the clients."""
    evaluation_key: bytes
    """For the aggregator."""

    def open_sketch(self, sketch: bytes) -> Vector:
        """A short vector with about the update's norm, and its angles to this round's others."""

    def open_sum(self, chunks: Iterable[bytes], terms: Sequence[Term]) -> Vector:
        """The weighted sum, safe to publish: never a raw decryption."""


class Sketcher(Protocol):
    """Builds one update's sketch while its chunks arrive."""

    def add(self, chunk: bytes) -> None:
        """Take the next chunk. One that is accepted here cannot fail in `weighted_sum`."""

    def finish(self) -> bytes:
        """The sketch, once every chunk is in."""


class Evaluator(Protocol):
    """The aggregator's side of one round. It holds that round's secret challenge."""

    def sketcher(self) -> Sketcher: ...

    def weighted_sum(self, updates: Sequence[Iterable[bytes]], weights: Vector) -> Iterator[bytes]:
        """The sum, chunk by chunk. Weights are multiples of `weight_step`, and add up to about 1 at most."""

    def add(self, index: int, parts: Sequence[bytes]) -> bytes:
        """A chunk of the whole sum, from that chunk of each replica's `weighted_sum`."""


class Scheme(Protocol):
    chunk_count: int
    """Chunks in one update, and in the sum."""
    chunk_limit: int
    """The most bytes in one chunk or sketch."""
    norm_range: tuple[float, float]
    """Below the first norm a sum loses precision. Above the second, an update may wrap around."""
    weight_step: float
    sum_error: float
    """A bound on the error of one coordinate of an opened sum."""

    def opener(self) -> Opener:
        """Fresh keys."""

    def evaluator(self, evaluation_key: bytes, seed: bytes) -> Evaluator:
        """The challenge follows from `seed`, which is new for each attempt and shared by the replicas."""

    def prepare(self, public_key: bytes) -> None:
        """While the site trains, begin whatever `encrypt` can do without the update."""

    def encrypt(self, public_key: bytes, update: Vector, unit: float = 1.0) -> Iterator[bytes]:
        """Chunks, made as they are asked for."""
