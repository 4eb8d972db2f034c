"""One job's budget at one site: what each release may cost, and how much noise that takes."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from reminder_runtime.api.job import Differential
from reminder_runtime.errors import BudgetExhaustedError, InputError
from reminder_runtime.privacy import accountant
from reminder_runtime.privacy.accountant import Steps
from reminder_runtime.privacy.attendance import turns_ahead
from reminder_runtime.privacy.cap import Cost
from reminder_runtime.privacy.gaussian import GaussianRelease, SiteRelease
from reminder_runtime.privacy.spend import Evaluated, Spend

CUTOFF_SHARE = 0.08
SURVEY_SHARE = 0.2
NAMES_DELTA_SHARE = 0.2
PROGRESS_EVALUATIONS = 4
PROGRESS_SHARE = 0.04
SITE_EVALUATION_SHARE = 0.1
CHECKS_SHARE = 0.6
# Kept back so that the last round can be repeated: one round, or this share of the steps if that is less.
_SPARE_STEPS = 0.05
# A site that guesses its turns keeps its noise until the guess moves by more than this share.
_GUESS_TOLERANCE = 0.2
# What is left is too little once a single round would need this many times the job's first noise.
_MOST_NOISE_GROWTH = 3
# Or once spreading it over the remaining rounds would: such rounds could only spoil the model.
_MOST_SPREAD_GROWTH = 10


def job_budget(settings: Differential, rows: int) -> Cost:
    delta = settings.delta or min(1e-5, 0.1 / rows)
    if not accountant.LEAST_DELTA <= delta <= 1 / rows:
        raise InputError(
            f"privacy.differential.delta is {delta:g}, but with {rows} records it must lie between "
            f"{accountant.LEAST_DELTA:g} and 1/rows ({1 / rows:.2g}). Leave it out to get a safe value."
        )
    return Cost(epsilon=settings.epsilon, delta=delta)


def cutoff_precision(settings: Differential, records: int) -> float:
    """What a split by time may spend. Only at level record does the split bear on privacy."""
    if settings.level != "record":
        return math.inf
    budget = job_budget(settings, records)
    return CUTOFF_SHARE * accountant.affordable_precision(budget.epsilon, budget.delta)


def spare_steps(steps: int, wanted: int) -> int:
    return max(1, min(steps, int(_SPARE_STEPS * wanted)))


class Account:
    """The charges and their arithmetic. A subclass says where the spend is kept."""

    def __init__(self, settings: Differential, records: int, budget: Cost, *, evaluates: bool) -> None:
        self.budget = budget
        self.share: float | None = None
        """The part of the rounds in which a typical site trains. None if each trains in all."""
        self._settings = settings
        self._records = records
        self._evaluation_share = SITE_EVALUATION_SHARE * (evaluates and settings.level == "site")

    def spend(self) -> Spend:
        raise NotImplementedError

    def _charging(self) -> AbstractContextManager[Spend]:
        """The spend, which is stored when the block ends well."""
        raise NotImplementedError

    @contextmanager
    def survey(self) -> Iterator[GaussianRelease]:
        """The allowance for one answer, which the caller stores before the block ends."""
        spend = self.spend()
        release = self._release(
            SURVEY_SHARE * spend.whole_precision(), self._charge_survey, spend.answered_share
        )
        yield release
        with self._charging() as spend:
            spend.answered_share = release.used

    def charge_round(self, rate: float, steps: int, round: int, rounds: int) -> float:
        """Pay for one round's steps, and return their noise multiplier."""
        with self._charging() as spend:
            spend.first_round = spend.first_round or round
            turns, leeway = self._turns(spend, steps, round, rounds)
            wanted, slack, ahead = steps * turns, steps * leeway, spend.ahead
            if ahead is None or ahead.rate != rate or not -slack < ahead.count - wanted <= steps + slack:
                ahead = self._calibrate(spend, rate, steps, wanted)
            spend.runs = accountant.extended(spend.runs, replace(ahead, count=steps))
            spend.ahead = replace(ahead, count=ahead.count - steps)
            spend.round = round
        return ahead.noise_multiplier

    def evaluation(
        self, model: str, rounds: int, measure: Callable[[GaussianRelease], str], *, final: bool
    ) -> str | None:
        """What `measure` makes of an allowance, or None if no evaluation is due."""
        spend = self.spend()
        for done in reversed(spend.evaluations):
            if done.model == model and done.result and (done.stage is None or not final):
                return done.result
        stage = None if final else spend.round * (PROGRESS_EVALUATIONS + 1) // rounds
        if not self._evaluation_precision(spend, stage):
            return None
        # One write holds the charge and the result, so a crash cannot part them.
        with self._charging() as spend:
            if not (precision := self._evaluation_precision(spend, stage)):
                return None
            result = measure(self._release(precision, lambda *_: None))
            spend.evaluations = [each.superseded() for each in spend.evaluations]
            spend.evaluations.append(Evaluated(model=model, stage=stage, precision=precision, result=result))
        return result

    def check(self, number: int, planned: int, measure: Callable[[GaussianRelease], str]) -> str:
        """One of `planned` measurements of held-out rows, which share a part of the final evaluation's."""
        with self._charging() as spend:
            if done := next((each for each in spend.evaluations if each.model == f"check {number}"), None):
                return done.result
            whole = spend.whole_precision()
            precision = CHECKS_SHARE * whole / planned
            if not spend.has_sides or spend.held_out_precision() + precision >= whole:
                raise self._exhausted("another check")
            result = measure(self._release(precision, lambda *_: None))
            spend.evaluations.append(
                Evaluated(model=f"check {number}", stage=0, precision=precision, result=result)
            )
        return result

    def _turns(self, spend: Spend, steps: int, round: int, rounds: int) -> tuple[int, int]:
        """The rounds to save for, this one included, and by how many a standing plan may differ."""
        remaining = max(rounds - round, 0)
        if self.share is None:
            return 1 + remaining, 0
        taken = sum(run.count for run in spend.runs) / steps
        turns = turns_ahead(self.share, taken, max(round - spend.first_round, 0), remaining)
        return turns, int(_GUESS_TOLERANCE * turns)

    def _evaluation_precision(self, spend: Spend, stage: int | None) -> float:
        """A few are spread over the rounds, alike at all sites, and the final one gets all that they leave.

        Level site has only the final one, for which training leaves a share.
        """
        stages, whole = [done.stage for done in spend.evaluations], spend.whole_precision()
        if None in stages or stage in stages:
            return 0.0
        if not spend.has_sides:
            return self._evaluation_share * whole if stage is None else 0.0
        if stage is None:
            return whole - spend.held_out_precision()
        is_affordable = spend.held_out_precision() + PROGRESS_SHARE * whole < whole
        return PROGRESS_SHARE * whole if 0 < stage <= PROGRESS_EVALUATIONS and is_affordable else 0.0

    def _release(
        self, precision: float, charge: Callable[[float, float], None], used: float = 0.0
    ) -> GaussianRelease:
        if self._settings.level == "site":
            return SiteRelease(self._records, precision, charge, used)
        return GaussianRelease(precision, NAMES_DELTA_SHARE * self.budget.delta, charge, used)

    def _charge_survey(self, precision: float, delta: float) -> None:
        with self._charging() as spend:
            spend.survey_precision += precision
            spend.names_delta += delta
            spend.ahead = None
            precision = self._committed(spend)
            delta = self.budget.delta - spend.names_delta
            if delta <= 0 or accountant.epsilon(precision, spend.runs, delta) > self.budget.epsilon:
                raise self._exhausted("another question of the survey")

    def _calibrate(self, spend: Spend, rate: float, steps: int, wanted: int) -> Steps:
        precision = self._committed(spend)
        mechanism = self._settings.mechanism
        delta = self.budget.delta - spend.names_delta
        if spend.runs:
            noisiest = Steps(rate, _MOST_NOISE_GROWTH * spend.runs[0].noise_multiplier, steps, mechanism)
            if accountant.epsilon(precision, (*spend.runs, noisiest), delta) > self.budget.epsilon:
                raise self._exhausted("another round")
        spare = spare_steps(steps, wanted)
        ahead = accountant.calibrate(
            precision, spend.runs, rate, wanted + spare, self.budget.epsilon, delta, mechanism
        )
        first = spend.runs[0] if spend.runs else ahead
        if not ahead or not first or ahead.noise_multiplier > _MOST_SPREAD_GROWTH * first.noise_multiplier:
            raise self._exhausted("the remaining rounds")
        return ahead

    def _committed(self, spend: Spend) -> float:
        """The precision of the statistics that share a budget with the updates, sent or still to come."""
        return (
            spend.split_precision + spend.survey_precision + self._evaluation_share * spend.whole_precision()
        )

    def _exhausted(self, purpose: str) -> BudgetExhaustedError:
        return BudgetExhaustedError(
            f"Too little of the job's epsilon of {self.budget.epsilon:g} is left for {purpose}. "
            "To train further, start a new job."
        )
