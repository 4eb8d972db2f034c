"""Encryptions of zero. One of them plus a polynomial is an encryption of that polynomial."""

from collections.abc import Callable

import tenseal.sealapi as seal

from reminder_runtime.crypto.schemes.ckks import polynomials, wire
from reminder_runtime.crypto.schemes.ckks.ring import CONTEXT, ENCRYPTION_CONTEXT, Integers


class Zeros:
    def __init__(self, public_key: bytes) -> None:
        key = wire.load_public_key(public_key, ENCRYPTION_CONTEXT)
        self._encryptor = seal.Encryptor(ENCRYPTION_CONTEXT, key)

    def make(self, count: int) -> list[Integers]:
        return list(map(wire.dump_polynomials, _encrypted(self._encryptor.encrypt_zero, count)))


class OwnZeros:
    """For the keyholder's own vectors. Under the secret key, SEAL needs about half the time."""

    def __init__(self, secret_key: seal.SecretKey) -> None:
        self._encryptor = seal.Encryptor(CONTEXT, secret_key)

    def make(self, count: int) -> list[Integers]:
        return list(map(polynomials.residues_of, _encrypted(self._encryptor.encrypt_zero_symmetric, count)))


def _encrypted(encrypt: Callable[[seal.Ciphertext], None], count: int) -> list[seal.Ciphertext]:
    """All before any is dumped, which would push the encryption out of the cache."""
    ciphertexts = [seal.Ciphertext() for _ in range(count)]
    for ciphertext in ciphertexts:
        encrypt(ciphertext)
    return ciphertexts
