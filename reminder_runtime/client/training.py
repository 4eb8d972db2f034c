"""A round's training at each level of privacy. It has no files of its own, so a simulation can share it."""

import logging
from dataclasses import dataclass

import numpy as np

from reminder_runtime.api.job import Differential, Training
from reminder_runtime.client.records import Records
from reminder_runtime.compression.confined import confined
from reminder_runtime.crypto.randomness import Source
from reminder_runtime.errors import InputError
from reminder_runtime.memories import Memories, Memory, unpacked
from reminder_runtime.optimization.algorithms import ALGORITHMS
from reminder_runtime.optimization.algorithms.fedavg import Course, FedAvg
from reminder_runtime.optimization.schedule import OWNER as SCHEDULE
from reminder_runtime.optimization.schedule import rate_share
from reminder_runtime.personalization import layers
from reminder_runtime.privacy.account import Account
from reminder_runtime.privacy.gaussian import ExactRelease, GaussianRelease
from reminder_runtime.privacy.updates import MECHANISMS, SENSITIVITY, correlation
from reminder_runtime.tasks import sgd
from reminder_runtime.tasks.interface import Document, Learner, OnePass, OwnLoop, Schedule, SiteTask, Tuning
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Mask, Vector, joined

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Update:
    vector: Vector
    """How far the site's steps moved the weights, or a OnePass learner's own update. It may not be finite."""
    noise: float
    """The expected norm of the DP noise in it, from public values only."""
    owed: float = 0.0
    """The scale of the noise that the keyholder is to add for this site. It is public too."""
    correlation: float | None = None
    """Pearson's, between the update before and after its noise. It is not private, so it is never sent."""


@dataclass(frozen=True)
class _Lesson:
    """What one round gives a site, and the learner that it is loaded into."""

    learner: Learner
    weights: Weights
    training: Training
    rate_share: float
    guidance: Memories
    trainable: Mask | None

    @property
    def batch_size(self) -> int:
        return ALGORITHMS[self.training.algorithm.name].batch_size(self.training)

    def change(self) -> Vector:
        """Made in the learner's copy, as a site may have room for no other."""
        before, after = self.weights, self.learner.weights()
        moved = np.subtract(after.parameters, before.parameters, out=after.parameters)
        return joined(
            moved, np.concatenate([after.buffers - before.buffers, after.variances - before.variances])
        )


