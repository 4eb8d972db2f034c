"""From noised histograms to a column's window, and from noised moments to its center and scale."""

import math
from collections.abc import Collection

import numpy as np

from reminder_runtime.api.table import Column
from reminder_runtime.data.missing import MARKERS
from reminder_runtime.tasks.table.plan import Number, Window
from reminder_runtime.tasks.table.pooling import Pooled
from reminder_runtime.tasks.table.probes import OCTAVES, Magnitudes
from reminder_runtime.vectors import Vector

TAIL = 0.005
NO_TAIL = 1e-12
_OCTAVES, _SIGNS = np.tile(OCTAVES, 2).astype(float), np.repeat([-1, 1], len(OCTAVES))
_SPILL = 0.3
_LONGEST_RUN = 16
# A tail is heavy where the 90th percentile lies this many octaves above the median.
_HEAVY_OCTAVES = 3
_LEAST_MISSING = 0.01
# In widths of a window that is all noise. Four sites of 140 rows get about 7, which 1 row in 2,000 passes.
_HIDDEN_TAIL = 8
# What a window suggests of the values in it before they are measured, in units of its reach.
_MEAN_SPREAD, _VARIANCE, _VARIANCE_SPREAD = 0.4, 0.2, 0.15


def octave_counts(magnitudes: Pooled, without: Collection[float]) -> Vector:
    """From the Magnitudes probe: the rows in each octave, negative and then positive, less the noise."""
    counts = Magnitudes.octaves(magnitudes.values).copy()
    for value in MARKERS:
        rows = magnitudes.values[Magnitudes.bucket_of(value)]
        if value not in without and rows > 2.5 * magnitudes.deviation:
            counts[round(math.log2(abs(value))) - OCTAVES[0] + len(OCTAVES) * (value > 0)] += rows
    # Where the noise leaves doubt, everyday magnitudes are the better guess.
    penalties = np.clip(np.abs(_OCTAVES - 3) - 4, 0, 8) + 2 * (_SIGNS < 0)
    return _denoised(counts, magnitudes.deviation, _OCTAVES, penalties)


def rough_window(
    magnitudes: Pooled, tail: float, hidden: Collection[float], *, compress: bool
) -> Window | None:
    """From the Magnitudes probe, without this share of values at each end. None if all are zero."""
    zeros, deviation = magnitudes.values[2] * (0 not in hidden), magnitudes.deviation
    counts, octaves, signs = octave_counts(magnitudes, hidden), _OCTAVES, _SIGNS
    if not counts.any():
        return Window(low=-0.5, high=1.5) if deviation else None
    order = np.argsort(signs * 2.0**octaves)
    first, last = order[_quantiles(counts[order], tail, 1 - tail)]
    low = signs[first] * 2 ** (octaves[first] - signs[first] / 2)
    high = signs[last] * 2 ** (octaves[last] + signs[last] / 2)
    if zeros > max(1.5 * deviation, tail * magnitudes.rows):
        low, high = min(low, 0), max(high, 0)
    median, high_octave = OCTAVES[_quantiles(counts.reshape(2, -1).sum(axis=0), 0.5, 0.9)]
    if compress and deviation < 0.05 * magnitudes.rows and high_octave - median >= _HEAVY_OCTAVES:
        knee = 2.0 ** (median - 2)
        return _padded(math.asinh(low / knee), math.asinh(high / knee), knee, magnitudes)
    return _padded(low, high, None, magnitudes)


def restored(window: Window, values: Vector) -> Vector:
    """From a window's scale back to the column's own unit."""
    return values if window.knee is None else window.knee * np.sinh(np.clip(values, -600, 600))


def may_be_narrow(window: Window) -> bool:
    """Whether the values share an octave or two, and so may fill only a sliver of the window."""
    return window.reach < 0.9 * abs(window.middle)


