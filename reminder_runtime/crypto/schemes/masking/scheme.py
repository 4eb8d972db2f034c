"""Masking behind the scheme interface, and the site's side of a round."""

import math
from collections.abc import Iterator

import numpy as np
from cryptography.hazmat.primitives.asymmetric import ec

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes.chunks import require_update
from reminder_runtime.crypto.schemes.interface import MalformedError
from reminder_runtime.crypto.schemes.masking.evaluator import MaskingEvaluator
from reminder_runtime.crypto.schemes.masking.layout import (
    HIGHEST_NORM,
    STEP,
    WEIGHT_STEP,
    WORD,
    Layout,
    Words,
)
from reminder_runtime.crypto.schemes.masking.opener import MaskingOpener
from reminder_runtime.crypto.schemes.masking.share import Share, masks, sealed_bytes
from reminder_runtime.vectors import Vector

_LARGEST_VALUE = 2 * HIGHEST_NORM - 1
"""A value is cut here. Its update stays out of range, where wrapping could make it look small."""
_NOISE = 1.25 * STEP
"""The deviation of one value of a sum: its blur, and the roundings."""
_PRECISION = 0.01
"""Of a sum at the bottom of the range."""


class MaskingScheme:
    weight_step = WEIGHT_STEP
    sum_error = 256 * STEP
    """Each replica adds under 5 steps, and float32 rounds a value near the highest norm by 64."""

    def __init__(self, size: int) -> None:
        self._layout = layout = Layout(size)
        self.chunk_count = len(layout.spans)
        self.chunk_limit = layout.chunk_values(0) * WORD.itemsize + sealed_bytes(layout)
        self.norm_range = (_NOISE * math.sqrt(size) / _PRECISION, HIGHEST_NORM)

    def opener(self) -> MaskingOpener:
        return MaskingOpener(self._layout)

    def evaluator(self, evaluation_key: bytes, seed: bytes) -> MaskingEvaluator:
        if evaluation_key:
            raise MalformedError("a key was given, but the aggregator needs none for masked updates")
        return MaskingEvaluator(self._layout, seed)

    def prepare(self, public_key: bytes) -> None:
        """A mask made ahead would take as much memory as the model, to save a millisecond a million."""

    def encrypt(self, public_key: bytes, update: Vector, unit: float = 1.0) -> Iterator[bytes]:
        try:
            key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), bytes(public_key))
        except ValueError:
            raise MalformedError("the attempt's key is not a point of P-256") from None
        require_update(update, self._layout.size)
        return self._masked(key, update, float(unit))

    def _masked(self, key: ec.EllipticCurvePublicKey, update: Vector, unit: float) -> Iterator[bytes]:
        layout, seed, carries = self._layout, randomness.seed(), np.empty(0, np.int64)
        for span, mask in zip(layout.spans, masks(layout, seed), strict=True):
            values = _fixed_point(update[span], unit)
            masked = values + mask
            places = np.flatnonzero((masked < mask) != (values < 0))
            # Only an update far out of range has too many. With some left out, it is still out of range.
            carries = np.append(carries, (span.start + places + 1) * np.sign(values[places]))
            carries = carries[: layout.most_carries]
            chunk = masked.astype(WORD, copy=False).tobytes()
            yield chunk + Share(layout, seed, carries).seal(key) if span.stop == layout.size else chunk


def _fixed_point(values: Vector, unit: float) -> Words:
    steps = np.clip(values, -_LARGEST_VALUE * unit, _LARGEST_VALUE * unit)
    steps *= 1 / (unit * STEP)
    return np.rint(steps, out=steps).astype(WORD)
