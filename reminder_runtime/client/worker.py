"""What a site does for each kind of announcement. It blocks, and knows nothing of the network."""

import errno
import logging
import math
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.edge_client import EdgeClientSpec
from reminder_runtime.api.job import JobSpec
from reminder_runtime.client.pending import Origin, Pending
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.compression.sender import Sender, without_spent_error
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.interface import Scheme
from reminder_runtime.errors import BudgetExhaustedError, InputError, TaskError
from reminder_runtime.memories import Memories
from reminder_runtime.privacy.stored import Stored
from reminder_runtime.protocol.messages import Announcement, Report, Step
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.protocol.reasons import Finding, FindingError, Reason
from reminder_runtime.storage import is_full
from reminder_runtime.tasks import site_task
from reminder_runtime.tasks.interface import Document, SiteTask
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Mask, norm

log = logging.getLogger(__name__)

_ROOM_FOR_AN_ANSWER = 1 << 20


class _Agreed(Stored):
    spec: JobSpec


@dataclass(frozen=True)
class Request:
    announcement: Announcement
    parcel: Parcel
    summed: int

    @property
    def weights(self) -> Weights:
        if self.parcel.model is None:
            raise FindingError(Reason.MALFORMED, "the keyholder sent no model")
        return self.parcel.model


@dataclass(frozen=True)
class Response:
    report: Report
    chunks: Iterable[bytes] = ()
    staleness: int = 0
    on_delivery: Callable[[], None] = lambda: None


class Worker:
    def __init__(
        self,
        site: EdgeClientSpec,
        uid: str,
        home: Path,
        make_task: Callable[[JobSpec, Dataset], SiteTask] = site_task,
    ) -> None:
        self._make_task = make_task
        self._site = site
        self._uid = uid
        self._home = home
        self._folder = home / "jobs" / uid
        self._agreed: JobSpec | None = None
        self._trainer: Trainer | None = None
        self._pending: Pending | None = None
        self.noise: float | None = None
        self.correlation: float | None = None
        """Both are of the latest update."""
        self._hold(Pending.load(self._folder / "pending"))

    @property
    def folder(self) -> Path:
        """What the site keeps of this job."""
        return self._folder

    def respond(self, request: Request) -> Response:
        """Do the work, or say why not."""
        steps = {
            Step.SURVEY: self._answer,
            Step.TRAIN: self._train,
            Step.CHECK: self._check,
            Step.FINISH: self._finish,
        }
        spec = request.parcel.brief.spec
        try:
            trainer = self._join(spec)
            response = steps[request.announcement.step](trainer, request)
        except Exception as error:
            dataset = self._site.dataset(spec.dataset)
            response = Response(Report(absence=_explain(error, is_capped=bool(dataset and dataset.budget))))
        if self._trainer is None:
            return response
        try:
            spend = {"rows": self._trainer.rows, "epsilon": self._trainer.epsilon}
        except InputError as error:
            return Response(Report(absence=_explain(error, is_capped=False)))
        return replace(response, report=response.report.model_copy(update=spend))

    def _join(self, spec: JobSpec) -> Trainer:
        dataset, objection = self._site.dataset(spec.dataset), self._site.objection(spec)
        if objection or dataset is None:
            raise FindingError(Reason.REFUSED, str(objection))
        self._agreed = self._agreed or _first_spec(self._folder / "spec.json", spec)
        if changed := spec.frozen_changes(self._agreed):
            raise FindingError(Reason.REFUSED, f"the job's {changed[0]} changed after this site joined")
        if self._trainer is None:
            self._trainer = Trainer(self._make_task(spec, dataset), spec, self._uid, dataset, self._home)
            self._trainer.memories |= self._pending.memories if self._pending else {}
        return self._trainer

    def _answer(self, trainer: Trainer, request: Request) -> Response:
        # An answer is paid for before it is stored, so each try that finds no room would cost privacy.
        if shutil.disk_usage(self._folder).free < _ROOM_FOR_AN_ANSWER:
            raise OSError(errno.ENOSPC, "no room for an answer")
        return Response(Report(answer=trainer.answer(request.parcel.brief.question or {})))

    def _train(self, trainer: Trainer, request: Request) -> Response:
        announcement, parcel = request.announcement, request.parcel
        weights = request.weights
        evaluation = self._evaluate(trainer, request, weights)
        sender = Sender(parcel.brief.spec.training.compression, parcel.guidance, len(weights.parameters))
        scheme = scheme_for(
            parcel.brief.spec.privacy.encryption,
            announcement.size,
            packing=sender.compressor.packing,
        )
        scheme.prepare(parcel.public_key)
        pending = self._update(trainer, request, weights, sender.compressor.trainable)
        update, origin = pending.sent_for(announcement), pending.origin
        sent = sender.compress(update.vector, update.noise, trainer.memories, origin.round, origin.serial)
        update = replace(update, vector=sent.vector, noise=sent.noise)
        size = norm(update.vector)
        if not math.isfinite(size):
            advice = "check its data for extreme values, or lower training.learningRate"
            raise FindingError(Reason.NOT_FINITE, f"its training gave NaN or infinity; {advice}")
        # The size of an update that still lacks its noise must not reach the unit, which all sites see.
        told = None if update.owed else min(size, 1e100)
        report = Report(evaluation=evaluation, norm=told, noise=update.noise, owed=update.owed)
        if absence := self._out_of_range(size / announcement.unit, scheme):
            return Response(report.model_copy(update={"absence": absence}))
        chunks = scheme.encrypt(parcel.public_key, update.vector, announcement.unit)
        return Response(
            report,
            chunks,
            pending.staleness(announcement),
            partial(self._remember, trainer, sent.memories),
        )

    def _remember(self, trainer: Trainer, memories: Memories) -> None:
        if memories and self._pending:
            trainer.memories |= memories
            self._pending = replace(self._pending, memories=dict(trainer.memories))
            self._pending.save(self._folder / "pending")

    def _out_of_range(self, units: float, scheme: Scheme) -> Finding | None:
        """Encrypting an update that would wrap around is wasted work."""
        if units <= scheme.norm_range[1]:
            return None
        return Finding(reason=Reason.OUT_OF_RANGE, message=f"its update is {units:.3g} times the usual size")

    def _update(
        self, trainer: Trainer, request: Request, weights: Weights, trainable: Mask | None
    ) -> Pending:
        announcement, brief = request.announcement, request.parcel.brief
        if not (
            self._pending and self._pending.serves(announcement, request.summed, brief.spec.max_staleness)
        ):
            self._let_go(trainer, request.summed)
            trainer.expect_share(brief.share)
            guidance = request.parcel.guidance
            update = trainer.train(
                brief.plan or {},
                weights,
                brief.spec.training,
                announcement.round,
                brief.clip,
                guidance,
                trainable,
            )
            origin = Origin(
                round=announcement.round,
                model=weights.digest,
                serial=announcement.serial,
                noise=update.noise,
                owed=update.owed,
            )
            self._hold(pending := Pending(origin, update, dict(trainer.memories)))
            # An update without noise costs nothing to make again, and should not lie about on disk.
            if update.noise or trainer.memories:
                pending.save(self._folder / "pending")
            return pending
        return self._pending

    def _let_go(self, trainer: Trainer, summed: int) -> None:
        """Free the last update, which is as large as the model, once it is of no more use."""
        if self._pending and (last := self._pending.origin).serial <= summed:
            trainer.memories = without_spent_error(trainer.memories, last.round, last.serial)
        self._pending = None

    def _hold(self, pending: Pending | None) -> None:
        self._pending = pending
        if pending:
            self.noise = pending.update.noise or None
            self.correlation = pending.update.correlation if self._site.policy.export_correlation else None

    def _check(self, trainer: Trainer, request: Request) -> Response:
        brief, weights = request.parcel.brief, request.weights
        if brief.window and brief.window.since is not None:
            # Joining anew reads the data again.
            self._trainer = None
            trainer = self._join(brief.spec)
        elif brief.spec.training.watch:
            # A training has just ended, and the job may not end for months.
            trainer.keep_models(brief.plan or {}, weights, brief.spec)
        evaluation = trainer.check(brief, weights)
        return Response(Report(evaluation=evaluation.model_dump(mode="json") if evaluation else None))

    def _finish(self, trainer: Trainer, request: Request) -> Response:
        """A failed job ends without a model."""
        try:
            self._let_go(trainer, request.summed)
            brief, model = request.parcel.brief, request.parcel.model
            if model is None:
                return Response(Report())
            trainer.keep_models(brief.plan or {}, model, brief.spec)
            return Response(Report(evaluation=self._evaluate(trainer, request, model)))
        finally:
            trainer.close()
            (self._folder / "pending").unlink(missing_ok=True)

    def _evaluate(self, trainer: Trainer, request: Request, weights: Weights) -> Document | None:
        brief, final = request.parcel.brief, request.announcement.step == Step.FINISH
        evaluation = trainer.evaluate(brief.plan or {}, weights, brief.spec.training, final=final)
        return evaluation.model_dump(mode="json") if evaluation else None


