"""What the survey knows of the table so far: first what the job declares, and then what the sites answer."""

from collections.abc import Mapping

from reminder_runtime.api.job import Differential
from reminder_runtime.api.quality import Quality
from reminder_runtime.api.table import TableTask
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.table.columns import Columns
from reminder_runtime.tasks.table.plan import Window
from reminder_runtime.tasks.table.pooling import Pooled
from reminder_runtime.tasks.table.preparation.policy import Policy
from reminder_runtime.tasks.table.probes import Layout
from reminder_runtime.tasks.table.quality.evidence import ColumnEvidence, Evidence
from reminder_runtime.tasks.table.survey import forecast
from reminder_runtime.tasks.table.survey.agenda import Agenda


class Findings:
    def __init__(
        self,
        task: TableTask,
        quality: Quality,
        privacy: Differential,
        training_share: float,
        layouts: Mapping[str, Layout],
    ) -> None:
        self.task = task
        self.layouts = layouts
        self.exact = task.model == "glore" and privacy.level == "none"
        """In an exact plan every value counts, however far out it lies and however few sites have it."""
        self.mends_hidden = quality.treat and not self.exact
        self.columns = columns = Columns(task, quality, layouts)
        clarity = forecast.clarity(privacy, [layout.rows for layout in layouts.values()], training_share)
        self.policy = Policy(quality.rules, columns, exact=self.exact)
        profiles = quality.needs_measures or (quality.treat and self.policy.insists)
        self.agenda = agenda = Agenda(task, columns, privacy, clarity, profiles=profiles)

        self.windows = {name: agenda.windows[name] for name in agenda.measured}
        self.wordy = list(agenda.wordy)
        self.classes = task.classes
        self.notes = list(agenda.notes)
        self.labels: dict[str, dict[str, Mapping[str, float]]] = {}
        """By column and site."""
        by_column = {name: ColumnEvidence() for name in [*columns.features, columns.target]}
        self.evidence = Evidence(columns, layouts, task.kind == "regression", by_column)

    def note_missing_targets(self, pooled: Pooled) -> None:
        if pooled.values[0] > 4 * pooled.deviation:
            self.notes.append(
                f"About {pooled.values[0] / pooled.rows:.1%} of rows have no target and are not trained on."
            )

    def bounded(self, name: str) -> Window:
        """The column's window, within a bound that the job declares on one side."""
        declared, window = self.columns.declared(name), self.windows[name]
        low = window.low if declared.min is None else max(window.low, declared.min)
        high = window.high if declared.max is None else min(window.high, declared.max)
        if low >= high:
            raise InputError(
                f"Most values of {name!r} lie beyond its bound in task.table.columns. Correct it."
            )
        return Window(low=low, high=high, knee=window.knee)

    def hidden(self, name: str) -> list[float]:
        return self.evidence.of[name].hidden if self.mends_hidden else []
