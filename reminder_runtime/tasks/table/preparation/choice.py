"""The survey's last part, which settles each column's rules. It yields probes, and is sent their sums."""

import math
from collections.abc import Collection, Generator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table.plan import Category, Filling, Number, Plan, Preparation, Window
from reminder_runtime.tasks.table.pooling import Pooled
from reminder_runtime.tasks.table.preparation import cells, fences, joint, report
from reminder_runtime.tasks.table.preparation.histogram import Histogram, edges_around, first_edges
from reminder_runtime.tasks.table.preparation.policy import JOINT, Policy
from reminder_runtime.tasks.table.preparation.probes import (
    MAX_NUMBERS,
    Clusters,
    Products,
    RowProbe,
    Spread,
)

T = TypeVar("T")
Asking = Generator[list[RowProbe], list[Pooled], T]

# Parts of the allowance for preparation. What is not asked for goes to training.
_LOCATING, _FENCING, _PRODUCTS, _CLUSTERS = 0.12, 0.38, 0.3, 0.2
_MOST_COUNTS = 100_000
_MOST_GAPS = 0.3
_LEAST_GAPS = 0.02
_LEAST_REPEATS = 0.02
# Of the noise in a correlation, up to which `auto` measures them.
_MOST_BLUR = 0.05
_LEAST_EXPLAINED = 0.2
_CLUSTER_STEPS = 3


@dataclass(frozen=True)
class Allowance:
    share: float = 0.0
    """Of the survey's whole allowance."""
    rows: float = 0.0
    noise: float = 0.0
    """In a sum over all sites that had the survey's whole allowance."""
    is_auto: bool = False
    """Whether it also pays for what the job leaves to `auto`."""

    def clarity(self, part: float) -> float:
        """Rows over the noise in a sum that gets this part."""
        return self.rows * math.sqrt(self.share * part) / self.noise if self.noise else math.inf


