"""The `status` of both kinds, which the operator writes."""

from datetime import datetime
from typing import Final, Literal

from pydantic import Field

from reminder_runtime.api.base import Model

MOST_LISTED: Final = 100


class Condition(Model):
    type: str
    """What this condition is about."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """Why, in one word."""
    message: str = ""
    """Why, for people."""
    observed_generation: int
    """The generation of the spec that this was judged by."""
    last_transition_time: datetime
    """When `status` last changed."""


class Conditioned(Model):
    observed_generation: int | None = None
    """The generation of the spec that this status is for."""
    conditions: list[Condition] = Field(default=[], max_length=16)
    """A job has Progressing, SitesReady, Suspended, Complete and Failed; a site, Ready and Quarantined."""

    def holds(self, condition: str) -> bool:
        return any(held.type == condition and held.status == "True" for held in self.conditions)


class Participant(Model):
    name: str
    """The EdgeClient."""
    state: str
    """Active, Offline, Quarantined, Excluded or BudgetExhausted."""
    rows: int | None = None
    """The rows of its dataset."""
    epsilon: float | None = None
    """What it has spent on this job."""
    reputation: float | None = None
    """Starts at 1, falls with each rejected update, and recovers with each accepted one."""
    quality: float | None = None
    """From 0 to 1: the overall score of its data, as the survey found it."""
    reason: str | None = None
    """Why it does not count at present."""
    message: str | None = None
    """The same, for people."""


class FederatedJobStatus(Conditioned):
    phase: str | None = None
    """Waiting, Surveying, Training, Watching, Suspended, Succeeded or Failed."""
    message: str | None = None
    """What the job is doing, or waiting for."""
    round: int | None = None
    """How many rounds have been applied."""
    clients: str | None = None
    """Active sites out of those selected, such as 3/4."""
    metric: str | None = None
    """The headline metric and its value."""
    metrics: dict[str, float] = Field(default={})
    """The latest metrics on the sites' held-out rows."""
    epsilon: float | None = None
    """The most that any site has spent."""
    sites: list[Participant] = Field(default=[], max_length=MOST_LISTED)
    """Up to 100 sites, those in trouble first."""
    quality: dict[str, float] = Field(default={})
    """From 0 to 1: the scores of the data that is trained on, by dimension."""
    screening: str | None = None
    """What limits the defence at present, if anything does."""
    notes: list[str] = Field(default=[], max_length=MOST_LISTED)
    """What the job's owner should know, such as a column that was left out."""
    figures: str | None = None
    """Once it has stopped: its last figures as JSON, which the operator serves to Prometheus."""
    endpoint: str | None = None
    """Where external sites dial the aggregator, if it is exposed."""
    results_claim: str | None = None
    """The claim that holds the results and outlives the job. Once it is set, the job has started."""
    start_time: datetime | None = None
    """When the job was created or last resumed."""
    completion_time: datetime | None = None
    """When it succeeded or failed."""


class JobSpend(Model):
    uid: str
    """The job's UID."""
    name: str
    """The job's name."""
    dataset: str
    """The dataset that it trained on."""
    epsilon: float
    """What it spent here."""
    quarantine: str | None = None
    """The evidence, if the job has quarantined this site."""


class Enrollment(Model):
    endpoint: str | None = None
    """Where the site enrols, renews its certificate and asks for jobs."""
    authority: str | None = None
    """The CA's certificate, which `reminder invite` puts in each token."""
    keys: list[datetime] = Field(default=[], max_length=MOST_LISTED)
    """When each key that still counts was certified, the current one last."""
    rotation_request: str = ""
    """The value of the rotate-key annotation that was last served."""


class EdgeClientStatus(Conditioned):
    key_issued_at: datetime | None = None
    """When the current key was made."""
    key_expires_at: datetime | None = None
    """When its certificate ends, should it not be replaced."""
    keys_valid_from: datetime | None = None
    """This site's keys from before this time are retired."""
    key_fingerprint: str | None = None
    """The SHA-256 of that certificate."""
    enrollment: Enrollment | None = None
    """Of an external site."""
    spent_invitation: str | None = None
    """The hash of the latest token that was used, or cancelled by a revocation."""
    epsilon: float | None = None
    """The sum over this EdgeClient's jobs. The record that enforces a cap is on the site's volume."""
    jobs: list[JobSpend] = Field(default=[], max_length=MOST_LISTED)
    """The latest 100 jobs' spend."""
