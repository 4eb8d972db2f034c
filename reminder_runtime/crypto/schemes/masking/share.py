"""The keyholder's share of one update, and the seal that takes it past the aggregator."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric import ec

from reminder_runtime.crypto.randomness import SEED_BYTES, Stream
from reminder_runtime.crypto.schemes.interface import MalformedError
from reminder_runtime.crypto.schemes.masking.layout import WORD, WORD_BITS, Integers, Layout, Words

_SUITE = hpke.Suite(hpke.KEM.P256, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_CONTEXT = b"reminder masking share"
_SEAL_BYTES = 65 + 16
"""A point of P-256, and a tag."""


def masks(layout: Layout, seed: bytes) -> Iterator[Words]:
    stream = Stream(seed)
    for index in range(len(layout.spans)):
        yield np.frombuffer(stream.read(layout.chunk_values(index) * WORD.itemsize), WORD)


def sealed_bytes(layout: Layout) -> int:
    """The same for all updates: the number of carries would tell the aggregator of an update's size."""
    return _SEAL_BYTES + SEED_BYTES + layout.most_carries * WORD.itemsize


@dataclass(frozen=True)
class Share:
    layout: Layout
    seed: bytes
    carries: Integers
    """Where update plus mask left a word, in order and counted from 1. Negative if it left downwards."""

    def seal(self, key: ec.EllipticCurvePublicKey) -> bytes:
        padded = np.zeros(self.layout.most_carries, WORD)
        padded[: len(self.carries)] = self.carries
        return _SUITE.encrypt(self.seed + padded.tobytes(), key, info=_CONTEXT)

    @classmethod
    def unseal(cls, layout: Layout, sealed: bytes, key: ec.EllipticCurvePrivateKey) -> "Share":
        try:
            content = _SUITE.decrypt(sealed, key, info=_CONTEXT)
        except (InvalidTag, ValueError):
            raise MalformedError("the mask's seed is not sealed to this attempt's key") from None
        padded = np.frombuffer(content, WORD, offset=SEED_BYTES).astype(np.int64)
        carries = padded[padded != 0]
        if (np.diff(np.abs(carries), append=layout.size + 1) <= 0).any():
            raise MalformedError("the carries are not ascending and inside the update")
        return cls(layout, content[:SEED_BYTES], carries)

    def chunks(self) -> Iterator[Integers]:
        """What to take from the aggregator's share to get the update."""
        places = np.abs(self.carries) - 1
        stream = masks(self.layout, self.seed)
        for span in self.layout.spans:
            inside = slice(*np.searchsorted(places, [span.start, span.stop]))
            # No variable names a chunk: a sum pauses one of these for each site.
            yield _carried(next(stream), places[inside] - span.start, np.sign(self.carries[inside]))


def _carried(mask: Words, places: Integers, signs: Integers) -> Integers:
    values = mask.astype(np.int64)
    values[places] -= signs << WORD_BITS
    return values
