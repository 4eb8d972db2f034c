"""The aggregator's side of a round. Nothing here can decrypt."""

from collections.abc import Iterable, Iterator, Sequence

from reminder_runtime.crypto.randomness import Stream
from reminder_runtime.crypto.schemes.chunks import numbered
from reminder_runtime.crypto.schemes.ckks import residues, wire
from reminder_runtime.crypto.schemes.ckks.challenge import Shape
from reminder_runtime.crypto.schemes.ckks.layout import WEIGHT_MULTIPLE, WEIGHT_SCALE, Layout
from reminder_runtime.crypto.schemes.ckks.sketch import CkksSketcher, Projection
from reminder_runtime.crypto.schemes.ckks.zeros import Zeros
from reminder_runtime.vectors import Vector

WEIGHT_STEP = WEIGHT_MULTIPLE / WEIGHT_SCALE


class CkksEvaluator:
    def __init__(self, layout: Layout, shape: Shape, evaluation_key: bytes, seed: bytes) -> None:
        # SEAL throws when ciphertexts cancel exactly. Every sum starts from this one, which no client knows.
        [self._zero] = Zeros(evaluation_key[: wire.KEY_BYTES]).make(1)
        galois_keys = wire.load_galois_keys(evaluation_key[wire.KEY_BYTES :], shape.galois_elements)
        self._chunk_count = layout.chunk_count
        self._projection = Projection(layout, shape, galois_keys, Stream(seed))

    def sketcher(self) -> CkksSketcher:
        return CkksSketcher(self._projection, self._zero)

    def weighted_sum(self, updates: Sequence[Iterable[bytes]], weights: Vector) -> Iterator[bytes]:
        streams = [numbered(update, self._chunk_count) for update in updates]
        # Rounded here as well, so that no caller can pass a weight that is not a multiple.
        scaled = [WEIGHT_MULTIPLE * round(float(weight) / WEIGHT_STEP) for weight in weights]
        terms = [(stream, weight) for stream, weight in zip(streams, scaled, strict=True) if weight]
        for _ in range(self._chunk_count):
            yield self._sum((next(stream)[1], weight) for stream, weight in terms)

    def add(self, index: int, parts: Sequence[bytes]) -> bytes:
        return self._sum((part, 1) for part in parts)

    def _sum(self, terms: Iterable[tuple[bytes, int]]) -> bytes:
        ciphertexts = ((wire.read_ciphertext(chunk), weight) for chunk, weight in terms)
        return wire.to_bytes(residues.weighted_sum(self._zero, ciphertexts))
