"""Model quality: sites release mergeable histograms of held-out rows, and the keyholder reads them."""

from reminder_runtime.tasks.evaluation.credence import rows_in
from reminder_runtime.tasks.evaluation.estimates import Estimate, metrics
from reminder_runtime.tasks.evaluation.statistics import Evaluation, measure

__all__ = ["Estimate", "Evaluation", "measure", "metrics", "rows_in"]
