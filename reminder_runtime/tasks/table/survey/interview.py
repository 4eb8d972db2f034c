"""The survey's questions, each made from the answers before it."""

import math
from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from reminder_runtime.api.quality import Quality
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table import classes, ranges
from reminder_runtime.tasks.table.plan import Category, Classes, Number, Plan
from reminder_runtime.tasks.table.pooling import Pooled, Sites, Tally, common_labels
from reminder_runtime.tasks.table.preparation.asking import ask
from reminder_runtime.tasks.table.preparation.choice import Allowance, Choice
from reminder_runtime.tasks.table.probes import (
    MAX_CATEGORIES,
    MAX_CLASSES,
    Answer,
    Bins,
    Labels,
    Magnitudes,
    Moments,
    Names,
    Probe,
    Question,
    Repeats,
)
from reminder_runtime.tasks.table.quality import questions
from reminder_runtime.tasks.table.quality.hidden import hidden_values
from reminder_runtime.tasks.table.survey.findings import Findings
from reminder_runtime.tasks.table.survey.shares import (
    BINS_PART,
    FULL_CLARITY,
    MAGNITUDES_PART,
    ROWS_SHARE,
    SOME_CLARITY,
    TARGET_SHARE,
    Reserve,
    Shares,
)
from reminder_runtime.tasks.table.survey.words import holds_words

T = TypeVar("T")
Answers = Mapping[str, Answer]
Asking = Generator[Question, Answers, T]

_MOST_ZOOMS = 3


