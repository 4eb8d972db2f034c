"""Multiple imputation from the federation's covariance, as if rows were normally distributed.

Training sees several draws of each gap, given the rest of its row and the target: without the target, the
draws would weaken every effect. Prediction has no target, and takes the mean of all possible draws.
"""

from typing import TYPE_CHECKING, Final

import numpy as np

from reminder_runtime.data.table import Table
from reminder_runtime.tasks.table.plan import Plan
from reminder_runtime.tasks.table.preparation import cells
from reminder_runtime.tasks.table.preparation.imputers import regression
from reminder_runtime.tasks.table.preparation.rows import keys
from reminder_runtime.vectors import Keys, Matrix

if TYPE_CHECKING:
    from scipy import sparse

DRAWS: Final = 6
_BLOCK_ROWS = 1024


def estimate(plan: Plan, numbers: Matrix) -> Matrix:
    return regression.estimate(plan, numbers)


def shifts(plan: Plan, table: Table) -> "sparse.csr_array":
    """What each draw adds to the estimates. A row has its DRAWS draws of all numbers, one after another."""
    # SciPy takes longer to import than a small prediction takes, which does not come here.
    from scipy import sparse

    numbers, preparation = cells.scaled(plan.numbers, table, exact=plan.exact), plan.preparation
    targets = cells.target_columns(plan.target, table) - np.array(preparation.target_means)
    drawn = np.array([feature.missing == "multiple" for feature in plan.numbers])
    covariance, seeds, blocks = np.array(preparation.covariance), keys(table), []
    for start in range(0, table.rows, _BLOCK_ROWS):
        part = slice(start, start + _BLOCK_ROWS)
        block = numbers[part]
        draws = _draws(covariance, np.hstack([block, targets[part]]), seeds[part])[..., : len(drawn)]
        shift = _bounded(draws) - _bounded(estimate(plan, block))[:, None]
        shift *= (np.isnan(block) & drawn)[:, None]
        blocks.append(sparse.csr_array(shift.reshape(len(block), -1).astype(np.float32)))
    return sparse.vstack(blocks, format="csr")


def _draws(covariance: Matrix, numbers: Matrix, seeds: Keys) -> Matrix:
    """In opposite pairs, which average to the mean. A row's own values seed them, never its position."""
    from scipy.special import ndtri

    draws = np.zeros((len(numbers), DRAWS, numbers.shape[1]))
    factors = np.random.default_rng(0).integers(2**64, size=(numbers.shape[1], DRAWS // 2), dtype=np.uint64)
    for rows, columns, means, precisions in regression.conditionals(covariance, numbers):
        bits = (seeds[rows, None, None] * (factors[columns] | np.uint64(1))) >> np.uint64(32)
        errors = np.linalg.solve(np.linalg.cholesky(precisions).mT, ndtri((bits + 0.5) / 2**32))
        draws[rows[:, None], :, columns] = means[..., None] + np.concatenate([errors, -errors], axis=2)
    return draws


def _bounded(numbers: Matrix) -> Matrix:
    return np.clip(numbers, -cells.BOUND, cells.BOUND)
