"""Encryptions of zero. One of them plus a polynomial is an encryption of that polynomial."""

import tenseal.sealapi as seal

from reminder_runtime.crypto.schemes.ckks import wire
from reminder_runtime.crypto.schemes.ckks.ring import ENCRYPTION_CONTEXT, Integers


class Zeros:
    def __init__(self, public_key: bytes) -> None:
        key = wire.load_public_key(public_key, ENCRYPTION_CONTEXT)
        self._encryptor = seal.Encryptor(ENCRYPTION_CONTEXT, key)

    def make(self) -> Integers:
        ciphertext = seal.Ciphertext()
        self._encryptor.encrypt_zero(ciphertext)
        return wire.dump_polynomials(ciphertext)
