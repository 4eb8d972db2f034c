"""What a site releases about its held-out rows: histograms in which one record has weight 1."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from reminder_runtime.privacy.release import Release
from reminder_runtime.tasks.evaluation import fairness, means, roc
from reminder_runtime.tasks.interface import Groups, Predictions
from reminder_runtime.vectors import Vector

Part = Literal["rows", "hits", "scores", "groups", "loss", "absolute", "squared", "target", "target_squared"]

MOST_RANKED_CLASSES = 32
_MOST_CELLS = 8192
_BINS = (8, 16, 32, 64, 128, 256, 512, 1024)
_MOST_NOISED_BINS = 128
_GROUPS_SHARE = 0.3
_SIZES: dict[Part, int] = {
    "rows": 1,
    "hits": 2,
    "loss": len(means.KNOTS),
    "absolute": len(means.KNOTS),
    "squared": len(means.KNOTS),
    "target": 2 * len(means.KNOTS),
    "target_squared": len(means.KNOTS),
}


class Histogram(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid", frozen=True)

    counts: list[Annotated[float, Field(ge=-1e12, le=1e12)]] = Field(max_length=_MOST_CELLS)
    deviation: float = Field(ge=0, le=1e12)
    """Of the noise in each count."""


class Evaluation(BaseModel):
    """Under 200 kB as JSON."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid", frozen=True)

    kind: Literal["classification", "regression", "loss"]
    classes: int = Field(default=0, ge=0, le=10**7)
    center: float = 0.0
    scale: float = Field(default=1.0, gt=0)
    """A regression's errors, and its targets less `center`, are counted in this unit."""
    parts: dict[Part, Histogram]

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if self.parts.keys() != _shares(self.kind, self.classes, grouped="groups" in self.parts).keys():
            raise ValueError("the statistics do not match the kind of task")
        for name, part in self.parts.items():
            if len(part.counts) not in _sizes(name, self.classes):
                raise ValueError(f"{name} has the wrong length")
        return self


def curves(classes: int) -> int:
    """How many classes are ranked against the rest."""
    return 1 if classes == 2 else classes


def cells_of_a_row(name: Part, classes: int) -> int:
    """The most that one row adds to a part."""
    return {"scores": curves(classes), "groups": min(curves(classes), 2)}.get(name, 1)


def measure(
    predictions: Predictions, release: Release, clarity: float, groups: Groups | None = None
) -> Evaluation:
    """Spend all of `release`. `clarity` is public: the expected rows over the noise in a count of them."""
    classes = predictions.outputs.shape[1] if predictions.kind == "classification" else 0
    with np.errstate(all="ignore"):
        if predictions.kind == "classification":
            exact = _classification(predictions, clarity, groups)
        elif predictions.kind == "regression":
            exact = _regression(predictions)
        else:
            exact = {
                "rows": np.array([len(predictions.losses)], float),
                "loss": means.weights(predictions.losses),
            }
    parts = {}
    for name, share in _shares(predictions.kind, classes, grouped="groups" in exact).items():
        noised = release.vector(exact[name], math.sqrt(cells_of_a_row(name, classes)), share)
        parts[name] = Histogram(counts=noised.values.tolist(), deviation=noised.deviation)
    return Evaluation(
        kind=predictions.kind,
        classes=classes,
        center=predictions.center,
        scale=predictions.scale,
        parts=parts,
    )


def _sizes(name: Part, classes: int) -> list[int]:
    if name in _SIZES:
        return [_SIZES[name]]
    pairs = _BINS if name == "scores" else range(2, fairness.MOST_GROUPS + 1)
    return [2 * curves(classes) * count for count in pairs]


def _shares(kind: str, classes: int, *, grouped: bool) -> dict[Part, float]:
    shares = _ungrouped_shares(kind, classes)
    if not grouped or "scores" not in shares:
        return shares
    shares = {name: share * (1 - _GROUPS_SHARE) for name, share in shares.items()}
    shares["groups"] = _GROUPS_SHARE
    return shares


def _ungrouped_shares(kind: str, classes: int) -> dict[Part, float]:
    if kind == "loss":
        return {"rows": 0.2, "loss": 0.8}
    if kind == "regression":
        return {"rows": 0.08, "squared": 0.37, "absolute": 0.2, "target_squared": 0.25, "target": 0.1}
    if classes == 2:
        return {"scores": 0.95, "loss": 0.05}
    if 2 < classes <= MOST_RANKED_CLASSES:
        return {"scores": 0.7, "hits": 0.2, "loss": 0.1}
    return {"hits": 0.5, "loss": 0.5}


def _classification(predictions: Predictions, clarity: float, groups: Groups | None) -> dict[Part, Vector]:
    known = predictions.targets >= 0
    targets, chances = predictions.targets[known], predictions.outputs[known].astype(np.float64)
    classes = chances.shape[1]
    right = np.count_nonzero((chances.argmax(axis=1) == targets) & np.isfinite(chances).all(axis=1))
    parts: dict[Part, Vector] = {
        "hits": np.array([right, len(targets) - right], float),
        "loss": means.weights(predictions.losses[known]),
    }
    if 2 <= classes <= MOST_RANKED_CLASSES:
        bins = _bins(curves(classes), clarity)
        log_odds = np.nan_to_num(np.log(chances) - np.log1p(-np.minimum(chances, 1)))
        ranked = range(classes - curves(classes), classes)
        parts["scores"] = np.concatenate([roc.counts(log_odds[:, at], targets == at, bins) for at in ranked])
        if groups:
            predicted = np.where(np.isfinite(chances).all(axis=1), chances.argmax(axis=1), -1)
            parts["groups"] = fairness.counts(predicted, targets, groups.of_row[known], groups.count, ranked)
    return parts


def _bins(ranked: int, clarity: float) -> int:
    """Each bin adds noise and removes ties, so their number grows slowly with the rows."""
    most = _MOST_CELLS / (2 * ranked)
    if math.isfinite(clarity):
        most = min(most, _MOST_NOISED_BINS, 1.5 * math.sqrt(clarity / ranked**1.5))
    return max((bins for bins in _BINS if bins <= most), default=_BINS[0])


def _regression(predictions: Predictions) -> dict[Part, Vector]:
    known = np.isfinite(predictions.targets)
    targets = predictions.targets[known].astype(np.float64)
    errors = (predictions.outputs[known, 0] - targets) / predictions.scale
    centered = (targets - predictions.center) / predictions.scale
    return {
        "rows": np.array([len(targets)], float),
        "squared": means.weights(errors**2),
        "absolute": means.weights(np.abs(errors)),
        "target_squared": means.weights(centered**2),
        "target": means.signed_weights(centered),
    }