def zoomed(window: Window, bins: Pooled, tail: float) -> Window:
    """From the Bins probe."""
    places = np.linspace(0, 16, len(bins.values) - 1)
    counts = _denoised(bins.values[1:], bins.deviation, places, np.zeros(len(places)))
    present = bins.rows - bins.values[0]
    # The outer bins also hold what lies beyond them: the window was too narrow.
    below, above = counts[[0, -1]] > max(_SPILL * present, 3 * bins.deviation)
    if below or above:
        room = 4 * window.reach
        return Window(low=window.low - room * below, high=window.high + room * above, knee=window.knee)
    if counts.sum() <= max(0.7 * present - bins.deviation, 4 * bins.deviation):
        return window
    first, last = _quantiles(counts, tail, 1 - tail)
    edges = np.linspace(window.low, window.high, len(counts) + 1)
    low, high = edges[first], edges[last + 1]
    # Noise hides the tails, and leaves the core of about 1.4 deviations on either side.
    hidden = (high - low) * 0.5 * (1 - _clarity(bins))
    narrower = _padded(low - hidden, high + hidden, window.knee, bins)
    return narrower if narrower.reach > 1e-13 * abs(narrower.middle) else window


def scaled(name: str, window: Window, moments: Pooled, absent: bool) -> Number | None:
    """From the Moments probe. None for a column that is empty or constant."""
    missing, first, flipped = map(float, moments.values)
    if missing <= 2 * moments.deviation:
        missing = 0
    present = max(moments.rows - missing, moments.deviation)
    if present < max(0.5, min(3 * moments.deviation, 0.01 * moments.rows)):
        return None
    noise = moments.deviation / present
    mean = min(max(first / present, -1), 1) * _MEAN_SPREAD**2 / (_MEAN_SPREAD**2 + noise**2)
    variance = min(max(1 - flipped / present - mean**2, noise / 2), 1)
    trust = _VARIANCE_SPREAD**2 / (_VARIANCE_SPREAD**2 + noise**2)
    variance = trust * variance + (1 - trust) * _VARIANCE
    if variance < 1e-8:
        return None
    return Number(
        name=name,
        window=window,
        center=window.middle + window.reach * mean,
        scale=window.reach * math.sqrt(variance),
        indicator=absent or missing > max(3 * moments.deviation, _LEAST_MISSING * moments.rows),
    )


def possible(window: Window, moments: Pooled, declared: Column) -> Window | None:
    """Under noise a window holds the bulk alone, and ordinary values lie beyond it."""
    if not moments.deviation:
        return None
    low, high = restored(window, np.array([window.low, window.high]))
    room = (high - low) * _HIDDEN_TAIL * (1 - _clarity(moments))
    return Window(
        low=low - room if declared.min is None else declared.min,
        high=high + room if declared.max is None else declared.max,
    )


def unmeasured(name: str, window: Window, indicator: bool) -> Number:
    """What the window alone suggests."""
    scale = window.reach * math.sqrt(_VARIANCE)
    return Number(name=name, window=window, center=window.middle, scale=scale, indicator=indicator)


def _denoised(counts: Vector, deviation: float, places: Vector, penalties: Vector) -> Vector:
    """Zero but for the runs of buckets that stand out of the noise.

    The likeliest run is taken first. Each further one needs more evidence the farther away it lies.
    """
    if not deviation:
        return np.maximum(counts, 0)
    rest, kept = counts / deviation, np.zeros(len(counts))
    starts = np.arange(len(counts))[:, None]
    ends = np.minimum(starts + np.arange(1, _LONGEST_RUN + 1), len(counts))
    for _ in counts:
        totals = np.concatenate([[0], np.cumsum(rest)])
        evidence = np.maximum(totals[ends] - totals[starts], 0) ** 2 / (2 * (ends - starts))
        evidence -= np.maximum(penalties[starts], penalties[ends - 1]) + 0.2 * (ends - starts)
        start, length = np.unravel_index(np.argmax(evidence), evidence.shape)
        if evidence[start, length] <= 0:
            break
        run = slice(start, ends[start, length])
        kept[run] += np.maximum(rest[run], 0) * deviation
        rest[run] = 0
        penalties = 4 + np.minimum(np.abs(places[:, None] - places[kept > 0]).min(axis=1), 12)
    return kept


def _quantiles(counts: Vector, *shares: float) -> list[int]:
    totals = np.cumsum(counts)
    return [int(np.searchsorted(totals, share * totals[-1])) for share in shares]


def _padded(low: float, high: float, knee: float | None, measured: Pooled) -> Window:
    """Room for the tails. It is scarce under noise, where a wide window blurs the moments."""
    margin = (high - low) * (0.1 + 0.4 * _clarity(measured))
    return Window(low=low - margin, high=high + margin, knee=knee)


def _clarity(measured: Pooled) -> float:
    """From 0 where noise hides everything to 1 where there is none."""
    return measured.rows / (measured.rows + 100 * measured.deviation)
