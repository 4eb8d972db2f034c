"""What one job has spent at one site, as it is stored.

At level record, the training rows pay for the survey and the updates, and the held-out rows for the
evaluations. No record is on both sides, so each side has the whole budget and the job's epsilon is the
larger spend. At level site there is one side, which pays for all.
"""

from pydantic import BaseModel, NonNegativeFloat

from reminder_runtime.privacy import accountant
from reminder_runtime.privacy.accountant import Steps
from reminder_runtime.privacy.cap import Cost
from reminder_runtime.privacy.stored import Stored

SPEND_FILE = "spend.json"


class Evaluated(BaseModel, frozen=True):
    model: str
    stage: int | None
    """None for the final evaluation."""
    precision: NonNegativeFloat
    result: str
    """Empty once it cannot be asked for again."""

    def superseded(self) -> "Evaluated":
        """Training has moved on from the model of a stage, so only the charge need stay."""
        return self.model_copy(update={"result": ""}) if self.stage else self


class Spend(Stored):
    budget: Cost
    has_sides: bool
    """False at level site."""
    reserved: bool
    split_precision: NonNegativeFloat
    """Of the cutoff of a split by time. Both sides pay it."""
    survey_precision: NonNegativeFloat
    names_delta: NonNegativeFloat
    answered_share: NonNegativeFloat
    """Of the survey's allowance. An answer that a crash lost is paid for, but is not counted here."""
    runs: tuple[Steps, ...]
    ahead: Steps | None
    """Further steps that are known to fit the budget."""
    first_round: int
    round: int
    evaluations: list[Evaluated]

    def training_epsilon(self) -> float:
        delta = self.budget.delta - self.names_delta
        precision = self.survey_precision + (
            self.split_precision if self.has_sides else self.held_out_precision()
        )
        return accountant.epsilon(precision, self.runs, delta) if delta > 0 else float("inf")

    def held_out_precision(self) -> float:
        return self.split_precision + sum(each.precision for each in self.evaluations)

    def whole_precision(self) -> float:
        return accountant.affordable_precision(self.budget.epsilon, self.budget.delta)

    def cost(self) -> Cost:
        if not (self.survey_precision or self.runs or self.evaluations):
            return Cost(epsilon=0, delta=0)
        held_out = accountant.epsilon(self.held_out_precision(), (), self.budget.delta)
        # Calibration proved the budget a bound too, perhaps on a finer grid.
        training = min(self.training_epsilon(), self.budget.epsilon)
        return Cost(epsilon=max(training, held_out), delta=self.budget.delta)


def unspent(budget: Cost, *, has_sides: bool, split_precision: float = 0.0) -> Spend:
    return Spend(
        version=1,
        budget=budget,
        has_sides=has_sides,
        reserved=False,
        split_precision=split_precision,
        survey_precision=0,
        names_delta=0,
        answered_share=0,
        runs=(),
        ahead=None,
        first_round=0,
        round=0,
        evaluations=[],
    )
