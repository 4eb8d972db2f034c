"""The plan, from what the survey found. It asks nothing, and so costs no privacy."""

import statistics
from collections import Counter
from collections.abc import Collection

from reminder_runtime.data.table import fold
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table import ranges
from reminder_runtime.tasks.table.names import listed
from reminder_runtime.tasks.table.plan import MAX_GLORE_INPUTS, Category, Classes, Number, Plan, Window
from reminder_runtime.tasks.table.pooling import common_labels
from reminder_runtime.tasks.table.probes import MAX_CATEGORIES
from reminder_runtime.tasks.table.survey.findings import Findings

_MAX_INPUTS = 20_000
_UNBOUNDED = 1e100


def plan(found: Findings, sites: Collection[str], dropped: Collection[str]) -> Plan:
    candidates, target = pooled(found, set(sites))
    features = [feature for feature in candidates if feature.name not in dropped]
    crowded = []
    if (
        _width(features) > (MAX_GLORE_INPUTS if found.task.model == "glore" else _MAX_INPUTS)
        and len(sites) > 2
    ):
        narrower = [
            _category(found, each.name, set(sites), lone=False) or each
            if isinstance(each, Category)
            else each
            for each in features
        ]
        crowded = [new.name for new, old in zip(narrower, features, strict=True) if new != old]
        features = narrower
    layouts = [found.layouts[site] for site in sites]
    notes = found.columns.notes(features, found.wordy, [*found.agenda.hidden, *dropped]) + found.notes
    if crowded:
        notes.append(
            f"To fit the model's inputs, labels that only one site has count as rare: {listed(crowded)}. "
            "To keep one, list the column's categories in task.table.columns."
        )
    if not features:
        if dropped:
            notes.append(f"quality.features leaves out {listed(sorted(dropped))}.")
        raise InputError(" ".join(["No column is left to learn from.", *notes]))
    if _width(features) > _MAX_INPUTS:
        raise InputError(
            f"The columns' categories make more than {_MAX_INPUTS} inputs. "
            f"List some of {listed(found.wordy)} in task.table.exclude."
        )
    markers = Counter(marker for layout in layouts for marker in layout.missing)
    return Plan(
        model=found.task.model,
        features=[_unclipped(found, feature) for feature in features] if found.exact else features,
        target=target,
        column_order=found.columns.order,
        twins=sorted(found.columns.twins),
        missing=[marker for marker, _ in markers.most_common(100)],
        sites=len(layouts),
        typical_rows=max(1, statistics.median(layout.rows for layout in layouts)),
        notes=notes,
        exact=found.exact,
    )


def pooled(found: Findings, sites: Collection[str]) -> tuple[list[Number | Category], Number | Classes]:
    """The features and the target, from these sites' answers."""
    name = found.columns.target
    target = Classes(name=name, classes=found.classes) if found.classes else _number(found, name, sites)
    if target is None:
        raise InputError(f"The target {name!r} is empty or constant. Choose another column.")
    features = (
        _category(found, name, sites) if found.evidence.of[name].is_category else _number(found, name, sites)
        for name in found.columns.features
    )
    return [feature for feature in features if feature], target


def _width(features: list[Number | Category]) -> int:
    return sum(feature.width for feature in features)


def _category(found: Findings, name: str, sites: Collection[str], *, lone: bool = True) -> Category | None:
    named = [labels for site, labels in found.labels.get(name, {}).items() if site in sites]
    labels = found.columns.declared(name).categories or common_labels(named, MAX_CATEGORIES, lone=lone)
    spellings = {fold(label): label for label in labels}
    return Category(name=name, categories=sorted(spellings.values())) if labels else None


def _number(found: Findings, name: str, sites: Collection[str]) -> Number | None:
    evidence, declared = found.evidence.of[name], found.columns.declared(name)
    is_lacked = any(site in sites for site in found.columns.lacking(name))
    if evidence.moments and evidence.window:
        hidden, moments = found.hidden(name), evidence.moments.among(sites).capped()
        number = ranges.scaled(name, evidence.window, moments, is_lacked or bool(hidden))
        possible = (
            None if name in found.agenda.windows else ranges.possible(evidence.window, moments, declared)
        )
        number = number and number.model_copy(update={"hidden": hidden, "possible": possible})
    elif name in found.agenda.windows:
        # Nobody counted the gaps. A mark that is never set does no harm, but has no odds ratio.
        evidence.window = found.agenda.windows[name]
        number = ranges.unmeasured(name, evidence.window, found.task.model != "glore" or is_lacked)
    else:
        return None
    if number and declared.mean is not None:
        return number.model_copy(update={"center": declared.mean, "scale": declared.deviation})
    return number


def _unclipped(found: Findings, feature: Number | Category) -> Number | Category:
    """Only the bounds that the job declares."""
    if isinstance(feature, Category):
        return feature
    declared = found.columns.declared(feature.name)
    low = -_UNBOUNDED if declared.min is None else declared.min
    high = _UNBOUNDED if declared.max is None else declared.max
    return feature.model_copy(update={"window": Window(low=low, high=high)})
