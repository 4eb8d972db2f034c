"""The keyholder's metrics, from the sites' pooled histograms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from reminder_runtime.privacy.release import Noised
from reminder_runtime.tasks.evaluation import means, roc
from reminder_runtime.tasks.evaluation.credence import COUNTS, credited
from reminder_runtime.tasks.evaluation.fairness import Gap
from reminder_runtime.tasks.evaluation.statistics import Evaluation, Part, curves

_REPLICAS = 96
_LEAST_REPLICAS = 24
# A few confident errors can make up most of a cross-entropy, so its sum always reaches this far.
_CROSS_ENTROPY_REACH = 8.0

Pooled = dict[Part, Noised]


class Estimate(BaseModel, frozen=True, allow_inf_nan=False):
    value: float
    error: float
    """One standard deviation due to the privacy noise. Sampling error is not in it."""


@dataclass(frozen=True)
class _Range:
    low: float
    high: float
    most_error: float | None
    """Beyond this the metric says nothing. None stands for half its value."""


_RANGES = {
    "auc": _Range(0, 1, 0.15),
    "accuracy": _Range(0, 1, 0.15),
    "f1": _Range(0, 1, 0.15),
    "f1Gap": _Range(0, 1, 0.2),
    "loss": _Range(0, math.inf, None),
    "rmse": _Range(0, math.inf, None),
    "mae": _Range(0, math.inf, None),
    "r2": _Range(-math.inf, 1, 0.3),
}


def metrics(evaluations: Sequence[Evaluation]) -> dict[str, Estimate]:
    """Of all sites' rows together, headline first. A metric that the noise drowns is left out."""
    if not (agreeing := credited(evaluations)):
        return {}
    task = agreeing[0]
    pooled = {name: _pool(agreeing, name) for name in task.parts}
    counted = next(pooled[name] for name in COUNTS if name in pooled)
    if counted.values.sum() < 3 * counted.deviation * math.sqrt(counted.values.size):
        # Noise alone would read as a steady accuracy of one half.
        return {}
    # These draws only measure the spread. They protect nothing, and a seed makes the result repeatable.
    generator = np.random.default_rng(0)
    noisy = any(part.deviation for part in pooled.values())
    count = max(_REPLICAS // max(curves(task.classes), 1), _LEAST_REPLICAS) if noisy else 0
    estimates = {}
    with np.errstate(all="ignore"):
        extents = _extents(task, pooled)
        gap = Gap.widest(pooled["groups"], curves(task.classes)) if "groups" in pooled else None
        replicas = [_read(task, extents, gap, _noised_again(pooled, generator)) for _ in range(count)]
        for name, value in _read(task, extents, gap, pooled).items():
            error = _spread([replica[name] for replica in replicas]) if noisy else 0.0
            bounds = _RANGES[name]
            if math.isfinite(value) and error <= (bounds.most_error or value / 2):
                estimates[name] = Estimate(value=min(max(value, bounds.low), bounds.high), error=error)
    return estimates


def _pool(evaluations: Sequence[Evaluation], name: Part) -> Noised:
    parts = [each.parts[name] for each in evaluations]
    if name != "scores":
        counts = np.sum([part.counts for part in parts], axis=0)
        return Noised(counts, math.hypot(*(part.deviation for part in parts)))
    sites = [np.reshape(part.counts, (curves(evaluations[0].classes), 2, -1)) for part in parts]
    # The bins of the site that holds the median row: a small site does not blur the large ones.
    ordered = sorted(sites, key=lambda cells: cells.shape[-1])
    rows = np.cumsum([max(cells.sum(), 1) for cells in ordered])
    bins = ordered[np.searchsorted(rows, rows[-1] / 2)].shape[-1]
    deviations = (
        part.deviation * math.sqrt(cells.shape[-1] / bins) for part, cells in zip(parts, sites, strict=True)
    )
    return Noised(np.sum([roc.rebinned(cells, bins) for cells in sites], axis=0), math.hypot(*deviations))


def _noised_again(pooled: Pooled, generator: np.random.Generator) -> Pooled:
    return {
        name: Noised(generator.normal(part.values, part.deviation), part.deviation)
        for name, part in pooled.items()
    }


def _spread(values: Sequence[float]) -> float:
    """The standard deviation, or NaN if many replicas had no value."""
    finite = np.array([value for value in values if math.isfinite(value)])
    return float(finite.std(ddof=1)) if len(finite) >= 0.75 * len(values) else math.nan


def _extents(task: Evaluation, pooled: Pooled) -> dict[Part, int]:
    """Chosen once: a replica has twice the noise, and would mistake some of it for data."""
    reach = _CROSS_ENTROPY_REACH if task.kind == "classification" else 0.0
    return {
        name: means.extent(part.values, part.deviation, reach)
        for name, part in pooled.items()
        if name not in (*COUNTS, "groups")
    }


def _read(task: Evaluation, extents: dict[Part, int], gap: Gap | None, pooled: Pooled) -> dict[str, float]:
    """Each metric of the task, NaN where there is none."""

    def mean(name: Part) -> float:
        return means.total(pooled[name].values, extents[name]) / rows

    counted = next(pooled[name].values.sum() for name in COUNTS if name in pooled)
    rows = float(counted) if counted > 0 else math.nan
    if task.kind == "loss":
        return {"loss": mean("loss")}
    if task.kind == "regression":
        squared, variance = mean("squared"), mean("target_squared") - float(np.square(mean("target")))
        return {
            "rmse": task.scale * math.sqrt(squared) if squared >= 0 else math.nan,
            "mae": task.scale * mean("absolute"),
            "r2": 1 - squared / variance if variance > 0 else math.nan,
        }
    scores = pooled.get("scores")
    rankings, aucs = [], []
    if scores:
        rankings = [roc.ranking(cells, scores.deviation) for cells in scores.values]
        # Noise alone would read as a steady AUC of one half, so a typical class must stand out from it.
        if rows / task.classes > 2 * scores.deviation * math.sqrt(scores.values.shape[-1]):
            aucs = [each.auc for each in rankings if math.isfinite(each.auc)]
    return {
        "auc": sum(aucs) / len(aucs) if aucs else math.nan,
        "accuracy": float(pooled["hits"].values[0]) / rows if "hits" in pooled else rankings[0].accuracy,
        "loss": mean("loss"),
        "f1": rankings[0].f1 if task.classes == 2 and aucs else math.nan,
        "f1Gap": gap.size(pooled["groups"].values) if gap else math.nan,
    }
