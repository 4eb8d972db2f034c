"""Adding up the sites' answers, so that no one site can decide the result."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from reminder_runtime.data.table import fold
from reminder_runtime.tasks.table.probes import Count
from reminder_runtime.vectors import Matrix, Vector

# A site weighs at most as much as this many times the second largest.
_LARGEST_WEIGHT = 2.0
_LONE_LABELS = 20


@dataclass(frozen=True)
class Pooled:
    values: Vector
    deviation: float
    """Of the noise in each value."""
    rows: float
    """The training rows that the values sum over."""


@dataclass(frozen=True)
class Tally:
    """One probe's answers, site by site."""

    sites: list[str]
    values: Matrix
    rows: Vector
    deviation: float
    """Of the noise in each value."""

    def among(self, sites: Collection[str]) -> "Tally":
        wanted = set(sites)
        places = [at for at, site in enumerate(self.sites) if site in wanted]
        return Tally(
            [self.sites[at] for at in places], self.values[places], self.rows[places], self.deviation
        )

    def as_counts(self) -> "Tally":
        """Of a histogram: no count is negative, and together they are at most the site's rows."""
        counts = np.maximum(self.values, -4 * self.deviation)
        return replace(self, values=_plausible(counts, self.rows + self.rows_doubt, self.deviation))

    def as_moments(self) -> "Tally":
        """Of the Moments probe: no site has a negative variance, which would cancel the others'."""
        doubt = 8 * self.deviation + self.rows_doubt
        missing, first, flipped = self.values.T
        missing = np.clip(missing, -doubt, self.rows + doubt)
        present = self.rows - missing + doubt
        first = np.clip(first, -present, present)
        flipped = np.minimum(flipped, present - first**2 / np.maximum(present, 1) + doubt)
        return replace(self, values=np.column_stack([missing, first, flipped]))

    @property
    def rows_doubt(self) -> Vector:
        """Under noise the training rows are known no better than the toss of a coin for each."""
        doubt: Vector = 4 * np.sqrt(self.rows) * bool(self.deviation)
        return doubt

    def summed(self) -> Pooled:
        """As if all rows lay in one table."""
        deviation = self.deviation * math.sqrt(len(self.sites))
        return Pooled(self.values.sum(axis=0), deviation, float(self.rows.sum()))

    def capped(self) -> Pooled:
        """The sum, with no site outweighing the rest."""
        weights = _weights(self.rows)
        deviation = self.deviation * float(np.linalg.norm(weights))
        return Pooled(weights @ self.values, deviation, float(weights @ self.rows))

    def corroborated(self, near: int) -> Pooled:
        """A histogram without the buckets that one site alone fills, unless they are most of it.

        Another site's rows vouch for the buckets up to `near` on either side.
        """
        pooled, deviation = self.capped(), self.deviation
        if len(self.sites) < 3:
            return pooled
        counts = self.values * _weights(self.rows)[:, None]
        padded = np.pad(counts, ((0, 0), (near, near)))
        padded[:, near] = 0
        second = np.sort(sliding_window_view(padded, 2 * near + 1, axis=1).max(axis=2), axis=0)[-2]
        first = counts.max(axis=0)
        lone = np.where((first > 5 * deviation) & (second <= np.minimum(3 * deviation, first / 4)), first, 0)
        lone[0] = 0
        if lone.sum() > 0.55 * (pooled.rows - pooled.values[0]):
            return pooled
        return Pooled(pooled.values - lone, pooled.deviation, pooled.rows - lone.sum())


class Sites:
    """The sites' sizes and noise, from their first answers.

    Noise that hides a whole site grows with its rows. With `evened`, each site's answers are rescaled to the
    median site's size, so that all have the same noise and the same say, whatever size they claim.
    """

    def __init__(
        self,
        sizes: Mapping[str, int],
        counts: Mapping[str, Count],
        training_share: float,
        rows_share: float,
        *,
        evened: bool,
    ) -> None:
        typical = statistics.median(sizes.values())
        self._scales = {site: typical / max(size, 1) if evened else 1 for site, size in sizes.items()}
        # All sites have the job's epsilon, so they have nearly the same noise whatever one of them claims.
        self.deviation = statistics.median_high(counts[site].deviation * self._scales[site] for site in sizes)
        self.rows, self.rows_errors = {}, {}
        for site, scale in self._scales.items():
            size, counted = sizes[site] * scale, counts[site].training_rows * scale
            # The split is a coin toss per row, which makes a second estimate of the noised count.
            noise, spread = self.deviation**2 / rows_share, size * training_share * (1 - training_share)
            trust = spread / (spread + noise) if noise else 1
            self.rows[site] = max(1.0, min(trust * counted + (1 - trust) * size * training_share, size))
            self.rows_errors[site] = math.sqrt(trust * noise)

    def tally(self, answers: Mapping[str, Sequence[float]], share: float) -> Tally:
        """A probe's values, with no site reporting more than its rows."""
        rows = np.array([self.rows[site] for site in answers])
        deviation = self.deviation / math.sqrt(share)
        # A histogram's counts add up to the rows, and the moments' sums to at most 1.25 times as much.
        return Tally(
            list(answers), _plausible(self._rescaled(answers), 1.25 * rows, deviation), rows, deviation
        )

    def _rescaled(self, answers: Mapping[str, Sequence[float]]) -> Matrix:
        return np.array([np.multiply(values, self._scales[site]) for site, values in answers.items()])


def _weights(rows: Vector) -> Vector:
    if len(rows) < 3:
        return np.ones(len(rows))
    weights: Vector = np.minimum(1, _LARGEST_WEIGHT * np.sort(rows)[-2] / rows)
    return weights


def _plausible(values: Vector, most: Vector, deviation: float) -> Vector:
    """Each site's values, with what stands out of the noise scaled down to what its rows can give."""
    noise = np.clip(values, -4 * deviation, 4 * deviation)
    signal = values - noise
    factors = most / np.maximum(np.abs(signal).sum(axis=1), most)
    plausible: Vector = noise + signal * factors[:, None]
    return plausible


def common_labels(answers: Sequence[Mapping[str, float]], most: int, *, lone: bool = True) -> list[str]:
    """One spelling of each label, with those that more sites have first.

    One site can add only a few, and without `lone` none.
    """
    sites: dict[str, int] = defaultdict(int)
    spellings: dict[str, list[str]] = defaultdict(list)
    ranks: dict[str, int] = defaultdict(int)
    by_site = []
    for counts in answers:
        own: dict[str, str] = {}
        for label in sorted(counts, key=lambda label: -counts[label]):
            own.setdefault(fold(label), label.strip())
        for rank, (key, label) in enumerate(own.items()):
            sites[key] += 1
            ranks[key] += rank
            spellings[key].append(label)
        by_site.append(list(own))
    allowance = max(_LONE_LABELS, statistics.median_low([len(keys) for keys in by_site] or [0])) * lone
    for keys in by_site:
        for key in [key for key in keys if sites[key] == 1][allowance:]:
            del sites[key]
    kept = sorted(sites, key=lambda key: (-sites[key], ranks[key], key))[:most]
    return [statistics.mode(spellings[key]) for key in kept]
