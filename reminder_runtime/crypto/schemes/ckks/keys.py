"""The keyholder's side of a round. The secret key never leaves SEAL's memory."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
import tenseal.sealapi as seal

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes.chunks import numbered
from reminder_runtime.crypto.schemes.ckks import padding, polynomials, residues, wire
from reminder_runtime.crypto.schemes.ckks.challenge import Shape
from reminder_runtime.crypto.schemes.ckks.layout import RELEASE_NOISE, WEIGHT_SCALE, Layout
from reminder_runtime.crypto.schemes.ckks.ring import CONTEXT, DEGREE, MODULUS, Integers
from reminder_runtime.crypto.schemes.ckks.zeros import OwnZeros
from reminder_runtime.crypto.schemes.interface import Term
from reminder_runtime.vectors import Vector


class CkksOpener:
    def __init__(self, layout: Layout, shape: Shape) -> None:
        self._layout = layout
        self._shape = shape
        generator, public_key, galois_keys = seal.KeyGenerator(CONTEXT), seal.PublicKey(), seal.GaloisKeys()
        generator.create_public_key(public_key)
        generator.create_galois_keys(shape.galois_elements, galois_keys)
        self._decryptor = seal.Decryptor(CONTEXT, generator.secret_key())
        self.zeros = OwnZeros(generator.secret_key())
        self.public_key = wire.dump_public_key(public_key)
        self.evaluation_key = self.public_key + wire.dump_galois_keys(galois_keys, shape.galois_elements)

    def open_sketch(self, sketch: bytes) -> Vector:
        coefficients = self._decrypt(sketch)
        values = coefficients[: DEGREE // 2 : 2].astype(np.float64)
        # Each but the first also stands for its mirror image in the upper half.
        values[1:] *= np.sqrt(2)
        if not padding.is_empty(self._layout, coefficients):
            # Like any other ciphertext that holds no update, it opens as wrapped around.
            values = (randomness.uniform(len(values)) - 0.5) * MODULUS
        return values / (self._shape.gain * self._layout.scale)

    def open_sum(self, chunks: Iterable[bytes], terms: Sequence[Term]) -> Vector:
        total = np.empty(self._layout.size)
        ciphertexts = (wire.read_ciphertext(chunk) for _, chunk in numbered(chunks, self._layout.chunk_count))
        pairs = (self._decrypt_all([first, *islice(ciphertexts, 1)]) for first in ciphertexts)
        for index, coefficients in enumerate(chain.from_iterable(pairs)):
            noised = coefficients / WEIGHT_SCALE + RELEASE_NOISE * randomness.normal(DEGREE)
            total[self._layout.span(index)] = self._layout.unpack(index, noised)
        return total

    def _decrypt(self, chunk: bytes) -> Integers:
        return self._decrypt_all([wire.read_ciphertext(chunk)]).ravel()

    def _decrypt_all(self, ciphertexts: list[Integers]) -> Integers:
        """A row for each of one or two, centred on zero.

        The first polynomials are added here. With them, SEAL would take long to compress the small result.
        """
        firsts, seconds = zip(*ciphertexts, strict=True)
        return residues.centred(polynomials.coefficients_of(*map(self._times_key, seconds)) + firsts)

    def _times_key(self, polynomial: Integers) -> seal.Plaintext:
        plaintext, alone = seal.Plaintext(), np.stack([np.zeros_like(polynomial), polynomial])
        self._decryptor.decrypt(polynomials.ciphertext(alone), plaintext)
        return plaintext
