"""Sums of ciphertexts, on their residues as they travel.

Adding, scaling by a whole number and shifting need no NTT. In numpy they cost a fraction of what it takes
to pass a ciphertext into SEAL and out again.
"""

from collections.abc import Iterable

import numpy as np

from reminder_runtime.crypto.schemes.ckks.ring import DEGREE, MODULUS, Integers

SPARE_TERMS = (1 << 63) // MODULUS - 1
"""So many residues can be added to one, or taken from it, before it must be reduced."""


def reduce(values: Integers) -> Integers:
    """In place. numpy vectorises division by a constant, but not the remainder."""
    values -= values // MODULUS * MODULUS
    return values


def centred(values: Integers) -> Integers:
    """Reduced to within half the modulus of zero."""
    return reduce(values + MODULUS // 2) - MODULUS // 2


def plus(ciphertext: Integers, coefficients: Integers) -> Integers:
    """With a polynomial added to what it holds."""
    total = ciphertext.copy()
    total[0] += coefficients
    reduce(total[0])
    return total


def add_shifted(total: Integers, ciphertext: Integers, power: int) -> None:
    """Add the ciphertext times X^power, without reducing. X^DEGREE is -1."""
    kept, wrapped = (np.add, np.subtract) if power < DEGREE else (np.subtract, np.add)
    shift = power % DEGREE
    upper, lower = total[:, shift:], total[:, :shift]
    kept(upper, ciphertext[:, : DEGREE - shift], out=upper)
    wrapped(lower, ciphertext[:, DEGREE - shift :], out=lower)


def weighted_sum(start: Integers, terms: Iterable[tuple[Integers, int]]) -> Integers:
    """Exact while the weights' sizes add up to less than 2^32, in fewer than 2^20 terms.

    The integers overflow, and keep the sum's lowest 64 bits. The floats tell how many moduli it holds.
    """
    low, rough = start.copy(), start.astype(np.float64)
    for ciphertext, weight in terms:
        low += ciphertext * weight
        rough += ciphertext * float(weight)
    low -= (rough * (1 / MODULUS)).astype(np.int64) * MODULUS
    return reduce(low)
