"""What the round needs from a task, on the keyholder's side and on a site's.

A job opens with a survey: the keyholder's task asks questions, each site's task answers, and the
answers become a plan that every site then trains by. Questions, answers and plans travel as JSON.
Each task parses them into its own typed models, and trusts no answer.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

from pydantic import BaseModel, JsonValue

from reminder_runtime.api.personalization import Distill
from reminder_runtime.memories import Memory
from reminder_runtime.privacy.release import Noised, Release
from reminder_runtime.tasks.stepper import Stepper
from reminder_runtime.tasks.weights import Shapes, Weights
from reminder_runtime.vectors import Indices, Keys, Mask, Matrix, Vector

Document = dict[str, JsonValue]


class Exchange(BaseModel, frozen=True):
    """One question of the survey, and the answers by site."""

    question: Document
    answers: dict[str, Document]
    quorum: int = 1
    """How many sites the job needed at the time."""


@dataclass(frozen=True)
class Review:
    """What the survey tells the job's owner. Unlike the plan it may name sites, as none of them sees it."""

    notes: Sequence[str] = ()
    exclusions: Mapping[str, str] = field(default_factory=dict)
    """The sites that are not to train, each with the reason. They leave a quorum."""
    site_scores: Mapping[str, float] = field(default_factory=dict)
    """Of each site's data, from 0 to 1."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Of the data that is trained on, by dimension."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Result files, by name."""


class JobTask(Protocol):
    """The keyholder's side. It sees no data."""

    def question(self, survey: Sequence[Exchange]) -> Document | None:
        """The next question, or None once enough is known. There is at least one."""

    def check(self, question: Document, answer: Document) -> None:
        """Raise ValueError unless this answer is fit to enter the survey."""

    def plan(self, survey: Sequence[Exchange]) -> Document:
        """Every site sees it, so it names none."""

    def review(self, survey: Sequence[Exchange]) -> Review: ...

    def initial_weights(self, plan: Document) -> Weights: ...

    def shapes(self, plan: Document) -> Shapes: ...

    def tolerance(self, plan: Document, weights: Weights) -> float:
        """The deviation of noise in each parameter that a trained model can just bear."""

    def stepper(self, plan: Document, weights: Weights) -> Stepper: ...

    def export(self, plan: Document, weights: Weights) -> Mapping[str, bytes]:
        """The result files by name: model.safetensors, and whatever `predict` needs."""


@dataclass(frozen=True)
class Schedule:
    """How a site is about to train. All of it is public."""

    rounds: int
    steps: int
    """Per round."""
    batch_size: float
    """The expected one, under Poisson sampling."""
    noise_multiplier: float
    """Zero without differential privacy."""
    records: int = 1
    """The site's rows, or under record-level privacy its groups."""


@dataclass(frozen=True)
class Tuning:
    learning_rate: float
    """Of plain SGD on the batch's mean gradient."""
    clip: float
    """The largest norm of one record's gradient under DP-SGD."""


@dataclass(frozen=True)
class Predictions:
    """A model's view of some rows, from which metrics are computed."""

    kind: Literal["classification", "regression", "loss"]
    """`loss` is for outputs that are neither one class nor one number per row."""
    losses: Vector
    outputs: Matrix
    """Class probabilities, or one column of predicted numbers."""
    targets: Vector
    """Class indices, -1 where the class is unknown; or numbers, NaN where missing."""
    center: float = 0.0
    scale: float = 1.0
    """Public guesses at the mean and deviation of a regression's target."""


@dataclass(frozen=True)
class Groups:
    """The rows by the protected column. The count is public, and a row's group depends on no other row."""

    count: int
    of_row: Indices
    """-1 for a row in none."""

    def taken(self, rows: Indices) -> "Groups":
        return Groups(self.count, self.of_row[rows])


class Learner(Protocol):
    """A model bound to one site's rows, which are numbered from 0."""

    def tuning(self, schedule: Schedule) -> Tuning:
        """The defaults, for a manifest that gives none."""

    def load(self, weights: Weights) -> None: ...

    def weights(self) -> Weights:
        """The parameters are a copy, which the caller may overwrite."""

    def gradient(self, rows: Indices, clip: float | None) -> Vector:
        """The sum of the rows' gradients, each first scaled down to norm `clip`. `rows` may be empty."""

    def descend(self, step: Vector) -> None:
        """Subtract `step` from the parameters."""

    def predict(self, rows: Indices) -> Predictions: ...


@runtime_checkable
class Layered(Protocol):
    """A Learner that can have local layers, which `load` and `weights` leave out.

    Their parameters follow the shared ones in `gradient` and `descend`. So one clip bounds a record's
    effect on both, and DP-SGD noises both: exact local layers would leak through later shared gradients.
    """

    local_size: int
    """The number of those parameters."""

    def local(self) -> Memory:
        """A copy of the local tensors, by name."""

    def load_local(self, tensors: Memory) -> None:
        """Those that are not given take their first values, which are the same at every site."""


@runtime_checkable
class Savable(Protocol):
    """A Learner whose model a site can keep."""

    def files(self) -> Mapping[str, bytes]:
        """As `JobTask.export`, but of the whole model as it is now."""


@runtime_checkable
class OwnLoop(Protocol):
    """A Learner whose user wrote the training loop. It takes the place of `gradient` and `descend`."""

    def train(self, rows: Indices) -> None:
        """Train on these rows for one round."""


@runtime_checkable
class OnePass(Protocol):
    """A Learner that computes its update in one pass, and takes no steps of its own."""

    def update(self, rows: Indices, clip: float | None, release: Release) -> Noised:
        """All that depends on the rows goes through `release`. `clip` is None without privacy."""


class SiteTask(Protocol):
    """A site's side: its data, opened for one job."""

    rows: int
    """All the data's rows, before any split or cleaning. This count is public."""

    def record_keys(self) -> Iterator[bytes]:
        """For each row, bytes that stay the same when other rows come and go. They decide the split."""

    def groups(self) -> Keys | None:
        """For each row, a key that it shares with the other rows of its record, and that depends on no
        other row. None if each row is a record."""

    def times(self) -> Vector | None:
        """Each row's time, which is never NaN. None unless the latest records are to be held out."""

    def answer(self, question: Document, training: Mask, release: Release, records: int) -> Document:
        """Answer from the training rows alone. All that depends on their values goes through `release`.

        `training` is drawn from this many rows, a public count: under record-level privacy, one per group.
        """

    def learner(self, plan: Document) -> Learner: ...


@runtime_checkable
class Teaching(Protocol):
    """A SiteTask that has a smaller model to distill into."""

    def student(self, teacher: Learner, settings: Distill) -> Learner:
        """Untrained. Its gradient also draws it toward `teacher`, a learner of this task."""


@runtime_checkable
class Protected(Protocol):
    """A SiteTask whose job names a protected column."""

    def protected_groups(self, plan: Document) -> Groups | None:
        """None if neither the job nor the plan tells its groups."""
