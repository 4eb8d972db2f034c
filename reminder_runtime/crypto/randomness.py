"""Random numbers for noise, sampling and challenges.

They come from OpenSSL's cryptographic generator, which takes no seed from us. A `Stream` is for numbers
that two programs must both know.
"""

import ssl
from collections.abc import Callable
from typing import Any, Final, Protocol

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

SEED_BYTES: Final = 32


class Source(Protocol):
    """This module is the only one that a real site uses. A simulation, which sends nothing, has its own."""

    def uniform(self, count: int) -> NDArray[np.float64]: ...

    def normal(self, count: int) -> NDArray[np.floating[Any]]: ...


def _fresh(length: int) -> bytes:
    return ssl.RAND_bytes(length)


def seed() -> bytes:
    return _fresh(SEED_BYTES)


def uniform(count: int, read: Callable[[int], bytes] = _fresh) -> NDArray[np.float64]:
    """Values in [0, 1), with all 53 bits random."""
    bits = np.frombuffer(read(8 * count), np.uint64)
    return (bits >> np.uint64(11)) * 2.0**-53


def normal(count: int, read: Callable[[int], bytes] = _fresh) -> NDArray[np.float64]:
    """Standard normal values, by the Box-Muller transform."""
    pairs = (count + 1) // 2
    radius = np.sqrt(-2 * np.log1p(-uniform(pairs, read)))
    angle = 2 * np.pi * uniform(pairs, read)
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])[:count]


class Stream:
    """The key stream of AES-256 in counter mode. Whoever has the seed draws the same numbers."""

    def __init__(self, seed: bytes) -> None:
        self._cipher = Cipher(algorithms.AES256(seed), modes.CTR(bytes(16))).encryptor()

    def read(self, length: int) -> bytes:
        return self._cipher.update(bytes(length))

    def uniform(self, count: int) -> NDArray[np.float64]:
        return uniform(count, self.read)

    def normal(self, count: int) -> NDArray[np.float64]:
        return normal(count, self.read)
