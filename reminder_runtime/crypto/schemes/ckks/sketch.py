"""The blind sketch: a secret random projection of an update, computed under encryption.

1. As chunks arrive, each is turned by random phases and added to each of a few folds.
2. A dense Gaussian matrix is applied by its diagonals, in baby and giant steps (Halevi and Shoup, 2018).
   Neighbouring diagonals read different folds, so more folds need no more diagonals.
3. The four quarters of the slots are added up, two of them conjugated. That leaves the even coefficients,
   of which the upper half mirrors the lower: the sketch. Without the conjugation it would be linear over the
   complex numbers, and each vector that the keyholder knows would reveal two components of an update.
"""

import tenseal.sealapi as seal

from reminder_runtime.crypto.randomness import Source
from reminder_runtime.crypto.schemes.chunks import ChunkCounter
from reminder_runtime.crypto.schemes.ckks import padding, polynomials, wire
from reminder_runtime.crypto.schemes.ckks.challenge import MIRROR, SKETCH_SLOTS, Challenge, Shape
from reminder_runtime.crypto.schemes.ckks.layout import Layout
from reminder_runtime.crypto.schemes.ckks.ring import ARITHMETIC, copy, multiply


class Projection:
    """What all of one round's sketchers share."""

    def __init__(self, layout: Layout, shape: Shape, galois_keys: seal.GaloisKeys, source: Source) -> None:
        self.chunk_count = layout.chunk_count
        self.shape = shape
        self.challenge = Challenge(layout, shape, source)
        self._probe = padding.draw_probe(layout)
        self._galois_keys = galois_keys

    def apply(self, folds: list[seal.Ciphertext], last_chunk: seal.Ciphertext) -> seal.Ciphertext:
        shifted = self._baby_steps(folds)
        first, *others = self.challenge.diagonals
        total = _dot(shifted, first)
        for diagonals in others:
            total = self._rotate(total, self.shape.baby_steps)
            ARITHMETIC.add_inplace(total, _dot(shifted, diagonals))
        ARITHMETIC.add_inplace(total, self._mirror(total))
        ARITHMETIC.add_inplace(total, self._rotate(total, 2 * SKETCH_SLOTS))
        if self._probe is not None:
            ARITHMETIC.add_inplace(total, self._odd_part(multiply(last_chunk, self._probe)))
            polynomials.add_to(total, padding.draw_mask())
        return total

    def _baby_steps(self, folds: list[seal.Ciphertext]) -> list[seal.Ciphertext]:
        """Entry `b` is fold `b mod folds`, rotated by `b`."""
        shifted = []
        for position, fold in enumerate(folds):
            for _ in range(position):
                fold = self._rotate(fold, 1)
            shifted.append(fold)
        while len(shifted) < self.shape.baby_steps:
            shifted.append(self._rotate(shifted[-len(folds)], len(folds)))
        return shifted

    def _odd_part(self, ciphertext: seal.Ciphertext) -> seal.Ciphertext:
        """Rotating by half the slots negates the odd coefficients."""
        ARITHMETIC.sub_inplace(ciphertext, self._rotate(ciphertext, 2 * SKETCH_SLOTS))
        return ciphertext

    def _mirror(self, ciphertext: seal.Ciphertext) -> seal.Ciphertext:
        mirrored = seal.Ciphertext()
        ARITHMETIC.apply_galois(ciphertext, MIRROR, self._galois_keys, mirrored)
        return mirrored

    def _rotate(self, ciphertext: seal.Ciphertext, steps: int) -> seal.Ciphertext:
        rotated = seal.Ciphertext()
        ARITHMETIC.rotate_vector(ciphertext, steps, self._galois_keys, rotated)
        return rotated


def _dot(ciphertexts: list[seal.Ciphertext], plaintexts: list[seal.Plaintext]) -> seal.Ciphertext:
    products = map(multiply, ciphertexts, plaintexts)
    total = next(products)
    for product in products:
        ARITHMETIC.add_inplace(total, product)
    return total


class CkksSketcher:
    def __init__(self, projection: Projection, zero: seal.Ciphertext) -> None:
        self._projection = projection
        self._counter = ChunkCounter(projection.chunk_count)
        self._folds = [copy(zero) for _ in range(projection.shape.folds)]
        self._latest = zero

    def add(self, chunk: bytes) -> None:
        ciphertext = wire.load_ciphertext(chunk)
        phases = self._projection.challenge.phases(self._counter.next_index())
        for fold, phase in zip(self._folds, phases, strict=True):
            ARITHMETIC.add_inplace(fold, multiply(ciphertext, phase))
        self._latest = ciphertext

    def finish(self) -> bytes:
        self._counter.require_all()
        return wire.dump_ciphertext(self._projection.apply(self._folds, self._latest))
