"""From one attempt's sketches to the weights that the aggregator is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reminder_runtime.crypto.schemes.interface import MalformedError, Opener, Scheme, Term
from reminder_runtime.defense.interface import Evidence
from reminder_runtime.keyholder.replies import Replies, VoidError
from reminder_runtime.protocol import contributors
from reminder_runtime.protocol.reasons import Reason, describe
from reminder_runtime.protocol.staleness import discounts
from reminder_runtime.vectors import Vector, norm

# Flattening may raise the updates' weighted mean norm by this factor.
_MOST_GROWTH = 1.5
# A sketch gives a norm to within about a tenth.
_SUM_TOLERANCE = 2.0


@dataclass(frozen=True)
class Screening:
    scheme: Scheme
    opener: Opener
    unit: float
    replies: Replies

    def open_sketches(self) -> dict[str, Vector]:
        replies, sketches = self.replies, dict[str, Vector]()
        for name in replies.standing:
            try:
                sketch = self.opener.open_sketch(replies.sketches.get(name, b""))
            except MalformedError:
                replies.reject(name, Reason.MALFORMED, "it sent no readable update")
                continue
            # Such a value has wrapped around, so its size means nothing and clipping would not help.
            if not norm(sketch) <= self.scheme.norm_range[1]:
                replies.reject(name, Reason.OUT_OF_RANGE, "its update is far too large, or is not a true one")
                continue
            sketches[name] = sketch.astype(np.float64, copy=False) * self.unit
        replies.require_quorum()
        return sketches

    def open_reference(self, name: str, length: float = 1.0) -> Vector | None:
        """A vector that the keyholder sent itself, and whose norm it therefore knows exactly."""
        if name not in self.replies.references:
            return None
        sketch = self.opener.open_sketch(self.replies.references[name])
        return sketch * (length / norm(sketch))

    def hide_each_site(self, weights: Vector, evidence: Evidence, fewest: int) -> Vector:
        """Flatten the weights until the aggregator will take them, without undoing a clip."""
        norms = np.linalg.norm(evidence.sketches, axis=1)
        shrunk = discounts(self.replies.staleness.get(name, 0) for name in evidence.sites)
        while (flat := contributors.flattened(weights, fewest, self.scheme.weight_step, shrunk)) is not None:
            if flat @ norms <= _MOST_GROWTH * (weights @ norms) / weights.sum():
                return flat
            largest = int(np.argmax(flat * norms))
            weights = np.where(np.arange(len(weights)) == largest, 0, weights)
            self.replies.reject(evidence.sites[largest], Reason.TOO_LARGE, "its update is too large to clip")
        count = f"{np.count_nonzero(weights)} updates passed screening, and minContributors is {fewest}"
        raise VoidError(Reason.TOO_FEW_CONTRIBUTORS, f"{count}. {describe(self.replies.findings)}")

    def open_mean(self, chunks: Iterable[bytes], evidence: Evidence, weights: Vector) -> Vector:
        shares = zip(evidence.sites, weights, strict=True)
        terms = [Term(self.replies.sketches[name], float(share)) for name, share in shares if share]
        try:
            total = self.opener.open_sum(chunks, terms)
        except MalformedError as error:
            raise VoidError(Reason.IMPLAUSIBLE_SUM, f"the sum cannot be opened: {error}") from None
        # The backstop against anything that a sketch cannot see.
        predicted, found = norm(weights @ evidence.sketches) / self.unit, norm(total)
        # Updates that cancel leave only the sketches' own error.
        typical = float(weights @ np.linalg.norm(evidence.sketches, axis=1)) / self.unit
        slack = 0.1 * max(typical, self.scheme.norm_range[0])
        if not predicted / _SUM_TOLERANCE - slack <= found <= predicted * _SUM_TOLERANCE + slack:
            message = f"the sum has norm {found:.3g}, where the sketches predict {predicted:.3g}"
            raise VoidError(Reason.IMPLAUSIBLE_SUM, message)
        total *= self.unit / float(weights.sum())
        return total
