"""The blind sketch: a secret random projection of an update, computed under encryption.

1. As chunks arrive, each is multiplied by a random power of X and added to each of a few folds. That is
   only a shift of its coefficients. Each finished fold is turned by random phases.
2. A dense Gaussian matrix is applied by its diagonals, in baby and giant steps (Halevi and Shoup, 2018).
   Neighbouring diagonals read different folds, so more folds need no more diagonals.
3. The four quarters of the slots are added up, two of them conjugated. That leaves the even coefficients,
   of which the upper half mirrors the lower: the sketch. Without the conjugation it would be linear over the
   complex numbers, and each vector that the keyholder knows would reveal two components of an update.
"""

import numpy as np
import tenseal.sealapi as seal

from reminder_runtime.crypto.randomness import Stream
from reminder_runtime.crypto.schemes.chunks import ChunkCounter
from reminder_runtime.crypto.schemes.ckks import padding, polynomials, residues, wire
from reminder_runtime.crypto.schemes.ckks.challenge import MIRROR, SKETCH_SLOTS, Challenge, Shape
from reminder_runtime.crypto.schemes.ckks.layout import Layout
from reminder_runtime.crypto.schemes.ckks.ring import ARITHMETIC, Integers, multiply


class Projection:
    """What all of one round's sketchers share."""

    def __init__(self, layout: Layout, shape: Shape, galois_keys: seal.GaloisKeys, source: Stream) -> None:
        self.chunk_count = layout.chunk_count
        self.shape = shape
        self.challenge = Challenge(layout, shape, source)
        self._probe = padding.draw_probe(layout, source)
        self._galois_keys = galois_keys

    def apply(self, folds: Integers, last_chunk: Integers) -> Integers:
        turned = map(multiply, map(polynomials.ciphertext, folds), self.challenge.phases)
        shifted = self._baby_steps(list(turned))
        first, *others = self.challenge.diagonals
        total = _dot(shifted, first)
        for diagonals in others:
            total = self._rotate(total, self.shape.baby_steps)
            ARITHMETIC.add_inplace(total, _dot(shifted, diagonals))
        ARITHMETIC.add_inplace(total, self._mirror(total))
        ARITHMETIC.add_inplace(total, self._rotate(total, 2 * SKETCH_SLOTS))
        if self._probe is None:
            return polynomials.residues_of(total)
        probed = multiply(polynomials.ciphertext(last_chunk), self._probe)
        ARITHMETIC.add_inplace(total, self._odd_part(probed))
        return residues.plus(polynomials.residues_of(total), padding.draw_mask())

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
    total, product = multiply(ciphertexts[0], plaintexts[0]), seal.Ciphertext()
    for ciphertext, plaintext in zip(ciphertexts[1:], plaintexts[1:], strict=True):
        ARITHMETIC.multiply_plain(ciphertext, plaintext, product)
        ARITHMETIC.add_inplace(total, product)
    return total


class CkksSketcher:
    def __init__(self, projection: Projection, zero: Integers) -> None:
        self._projection = projection
        self._counter = ChunkCounter(projection.chunk_count)
        self._folds = np.stack([zero] * projection.shape.folds)
        self._latest = zero

    def add(self, chunk: bytes) -> None:
        ciphertext, index = wire.read_ciphertext(chunk), self._counter.next_index()
        if index % residues.SPARE_TERMS == 0:
            residues.reduce(self._folds)
        for fold, shift in zip(self._folds, self._projection.challenge.shifts[index].tolist(), strict=True):
            residues.add_shifted(fold, ciphertext, shift)
        self._latest = ciphertext

    def finish(self) -> bytes:
        self._counter.require_all()
        return wire.to_bytes(self._projection.apply(residues.reduce(self._folds), self._latest))