class LocalTraining:
    def __init__(
        self,
        task: SiteTask,
        settings: Differential,
        records: Records,
        account: Account | None,
        source: Source,
    ) -> None:
        self.rows = task.rows if records.of_row is None else records.count
        """The size that the site states. Beside the number of groups, that of rows would tell their sizes."""
        self.memories: dict[str, Memory] = {}
        """What each method keeps for this site's next round."""
        self._task = task
        self._settings = settings
        self._records = records
        self._training_rows, self._record_sizes = records.training()
        self._expected_records = records.count * (1 - records.fraction)
        self._account = account
        self._source = source
        self._bound: tuple[Document, Learner] | None = None

    def train(
        self,
        plan: Document,
        weights: Weights,
        training: Training,
        round: int,
        clip: float | None = None,
        guidance: bytes = b"",
        trainable: Mask | None = None,
    ) -> Update:
        """Each call is charged, with noise that spreads what is left over the rounds from `round` on.

        At level site, `clip` bounds the update. Whatever its value, the noise is in proportion.
        """
        learner, account = self._learner(plan, weights), self._account
        guides = unpacked(guidance)
        began = int(guides.get(SCHEDULE, {}).get("began", 0))
        lesson = _Lesson(learner, weights, training, rate_share(training, round - began), guides, trainable)
        if account is None:
            return Update(self._plainly(lesson), 0.0)
        if self._settings.level == "site":
            multiplier = account.charge_round(1.0, 1, round, training.rounds)
            # A schedule that shortened the steps and not the clip would leave the noise as it was.
            return self._hidden(self._plainly(lesson), weights, (clip or 1.0) * lesson.rate_share, multiplier)
        if isinstance(learner, OwnLoop):
            raise InputError("A task with its own training loop cannot have record-level privacy.")
        if isinstance(learner, OnePass):
            clip = self._tuning(lesson, self._schedule(training, 1, self._expected_records)).clip
            # One step that samples every record is one Gaussian release.
            return self._in_one_pass(learner, clip, account.charge_round(1.0, 1, round, training.rounds))
        sampling = sgd.Sampling.of(self._expected_records, lesson.batch_size, training.local_epochs)
        multiplier = account.charge_round(sampling.rate, sampling.steps, round, training.paid_rounds)
        return self._privately(lesson, sampling, multiplier)

    def _privately(self, lesson: _Lesson, sampling: sgd.Sampling, multiplier: float) -> Update:
        schedule = self._schedule(lesson.training, sampling.steps, sampling.batch_size, multiplier)
        tuning, size = self._tuning(lesson, schedule), len(lesson.weights.parameters)
        algorithm = self._begin(lesson, sampling.steps, tuning)
        noise = sgd.train_privately(
            algorithm,
            self._training_rows,
            size + layers.local_size(lesson.learner),
            sampling.rate,
            schedule,
            tuning,
            self._source,
            self._record_sizes,
            algorithm.retention,
        )[:size]
        change = self._finish(lesson, algorithm)[:size]
        expected = sgd.noise_norm(size, schedule, tuning, algorithm.retention)
        applied = noise if lesson.trainable is None else noise * lesson.trainable
        likeness = correlation(change - applied, change)
        return Update(_padded(change, lesson.weights), expected, correlation=likeness)

    def expect_share(self, share: float | None) -> None:
        """Spread the budget over about this part of the rounds. None is all of them."""
        if self._account:
            self._account.share = share

    def _plainly(self, lesson: _Lesson) -> Vector:
        learner, training, rows = lesson.learner, lesson.training, self._training_rows
        if isinstance(learner, OnePass):
            return learner.update(rows, None, ExactRelease()).values
        if isinstance(learner, OwnLoop):
            learner.train(rows)
            layers.remember(learner, self.memories)
            return lesson.change()
        batch_size, epochs = lesson.batch_size, training.local_epochs
        sampling = sgd.Sampling.of(self._expected_records, batch_size, epochs)
        tuning = self._tuning(lesson, self._schedule(training, sampling.steps, sampling.batch_size))
        algorithm = self._begin(lesson, sgd.Sampling.of(len(rows) or 1, batch_size, epochs).steps, tuning)
        sgd.train_plainly(algorithm, rows, batch_size, epochs, tuning, self._source)
        return self._finish(lesson, algorithm)

    def _begin(self, lesson: _Lesson, steps: int, tuning: Tuning) -> FedAvg:
        name = lesson.training.algorithm.name
        memory, guidance = self.memories.get(name, {}), lesson.guidance.get(name, {})
        course = Course(lesson.training, steps, tuning.learning_rate, lesson.rate_share, memory, guidance)
        return ALGORITHMS[name](confined(lesson.learner, lesson.trainable), course)

    def _finish(self, lesson: _Lesson, algorithm: FedAvg) -> Vector:
        name, update, size = lesson.training.algorithm.name, lesson.change(), len(lesson.weights.parameters)
        update[:size], memory = algorithm.finish(update[:size])
        layers.remember(lesson.learner, self.memories)
        self.memories.pop(name, None)
        self.memories |= {name: memory} if memory else {}
        return update

    def _hidden(self, update: Vector, weights: Weights, clip: float, multiplier: float) -> Update:
        mechanism, change = MECHANISMS[self._settings.mechanism], update[: len(weights.parameters)]
        if not np.isfinite(change).all():
            # Sitting the round out would tell of the data.
            log.warning("Training gave NaN or infinity, so the update counts as zero. Check the data.")
            change = np.zeros_like(change)
        change, scale = mechanism.clipped(change, clip), SENSITIVITY * clip * multiplier
        if self._settings.noised_by == "keyholder":
            return Update(_padded(change, weights), 0.0, owed=scale)
        noised = change + scale * mechanism.draw(self._source, len(change))
        expected = scale * mechanism.deviation * len(change) ** 0.5
        return Update(_padded(noised, weights), expected, correlation=correlation(change, noised))

    def _in_one_pass(self, learner: OnePass, clip: float, multiplier: float) -> Update:
        rows = np.flatnonzero(self._records.side(held_out=False))
        paid = GaussianRelease(multiplier**-2, 0.0, lambda *_: None)
        paid.source = self._source
        noised = learner.update(rows, clip, paid)
        likeness = correlation(learner.update(rows, clip, ExactRelease()).values, noised.values)
        return Update(noised.values, noised.deviation * len(noised.values) ** 0.5, correlation=likeness)

    def _learner(self, plan: Document, weights: Weights) -> Learner:
        if self._bound is None or self._bound[0] != plan:
            self._bound = plan, self._task.learner(plan)
        learner = self._bound[1]
        learner.load(weights)
        layers.restore(learner, self.memories)
        return learner

    def _schedule(self, training: Training, steps: int, batch_size: float, noise: float = 0.0) -> Schedule:
        return Schedule(training.rounds, steps, batch_size, noise, self._records.count)

    def _tuning(self, lesson: _Lesson, schedule: Schedule) -> Tuning:
        default = lesson.learner.tuning(schedule)
        rate = lesson.training.learning_rate or default.learning_rate
        return Tuning(rate * lesson.rate_share, self._settings.clip or default.clip)


def _padded(change: Vector, weights: Weights) -> Vector:
    """Buffers and variances get no noise, so their change must stay here."""
    kind = weights.parameters.dtype
    return joined(change.astype(kind, copy=False), np.zeros(weights.size - len(change), kind))
