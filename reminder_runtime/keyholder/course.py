"""What a job remembers in order to stop early and to watch its model."""

from pydantic import Field

from reminder_runtime.protocol.messages import Message


class Reading(Message):
    value: float
    error: float
    """One standard deviation."""
    rows: float = 1.0


class Marks(Message):
    """One model's metric, on all the sites that measured it and on each."""

    metric: str
    sites: dict[str, Reading | None]
    pooled: Reading | None = None


class Candidate(Message):
    round: int
    """The model is the one after this round."""
    digest: str


class Race(Message):
    """Early stopping within one training."""

    best: Marks
    kept: Candidate
    """The latest model that is not clearly worse than the best."""
    strikes: int = 0
    """Evaluations in a row that clearly brought no gain."""
    is_behind: bool = False
    """Whether the latest model to be measured is clearly worse than the best."""


class Course(Message):
    race: Race | None = None
    exported: str | None = None
    """The digest of the model in the results, until another round is run."""
    baseline: Marks | None = None
    """Of the exported model, on the rows that the sites had then."""
    baseline_number: int = 0
    measurements: int = Field(default=0, ge=0)
