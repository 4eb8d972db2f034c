"""A large update is clipped, since it may come from rare data. A huge one is rejected, and so are
large ones in step with each other, which is how a backdoor looks.

What is usual for a site follows its own accepted updates, so that one with hard data is not cast
out when the others converge. A stranger has no such record. It is clipped like any site, but is
rejected only if it would have been in the round with the largest updates.
"""

import math
from dataclasses import dataclass

import numpy as np

from reminder_runtime.defense.auto.likeness import TINY, Likeness
from reminder_runtime.defense.auto.recall import recall
from reminder_runtime.defense.auto.strangers import Strangers
from reminder_runtime.defense.interface import Evidence
from reminder_runtime.memories import Memory
from reminder_runtime.protocol.reasons import Finding, Reason
from reminder_runtime.vectors import Mask, Vector

# In units of the site's usual size.
_CLIPPED = 1.5
_LARGE = 1.8
_HUGE = 3.0
_ALIGNED_COSINE = 0.3
_ACCOMPLICE_COSINE = 0.2
# How far a site's usual size may rise above the median: at once, and step by step over the rounds.
_MOST_SUDDEN_RATIO = 3.0
_MOST_LASTING_RATIO = 10.0
_MOST_ALLOWANCE = 10.0
_PEAK_DECAY = 0.9
_NOISE_DEVIATIONS = 5.0
# A rejected site gets this share of its weight back each round, so that attacking on and off does not pay.
_RECOVERY = 0.25


@dataclass(frozen=True)
class Sizes:
    weights: Vector
    """Each site's share, after clipping."""
    rejected: dict[int, Finding]
    memory: Memory


def judge_sizes(evidence: Evidence, likeness: Likeness, memory: Memory) -> Sizes:
    norms, ids = likeness.norms, evidence.ids
    peaks, ratios, doubts, marks = (
        recall(memory, name, ids) for name in ("peaks", "ratios", "doubts", "marks")
    )
    allowance, strangers = _allowance(evidence), Strangers.of(ids, memory)
    # Staying away does not clear a site that was left out.
    excused = strangers.present & (doubts[ids] == 0)
    rejected = np.zeros(len(norms), bool)
    # Twice, because a large minority raises the median that it is measured by.
    for _ in range(2):
        median = _median(likeness, ~rejected)
        usual = peaks[ids].clip(
            median, _MOST_SUDDEN_RATIO * median * ratios[ids].clip(1, _MOST_LASTING_RATIO)
        )
        peak = max(median, float(memory.get("peak", 0)))
        expected = np.maximum(usual, excused * peak)
        noise_limit = _noise_limit(evidence, norms, allowance, ~rejected) * expected / median
        limit_at_peak = _noise_limit(evidence, np.full_like(norms, peak), allowance, ~rejected)
        noise_limit = np.maximum(noise_limit, np.where(excused, limit_at_peak, 0))
        huge = norms > np.minimum(_HUGE * expected * allowance, noise_limit)
        large = norms > _LARGE * expected * allowance * evidence.latitude
        in_step = large & ((likeness.cosines > _ALIGNED_COSINE) @ large)
        rejected = huge | in_step
        if rejected.all():
            # Claims of noise that the norms belie leave nothing to compare with.
            huge = in_step = rejected = ~rejected

    # One that is nearly as large, and sides with those in step, gets no weight while it stays so large.
    siding = likeness.cosines @ (in_step / max(in_step.sum(), 1) - ~rejected / (~rejected).sum())
    is_accomplice = (in_step.any() & (siding > _ACCOMPLICE_COSINE)) | (marks[ids] > 0)
    marks[ids] = is_accomplice & (norms > _CLIPPED * expected)
    out = rejected | (marks[ids] > 0)
    doubts[ids] = np.where(out, 1, np.maximum(doubts[ids] - _RECOVERY, 0))

    clipping = np.minimum(1, _CLIPPED * np.minimum(usual, peak) / (norms + TINY))
    # A site that only its claims or its absence spare from rejection gets no more say than a median one.
    most = np.where(norms > _HUGE * usual, np.median(evidence.shares) / _CLIPPED, np.inf)
    weights = np.minimum(evidence.shares, most) * clipping * (1 - doubts[ids])

    credited = np.minimum(norms, _CLIPPED * usual)
    peaks[ids] = np.where(out, peaks[ids], np.maximum(credited, _PEAK_DECAY * peaks[ids]))
    ratios[ids] = np.where(out, ratios[ids], credited / median)
    findings = {int(at): _finding(norms[at] / median, is_huge=huge[at]) for at in np.flatnonzero(rejected)}
    remembered = {"peaks": peaks, "ratios": ratios, "doubts": doubts, "marks": marks, "peak": np.array(peak)}
    return Sizes(weights, findings, {**remembered, **strangers.remembered(~out & (norms > credited))})


def _median(likeness: Likeness, among: Mask) -> float:
    """A minority of heads may hold a majority of votes, so both bound it."""
    norms, votes = likeness.norms[among], likeness.votes(among)[among]
    order = np.argsort(norms)
    by_votes = norms[order[np.searchsorted(votes[order].cumsum(), votes.sum() / 2)]]
    return max(float(min(by_votes, _LARGE * norms[order[len(norms) // 2]])), TINY)


def _allowance(evidence: Evidence) -> Vector:
    """How much larger than usual each site's update may honestly be.

    A site with more rows takes more steps, and one with fewer may need more noise. Both are its own
    claims, so they only spare it rejection: clipping treats all alike.
    """
    relative_rows = evidence.rows / np.median(evidence.rows)
    usual_noise = np.median(evidence.noise)
    relative_noise = evidence.noise / (usual_noise + TINY) if usual_noise else np.ones(len(relative_rows))
    credible_noise = np.minimum(relative_noise, np.maximum(1 / relative_rows, 1) * _LARGE)
    allowance: Vector = np.maximum(relative_rows, credible_noise).clip(1, _MOST_ALLOWANCE)
    return allowance


def _noise_limit(evidence: Evidence, norms: Vector, allowance: Vector, among: Mask) -> Vector:
    """The norm of privacy noise is nearly fixed, so only the rest of an update may be huge."""
    usual_noise = np.median(evidence.noise)
    if not usual_noise:
        return np.full(len(norms), np.inf)
    error = math.sqrt((1 / evidence.size + 1 / evidence.sketches.shape[1]) / 2)
    signal = max(np.median((norms**2 - evidence.noise**2)[among]), 2 * error * usual_noise**2)
    noise = np.minimum(evidence.noise, usual_noise * allowance)
    limit: Vector = np.hypot(noise * (1 + _NOISE_DEVIATIONS * error), _HUGE * np.sqrt(signal))
    return limit


def _finding(ratio: float, *, is_huge: bool) -> Finding:
    message = f"its update is {ratio:.3g} times the usual size"
    if is_huge:
        return Finding(reason=Reason.TOO_LARGE, message=message)
    return Finding(reason=Reason.LARGE_AND_ALIGNED, message=f"{message}, and in step with another large one")