class Choice:
    def __init__(
        self,
        plan: Plan,
        policy: Policy,
        allowance: Allowance,
        declared: Collection[str],
        repeats: Pooled | None,
    ) -> None:
        """The job's own range stands for the `declared` columns. `repeats` counts the duplicate rows."""
        self._plan = plan
        self._policy = policy
        self._allowance = allowance
        self._declared = declared
        self._repeats = repeats
        self._is_auto = allowance.is_auto
        self._features = {feature.name: feature for feature in plan.features}
        self._histograms: dict[str, Histogram] = {}
        self._preparation = Preparation(drop_duplicates=policy.duplicates == "drop")

    @property
    def _numbers(self) -> list[Number]:
        return [feature for feature in self._features.values() if isinstance(feature, Number)]

    def run(self) -> Asking[Plan]:
        yield from self._spread()
        self._settle_duplicates()
        for feature in self._numbers:
            self._settle_outliers(feature)
        for name in list(self._features):
            self._settle_gaps(name)
        if not self._features:
            raise InputError("quality.rules drops every column. Choose another rule for `missing`.")
        yield from self._relate()
        yield from self._cluster()
        self._unmark()
        changes = {"features": list(self._features.values()), "preparation": self._preparation}
        plan = self._plan.model_copy(update=changes)
        return plan.model_copy(update={"notes": [*plan.notes, *report.notes(self._plan, plan)]})

    def _spread(self) -> Asking[None]:
        """Find each column's bulk, and then look closely at it and at how its tails bear on the target."""
        numbers = [each for each in self._numbers if self._is_auto or self._policy.needs_histogram(each.name)]
        if not numbers:
            return
        target, allowance = self._plan.target, self._allowance
        affordable = _MOST_COUNTS / len(numbers) / cells.outcome_count(target)
        count = int(max(min(allowance.clarity(_LOCATING / len(numbers)) / 2, affordable, 160), 16))
        share = allowance.share * _LOCATING / len(numbers)
        first = [
            Spread(feature=each, edges=first_edges(_range(each), count), share=share) for each in numbers
        ]
        second = []
        for probe, pooled in zip(first, (yield list(first)), strict=True):
            rough, feature = Histogram.of(probe, pooled), probe.feature
            center, unit = feature.center, feature.scale
            if rough.rows:
                center, unit = rough.quantile(0.5), (rough.quantile(0.75) - rough.quantile(0.25)) / 2
            edges = edges_around(_range(feature), center, unit, count)
            second.append(
                Spread(feature=feature, edges=edges, target=target, share=share * _FENCING / _LOCATING)
            )
        for probe, pooled in zip(second, (yield list(second)), strict=True):
            if (histogram := Histogram.of(probe, pooled)).rows:
                self._histograms[probe.feature.name] = histogram

    def _settle_duplicates(self) -> None:
        """Rows of a few coarse columns are often equal by chance, and each of them counts."""
        chance = math.prod(histogram.collisions for histogram in self._histograms.values())
        is_telling = chance * self._allowance.rows < _LEAST_REPEATS / 100
        if self._is_auto and self._policy.duplicates == "auto" and is_telling and (repeats := self._repeats):
            least = _LEAST_REPEATS * repeats.rows + 3 * repeats.deviation
            self._prepare(drop_duplicates=bool(repeats.values[0] > least))

    def _settle_outliers(self, feature: Number) -> None:
        rule, name = self._policy.outliers(feature.name), feature.name
        histogram = self._histograms.get(name)
        is_open = name not in self._declared and (self._is_auto or rule != "auto")
        fence = fences.helpful(histogram) if histogram and is_open else None
        if fence:
            window = Window(low=fence.low, high=fence.high, knee=feature.window.knee)
            rule = fence.treatment if rule == "auto" else rule
            self._change(name, window=window, center=fence.center, scale=fence.scale, possible=None)
            if histogram and rule == "impute":
                self._histograms[name] = histogram.without(window)
        elif is_open and rule != "auto":
            reach = cells.BOUND * feature.scale
            window = Window(low=feature.center - reach, high=feature.center + reach, knee=feature.window.knee)
            self._change(name, window=window)
        if rule != "auto":
            self._change(name, outliers=rule, indicator=feature.indicator or rule == "impute")

    def _settle_gaps(self, name: str) -> None:
        rule, histogram = self._policy.missing(name), self._histograms.get(name)
        if rule == "dropColumn":
            if self._policy.own(name).missing or self._gaps(name) > _MOST_GAPS:
                del self._features[name]
        elif isinstance(self._features[name], Category):
            if self._policy.own(name).missing not in (None, "auto", "dropRow"):
                raise InputError(
                    f"quality.rules.columns fills {name!r} by {rule}, but it is a category. "
                    "Use dropRow or dropColumn, or give it type: number in task.table.columns."
                )
            self._change(name, required=rule == "dropRow")
        elif rule == "median":
            self._change(name, missing=rule, median=histogram.quantile(0.5) if histogram else None)
        elif rule != "auto":
            self._change(name, missing=rule)

    def _relate(self) -> Asking[None]:
        numbers, allowance = self._numbers, self._allowance
        gappy = [
            each.name
            for each in numbers
            if self._policy.missing(each.name) == "auto" and self._gaps(each.name) > _LEAST_GAPS
        ]
        is_wanted = self._uses("regression") or self._uses("multiple")
        if not is_wanted and not (self._is_auto and gappy and 1 < len(numbers) <= MAX_NUMBERS):
            return
        # Full weight for long rows is worth its noise only where there is little.
        length = 1.0 if allowance.noise else 3.0
        probe = Products(
            features=numbers, target=self._plan.target, length=length, share=allowance.share * _PRODUCTS
        )
        if not is_wanted and probe.unit / allowance.clarity(_PRODUCTS) > _MOST_BLUR:
            return
        [pooled] = yield [probe]
        matrix, means = joint.covariance(probe, pooled)
        width = len(numbers)
        for feature, explained in zip(numbers, joint.explained(matrix[:width, :width]), strict=True):
            if self._is_auto and feature.name in gappy and explained > _LEAST_EXPLAINED:
                self._change(feature.name, missing="regression")
        if is_wanted or self._uses("regression"):
            self._prepare(covariance=np.round(matrix, 6).tolist(), target_means=means[width:].tolist())

    def _cluster(self) -> Asking[None]:
        """A few steps of k-means, with as many clusters as the rows and the noise can bear."""
        if not self._uses("knn"):
            return
        numbers, allowance = self._numbers, self._allowance
        clarity = allowance.clarity(_CLUSTERS / _CLUSTER_STEPS) / math.sqrt(2 * len(numbers))
        count = min(allowance.rows / self._plan.sites / 10, clarity / 5, 64)
        centers = joint.first_centers(int(max(count, 2)), len(numbers))
        for _ in range(_CLUSTER_STEPS):
            share = allowance.share * _CLUSTERS / _CLUSTER_STEPS
            probe = Clusters(features=numbers, centers=centers.tolist(), share=share)
            [pooled] = yield [probe]
            centers = joint.prototypes(probe, pooled)
        self._prepare(prototypes=np.round(centers, 4).tolist())

    def _unmark(self) -> None:
        """Once a gap is filled from its row, a mark that says nothing of the target only adds noise."""
        for feature in self._numbers:
            is_filled = self._is_auto and feature.missing in JOINT and self._gaps(feature.name) > _LEAST_GAPS
            if is_filled and not self._histograms[feature.name].gaps_tell:
                self._change(feature.name, indicator=False)

    def _gaps(self, name: str) -> float:
        return self._histograms[name].missing if name in self._histograms else 0

    def _uses(self, rule: Filling) -> bool:
        numbers = self._numbers
        is_used = any(feature.missing == rule for feature in numbers)
        if is_used and len(numbers) > MAX_NUMBERS:
            raise InputError(
                f"missing: {rule} takes at most {MAX_NUMBERS} columns of numbers, and the job has "
                f"{len(numbers)}. Use mean or median, or list some columns in task.table.exclude."
            )
        return is_used

    def _change(self, name: str, **changes: object) -> None:
        self._features[name] = self._features[name].model_copy(update=changes)

    def _prepare(self, **changes: object) -> None:
        self._preparation = self._preparation.model_copy(update=changes)


def _range(feature: Number) -> Window:
    """The window, or where an exact plan leaves that open, all but the very farthest values."""
    window, reach = feature.window, 100 * feature.scale
    low, high = max(window.low, feature.center - reach), min(window.high, feature.center + reach)
    return Window(low=low, high=high) if low < high else window
