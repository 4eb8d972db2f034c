"""The keyholder's side of the table task."""

from collections.abc import Generator, Mapping, Sequence
from operator import is_

from reminder_runtime.api.job import Differential
from reminder_runtime.api.quality import Quality
from reminder_runtime.api.table import TableTask
from reminder_runtime.data.table import fold, fold_name
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.interface import Document, Exchange, Review
from reminder_runtime.tasks.stepper import Averaging, Stepper
from reminder_runtime.tasks.table.network import Network
from reminder_runtime.tasks.table.plan import Plan
from reminder_runtime.tasks.table.probes import Answer, Question
from reminder_runtime.tasks.table.quality import export
from reminder_runtime.tasks.table.survey import Outcome
from reminder_runtime.tasks.table.survey import survey as conduct
from reminder_runtime.tasks.table.tuning import tolerance
from reminder_runtime.tasks.weights import Shapes, Weights


class TableJob:
    def __init__(
        self,
        task: TableTask,
        quality: Quality,
        privacy: Differential,
        training_share: float,
        local: Sequence[str] = (),
    ) -> None:
        _check(task)
        self._task = task
        self._quality = quality
        self._training_share = training_share
        self._privacy = privacy
        self._local = local
        self._latest: _Replay | None = None

    def question(self, survey: Sequence[Exchange]) -> Document | None:
        step = self._replay(survey)
        return step.model_dump(mode="json") if isinstance(step, Question) else None

    def check(self, question: Document, answer: Document) -> None:
        try:
            parsed = Answer.model_validate(answer)
        except ValueError:
            # Pydantic's message would quote the answer.
            raise ValueError("the answer is malformed or out of range") from None
        parsed.check(Question.model_validate(question))

    def plan(self, survey: Sequence[Exchange]) -> Document:
        return self._outcome(survey).plan.model_dump(mode="json")

    def review(self, survey: Sequence[Exchange]) -> Review:
        outcome = self._outcome(survey)
        profile = outcome.profile()
        overall = {site.name: site.scores.overall for site in profile.sites}
        return Review(
            notes=self._notes(outcome.plan) + profile.notes,
            exclusions=profile.exclusions,
            site_scores={name: score for name, score in overall.items() if score is not None},
            scores={name: each.score for name, each in profile.versions[-1].scores.measures.items() if each},
            files=export.files(profile),
        )

    def initial_weights(self, plan: Document) -> Weights:
        network = Network(Plan.model_validate(plan))
        network.initialize()
        return Weights.of(network.leading(self._local))

    def shapes(self, plan: Document) -> Shapes:
        network = Network(Plan.model_validate(plan))
        trained = {name: each for name, each in network.tensors().items() if each.base is network.parameters}
        return {name: each.shape for name, each in trained.items() if name not in self._local}

    def tolerance(self, plan: Document, weights: Weights) -> float:
        return tolerance(Plan.model_validate(plan))

    def stepper(self, plan: Document, weights: Weights) -> Stepper:
        return Averaging(weights.size)

    def export(self, plan: Document, weights: Weights) -> Mapping[str, bytes]:
        network = Network(Plan.model_validate(plan))
        network.leading(self._local)[:] = weights.parameters
        return network.files(without=self._local)

    def _notes(self, agreed: Plan) -> list[str]:
        return agreed.notes

    def _outcome(self, survey: Sequence[Exchange]) -> Outcome:
        step = self._replay(survey)
        assert isinstance(step, Outcome), "the survey is unfinished"
        return step

    def _replay(self, survey: Sequence[Exchange]) -> Question | Outcome:
        """The survey needs no state but its exchanges, so a keyholder that restarts loses nothing."""
        # Taken away meanwhile, since a survey that raises cannot go on.
        replay, self._latest = self._latest, None
        if replay is None or not replay.leads_to(survey):
            quorum = survey[0].quorum if survey else 1
            replay = _Replay(conduct(self._task, self._quality, self._privacy, self._training_share, quorum))
        for exchange in survey[len(replay.heard) :]:
            replay.hear(exchange)
        self._latest = replay
        return replay.step


class _Replay:
    """A survey as far as it has come, so that each exchange is worked through once."""

    def __init__(self, asking: Generator[Question, dict[str, Answer], Outcome]) -> None:
        self._asking = asking
        self.heard: list[Exchange] = []
        self.step: Question | Outcome = next(asking)

    def leads_to(self, survey: Sequence[Exchange]) -> bool:
        """The quorum is known only from the first exchange on."""
        return 0 < len(self.heard) <= len(survey) and all(map(is_, self.heard, survey))

    def hear(self, exchange: Exchange) -> None:
        self.heard.append(exchange)
        if isinstance(self.step, Question):
            answers = {
                site: Answer.model_validate(answer) for site, answer in sorted(exchange.answers.items())
            }
            try:
                self.step = self._asking.send(answers)
            except StopIteration as end:
                self.step = end.value


def _check(task: TableTask) -> None:
    """Faults of the manifest that show only once names are matched as a table's are."""
    owners: dict[str, str] = {}
    for name, values in (task.classes or {}).items():
        for value in values:
            if (owner := owners.setdefault(fold(value), name)) != name:
                raise InputError(
                    f"task.table.classes has {value!r} in both {owner!r} and {name!r}. Keep it in one; "
                    "case, spacing and a number's spelling do not tell values apart."
                )
    for name, column in task.columns.items():
        if fold_name(name) == fold_name(task.target) and column.is_category and task.kind == "regression":
            raise InputError(f"task.table.columns makes {name!r} a category. Set kind: classification.")
        if column.mean is not None and column.deviation is not None:
            size = abs(column.mean)
            if not size < size + column.deviation < 1e300:
                raise InputError(f"task.table.columns gives {name!r} a deviation out of range. Correct it.")
