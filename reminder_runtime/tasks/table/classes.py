"""The classes of a job that does not list them.

A label that the keyholder asks for is counted over all sites, and so shows at far fewer rows than it takes
for one site to name it. So the usual labels are asked for, and the budget goes where the target needs it.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from reminder_runtime.api.table import NUMBER, label_order
from reminder_runtime.data.table import PLACEHOLDERS, fold
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table.names import listed
from reminder_runtime.tasks.table.plan import OTHER_CLASS
from reminder_runtime.tasks.table.pooling import Pooled, Sites, Tally
from reminder_runtime.vectors import Vector

USUAL_LABELS = [*map(str, range(-1, 31)), "no", "yes", "false", "true"]

_LIKELY = ("0", "1", "2")
_REMEDY = "list every class in task.table.classes, which costs no privacy."


@dataclass(frozen=True)
class Settled:
    classes: dict[str, list[str]]
    notes: list[str]
    misfits: Mapping[str, str] = field(default_factory=dict)
    """The sites whose rows these classes do not cover, each with the reason."""


def shares(sites: Sites, usual: Pooled) -> tuple[float, float]:
    """The budget for naming classes and for counting them, given how many rows have a usual label."""
    rows = sites.rows.values()
    _, others, usuals = usual.values
    # Enough for noise of 1.5% of the rows.
    counting = len(rows) * (sites.deviation / (0.015 * sum(rows))) ** 2
    if usuals > others:
        return 0.05, min(max(counting, 0.08), 0.5)
    # Enough for a typical site to name a class that has 15% of its rows.
    naming = (5 * sites.deviation / (0.15 * sum(rows) / len(rows))) ** 2
    return min(max(naming, 0.15), 0.5), min(max(counting / 3, 0.08), 0.2)


def without_placeholders(named: Sequence[str]) -> list[str]:
    """Beside numbers, "-" is no class. No site may decide that alone, as one row could sway it."""
    others = [label for label in named if fold(label) not in PLACEHOLDERS]
    return others if others and all(map(NUMBER.fullmatch, others)) else list(named)


def candidates(named: Sequence[str]) -> list[str]:
    keys = {fold(label) for label in named}
    return [*named, *(label for label in USUAL_LABELS if label not in keys)]


def agree(
    target: str, named: Sequence[str], tally: Tally, named_by: Mapping[str, Collection[str]], *, binary: bool
) -> Settled:
    """From the Labels probe of the candidates. Where a minority makes it fail, the other sites decide.

    A class that only they have counts too, unless the model is `binary` and has no room for it.
    """
    asked = candidates(named)
    with suppress(InputError):
        settled = _settle(target, asked, named, tally.capped())
        if not binary or len(settled.classes) == 2:
            return settled
    common = _common(asked, named, tally)[: 2 if binary else None]
    buckets = [0, *(2 + asked.index(label) for label in common)]
    unwanted = set(map(fold, asked)) - set(map(fold, common)) if binary else set()
    odd = _odd_sites(tally, buckets, unwanted, named_by)
    if 0 < 2 * len(odd) < len(tally.sites):
        with suppress(InputError):
            others = tally.among(set(tally.sites) - set(odd)).capped()
            settled = _settle(target, asked, [label for label in named if label in common], others)
            why = (
                f"its values of {target!r} do not fit the other sites' classes, "
                f"{listed(list(settled.classes))}; correct them, or group them in task.table.classes"
            )
            if _are_unlike(tally.among(odd), others, buckets) and (not binary or len(settled.classes) == 2):
                return replace(settled, misfits=dict.fromkeys(odd, why))
    return _settle(target, asked, named, tally.capped())


def _common(asked: Sequence[str], named: Sequence[str], tally: Tally) -> list[str]:
    """The labels that may be real, the commonest first, without the sites that have the most of each."""
    pooled = tally.capped()
    parts = np.sort(tally.values[:, 2:] / tally.rows[:, None], axis=0)
    support = parts[: len(parts) // 2 + 1].sum(axis=0)
    seen = np.isin(asked, named) | (pooled.values[2:] > 2.5 * pooled.deviation)
    return [asked[at] for at in np.lexsort((-parts[:-1].sum(axis=0), -support)) if seen[at]]


def _odd_sites(
    tally: Tally, buckets: list[int], unwanted: set[str], named_by: Mapping[str, Collection[str]]
) -> list[str]:
    """Those that name an unwanted label, or whose rows these buckets do not account for."""
    most = 3.5 * np.hypot(tally.deviation * math.sqrt(len(buckets)), tally.rows_doubt / 8)
    return [
        site
        for site, is_astray in zip(tally.sites, _strays(tally, buckets) > most, strict=True)
        if is_astray or not unwanted.isdisjoint(map(fold, named_by.get(site, ())))
    ]


def _are_unlike(odd: Tally, others: Pooled, buckets: list[int]) -> bool:
    """A class that all sites have can stand out of the noise at the largest alone."""
    share = (_strays(odd, buckets) / odd.rows).min()
    found = others.rows - others.values[buckets].sum()
    noise = others.deviation * math.sqrt(len(buckets))
    return not noise or bool(share * others.rows - found > 3 * noise)


def _strays(tally: Tally, buckets: list[int]) -> Vector:
    strays: Vector = np.abs(tally.rows - tally.values[:, buckets].sum(axis=1))
    return strays


def _settle(target: str, asked: Sequence[str], named: Sequence[str], counts: Pooled) -> Settled:
    least = 4 * counts.deviation
    missing, rest = counts.values[:2]
    present = counts.rows - missing * (missing > 2 * counts.deviation)
    rows = dict(zip(asked, counts.values[2:], strict=True))
    labels = list(named)

    def unexplained(others: float = 0) -> float:
        """The rows in no class, in deviations."""
        gap = present - others - sum(rows[label] for label in labels)
        return float(gap / (counts.deviation * math.sqrt(len(labels) + 1))) if counts.deviation else 0

    def is_real(count: float, likely: bool) -> bool:
        """Noise must not make up a class, so weak evidence counts only while rows are unaccounted for."""
        weak = (2.5 if likely else 3.5) * counts.deviation
        return count > 5 * counts.deviation or (count > weak and unexplained() > 2)

    for label in sorted(rows.keys() - labels, key=lambda label: (-rows[label], label)):
        likely = label in _LIKELY or (label.isdigit() and str(int(label) - 1) in labels)
        akin = all(each.isalpha() == label.isalpha() and fold(each) in USUAL_LABELS for each in labels)
        if is_real(rows[label], likely) and (akin or rows[label] > 5 * counts.deviation):
            labels.append(label)
    rest *= is_real(rest, likely=len(labels) < 2)
    if not labels or rest > present / 2 + least / 2 or unexplained(rest) > 4:
        raise InputError(
            f"Many values of the target {target!r} are too rare to be named as classes. If it is a quantity, "
            f"set kind: regression. Otherwise {_REMEDY}"
        )
    labels.sort(key=label_order)
    classes = {label: [label] for label in labels}
    if rest:
        note = f"About {rest:.0f} rows have a class too rare to be named, and form the class {OTHER_CLASS}."
        return Settled(classes | {OTHER_CLASS: []}, [f"{note} To tell them apart, {_REMEDY}"])
    if len(classes) < 2:
        raise InputError(f"Only one class of the target {target!r} was found. If there are more, {_REMEDY}")
    note = (
        f"The classes are {listed(labels)}. Privacy hides a class of under about {least:.0f} rows, "
        f"which are then not trained on. If there is one, {_REMEDY}"
    )
    return Settled(classes, [note] if counts.deviation else [])
