"""The keyholder's side: it repeats the aggregator's arithmetic on its own shares, and subtracts."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from reminder_runtime.crypto.schemes.chunks import numbered
from reminder_runtime.crypto.schemes.interface import Term
from reminder_runtime.crypto.schemes.masking.layout import FRACTION, STEP, WORD_BITS, Layout, whole_weight
from reminder_runtime.crypto.schemes.masking.share import Share
from reminder_runtime.crypto.schemes.masking.sketch import MaskedSketch
from reminder_runtime.vectors import Vector


class MaskingOpener:
    evaluation_key = b""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._projection = lru_cache(maxsize=1)(layout.projection)
        self.public_key = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)

    def open_sketch(self, sketch: bytes) -> Vector:
        masked = MaskedSketch.parse(self._layout, sketch)
        share, projection = self._share(masked), self._projection(masked.projection_seed)
        sums = masked.sums.copy()
        for index, values in enumerate(share.chunks()):
            sums -= projection.project(index, values)
        return sums * STEP

    def open_sum(self, chunks: Iterable[bytes], terms: Sequence[Term]) -> Vector:
        layout = self._layout
        shares = [self._share(MaskedSketch.parse(layout, term.sketch)).chunks() for term in terms]
        opened = np.empty(layout.size, np.float32)
        for index, chunk in numbered(chunks, len(layout.spans)):
            total = np.left_shift(layout.read(index, chunk), WORD_BITS, dtype=np.int64)
            for share, term in zip(shares, terms, strict=True):
                total -= next(share) * whole_weight(term.weight)
            np.multiply(total, STEP * FRACTION, out=opened[layout.spans[index]])
        return opened

    def _share(self, masked: MaskedSketch) -> Share:
        return Share.unseal(self._layout, masked.sealed_share, self._key)
