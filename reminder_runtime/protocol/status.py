"""What the keyholder tells of a job: live to the operator or `reminder run`, and in summary.json."""

from collections import Counter
from enum import StrEnum
from typing import Literal

from pydantic import Field

from reminder_runtime.api.job import JobSpec
from reminder_runtime.crypto.signing import digest
from reminder_runtime.protocol.checks import Watched
from reminder_runtime.protocol.messages import Message
from reminder_runtime.protocol.reasons import Finding, PlainLine, Reason


class Phase(StrEnum):
    WAITING = "Waiting"
    SURVEYING = "Surveying"
    TRAINING = "Training"
    WATCHING = "Watching"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"

    @property
    def is_final(self) -> bool:
        return self in (Phase.SUCCEEDED, Phase.FAILED)


class SiteState(StrEnum):
    ACTIVE = "Active"
    OFFLINE = "Offline"
    QUARANTINED = "Quarantined"
    EXCLUDED = "Excluded"
    BUDGET_EXHAUSTED = "BudgetExhausted"


class Scores(Message):
    metrics: dict[str, float] = Field(default={})
    """On the sites' held-out rows, the headline metric first."""
    metric_errors: dict[str, float] = Field(default={})
    """One standard deviation of the error that privacy noise gives each metric."""


class SiteStatus(Message):
    state: SiteState = SiteState.OFFLINE
    rows: int | None = None
    epsilon: float = 0
    reputation: float | None = None
    quality: float | None = None
    """The overall score of its data, if the survey could measure it."""
    contribution: float | None = None
    """Its share of the credit for the model so far. The sites' shares add up to 1."""
    scores: Scores | None = None
    """The final model's, on this site's held-out rows alone."""
    finding: Finding | None = None
    """Why the site did not count in its latest attempt."""


class RoundRecord(Scores):
    """One round. Its metrics are those of the model that it started from."""

    round: int
    seconds: float
    phases: dict[str, float]
    """The seconds that each part of the round's last attempt took."""
    accepted: list[str]
    weights: dict[str, float]
    rejected: dict[str, Reason]
    explanations: dict[str, str]
    staleness: dict[str, int] = Field(default={})
    """By how many rounds each late update's starting model was older than this round's."""
    epsilon: float
    """The most that any site has spent."""
    has_signal: bool
    """False if privacy noise left the defence only sizes to judge."""
    bytes_up: int
    bytes_down: int


class Totals(Message):
    """Sums over the rounds that were applied."""

    seconds: float = 0
    phases: dict[str, float] = Field(default={})
    accepted: int = 0
    rejected: dict[Reason, int] = Field(default={})
    bytes_up: int = 0
    bytes_down: int = 0

    def plus(self, round: RoundRecord) -> "Totals":
        return Totals(
            seconds=self.seconds + round.seconds,
            phases=self.phases
            | {name: self.phases.get(name, 0) + took for name, took in round.phases.items()},
            accepted=self.accepted + len(round.accepted),
            rejected=Counter(self.rejected) + Counter(round.rejected.values()),
            bytes_up=self.bytes_up + round.bytes_up,
            bytes_down=self.bytes_down + round.bytes_down,
        )


class JobStatus(Scores):
    phase: Phase = Phase.WAITING
    reason: Reason | None = None
    message: PlainLine = ""
    round: int = 0
    """How many rounds have been applied."""
    began: int = 0
    """The round after which the latest training began."""
    restored_round: int | None = None
    """The model is the one after this round, if early stopping went back to it."""
    watched: Watched | None = None
    latest: RoundRecord | None = None
    totals: Totals = Totals()
    clients: dict[str, SiteStatus] = Field(default={})
    quality: dict[str, float] = Field(default={})
    """By dimension, the scores of the sites and columns that are kept, before any rule mends them."""
    screening: str = ""
    """What limits the defence at present, if anything does."""
    notes: list[PlainLine] = Field(default=[])

    @property
    def shares(self) -> dict[str, float]:
        return {name: site.contribution for name, site in self.clients.items() if site.contribution}

    @property
    def version(self) -> str:
        return digest(self.to_bytes())


class Summary(JobStatus):
    format_version: Literal[1] = 1
    job: str
    spec: JobSpec
    ledger: str = ""
    """The digest of the ledger entry that ended the job."""
    rounds: list[RoundRecord]
