"""The round. Every scheme, rule, task and transport goes through `Round.play`."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from reminder_runtime.audit import contribution
from reminder_runtime.compression.receiver import Receiver
from reminder_runtime.defense import reputation
from reminder_runtime.defense.interface import Evidence, Plain, UnsuitableError, Verdict
from reminder_runtime.keyholder.admission import require_enough_parameters
from reminder_runtime.keyholder.checkpoint import Checkpoint
from reminder_runtime.keyholder.curator import curator_for
from reminder_runtime.keyholder.replies import Replies, VoidError
from reminder_runtime.keyholder.rota import Rota
from reminder_runtime.keyholder.screening import Screening
from reminder_runtime.keyholder.sites import Agenda, Sites
from reminder_runtime.keyholder.validation import Yardstick
from reminder_runtime.memories import packed
from reminder_runtime.optimization.optimizer import Optimizer
from reminder_runtime.privacy.forecast import Forecast
from reminder_runtime.protocol.messages import Brief, Step
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.tasks.stepper import Stepper
from reminder_runtime.tasks.weights import Shapes, Weights
from reminder_runtime.vectors import Vector, norm

# The median update leaves room for one this many times larger, so that the defence can measure it.
_HEADROOM = 30
_MOST_RESCALINGS = 2


@dataclass(frozen=True)
class Outcome:
    checkpoint: Checkpoint
    shares: dict[str, float]
    """Each accepted site's weight in the sum."""
    replies: Replies
    screening: str
    """What the defence could see, in a sentence."""
    has_signal: bool
    phases: dict[str, float]
    """Seconds."""


class _Stopwatch:
    def __init__(self) -> None:
        self.laps: dict[str, float] = {}
        self._last = time.monotonic()

    def lap(self, name: str) -> None:
        began, self._last = self._last, time.monotonic()
        self.laps[name] = round(self._last - began, 4)