class Interview:
    """Adds what it learns to the findings."""

    _sites: Sites
    _shares: Shares

    def __init__(
        self, found: Findings, quality: Quality, training_share: float, *, hides_sites: bool
    ) -> None:
        self._found = found
        self._columns, self._agenda, self._evidence = found.columns, found.agenda, found.evidence
        self._target = found.columns.target
        self._quality = quality
        self._training_share = training_share
        self._hides_sites = hides_sites
        self._tail = ranges.NO_TAIL if found.exact else ranges.TAIL
        self._class_names: list[str] = []
        self._named_by: dict[str, Collection[str]] = {}
        self._naming_share = self._counting_share = 0.0
        self._reserve = Reserve()

    def describe_columns(self) -> Asking[None]:
        agenda, found = self._agenda, self._found
        if not agenda.is_empty:
            yield from self._count()
            self._reserve = self._shares.set_aside(self._quality, found.policy, len(found.columns.features))
            yield from self._find_types(agenda.unknown + agenda.measured * self._reserve.is_clear)
            yield from self._zoom([name for name in agenda.unknown if name in found.windows])
            yield from self._measure()
        for name in found.wordy:
            self._evidence.of[name].is_category = True

    def examine(self, features: Sequence[Number | Category], target: Number | Classes) -> Asking[None]:
        evidence, crossings, counts = self._evidence, [], list[Probe]()
        if self._reserve.crossing and features:
            share = self._reserve.crossing / len(features)
            crossings = questions.crossings(
                features, target, share, self._shares.clarity(1, share), len(self._found.layouts)
            )
        if self._reserve.repeats:
            counts.append(Repeats(column=self._target, share=self._reserve.repeats))
        if self._reserve.recency and (recent := self._quality.recent):
            counts.append(questions.recency(recent.column, recent.since, self._reserve.recency))
        if not crossings and not counts:
            return
        answers = yield Question(probes=[*crossings, *counts])
        for index, crossing in enumerate(crossings):
            column = evidence.of[crossing.column]
            column.crossing, column.crossed = crossing, self._tally(answers, index, crossing)
        for index, probe in enumerate(counts, len(crossings)):
            if isinstance(probe, Repeats):
                evidence.repeats = self._tally(answers, index, probe)
            else:
                evidence.recency = self._tally(answers, index, probe)

    def prepare(self, plan: Plan, kept: Collection[str]) -> Asking[Plan]:
        """Settle the rules for gaps, outliers and duplicates."""
        columns = {each.name: self._columns.declared(each.name) for each in plan.numbers}
        declared = [name for name, each in columns.items() if {each.min, each.max, each.mean} != {None}]
        repeats = self._evidence.repeats.among(kept).capped() if self._evidence.repeats else None
        sites = [site for site in kept if site in self._evidence.rows]
        allowance = Allowance()
        if self._reserve.preparing:
            rows, noise = sum(self._sites.rows[s] for s in sites), self._sites.deviation * len(sites) ** 0.5
            allowance = Allowance(self._reserve.preparing, rows, noise, self._reserve.is_auto)
        choice = Choice(plan, self._found.policy, allowance, declared, repeats)
        return (yield from ask(choice, self._sites if self._reserve.preparing else None, sites))

    def _count(self) -> Asking[None]:
        probes: list[Probe] = []
        if self._found.task.kind == "classification":
            groups = list(self._found.classes.values()) if self._found.classes else [classes.USUAL_LABELS]
            probes.append(Labels(column=self._target, share=TARGET_SHARE, groups=groups))
        answers = yield Question(rows_share=ROWS_SHARE, probes=probes)
        counts = {site: answer.count for site, answer in answers.items() if answer.count is not None}
        sizes = {site: layout.rows for site, layout in self._found.layouts.items() if site in counts}
        if not sizes:
            raise InputError("No site answered both of the first questions. Start the job anew.")
        self._sites = Sites(sizes, counts, self._training_share, ROWS_SHARE, evened=self._hides_sites)
        self._shares = Shares(self._sites)
        self._evidence.rows, self._evidence.rows_errors = self._sites.rows, self._sites.rows_errors
        for probe in probes:
            self._shares.left -= probe.share
            tally = self._tally(answers, 0, probe)
            if self._agenda.finds_classes:
                naming, self._counting_share = classes.shares(self._sites, tally.capped())
                self._naming_share = 0 if self._hides_sites else naming
                self._shares.left -= self._naming_share + self._counting_share
            else:
                self._found.note_missing_targets(tally.capped())
                self._evidence.classes = replace(tally, values=tally.values[:, 2:])
        self._shares.left *= self._agenda.part

    def _find_types(self, unknown: Sequence[str]) -> Asking[None]:
        names = []
        if self._naming_share:
            share = self._naming_share
            names.append(Names(columns=[self._target], share=share, most=MAX_CLASSES, least_rows=1))
        shares = self._divide(MAGNITUDES_PART, unknown)
        probes = [Magnitudes(column=name, share=shares[name]) for name in unknown]
        if not probes and not names:
            return
        answers = yield Question(probes=list(probes), names=names)
        if names:
            self._named_by = {site: answer.names[0][0] for site, answer in answers.items()}
            named = common_labels([a.names[0][0] for a in answers.values()], MAX_CLASSES)
            self._class_names = classes.without_placeholders(named)
        for index, probe in enumerate(probes):
            name, tally = probe.column, self._tally(answers, index, probe)
            declared, column = self._columns.declared(name), self._evidence.of[name]
            column.magnitudes = tally
            is_feature = name != self._target
            may_be_words = is_feature and not declared.is_number
            if may_be_words and holds_words(tally):
                self._found.wordy.append(name)
                continue
            if is_feature:
                column.hidden, column.suspect = hidden_values(tally, declared)
            if name in self._agenda.windows:
                continue
            # An odds ratio is per unit of the column itself.
            compress = may_be_words and self._found.task.model != "glore"
            agreed = self._agreed(tally, 0)
            if window := ranges.rough_window(agreed, self._tail, self._found.hidden(name), compress=compress):
                self._found.windows[name] = window

    def _zoom(self, rough: Sequence[str]) -> Asking[None]:
        """Narrow the windows, and go on with those that shrank a lot."""
        if not rough:
            return
        clarity = self._shares.clarity(len(self._found.windows) or 1)
        if clarity < FULL_CLARITY:
            rough = [
                n for n in rough if clarity > SOME_CLARITY and ranges.may_be_narrow(self._found.windows[n])
            ]
        count = int(min(max(clarity / 2, 16), 128))
        for _ in range(_MOST_ZOOMS):
            if not rough:
                return
            shares = self._divide(BINS_PART * math.sqrt(len(rough) / len(self._found.windows)), rough)
            probes = [
                Bins(
                    column=n,
                    share=shares[n],
                    window=self._found.windows[n],
                    hidden=self._found.hidden(n),
                    count=count,
                )
                for n in rough
            ]
            answers = yield Question(probes=list(probes))
            for index, probe in enumerate(probes):
                bins = self._agreed(self._tally(answers, index, probe), count // 16)
                self._found.windows[probe.column] = ranges.zoomed(probe.window, bins, self._tail)
            rough = [p.column for p in probes if self._found.windows[p.column].reach < p.window.reach / 4]

    def _measure(self) -> Asking[None]:
        target = self._target
        counting: list[Probe] = []
        if self._agenda.finds_classes:
            groups = [[label] for label in classes.candidates(self._class_names)]
            counting.append(Labels(column=target, share=self._counting_share, groups=groups))
        # A name that one site alone holds would give that site away, so none comes out at level site.
        wordy = [] if self._hides_sites else self._found.wordy
        unlisted = [name for name in wordy if self._columns.declared(name).categories is None]
        shares = self._divide(1, [*self._found.windows, *unlisted])
        if not shares and not counting:
            return
        moments = [
            Moments(column=n, share=shares[n], window=self._found.bounded(n), hidden=self._found.hidden(n))
            for n in self._found.windows
        ]
        names = []
        if unlisted:
            share = sum(shares[name] for name in unlisted)
            names.append(Names(columns=unlisted, share=share, most=MAX_CATEGORIES, least_rows=2))
        answers = yield Question(probes=[*moments, *counting], names=names)

        for index, probe in enumerate(moments):
            column = self._evidence.of[probe.column]
            column.window, column.moments = probe.window, self._tally(answers, index, probe)
            if probe.column == target:
                self._found.note_missing_targets(column.moments.capped())
        for index, name in enumerate(unlisted):
            self._found.labels[name] = {site: answer.names[0][index] for site, answer in answers.items()}
        for counted in counting:
            tally = self._tally(answers, len(moments), counted)
            self._found.note_missing_targets(tally.capped())
            settled = classes.agree(
                target, self._class_names, tally, self._named_by, binary=self._found.task.model == "glore"
            )
            self._found.classes, self._evidence.misfits = settled.classes, settled.misfits
            self._found.notes += settled.notes
            candidates = classes.candidates(self._class_names)
            buckets = [2 + candidates.index(each[0]) if each else 1 for each in settled.classes.values()]
            self._evidence.classes = replace(tally, values=tally.values[:, buckets])

    def _agreed(self, histogram: Tally, near: int) -> Pooled:
        return histogram.capped() if self._found.exact else histogram.corroborated(near)

    def _tally(self, answers: Answers, index: int, probe: Probe) -> Tally:
        # A site that missed one of the first two questions is left out too.
        values = {
            site: answer.probes[index]
            for site, answer in answers.items()
            if site in self._sites.rows and self._columns.has(site, probe.column)
        }
        if not values:
            raise InputError(f"No site that has the column {probe.column!r} answered. Start the job anew.")
        tally = self._sites.tally(values, probe.share)
        return tally.as_moments() if isinstance(probe, Moments) else tally.as_counts()

    def _divide(self, part: float, names: Sequence[str]) -> dict[str, float]:
        return self._shares.divide(part, names, self._found.wordy, self._target)
