"""The way from the sites' updates to the keyholder: the real scheme, or a quick stand-in for CKKS."""

from collections.abc import Iterable, Sequence

import numpy as np

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.interface import Scheme
from reminder_runtime.crypto.schemes.plain import PlainScheme
from reminder_runtime.keyholder.sites import Agenda
from reminder_runtime.vectors import Matrix, Vector

SKETCH_VALUES = 1024


class StandIn(PlainScheme):
    """Plain floats, with the range, the weights' rounding and the sketch length of CKKS."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        real = scheme_for("ckks", size)
        self.norm_range, self.weight_step, self.sum_error = real.norm_range, real.weight_step, real.sum_error
        self.sketch_size = SKETCH_VALUES


def projected(vectors: Matrix, random: np.random.Generator) -> Matrix:
    """The rows under a fresh Gaussian projection.

    Its law depends only on their Gram matrix, so a square root of that can be projected in their place.
    """
    root = vectors.astype(np.float64)
    if root.shape[1] > len(root):
        gram = root @ root.T
        # Of the cosines, so that a huge update does not drown the others in its rounding.
        norms = np.sqrt(gram.diagonal())[:, None]
        divisors = np.where(norms > 0, norms, 1)
        values, axes = np.linalg.eigh(gram / divisors / divisors.T)
        root = norms * (axes * np.sqrt(values.clip(min=0))) @ axes.T
    sketches: Matrix = root @ random.standard_normal((root.shape[1], SKETCH_VALUES), np.float32)
    sketches /= SKETCH_VALUES**0.5
    return sketches


class Channel:
    """One attempt. It does what the clients' encryption and the aggregator do."""

    def __init__(
        self, scheme: Scheme, agenda: Agenda, updates: dict[str, Vector], random: np.random.Generator
    ) -> None:
        self._evaluator = scheme.evaluator(agenda.evaluation_key, randomness.seed())
        self._chunks = {
            name: list(scheme.encrypt(agenda.parcel.public_key, update)) for name, update in updates.items()
        }
        if isinstance(scheme, StandIn):
            known = [
                np.concatenate([scheme.read(*chunk) for chunk in enumerate(chunks)])
                for chunks in agenda.references.values()
            ]
            vectors = np.array([*updates.values(), *known], np.float64).reshape(-1, scheme.size)
            sketches = [row.tobytes() for row in projected(vectors, random)]
        else:
            sketches = list(map(self._sketch, [*self._chunks.values(), *agenda.references.values()]))
        self.sketches = dict(zip(updates, sketches, strict=False))
        self.references = dict(zip(agenda.references, sketches[len(updates) :], strict=True))

    def weighted_sum(self, sites: Sequence[str], weights: Vector) -> list[bytes]:
        return list(self._evaluator.weighted_sum([self._chunks[name] for name in sites], weights))

    def _sketch(self, chunks: Iterable[bytes]) -> bytes:
        sketcher = self._evaluator.sketcher()
        for chunk in chunks:
            sketcher.add(chunk)
        return sketcher.finish()
