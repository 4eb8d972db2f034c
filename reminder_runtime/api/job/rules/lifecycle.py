"""What early stopping, a warm start and a watch need of the rest of a job."""

from typing import Final

from reminder_runtime.api.job.fields import JobFields
from reminder_runtime.api.job.rules.cel import LEVEL, MODEL
from reminder_runtime.api.lifecycle import EarlyStopping, Watch
from reminder_runtime.api.rules import rule

# Of the four evaluations that privacy allows during the rounds, the first only sets the mark.
_MOST_PRIVATE_PATIENCE: Final = 3
_TABLE_METRICS: Final = {
    "classification": ["auc", "accuracy", "f1", "loss"],
    "regression": ["rmse", "mae", "r2"],
}


def _needs_evaluations(name: str) -> tuple[str, str]:
    return (
        f"!dyn(self).?training.?{name}.hasValue() || ({LEVEL} != 'site'"
        " && double(dyn(self).?training.?split.?test.orValue(0.2)) > 0.0)",
        f"training.{name} needs evaluations: a training.split.test above 0, and level: record or none",
    )


def _needs_a_metric_of_the_task(name: str) -> tuple[str, str]:
    return (
        f"!dyn(self).?training.?{name}.?metric.hasValue() || !has(self.task.table)"
        f" || (dyn(self).training.{name}.metric in {_TABLE_METRICS['regression']})"
        " == (self.task.table.kind == 'regression')",
        f"training.{name}.metric is rmse, mae or r2 for a regression, and any other for a classification",
    )


class LifecycleRules(JobFields):
    def _is_evaluated(self) -> bool:
        return self.privacy.differential.level != "site" and self.training.split.test > 0

    def _has_metric_of(self, settings: EarlyStopping | Watch | None) -> bool:
        table = self.task.table
        return not (settings and settings.metric and table) or settings.metric in _TABLE_METRICS[table.kind]

    @rule(*_needs_evaluations("earlyStopping"))
    def _stopping_is_informed(self) -> bool:
        return self.training.early_stopping is None or self._is_evaluated()

    @rule(*_needs_a_metric_of_the_task("earlyStopping"))
    def _stopping_has_a_metric(self) -> bool:
        return self._has_metric_of(self.training.early_stopping)

    @rule(
        f"{LEVEL} == 'none'"
        f" || int(dyn(self).?training.?earlyStopping.?patience.orValue(0)) <= {_MOST_PRIVATE_PATIENCE}",
        "under differential privacy only four rounds are evaluated; set earlyStopping.patience to 3 or less",
    )
    def _patience_can_run_out(self) -> bool:
        patience = self.training.early_stopping.patience if self.training.early_stopping else None
        return self.privacy.differential.level == "none" or (patience or 0) <= _MOST_PRIVATE_PATIENCE

    @rule(*_needs_evaluations("watch"))
    def _watch_is_informed(self) -> bool:
        return self.training.watch is None or self._is_evaluated()

    @rule(*_needs_a_metric_of_the_task("watch"))
    def _watch_has_a_metric(self) -> bool:
        return self._has_metric_of(self.training.watch)

    @rule(
        "!dyn(self).?training.?watch.hasValue() || !dyn(self).?training.?split.?timeColumn.hasValue()",
        "split.timeColumn holds out every new row, so training.watch could not retrain on any; remove one",
    )
    def _new_rows_are_trained_on(self) -> bool:
        return self.training.watch is None or self.training.split.time_column is None

    @rule(
        f"{MODEL} != 'glore' || !(dyn(self).?training.?earlyStopping.hasValue()"
        " || dyn(self).?training.?warmStart.hasValue() || dyn(self).?training.?watch.hasValue())",
        "model: glore fits once and stops by itself; remove earlyStopping, warmStart and watch",
    )
    def _glore_has_no_lifecycle(self) -> bool:
        training = self.training
        return not (self.task.is_glore and (training.early_stopping or training.warm_start or training.watch))
