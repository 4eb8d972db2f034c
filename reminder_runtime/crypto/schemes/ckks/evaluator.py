"""The aggregator's side of a round. Nothing here can decrypt."""

from collections.abc import Iterable, Iterator, Sequence

import tenseal.sealapi as seal

from reminder_runtime.crypto.randomness import Stream
from reminder_runtime.crypto.schemes.chunks import numbered
from reminder_runtime.crypto.schemes.ckks import polynomials, wire
from reminder_runtime.crypto.schemes.ckks.challenge import Shape
from reminder_runtime.crypto.schemes.ckks.layout import WEIGHT_MULTIPLE, WEIGHT_SCALE, Layout
from reminder_runtime.crypto.schemes.ckks.ring import ARITHMETIC, CONTEXT, copy, encrypt_zero
from reminder_runtime.crypto.schemes.ckks.sketch import CkksSketcher, Projection
from reminder_runtime.vectors import Vector

WEIGHT_STEP = WEIGHT_MULTIPLE / WEIGHT_SCALE


class CkksEvaluator:
    def __init__(self, layout: Layout, shape: Shape, evaluation_key: bytes, seed: bytes) -> None:
        public_key = wire.load_public_key(evaluation_key[: wire.KEY_BYTES])
        galois_keys = wire.load_galois_keys(evaluation_key[wire.KEY_BYTES :], shape.galois_elements)
        self._chunk_count = layout.chunk_count
        self._projection = Projection(layout, shape, galois_keys, Stream(seed))
        # SEAL throws when ciphertexts cancel exactly. Every sum starts from this one, which no client knows.
        self._zero = encrypt_zero(seal.Encryptor(CONTEXT, public_key))

    def sketcher(self) -> CkksSketcher:
        return CkksSketcher(self._projection, self._zero)

    def weighted_sum(self, updates: Sequence[Iterable[bytes]], weights: Vector) -> Iterator[bytes]:
        streams = [numbered(update, self._chunk_count) for update in updates]
        # Rounded here as well, so that no caller can pass a weight that is not a multiple.
        scaled = [WEIGHT_MULTIPLE * round(float(weight) / WEIGHT_STEP) for weight in weights]
        terms = [(stream, weight) for stream, weight in zip(streams, scaled, strict=True) if weight]
        factors = {weight: polynomials.constant(weight) for _, weight in terms}
        for _ in range(self._chunk_count):
            total = copy(self._zero)
            for stream, weight in terms:
                _, chunk = next(stream)
                term = wire.load_ciphertext(chunk)
                ARITHMETIC.multiply_plain_inplace(term, factors[weight])
                ARITHMETIC.add_inplace(total, term)
            yield wire.dump_ciphertext(total)

    def add(self, index: int, parts: Sequence[bytes]) -> bytes:
        total = copy(self._zero)
        for part in parts:
            ARITHMETIC.add_inplace(total, wire.load_ciphertext(part))
        return wire.dump_ciphertext(total)
