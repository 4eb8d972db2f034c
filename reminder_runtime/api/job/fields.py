"""The sections of a job's spec."""

from pydantic import Field

from reminder_runtime.api.base import Model, Name, Text
from reminder_runtime.api.clients import Clients
from reminder_runtime.api.defense import Defense
from reminder_runtime.api.job.privacy import Privacy
from reminder_runtime.api.job.task import TaskChoice
from reminder_runtime.api.job.training import Training
from reminder_runtime.api.quality import Quality
from reminder_runtime.api.report import Reporting
from reminder_runtime.api.servers import Aggregators, Server


class JobFields(Model):
    clients: Clients
    """The sites that take part."""
    dataset: Name
    """The name of the dataset to train on, in each site's EdgeClient."""
    task: TaskChoice
    """What to train."""
    training: Training = Training()
    """How long and how fast to train."""
    privacy: Privacy = Privacy()
    """Encryption and differential privacy."""
    defense: Defense = Defense()
    """The defence against poisoned updates."""
    quality: Quality = Quality()
    """For a table task: tolerances for the data, and the treatment of its faults."""
    report: Reporting = Reporting()
    """The report's fact sheet, protected column and trust score."""
    suspend: bool = False
    """Stop the job, and keep its progress for later."""
    image: Text | None = Field(default=None, min_length=1)
    """On a cluster, an image built on the runtime's, for clients and keyholder. Sites must consent."""
    keyholder: Server = Server()
    """On a cluster, the server that holds the key, the model and the results."""
    aggregator: Aggregators = Aggregators()
    """On a cluster, the server that sites dial."""
    active_deadline_seconds: int | None = Field(default=None, ge=1, le=2**31 - 1)
    """On a cluster, fail the job after this long. Suspending it resets the timer."""
    ttl_seconds_after_finished: int | None = Field(default=None, ge=0, le=2**31 - 1)
    """On a cluster, delete the job this long after it ends. Its results stay."""

    @property
    def buffer(self) -> int | None:
        return self.training.asynchronous.buffer if self.training.asynchronous else None

    @property
    def max_staleness(self) -> int:
        return self.training.asynchronous.max_staleness if self.training.asynchronous else 0
