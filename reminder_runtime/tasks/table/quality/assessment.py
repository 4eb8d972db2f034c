"""From the local profiles to a federated one, and again without what falls short, until the rest holds."""

from collections.abc import Iterator, Sequence

import numpy as np

from reminder_runtime.api.quality import Quality
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table.names import listed
from reminder_runtime.tasks.table.quality import flags, selection
from reminder_runtime.tasks.table.quality.evidence import SURE, Evidence
from reminder_runtime.tasks.table.quality.profile import (
    DIMENSIONS,
    Attribute,
    Flag,
    Local,
    Measure,
    Measures,
    Profile,
    Ranks,
    Rule,
    Scores,
    Version,
)
from reminder_runtime.tasks.table.quality.ranking import Merits, ranked
from reminder_runtime.tasks.table.quality.relevance import Relevance
from reminder_runtime.tasks.table.quality.scoring import Scorer
from reminder_runtime.tasks.table.quality.shape import Shape
from reminder_runtime.tasks.table.quality.units import compare_units
from reminder_runtime.tasks.table.ranges import restored

_PERCENTS = (5, 25, 50, 75, 95)
_MOST_FLAGS_NOTED = 20


class Assessment:
    """`sites` and `columns` are those that are kept, and `scorer` holds their latest figures."""

    def __init__(self, evidence: Evidence, columns: Sequence[str], settings: Quality, quorum: int) -> None:
        self.sites, self.columns = list(evidence.layouts), list(columns)
        self._evidence, self._settings = evidence, settings
        self._spare = len(self.sites) - quorum
        if len(evidence.misfits) > max(self._spare, 0):
            reasons = (f"{site}: {why}." for site, why in evidence.misfits.items())
            raise InputError(" ".join(["The job would lose its quorum without these sites.", *reasons]))
        given = {evidence.columns.named(name): weight for name, weight in settings.weights.items()}
        total = sum(given.get(name, 1) for name in columns) or 1
        self._weights = {name: given.get(name, 1) / total for name in columns}
        self._units = {name: compare_units(evidence.of[name]) for name in columns}
        self._excluded: dict[str, str] = {}
        self._dropped: dict[str, str] = {}
        self._ranks: dict[str, Ranks] = {}
        self._notes: list[str] = []
        self._versions: list[Version] = []

        self.scorer = self._first = Scorer(evidence, self._weights, self._units, self.sites)
        self._tolerances = selection.tolerances(settings.tolerances, self._local())
        while self._revise():
            self.scorer = Scorer(evidence, self._weights, self._units, self.sites)

    def profile(self, rules: Sequence[Rule], *, mends_hidden: bool) -> Profile:
        found = list(self._flags(mends_hidden))
        notes = self._notes + [flag.message for flag in found[:_MOST_FLAGS_NOTED]]
        if len(found) > _MOST_FLAGS_NOTED:
            notes.append(f"quality.json has {len(found) - _MOST_FLAGS_NOTED} more findings of this kind.")
        return Profile(
            tolerances=self._tolerances,
            attributes=[self._attribute(name) for name in self._weights],
            sites=[self._site(name) for name in self._evidence.layouts],
            versions=self._versions,
            rules=list(rules),
            before=self._versions[0].scores,
            after=Scores.of(self.scorer.measures(self.sites, self.columns, rules)),
            flags=found,
            notes=notes,
        )

    def _revise(self) -> bool:
        """Add a version, and say whether it changed anything. Sites go first: one can spoil any column."""
        scores = Scores.of(self.scorer.measures(self.sites, self.columns))
        failing = selection.failing(self._local(), self._tolerances)
        spare = max(self._spare - len(self._excluded), 0) if self._settings.treat else 0
        # To train on only those of a site's rows that have a class would bias the model.
        misfits = {site: why for site, why in self._evidence.misfits.items() if site in self.sites}
        excluded = misfits or dict(list(failing.items())[:spare])
        dropped = {} if excluded else self._too_sparse() or self._outranked()
        number = len(self._versions) + 1
        self._versions.append(Version(version=number, scores=scores, excludes=[*excluded], drops=[*dropped]))
        self._excluded |= excluded
        self._dropped |= dropped
        self.sites = [site for site in self.sites if site not in excluded]
        self.columns = [name for name in self.columns if name not in dropped]
        if not excluded and not dropped:
            self._notes = list(self._remarks(failing))
        return bool(excluded or dropped)

    def _remarks(self, failing: dict[str, str]) -> Iterator[str]:
        why = "the job would lose its quorum" if self._settings.treat else "quality.treat is false"
        for site, reason in failing.items():
            yield f"{site} stays in only because {why}: {reason}."
        for reason in dict.fromkeys(self._dropped.values()):
            names = [name for name, why in self._dropped.items() if why == reason]
            yield f"Left out, as {reason}: {listed(names)}."
        keep = self._settings.features.keep
        if self._settings.treat and keep and keep < len(self.columns):
            yield "quality.features.keep is not applied, as privacy noise hides the columns' ranks."
        local = self._local()
        for dimension in DIMENSIONS:
            unjudged = [site for site, measures in local.items() if not measures[dimension]]
            if getattr(self._settings.tolerances, dimension) and unjudged:
                yield f"quality.tolerances.{dimension} cannot be measured at {listed(unjudged)}."

    def _local(self) -> dict[str, Measures]:
        return {site: self.scorer.measures([site], self.columns) for site in self.sites}

    def _too_sparse(self) -> dict[str, str]:
        least = self._settings.features.min_completeness * self._settings.treat
        sparse = [
            name
            for name in self.columns
            if least
            and selection.shortfall(self.scorer.measure("completeness", self.sites, [name]), least) > 0
        ]
        return dict.fromkeys(sparse, "they fall short of quality.features.minCompleteness")

    def _outranked(self) -> dict[str, str]:
        """Columns are ranked once, while all that compete are still there."""
        merits = {}
        for name in [] if self._ranks else self.columns:
            if (value := self._value(name)) is None:
                return {}
            measures = self.scorer.of_column(self.sites, name)
            merits[name] = Merits(value, _faults(measures["outliers"]), _faults(measures["completeness"]))
        self._ranks |= ranked(merits)
        keep = self._settings.features.keep
        surplus = [name for name in self._ranks if name in self.columns][keep:]
        is_wanted = keep and self._settings.treat
        return dict.fromkeys(surplus if is_wanted else [], "they rank below quality.features.keep")

    def _value(self, name: str) -> float | None:
        if (relevance := Relevance.of(self._evidence.of[name], self.sites)) is None:
            return None
        is_anova = self._settings.features.value == "anova"
        return round(relevance.anova() if is_anova else relevance.mutual_information(), 6)

    def _flags(self, mends_hidden: bool) -> Iterator[Flag]:
        for name in self._weights:
            column, is_regression = self._evidence.of[name], self._evidence.is_regression
            yield from flags.gives_away_target(name, column, self.sites, is_regression=is_regression)
            yield from flags.hidden_missing(name, column, is_treated=mends_hidden)
            yield from flags.other_units(name, self._units[name])

    def _attribute(self, name: str) -> Attribute:
        column = self._evidence.of[name]
        quantiles, fences = {}, None
        if shape := Shape.of(column, self.sites):
            found = {str(percent): shape.quantile(percent / 100) for percent in _PERCENTS}
            quantiles = {percent: value for percent, value in found.items() if value is not None}
            fences = tuple(restored(shape.window, np.array(shape.fences())).tolist())
        return Attribute(
            name=name,
            type="category" if column.is_category else "number",
            weight=round(self._weights[name], 6),
            measures=self.scorer.of_column(self.sites, name),
            quantiles=quantiles,
            fences=fences,
            value=self._value(name),
            ranks=self._ranks.get(name),
            dropped=self._dropped.get(name),
        )

    def _site(self, site: str) -> Local:
        layout = self._evidence.layouts[site]
        return Local(
            name=site,
            rows=layout.rows,
            workload=layout.workload,
            scores=Scores.of(self._first.measures([site], self._weights)),
            completeness={
                name: self._first.measure("completeness", [site], [name]) for name in self._weights
            },
            excluded=self._excluded.get(site),
        )


def _faults(measure: Measure | None) -> float:
    """The share of faulty cells, or 0 where noise could explain it."""
    return 1 - measure.score if measure and 1 - measure.score > SURE * measure.error else 0.0
