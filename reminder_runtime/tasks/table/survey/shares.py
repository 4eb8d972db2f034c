"""How the survey's privacy allowance is shared out among its questions."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from reminder_runtime.api.quality import Quality
from reminder_runtime.tasks.table.pooling import Sites
from reminder_runtime.tasks.table.preparation.policy import Policy

ROWS_SHARE, TARGET_SHARE = 0.01, 0.025
# Parts of what is left at the time of asking.
MAGNITUDES_PART, BINS_PART = 0.5, 0.55
# The least ratios of rows to noise at which Bins pay: for columns that may be narrow, and for all.
SOME_CLARITY, FULL_CLARITY = 8, 100
# Of what is left: for the columns against the target, by default and where they are to be ranked.
_CROSSING_PART, _RANKING_PART = 0.2, 0.5
_PREPARING_PART = 0.3
# For one count of whole rows.
_ROW_COUNT_PART = 0.02
# In a question, a column of categories counts as this many of numbers: its labels must pass a threshold.
_CATEGORY_WEIGHT = 6


@dataclass(frozen=True)
class Reserve:
    """The last questions' shares. One whose share is 0 is not asked."""

    crossing: float = 0.0
    repeats: float = 0.0
    recency: float = 0.0
    preparing: float = 0.0
    is_clear: bool = False
    """Whether noise is slight enough for all questions."""
    is_auto: bool = False
    """Whether it is slight enough to choose the rules that the job leaves open."""


class Shares:
    """What is left once the sites have counted their rows."""

    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        # A hair under 1, so that rounding cannot take the shares past it.
        self.left = 1 - ROWS_SHARE - 1e-6

    def clarity(self, columns: int, share: float | None = None) -> float:
        """Rows over noise, if this share, or all that is left, were spent on one count per column."""
        noise = self._sites.deviation * math.sqrt(len(self._sites.rows) * columns / (share or self.left))
        return sum(self._sites.rows.values()) / noise if noise else math.inf

    def set_aside(self, quality: Quality, policy: Policy, features: int) -> Reserve:
        left = self.left
        is_clear = left > 0 and self.clarity(features) >= FULL_CLARITY
        is_auto = is_clear and policy.is_auto(self.clarity(features))
        crossing = _RANKING_PART if quality.features.keep else _CROSSING_PART * is_clear
        repeats = _ROW_COUNT_PART * (is_clear or bool(quality.tolerances.uniqueness))
        recency = _ROW_COUNT_PART * bool(quality.recent)
        preparing = _PREPARING_PART * (quality.treat and (is_auto or policy.insists))
        self.left *= 1 - crossing - repeats - recency - preparing
        return Reserve(crossing * left, repeats * left, recency * left, preparing * left, is_clear, is_auto)

    def divide(
        self, part: float, names: Sequence[str], wordy: Collection[str], target: str
    ) -> dict[str, float]:
        """Spend on these columns. A regression's target gets more, as its scale matters most."""
        if not names:
            return {}
        weights = {name: _CATEGORY_WEIGHT if name in wordy else 1.0 for name in names}
        if target in weights:
            weights[target] = max(1, len(names) / 4)
        share = self.left * part / sum(weights.values())
        self.left *= 1 - part
        return {name: share * weight for name, weight in weights.items()}
