"""How noisy the survey would be, from public facts alone, so that asking costs nothing where it is futile."""

import math
import statistics
from collections.abc import Sequence

from reminder_runtime.api.job import Differential
from reminder_runtime.privacy.account import SURVEY_SHARE, job_budget
from reminder_runtime.privacy.accountant import affordable_precision


def clarity(settings: Differential, rows: Sequence[int], training_share: float) -> float:
    """All sites' training rows over the noise in their count, if that count had the whole allowance."""
    if settings.level == "none":
        return math.inf
    typical = max(1, statistics.median_low(rows))
    budget = job_budget(settings, typical)
    deviation = 1 / math.sqrt(SURVEY_SHARE * affordable_precision(budget.epsilon, budget.delta))
    # To hide a whole site, the noise grows with its rows. Then only more sites help.
    signal = len(rows) / 2 if settings.level == "site" else sum(rows)
    return signal * training_share / (deviation * math.sqrt(len(rows)))
