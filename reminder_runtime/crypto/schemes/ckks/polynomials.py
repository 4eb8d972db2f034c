"""Integer coefficients into and out of SEAL's plaintexts and ciphertexts, which are in NTT form.

SEAL's own encoder takes Python lists, and cannot address one coefficient. Its NTT is offered only on
ciphertexts, so plaintexts ride through it as the parts of one.
"""

import numpy as np
import tenseal.sealapi as seal

from reminder_runtime.crypto.schemes.ckks import wire
from reminder_runtime.crypto.schemes.ckks.ring import ARITHMETIC, DEGREE, MODULUS, Integers, multiply

_MOST_PARTS = 16
"""Of one ciphertext. Much of the cost of a dump is the same for any size."""


def ciphertext(residues: Integers) -> seal.Ciphertext:
    loaded = wire.load_polynomials(residues)
    ARITHMETIC.transform_to_ntt_inplace(loaded)
    return loaded


def residues_of(spent: seal.Ciphertext) -> Integers:
    """The ciphertext is of no use afterwards."""
    ARITHMETIC.transform_from_ntt_inplace(spent)
    return wire.dump_polynomials(spent)


def plaintexts(rows: Integers) -> list[seal.Plaintext]:
    """One plaintext for each row of small coefficients."""
    result: list[seal.Plaintext] = []
    for start in range(0, len(rows), _MOST_PARTS):
        batch = rows[start : start + _MOST_PARTS]
        parts = batch + (batch >> 63 & MODULUS)
        carrier = ciphertext(parts if len(parts) > 1 else parts.repeat(2, axis=0))
        result += map(wire.load_plaintext, wire.dump_polynomials(carrier)[: len(batch)])
    return result


_ZERO_AND_ONE = ciphertext(np.eye(2, DEGREE, -1, np.int64))


def coefficients_of(first: seal.Plaintext, second: seal.Plaintext | None = None) -> Integers:
    """A row of residues for each plaintext. Two cost little more than one."""
    carrier = seal.Ciphertext()
    ARITHMETIC.add_plain(_ZERO_AND_ONE if second is None else multiply(_ZERO_AND_ONE, second), first, carrier)
    return residues_of(carrier)[: 1 if second is None else 2]
