"""A check, carried in the sketch, that a client left the padding empty.

The sketch measures the padding and the sum drops it. Unchecked, it would let identical attackers look
unrelated at no cost, and make a sum's norm differ from what the sketches predict.

The aggregator takes a secret random combination of the padding, which lands in one coefficient that the
sketch leaves free. The product's other coefficients tell of the update, and are masked.
"""

import math

import numpy as np
import tenseal.sealapi as seal

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes.ckks import polynomials
from reminder_runtime.crypto.schemes.ckks.layout import ENCRYPTION_NOISE, Layout
from reminder_runtime.crypto.schemes.ckks.ring import DEGREE, MODULUS, Integers

PROBE_SCALE = 1 << 20
"""Lifts the result above the noise of rotations."""


def draw_probe(layout: Layout, source: randomness.Source) -> seal.Plaintext | None:
    """Times the last chunk, it has the combination in coefficient 1. None if there is no padding."""
    padding = layout.padding()
    if not len(padding):
        return None
    probe = np.zeros((1, DEGREE), np.int64)
    probe[0, (1 - padding) % DEGREE] = (2 * source.uniform(len(padding)) - 1) * PROBE_SCALE
    return polynomials.plaintexts(probe)[0]


def draw_mask() -> Integers:
    """Uniform in every odd coefficient but the result. One mask must never serve two sketches."""
    count = DEGREE // 2 - 1
    high, low = (randomness.uniform(2 * count) * 2.0**30).astype(np.int64).reshape(2, count)
    mask = np.zeros(DEGREE, np.int64)
    mask[3::2] = (high << 30 | low) % MODULUS
    return mask


def is_empty(layout: Layout, sketch: Integers) -> bool:
    # Keeping the odd coefficients doubles them. An honest result is within one `noise`, typically.
    noise = 2 * PROBE_SCALE * ENCRYPTION_NOISE * math.sqrt(len(layout.padding()) + 1)
    return abs(int(sketch[1])) < 10 * noise
