"""All the sites and the aggregator in one process, behind the interface that the real round uses."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from reminder_runtime.client.training import Update
from reminder_runtime.compression.sender import Sender
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.interface import Scheme
from reminder_runtime.keyholder.replies import Replies
from reminder_runtime.keyholder.sites import Agenda
from reminder_runtime.memories import Memories
from reminder_runtime.protocol.messages import Report
from reminder_runtime.protocol.reasons import Finding, Reason
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.simulation.attacks import View
from reminder_runtime.simulation.campaign import Campaign
from reminder_runtime.simulation.chance import Seeded, generator
from reminder_runtime.simulation.channel import Channel, StandIn
from reminder_runtime.simulation.population import Population
from reminder_runtime.simulation.timetable import Timetable
from reminder_runtime.simulation.trial import Trial
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Matrix, Vector, norm

_REMEMBERED_ROUNDS = 5


class SimulatedSites:
    def __init__(self, population: Population, trial: Trial) -> None:
        self._population = population
        self._trial = trial
        self.culprits = trial.culprits(population)
        self.invited: list[str] = []
        self.attacking: list[str] = []
        """In the latest attempt."""
        present = [name for name in population.members if not (trial.honest_only and name in self.culprits)]
        self.assignment = Assignment(
            spec=trial.spec(population.setting),
            sites=dict.fromkeys(name for name in present if name not in population.exclusions),
            excluded={
                name: Finding(reason=Reason.LOW_QUALITY, message=why)
                for name, why in population.exclusions.items()
            },
        )
        self._attack_random = generator(population.setting.seed, "attack")
        self._sketch_random = generator(population.setting.seed, "sketch")
        self.source = Seeded(population.setting.seed, "keyholder")
        self._timetable = Timetable(
            trial.durations(population), self.assignment.spec.privacy.min_contributors
        )
        self._correlations: list[float] = []
        self._schemes: dict[int, Scheme] = {}
        self._carried: dict[str, Memories] = {}
        self._rounding = Seeded(population.setting.seed, "compression")
        self._serial = 0
        self._pending: tuple[int, dict[str, Update]] | None = None
        self._averages: dict[str, Update] = {}
        self._earlier: deque[tuple[Matrix, Matrix]] = deque(maxlen=_REMEMBERED_ROUNDS)
        self._model = population.weights
        self._last_step: Vector = np.zeros(population.stepper.size, self._model.parameters.dtype)
        for member in population.members.values():
            member.rewind()

    @property
    def correlation(self) -> float:
        if self.assignment.spec.privacy.differential.level == "none":
            return 1.0
        return float(np.mean(self._correlations or [math.nan]))

    def scheme(self, size: int, *, whole: bool) -> Scheme:
        if size not in self._schemes:
            name = self.assignment.spec.privacy.encryption
            stands_in = name == "ckks" and not self._trial.real_ckks
            self._schemes[size] = StandIn(size) if stands_in else scheme_for(name, size, whole=whole)
        return self._schemes[size]

    async def convene(self, agenda: Agenda) -> Replies:
        if self._pending is None or self._pending[0] != agenda.round:
            self._pending = agenda.round, self._updates(agenda)
        self._serial += 1
        replies = Replies(self._serial, self.assignment.round_quorum, 0, 0, findings=dict(agenda.barred))
        self._timetable.enter(replies)
        scaled = {}
        for name, update in self._pending[1].items():
            rows, size = self._population.members[name].rows, norm(update.vector)
            if math.isfinite(size) and size / agenda.unit < np.finfo(np.float32).max / 1e3:
                replies.reports[name] = Report(rows=rows, norm=size, noise=update.noise, owed=update.owed)
                scaled[name] = update.vector / agenda.unit
            else:
                replies.reject(name, Reason.NOT_FINITE, "its training gave NaN or infinity")
        scheme = self.scheme(agenda.size, whole=agenda.whole)
        self._channel = Channel(scheme, agenda, scaled, self._sketch_random)
        replies.sketches, replies.references = self._channel.sketches, self._channel.references
        return replies

    async def weighted_sum(self, serial: int, shares: dict[str, float], scheme: Scheme) -> list[bytes]:
        self.retire_updates()
        return self._channel.weighted_sum(list(shares), np.array(list(shares.values())))

    def retire_updates(self) -> None:
        self._pending = None

    def _updates(self, agenda: Agenda) -> dict[str, Update]:
        assert agenda.parcel.model
        self._follow(agenda.parcel.model)
        settings, parameters = self.assignment.spec.training.compression, len(self._model.parameters)
        self._sender = Sender(settings, agenda.parcel.guidance, parameters, self._rounding)
        call = agenda.call([name for name in self.assignment.sites if name not in agenda.barred])
        self.invited = self._timetable.idle(call)
        campaign = self._trial.campaign
        is_on = campaign is not None and campaign.is_on(agenda.round, self.assignment.spec.training.rounds)
        self.attacking = [name for name in self.invited if is_on and name in self.culprits]
        updates = {name: self._train(name, agenda) for name in self.invited if name not in self.attacking}
        self._correlations += [each.correlation for each in updates.values() if each.correlation is not None]
        if campaign and self.attacking:
            updates |= self._forge(campaign, agenda, list(updates.values()))
        updates = self._timetable.arrivals(call, agenda.round, updates)
        self.invited, self.attacking = list(updates), [n for n in updates if is_on and n in self.culprits]
        return {name: self._compressed(name, update, agenda.round) for name, update in updates.items()}

    def _compressed(self, name: str, update: Update, round: int) -> Update:
        """As at a real site, this comes last: after any forgery, and in the round of the update's arrival."""
        carried = self._carried.get(name, {})
        sent = self._sender.compress(update.vector, update.noise, carried, round, self._serial)
        self._carried[name] = sent.memories or carried
        return replace(update, vector=sent.vector, noise=sent.noise)

    def _follow(self, model: Weights) -> None:
        """Any site can tell the last step from the two latest models."""
        step = model.flat() - self._model.flat()
        if step.any():
            self._last_step[: len(step)] = step[: len(self._last_step)]
        self._model = model

    def _train(self, name: str, agenda: Agenda, poison: str = "") -> Update:
        update = self._population.members[name].train(
            self._population.plan,
            self._model,
            agenda.round,
            agenda.parcel.brief.clip,
            poison,
            agenda.parcel.brief.share,
            agenda.parcel.guidance,
            self._sender.compressor.trainable,
        )
        if not (past := self._trial.momentum):
            return update
        before = self._averages.get(name) or Update(np.zeros_like(update.vector), 0.0)
        self._averages[name] = replace(
            update,
            vector=past * before.vector + (1 - past) * update.vector,
            noise=math.hypot(past * before.noise, (1 - past) * update.noise),
        )
        return self._averages[name]

    def _forge(self, campaign: Campaign, agenda: Agenda, honest: list[Update]) -> dict[str, Update]:
        attack = campaign.attack
        if attack.trains or not honest:
            own = [self._train(name, agenda, attack.poison) for name in self.attacking]
        else:
            usual_noise = float(np.median([update.noise for update in honest]))
            own = [Update(np.zeros_like(honest[0].vector), usual_noise, honest[0].owed)] * len(self.attacking)
        view = View(
            np.array([update.vector for update in own]),
            # With no honest client in the sample, the attackers take their own updates for typical.
            np.array([update.vector for update in honest or own]),
            self._last_step,
            self._attack_random,
            self._earlier,
        )
        sent = campaign.forge(view)
        self._earlier.append((sent, view.honest))
        return {name: replace(own[at], vector=sent[at]) for at, name in enumerate(self.attacking)}