class Round:
    def __init__(
        self,
        sites: Sites,
        start: Checkpoint,
        stepper: Stepper,
        yardstick: Yardstick | None,
        shapes: Shapes,
        voids: int,
    ) -> None:
        self._sites = sites
        self._start = start
        self._stepper = stepper
        self._yardstick = yardstick
        self._spec = sites.assignment.spec
        parameters = len(start.weights.parameters)
        forecast = Forecast.of(self._spec, len(sites.assignment.sites), parameters)
        self._clip = forecast.clip(start.state.tolerance)
        self._curator = curator_for(self._spec, self._clip, parameters, sites.source)
        self._rule = self._curator.rule
        self._whole = self._rule.reads_updates and self._spec.privacy.encryption == "none"
        self._number = start.state.status.round + 1
        began = start.state.status.began
        self._optimizer = Optimizer(self._spec, self._number, start.weights, start.memories, began)
        self._receiver = Receiver(
            self._spec.training.compression, shapes, start.weights, stepper.size, self._number, start.memories
        )
        require_enough_parameters(self._spec, start.weights, self._receiver)
        self._scheme = sites.scheme(self._receiver.size, whole=self._whole)
        self._last_step = self._receiver.comparable(start.last_step)
        self._barred = start.state.barred(self._spec.defense)
        state = start.state
        self._rota = Rota(
            sites.assignment, state.uid, self._number, state.turns, state.standings, voids, began
        )
        self.replies: Replies | None = None
        """The latest, also if the round was void."""

    async def play(self) -> Outcome:
        watch = _Stopwatch()
        screening = await self._collect_updates()
        watch.lap("collect")
        self._curator.admit(screening.replies)
        evidence = await asyncio.to_thread(self._evidence, screening)
        verdict, weights = self._judge(screening, evidence)
        shares = {site: float(share) for site, share in zip(evidence.sites, weights, strict=True) if share}
        watch.lap("screen")
        if self._whole and verdict.aggregate is not None:
            self._sites.retire_updates()
            mean = verdict.aggregate
        else:
            chunks = await self._sites.weighted_sum(screening.replies.serial, shares, self._scheme)
            mean = await asyncio.to_thread(screening.open_mean, chunks, evidence, weights)
        watch.lap("sum")
        mean = self._curator.released(self._receiver.received(mean), screening.replies)
        step = self._optimizer.step(mean, len(evidence.sites) / len(self._sites.assignment.sites))
        model = self._stepper.step(
            self._start.weights, step, self._scheme.sum_error * screening.unit, len(shares)
        )
        if not model.is_finite():
            raise VoidError(Reason.NOT_FINITE, "the new model overflows; lower training.learningRate")
        checkpoint = self._next(self._receiver.published(model), mean, screening, evidence, verdict, weights)
        watch.lap("step")
        return Outcome(
            checkpoint, shares, screening.replies, self._describe(verdict), verdict.has_signal, watch.laps
        )

    async def _collect_updates(self) -> Screening:
        """Ask for updates under a fresh key; again, with a new unit, if most were out of range."""
        start, scheme, unit = self._start, self._scheme, self._curator.unit(self._start.state.unit)
        brief = Brief(spec=self._spec, plan=start.state.plan, clip=self._clip, share=self._rota.share)
        guidance = packed({**self._optimizer.guidance, **self._receiver.guidance})
        references, (low, high) = self._references(), scheme.norm_range
        for rescalings in range(_MOST_RESCALINGS + 1):
            opener = scheme.opener()
            agenda = Agenda(
                Step.TRAIN,
                self._number,
                Parcel(brief, opener.public_key, start.weights, guidance),
                self._receiver.size,
                unit,
                opener.evaluation_key,
                self._whole,
                {name: scheme.encrypt(opener.public_key, *known) for name, known in references.items()},
                self._barred,
                rota=self._rota,
            )
            earlier, self.replies = self.replies, await self._sites.convene(agenda)
            self.replies.bytes_up += earlier.bytes_up if earlier else 0
            self.replies.bytes_down += earlier.bytes_down if earlier else 0
            screening = Screening(scheme, opener, unit, self.replies)
            claimed = [report.norm for report in self.replies.reports.values() if report.norm is not None]
            unit = self._curator.unit(_usable(float(np.median(claimed or [0]))) or unit)
            if low <= unit / screening.unit <= high / _HEADROOM or rescalings == _MOST_RESCALINGS:
                break
        return screening

    def _references(self) -> dict[str, tuple[Vector, float]]:
        """The only vectors that cross rounds are ones that the keyholder already knows. Each has its norm."""
        start, known = self._start, {}
        if self._rule.uses_last_step and self._last_step is not None:
            known["step"] = self._last_step
        if self._yardstick:
            known["descent"] = self._receiver.project(
                self._yardstick.descent(start.weights, self._stepper.size)
            )
        return {name: (vector, length) for name, vector in known.items() if (length := _usable(norm(vector)))}

    def _evidence(self, screening: Screening) -> Evidence:
        start, sketches = self._start, screening.open_sketches()
        reports = [screening.replies.reports[name] for name in sketches]
        standings = reputation.enrolled(start.state.standings, sketches)
        loss_after = partial(self._loss_after, self._yardstick) if self._yardstick else None
        return Evidence(
            sites=list(sketches),
            ids=np.array([standings[name].id for name in sketches]),
            sketches=np.array(list(sketches.values())),
            rows=np.array([report.rows for report in reports], float),
            noise=np.array([report.noise for report in reports]),
            size=self._receiver.size,
            last_step=None
            if self._last_step is None
            else screening.open_reference("step", norm(self._last_step)),
            descent=screening.open_reference("descent"),
            plain=Plain(self._receiver.project(start.weights.flat()), loss_after) if self._whole else None,
            structure=self._stepper.structure(start.weights),
            inertia=self._optimizer.inertia,
            rate_share=self._optimizer.rate_share,
            latitude=self._optimizer.latitude,
        )

    def _judge(self, screening: Screening, evidence: Evidence) -> tuple[Verdict, Vector]:
        settings, replies = self._spec.defense, screening.replies
        memory = {} if self._receiver.has_other_tensors else self._start.memories.get(settings.rule, {})
        try:
            verdict = self._rule.judge(evidence, memory, settings)
        except UnsuitableError as error:
            raise VoidError(Reason.UNSUITABLE_RULE, str(error)) from None
        replies.findings |= verdict.rejected
        wanted = np.sign(verdict.weights) if self._stepper.adds_sums else verdict.weights
        try:
            weights = screening.hide_each_site(wanted, evidence, self._spec.privacy.min_contributors)
        except VoidError:
            self._sites.retire_updates()
            raise
        for index in np.flatnonzero(weights == 0):
            replies.reject(
                evidence.sites[index], Reason.NOT_CHOSEN, f"the rule {settings.rule} gave it no weight"
            )
        return verdict, weights

    def _loss_after(self, yardstick: Yardstick, update: Vector) -> float:
        return yardstick.loss(self._stepper.step(self._start.weights, self._receiver.lift(update), 0.0, 1))

    def _next(
        self,
        model: Weights,
        mean: Vector,
        screening: Screening,
        evidence: Evidence,
        verdict: Verdict,
        weights: Vector,
    ) -> Checkpoint:
        state, settings, replies = self._start.state, self._spec.defense, screening.replies
        offences = {
            name: found for name, found in replies.findings.items() if found.reason in reputation.OFFENCES
        }
        assignment = self._sites.assignment
        standings = reputation.after_round(
            reputation.enrolled(state.standings, evidence.sites),
            replies.standing,
            verdict.rejected | offences,
            self._number,
            settings,
            spare_sites=len(assignment.sites.keys() - self._barred.keys()) - assignment.quorum,
        )
        unit = _usable(float(np.median(np.linalg.norm(evidence.sketches[weights > 0], axis=1))))
        updates = contribution.Updates(
            self._number, evidence.sites, evidence.sketches, weights > 0, evidence.last_step
        )
        changes = {
            "status": state.status.model_copy(update={"round": self._number}),
            "unit": unit or screening.unit,
            "standings": standings,
            "credits": contribution.after_round(state.credits, updates, self._spec),
            "turns": self._rota.after(replies, evidence, weights),
            "has_converged": self._stepper.has_converged(self._start.weights, model),
        }
        heading = self._optimizer.heading(self._start.last_step, mean)
        last_step = heading.astype(model.parameters.dtype, copy=False) if self._rule.uses_last_step else None
        memories = {settings.rule: verdict.memory, **self._optimizer.memories, **self._receiver.memories}
        return Checkpoint(state.model_copy(update=changes), model, memories, last_step)

    def _describe(self, verdict: Verdict) -> str:
        rule = self._spec.defense.rule
        if not verdict.has_signal:
            return f"{rule} judges no angles between updates, because privacy noise drowns them"
        if self._rule.reads_updates and not self._whole:
            return f"{rule} ran on sketches and gave weights; it is exact only with encryption: none"
        return self._curator.limitation


def _usable(unit: float) -> float | None:
    """A unit that float32 updates can be divided by."""
    return unit if 1e-30 < unit < 1e30 else None