def _first_spec(path: Path, offered: JobSpec) -> JobSpec:
    """The one that the site joined the job under."""
    if not path.exists():
        _Agreed(version=1, spec=offered).write(path)
    return _Agreed.read(path).spec


def _explain(error: Exception, *, is_capped: bool) -> Finding:
    """What the keyholder may be told. An unforeseen error's text could quote data, so it stays here."""
    match error:
        case FindingError():
            finding = error.finding
        case BudgetExhaustedError():
            finding = Finding(reason=Reason.BUDGET_EXHAUSTED, message=str(error))
        case OSError() if is_full(error):
            finding = Finding(reason=Reason.DISK_FULL, message="its disk is full; free some room")
        case InputError() if is_capped and error.value is not None:
            # A job chooses what counts as unfit, so the cell's line would let it read rows free of charge.
            log.warning("%s", error)
            message = "a cell of its data does not fit the job. The line and column are in the site's log."
            finding = Finding(reason=Reason.BAD_INPUT, message=message)
        case InputError():
            finding = Finding(reason=Reason.BAD_INPUT, message=str(error))
        case _:
            what = str(error) if isinstance(error, TaskError) else f"it failed with {type(error).__name__}."
            finding = Finding(
                reason=Reason.TASK_FAILED, message=f"{what} The traceback is in the site's log."
            )
    has_traceback = finding.reason == Reason.TASK_FAILED or error.__cause__ is not None
    log.warning("sitting out: %s", finding, exc_info=error if has_traceback else None)
    return finding
