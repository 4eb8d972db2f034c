"""The keyholder's side of a table task with `model: glore`."""

from collections.abc import Mapping, Sequence

from reminder_runtime.errors import InputError
from reminder_runtime.tasks.interface import Document, Exchange
from reminder_runtime.tasks.stepper import Stepper
from reminder_runtime.tasks.table.glore.design import Design
from reminder_runtime.tasks.table.glore.fit import Fit
from reminder_runtime.tasks.table.glore.newton import Newton
from reminder_runtime.tasks.table.glore.odds import ODDS_FILE, odds_table
from reminder_runtime.tasks.table.job import TableJob
from reminder_runtime.tasks.table.names import listed
from reminder_runtime.tasks.table.plan import MAX_GLORE_INPUTS, Classes, Plan
from reminder_runtime.tasks.weights import Weights


class GloreJob(TableJob):
    def plan(self, survey: Sequence[Exchange]) -> Document:
        document = super().plan(survey)
        plan = Plan.model_validate(document)
        if len(classes := _classes(plan)) != 2:
            raise InputError(
                f"model: glore needs two classes, and {plan.target.name!r} has {listed(classes)}. "
                "Group them into two in task.table.classes, or use model: linear."
            )
        if plan.inputs > MAX_GLORE_INPUTS:
            raise InputError(
                f"model: glore takes at most {MAX_GLORE_INPUTS} inputs, and the columns and their categories "
                f"make {plan.inputs}. List some in task.table.exclude, or use model: linear."
            )
        return document

    def _notes(self, agreed: Plan) -> list[str]:
        first, second = _classes(agreed)
        notes = [f"{ODDS_FILE} gives the odds of {second!r} against {first!r}."]
        if not agreed.exact:
            notes.append(
                "glore is exact only with privacy.differential.level: none. "
                "These odds ratios include privacy noise, and have no intervals."
            )
        elif self._training_share < 1:
            notes.append("The fit leaves out the held-out rows. To use all, set training.split.test: 0.")
        return agreed.notes + notes

    def initial_weights(self, plan: Document) -> Weights:
        return Fit.start(Design(Plan.model_validate(plan)).width).weights()

    def stepper(self, plan: Document, weights: Weights) -> Stepper:
        agreed = Plan.model_validate(plan)
        return Newton(Design(agreed), agreed.exact)

    def export(self, plan: Document, weights: Weights) -> Mapping[str, bytes]:
        agreed = Plan.model_validate(plan)
        layer = Weights.of(Design(agreed).as_layer(weights.parameters))
        return {**super().export(plan, layer), ODDS_FILE: odds_table(agreed, Fit.of(weights))}


def _classes(plan: Plan) -> list[str]:
    assert isinstance(plan.target, Classes)
    return list(plan.target.classes)
