"""One round's secret projection, which only the aggregator knows."""

import math
from statistics import NormalDist

import numpy as np
import tenseal.sealapi as seal

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes.ckks import polynomials
from reminder_runtime.crypto.schemes.ckks.layout import Layout
from reminder_runtime.crypto.schemes.ckks.ring import DEGREE, Integers, galois_element

SLOTS = DEGREE // 2
SKETCH_SLOTS = 512
"""Complex, so 1024 real dimensions."""
MIRROR = 2 * DEGREE - galois_element(SKETCH_SLOTS)
"""The Galois element that rotates by a quarter of the slots and conjugates them."""
FOLDS = 4
"""In one fold, values in the same slot of two chunks too often cancel."""
PHASE_POOL = 32
PHASE_SCALE = 256

# A rounded Gaussian for each value of a random byte. A slot is a sum over 4096 of these.
_GAUSSIAN = np.array([round(NormalDist(sigma=4).inv_cdf((byte + 0.5) / 256)) for byte in range(256)])


class Shape:
    """The public side of the projection: its sizes, and the rotations that it needs."""

    def __init__(self, layout: Layout) -> None:
        self.folds = FOLDS if layout.chunk_count > 1 else 1
        self.diagonals = min(layout.width // 2, SKETCH_SLOTS)
        """Where the slots repeat, one period of diagonals already reaches every value."""
        self.baby_steps = 1 << (self.diagonals.bit_length() // 2)
        giant_steps = [self.baby_steps] if self.baby_steps < self.diagonals else []
        rotations = {1, self.folds, *giant_steps, 2 * SKETCH_SLOTS}
        self.galois_elements = sorted([MIRROR, *map(galois_element, rotations)])

        phase_power = PHASE_SCALE**2 + DEGREE / 12
        diagonal_power = DEGREE * float(np.mean(_GAUSSIAN**2))
        self.gain = math.sqrt(phase_power * diagonal_power * self.diagonals * SLOTS / SKETCH_SLOTS)
        """How much longer a sketch is than what it was made from."""


class Challenge:
    def __init__(self, layout: Layout, shape: Shape, source: randomness.Source) -> None:
        pool = _phases(PHASE_POOL if layout.chunk_count > 1 else 1, source)
        # With its negatives the pool has mean zero, so chunks that share a phase add no bias.
        self._pool = polynomials.plaintexts(np.concatenate([pool, -pool]))
        draws = source.uniform(layout.chunk_count * shape.folds) * len(self._pool)
        self._choices = draws.astype(np.intp).reshape(-1, shape.folds)
        self.diagonals = [
            polynomials.plaintexts(_gaussians(shape.baby_steps, source))
            for _ in range(shape.diagonals // shape.baby_steps)
        ]
        """One list for each giant step."""

    def phases(self, index: int) -> list[seal.Plaintext]:
        """What a chunk is multiplied by, in each fold."""
        return [self._pool[choice] for choice in self._choices[index]]


def _phases(count: int, source: randomness.Source) -> Integers:
    """Polynomials whose slots have one length and random angles."""
    slots = np.exp(2j * np.pi * source.uniform(count * SLOTS)).reshape(count, SLOTS)
    halves = PHASE_SCALE * np.fft.ifft(slots) * np.exp(-1j * np.pi * np.arange(SLOTS) / DEGREE)
    return np.rint(np.hstack([halves.real, halves.imag])).astype(np.int64)


def _gaussians(count: int, source: randomness.Source) -> Integers:
    """Polynomials whose slots are independent Gaussians. Each uniform draw gives four bytes."""
    words = (source.uniform(count * DEGREE // 4) * 2.0**32).astype(np.uint32)
    return _GAUSSIAN.take(words.view(np.uint8)).reshape(count, DEGREE)
