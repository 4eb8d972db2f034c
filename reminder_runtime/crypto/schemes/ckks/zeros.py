"""Encryptions of zero. One of them plus a polynomial is an encryption of that polynomial."""

import tenseal.sealapi as seal

from reminder_runtime.crypto.schemes.ckks import polynomials, wire
from reminder_runtime.crypto.schemes.ckks.ring import CONTEXT, ENCRYPTION_CONTEXT, Integers


class Zeros:
    def __init__(self, public_key: bytes) -> None:
        key = wire.load_public_key(public_key, ENCRYPTION_CONTEXT)
        self._encryptor = seal.Encryptor(ENCRYPTION_CONTEXT, key)

    def make(self) -> Integers:
        ciphertext = seal.Ciphertext()
        self._encryptor.encrypt_zero(ciphertext)
        return wire.dump_polynomials(ciphertext)


class OwnZeros:
    """For the keyholder's own vectors. Under the secret key, SEAL needs about half the time."""

    def __init__(self, secret_key: seal.SecretKey) -> None:
        self._encryptor = seal.Encryptor(CONTEXT, secret_key)

    def make(self) -> Integers:
        ciphertext = seal.Ciphertext()
        self._encryptor.encrypt_zero_symmetric(ciphertext)
        return polynomials.residues_of(ciphertext)
