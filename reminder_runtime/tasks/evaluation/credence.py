"""Which evaluations are pooled. Nobody can check a site's counts against its rows."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from reminder_runtime.tasks.evaluation.statistics import Evaluation, Part, cells_of_a_row

# The parts whose counts add up to the rows, the least noisy first. All but `groups` of the rest are sums.
COUNTS: tuple[Part, ...] = ("rows", "hits", "scores")
# Sites of one job have about the same noise. One that claims far more would drown the others.
_MOST_NOISE_RATIO = 10
# In deviations: what noise alone gives less than once in ten million times.
_CERTAIN = 6.0


def rows_in(evaluation: Evaluation) -> float:
    """How many rows it describes, with the noise of that count."""
    return _rows(evaluation, _counted(evaluation))[0]


def credited(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """Those that can be true, in full: to cap a large site would falsify an honest job's metrics."""
    possible = list(filter(_is_possible, evaluations))
    return _agreeing(possible) if possible else []


def _is_possible(evaluation: Evaluation) -> bool:
    """Only noise makes a count negative, or puts more rows in one part than the site has."""
    total, total_error = _rows(evaluation, _counted(evaluation))
    for name, part in evaluation.parts.items():
        rows, error = _rows(evaluation, name)
        if rows - total > _CERTAIN * (error + total_error) + 1e-6 * abs(total):
            return False
        below = np.linalg.norm(np.minimum(part.counts, 0))
        if below > part.deviation * (math.sqrt(len(part.counts) / 2) + _CERTAIN):
            return False
    return True


def _agreeing(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """The largest group that describes the same task, without any whose noise is out of line."""
    groups = defaultdict(list)
    for each in evaluations:
        protected = len(each.parts["groups"].counts) if "groups" in each.parts else 0
        groups[each.kind, each.classes, each.center, each.scale, protected].append(each)
    group = max(groups.values(), key=len)
    noises = [max(part.deviation for part in each.parts.values()) for each in group]
    most = _MOST_NOISE_RATIO * median_low(noises)
    return [each for each, noise in zip(group, noises, strict=True) if noise <= most]


def _counted(evaluation: Evaluation) -> Part:
    return next(name for name in COUNTS if name in evaluation.parts)


def _rows(evaluation: Evaluation, name: Part) -> tuple[float, float]:
    """The fewest rows that could fill this part, and the deviation of that count."""
    part, cells = evaluation.parts[name], cells_of_a_row(name, evaluation.classes)
    return sum(part.counts) / cells, part.deviation * math.sqrt(len(part.counts)) / cells
