"""The faults dealt to five sites. They were fixed before the first run; do not tune them to a result.

The paper does not give its noise. It has one column 70% empty, a tolerance of 70% for completeness, rules
that change at 5% and 20% missing, and accuracies of 71%, 54% and 65% at its sites 2, 3 and 4.
"""

from dataclasses import dataclass

import numpy as np

from reminder_runtime.vectors import Matrix

BAD_SITE = "site-3"


@dataclass(frozen=True)
class Noise:
    """Shares of the cells or rows, each chosen independently."""

    gaps: float = 0.0
    slips: float = 0.0
    """Cells whose decimal point slips to the right, by one place or two."""
    repeats: float = 0.0
    wrong_classes: float = 0.0
    first_column_gaps: float = 0.0

    def on_cells(self, cells: Matrix, random: np.random.Generator) -> Matrix:
        factors = np.where(random.random(cells.shape) < self.slips, random.choice([10, 100], cells.shape), 1)
        chances = np.full(cells.shape[1], self.gaps)
        chances[0] = max(self.gaps, self.first_column_gaps)
        return np.where(random.random(cells.shape) < chances, np.nan, cells * factors)

    def on_rows(self, rows: Matrix, random: np.random.Generator) -> Matrix:
        """The last column is the class: 1, 2 or 3."""
        others = (rows[:, -1] + random.integers(2, size=len(rows))) % 3 + 1
        classes = np.where(random.random(len(rows)) < self.wrong_classes, others, rows[:, -1])
        spoiled = np.column_stack([self.on_cells(rows[:, :-1], random), classes])
        return np.vstack([spoiled, spoiled[random.random(len(rows)) < self.repeats]])


NOISE = {
    "site-1": Noise(gaps=0.05, first_column_gaps=0.7),
    "site-2": Noise(gaps=0.2, slips=0.05),
    BAD_SITE: Noise(gaps=0.5, slips=0.1, wrong_classes=0.4),
    "site-4": Noise(gaps=0.25, slips=0.05, repeats=0.1),
    "site-5": Noise(gaps=0.1, slips=0.02),
}
