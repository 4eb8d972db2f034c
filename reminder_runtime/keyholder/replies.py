"""What came back from one attempt, once the keyholder has checked it for itself."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import ValidationError

from reminder_runtime.crypto.identity import Credentials, Principal, Role, UntrustedError
from reminder_runtime.crypto.sealing import unseal
from reminder_runtime.protocol.messages import Collection, Report, Signed, Submission, seal_context
from reminder_runtime.protocol.reasons import (
    DiskFullError,
    Finding,
    FindingError,
    Reason,
    RefusedError,
    counted,
    describe,
)
from reminder_runtime.protocol.status import Scores
from reminder_runtime.tasks.evaluation import Evaluation, metrics


class VoidError(FindingError):
    """An attempt gave nothing that can be used. Several in a row fail the job."""


@dataclass
class Replies:
    serial: int
    quorum: int
    bytes_up: int
    bytes_down: int
    reports: dict[str, Report] = field(default_factory=dict)
    sketches: dict[str, bytes] = field(default_factory=dict)
    references: dict[str, bytes] = field(default_factory=dict)
    announcement: Signed | None = None
    manifests: dict[str, Signed] = field(default_factory=dict)
    findings: dict[str, Finding] = field(default_factory=dict)
    """Why each of the other sites does not count. Screening adds to these."""
    working: list[str] = field(default_factory=list)
    """Sites that an asynchronous round went on without."""
    seconds: dict[str, float] = field(default_factory=dict)
    """What each invited site spent on this attempt."""
    staleness: dict[str, int] = field(default_factory=dict)
    """Of the late updates, as their sites signed it."""

    @classmethod
    def verified(
        cls, collection: Collection, announcement: Signed, serial: int, quorum: int, credentials: Credentials
    ) -> "Replies":
        replies = cls(serial, quorum, collection.bytes_up, collection.bytes_down, announcement=announcement)
        replies.findings |= collection.rejected
        replies.working, replies.seconds = collection.working, collection.seconds
        for name, submission in sorted(collection.submissions.items()):
            try:
                replies._admit(name, submission, announcement, credentials)
            except RefusedError as error:
                replies.findings[name] = error.finding
            except UntrustedError as error:
                replies.reject(name, Reason.MALFORMED, str(error))
        return replies

    @property
    def standing(self) -> list[str]:
        return [name for name in self.reports if name not in self.findings]

    def reject(self, name: str, reason: Reason, message: str) -> None:
        self.findings.setdefault(name, Finding(reason=reason, message=message))

    def drop_staler_than(self, bound: int) -> None:
        for name, staleness in self.staleness.items():
            if staleness > bound:
                self.reject(name, Reason.STALE, f"its update is {counted(staleness, 'round')} old")

    def require_quorum(self) -> None:
        missing = self.quorum - len(self.standing)
        if missing > 0:
            counts = Counter(finding.reason for finding in self.findings.values())
            count = f"{counted(len(self.standing), 'site')} took part, and {self.quorum} must"
            message = f"{count}. {describe(self.findings)}"
            if counts[Reason.DISK_FULL] >= missing:
                raise DiskFullError(message)
            is_spent = counts[Reason.BUDGET_EXHAUSTED] >= missing
            raise VoidError(Reason.BUDGET_EXHAUSTED if is_spent else Reason.QUORUM_MISSED, message)

    def scores(self, names: Iterable[str]) -> Scores:
        evaluations = []
        for name in names:
            if (evaluation := self.reports[name].evaluation) is not None:
                with suppress(ValidationError):
                    evaluations.append(Evaluation.model_validate(evaluation))
        estimates = metrics(evaluations) if evaluations else {}
        return Scores(
            metrics={name: estimate.value for name, estimate in estimates.items()},
            metric_errors={name: estimate.error for name, estimate in estimates.items()},
        )

    def _admit(self, name: str, submission: Submission, announcement: Signed, own: Credentials) -> None:
        trailer = submission.trailer
        site = Principal(Role.SITE, name, own.principal.namespace)
        if staleness := trailer.verified(site, announcement, own.trust).staleness:
            self.staleness[name] = staleness
        self.manifests[name] = trailer.manifest
        report = Report.parse(unseal(trailer.report, own, seal_context("report", announcement, name)))
        self.reports[name] = report
        if report.absence:
            self.findings[name] = report.absence
        elif report.rows is None:
            self.reject(name, Reason.MALFORMED, "its report has no row count")
        elif submission.sketch is not None:
            self.sketches[name] = submission.sketch
