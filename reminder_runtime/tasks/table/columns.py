"""Which columns a job uses, from the public part of the sites' first answers."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

from reminder_runtime.api.quality import Quality
from reminder_runtime.api.read import MAX_COLUMNS
from reminder_runtime.api.table import Column, TableTask
from reminder_runtime.data.table import fold_name
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table.names import listed, names_an_identifier, suggestion
from reminder_runtime.tasks.table.plan import Category, Number
from reminder_runtime.tasks.table.probes import Layout

MAX_FEATURES = 2000
_fold = lru_cache(MAX_COLUMNS)(fold_name)


class Columns:
    def __init__(self, task: TableTask, quality: Quality, layouts: Mapping[str, Layout]) -> None:
        doubled = Counter(
            key
            for layout in layouts.values()
            for key, count in Counter(map(fold_name, layout.columns)).items()
            if count > 1
        )
        # Or one site could part the others' spellings, and so turn their target into a feature.
        self.twins = {key for key, sites in doubled.items() if 2 * sites >= len(layouts)}
        self._declared = {self._key(name): column for name, column in task.columns.items()}
        self._holders: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for site, layout in layouts.items():
            for name in dict.fromkeys(layout.columns):
                self._holders[self._key(name)].setdefault(site, []).append(name)
        self._sites = list(layouts)
        names = [statistics.mode(chain(*holders.values())) for holders in self._holders.values()]
        self._names = dict(zip(self._holders, names, strict=True))
        mentions: dict[str, Iterable[str]] = {
            "task.table.target": [task.target],
            "task.table.exclude": task.exclude,
            "task.table.columns": task.columns,
            "quality.weights": quality.weights,
            "quality.recent.column": [quality.recent.column] if quality.recent else [],
            "quality.rules.columns": quality.rules.columns,
        }
        for field, used in mentions.items():
            for name in used:
                if self._key(name) not in self._holders:
                    raise InputError(
                        f"{field} names {name!r}, but no site has that column. " + suggestion(name, names)
                    )

        self.target = self.named(task.target)
        unwanted = {self._key(name) for name in [task.target, *task.exclude]}
        wanted = [name for name in names if self._key(name) not in unwanted]
        self.scarce = [name for name in wanted if 2 * len(self.lacking(name)) > len(layouts)]
        """Left out, as most sites lack them."""
        shared = [name for name in wanted if 2 * len(self.lacking(name)) <= len(layouts)]
        self.identifiers = [
            n for n in shared if names_an_identifier(n) and self._key(n) not in self._declared
        ]
        self.features = [name for name in shared if name not in self.identifiers]
        if len(self.features) > MAX_FEATURES:
            raise InputError(
                f"The table task takes at most {MAX_FEATURES} columns, and the sites share "
                f"{len(self.features)}. List some in task.table.exclude, or use a python task."
            )
        if not self.features:
            raise InputError(
                f"Beside the target, the sites share no column to learn from; they have {listed(names)}. "
                "Give the columns the same names at every site, and check task.table.exclude."
            )
        orders = {tuple(map(self._key, layout.columns)) for layout in layouts.values()}
        self.order = names if len(orders) == 1 else None

    def named(self, name: str) -> str:
        """As most sites spell it."""
        return self._names[self._key(name)]

    def declared(self, name: str) -> Column:
        return self._declared.get(self._key(name), Column())

    def has(self, site: str, name: str) -> bool:
        """A site with two spellings of it reads only the one that most sites use."""
        spellings = self._holders[self._key(name)].get(site, [])
        return len(spellings) == 1 or self.named(name) in spellings

    def lacking(self, name: str) -> list[str]:
        return [site for site in self._sites if not self.has(site, name)]

    def notes(
        self, features: Sequence[Number | Category], wordy: Sequence[str], explained: Sequence[str]
    ) -> list[str]:
        kept = {feature.name for feature in features}
        dropped = [name for name in self.features if name not in kept and name not in explained]
        findings = {
            "Left out, as most sites lack them: {}.": self.scarce,
            "Left out as identifiers: {}. To use one, name it in task.table.columns.": self.identifiers,
            "Left out as empty or constant: {}.": [name for name in dropped if name not in wordy],
            "Left out as free text, identifiers or labels too rare to be named: {}. "
            "To use one, list its categories in task.table.columns.": [n for n in dropped if n in wordy],
            "Some sites lack these columns, which count as missing there: {}.": [
                feature.name for feature in features if self.lacking(feature.name)
            ],
            "Put on a logarithmic scale for their heavy tails: {}. To keep one linear, give it type: number "
            "in task.table.columns.": [f.name for f in features if isinstance(f, Number) and f.window.knee],
        }
        return [text.format(listed(names)) for text, names in findings.items() if names]

    def _key(self, name: str) -> str:
        """Spelling counts only where half of the files have two columns that differ in nothing else."""
        key = _fold(name)
        return name if key in self.twins else key
