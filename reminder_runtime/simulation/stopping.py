"""Early stopping in a trial, on the evaluations that real sites would send."""

import math

import numpy as np

from reminder_runtime.api.job import JobSpec
from reminder_runtime.keyholder import stopping
from reminder_runtime.keyholder.course import Candidate, Race
from reminder_runtime.keyholder.replies import Replies
from reminder_runtime.privacy.account import PROGRESS_EVALUATIONS, PROGRESS_SHARE
from reminder_runtime.privacy.accountant import affordable_precision
from reminder_runtime.privacy.gaussian import ExactRelease, GaussianRelease
from reminder_runtime.protocol.messages import Report
from reminder_runtime.simulation.chance import Seeded
from reminder_runtime.simulation.member import Member, tested_fraction
from reminder_runtime.simulation.population import Population
from reminder_runtime.tasks.evaluation import Evaluation, measure
from reminder_runtime.tasks.weights import Weights


class Referee:
    def __init__(self, population: Population, spec: JobSpec) -> None:
        self._population = population
        self._spec = spec
        self._source = Seeded(population.setting.seed, "evaluation")
        self._race: Race | None = None
        self._kept = population.weights
        self._stages = {0}

    @property
    def has_stopped(self) -> bool:
        return stopping.has_stopped(self._race, self._spec)

    @property
    def restored(self) -> Weights | None:
        return self._kept if stopping.model_to_restore(self._race, self._spec) else None

    def consider(self, weights: Weights, round: int, judges: list[str]) -> None:
        """`weights` are those after `round`, from which the next one started."""
        if (settings := self._spec.training.early_stopping) is None or not self._is_due(round):
            return
        reports = {
            name: Report(evaluation=self._evaluate(self._population.members[name], weights).model_dump())
            for name in judges
        }
        model = Candidate(round=round, digest=weights.digest)
        self._race = stopping.after_replies(self._race, model, Replies(0, 0, 0, 0, reports), judges, settings)
        if self._race and self._race.kept == model:
            self._kept = weights

    def _is_due(self, round: int) -> bool:
        if self._spec.privacy.differential.level == "none":
            return True
        stage = round * (PROGRESS_EVALUATIONS + 1) // self._spec.training.rounds
        is_due = stage not in self._stages and stage <= PROGRESS_EVALUATIONS
        self._stages.add(stage)
        return is_due

    def _evaluate(self, member: Member, weights: Weights) -> Evaluation:
        predictions, settings = (
            member.predict(self._population.plan, weights),
            self._spec.privacy.differential,
        )
        if settings.level == "none":
            return measure(predictions, ExactRelease(), np.inf)
        precision = PROGRESS_SHARE * affordable_precision(settings.epsilon, member.delta)
        release = GaussianRelease(precision, 0.0, lambda *_: None)
        release.source = self._source
        return measure(
            predictions, release, member.records * tested_fraction(self._spec) * math.sqrt(precision)
        )
