"""The encryption parameters, and the SEAL objects that depend on nothing else."""

import numpy as np
import tenseal.sealapi as seal
from numpy.typing import NDArray

DEGREE = 4096
PRIME_BITS = [60, 49]
"""All that 128-bit security allows at this degree. Ciphertexts use the first prime; keys use both."""

_PRIMES = seal.CoeffModulus.Create(DEGREE, PRIME_BITS)
MODULUS: int = _PRIMES[0].value()

Integers = NDArray[np.int64]


def _context(scheme: seal.SCHEME_TYPE) -> seal.SEALContext:
    parameters = seal.EncryptionParameters(scheme)
    parameters.set_poly_modulus_degree(DEGREE)
    parameters.set_coeff_modulus(_PRIMES)
    if scheme == seal.SCHEME_TYPE.BFV:
        parameters.set_plain_modulus(2)  # Required, but no part of an encryption of zero.
    return seal.SEALContext(parameters, True, seal.SEC_LEVEL_TYPE.TC128)


CONTEXT = _context(seal.SCHEME_TYPE.CKKS)
ENCRYPTION_CONTEXT = _context(seal.SCHEME_TYPE.BFV)
"""SEAL encrypts zero alike in both schemes. Here it leaves coefficients, which saves four NTTs of ten."""
ARITHMETIC = seal.Evaluator(CONTEXT)


def galois_element(steps: int) -> int:
    """SEAL's name for a rotation of the slots."""
    return pow(3, steps, 2 * DEGREE)


def multiply(ciphertext: seal.Ciphertext, plaintext: seal.Plaintext) -> seal.Ciphertext:
    product = seal.Ciphertext()
    ARITHMETIC.multiply_plain(ciphertext, plaintext, product)
    return product
