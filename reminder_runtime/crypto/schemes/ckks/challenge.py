"""One round's secret projection, which only the aggregator knows."""

import math
from statistics import NormalDist

import numpy as np

from reminder_runtime.crypto.randomness import Stream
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
PHASE_SCALE = 256
"""Lifts a fold above the noise of rotations. A constant would hide that fraction of the modulus."""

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
    def __init__(self, layout: Layout, shape: Shape, source: Stream) -> None:
        draws = source.uniform(layout.chunk_count * shape.folds) * 2 * DEGREE
        self.shifts = draws.astype(np.intp).reshape(-1, shape.folds)
        """For each chunk and fold, a power of X. It turns every slot by a uniform angle."""
        self.phases = polynomials.plaintexts(_phases(shape.folds, source))
        """One for each fold."""
        self.diagonals = [
            polynomials.plaintexts(_gaussians(shape.baby_steps, source))
            for _ in range(shape.diagonals // shape.baby_steps)
        ]
        """One list for each giant step."""


def _phases(count: int, source: Stream) -> Integers:
    """Polynomials whose slots have one length and random angles."""
    slots = np.exp(2j * np.pi * source.uniform(count * SLOTS)).reshape(count, SLOTS)
    halves = PHASE_SCALE * np.fft.ifft(slots) * np.exp(-1j * np.pi * np.arange(SLOTS) / DEGREE)
    return np.rint(np.hstack([halves.real, halves.imag])).astype(np.int64)


def _gaussians(count: int, source: Stream) -> Integers:
    """Polynomials whose slots are independent Gaussians."""
    return _GAUSSIAN.take(np.frombuffer(source.read(count * DEGREE), np.uint8)).reshape(count, DEGREE)
