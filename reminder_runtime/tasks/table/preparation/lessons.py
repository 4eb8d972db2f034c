"""How the rows look in training alone. Evaluation and prediction take every row, once."""

from typing import TYPE_CHECKING

from reminder_runtime.data.table import Table
from reminder_runtime.tasks.table.plan import Plan
from reminder_runtime.tasks.table.preparation.imputers import multiple
from reminder_runtime.tasks.table.preparation.rows import dropped
from reminder_runtime.vectors import Indices, Mask, Matrix

if TYPE_CHECKING:
    from scipy import sparse


class Lessons:
    def __init__(self, plan: Plan, kept: Mask, shifts: "sparse.csr_array | None" = None) -> None:
        self.kept = kept
        self.versions = 1 if shifts is None else multiple.DRAWS
        self._shifts = shifts
        self._numbers = plan.number_inputs

    @classmethod
    def of(cls, plan: Plan, table: Table) -> "Lessons":
        is_drawn = any(feature.missing == "multiple" for feature in plan.numbers)
        return cls(plan, ~dropped(plan, table), multiple.shifts(plan, table) if is_drawn else None)

    def drawn(self, rows: Indices, inputs: Matrix) -> Matrix:
        """These rows' inputs, with each row's versions next to each other."""
        if self._shifts is None:
            return inputs
        versions = inputs.repeat(self.versions, axis=0)
        versions[:, self._numbers] += self._shifts[rows].toarray().reshape(-1, len(self._numbers))
        return versions
