"""All of a site's work on its data for one job, and the privacy charge for each piece of it."""

import hashlib
import json
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec, Training
from reminder_runtime.client.news import News
from reminder_runtime.client.records import Grouping
from reminder_runtime.client.training import LocalTraining
from reminder_runtime.crypto import randomness
from reminder_runtime.errors import InputError
from reminder_runtime.personalization import layers
from reminder_runtime.personalization.shelf import MODELS_FOLDER, shelve
from reminder_runtime.personalization.versions import Personalizer
from reminder_runtime.privacy.account import cutoff_precision
from reminder_runtime.privacy.cap import Cap
from reminder_runtime.privacy.durable import DurableAccount
from reminder_runtime.privacy.gaussian import ExactRelease
from reminder_runtime.privacy.release import Release
from reminder_runtime.privacy.sides import first_sides
from reminder_runtime.privacy.spend import SPEND_FILE
from reminder_runtime.privacy.split import SecretSplit
from reminder_runtime.privacy.stored import Stored
from reminder_runtime.protocol.messages import Brief
from reminder_runtime.storage import locked
from reminder_runtime.tasks.evaluation import Evaluation, measure
from reminder_runtime.tasks.interface import Document, Protected, SiteTask
from reminder_runtime.tasks.weights import Weights

_LEAST_TRAINING_RECORDS = 2


class _Answer(Stored):
    answer: Document


class Trainer(LocalTraining):
    """`home` is the site's durable folder, which all its jobs share."""

    _account: DurableAccount | None

    def __init__(self, task: SiteTask, spec: JobSpec, job_uid: str, dataset: Dataset, home: Path) -> None:
        settings, grouping = spec.privacy.differential, Grouping(task)
        self._folder = home / "jobs" / job_uid
        charged = (self._folder / SPEND_FILE).exists()
        times = grouping.times
        if times is not None and spec.training.watch:
            raise InputError("A task's `times` hold out every new row. Remove them, or training.watch.")
        precision = np.inf if times is None else cutoff_precision(settings, len(times))
        split = SecretSplit.pinned(self._folder, spec.training.split.test, times, precision, in_use=charged)
        records = grouping.records(split, partial(first_sides, self._folder, in_use=charged))
        if records.count * (1 - records.fraction) < _LEAST_TRAINING_RECORDS:
            raise InputError(
                f"Dataset {dataset.name} has too few rows or groups ({records.count}) to train on. "
                "Add rows, or lower training.split.test."
            )
        if settings.level != "record":
            records = records.as_rows()

        cap, account = Cap(home, dataset, job_uid), None
        if settings.level == "none" and charged:
            raise InputError("A started job cannot turn differential privacy off. Start a new job.")
        if settings.level == "none" or settings.noised_by != "client":
            cap.admit_unprotected()
        if settings.level != "none":
            account = DurableAccount(self._folder, settings, records.count, cap, split)
        super().__init__(task, settings, records, account, randomness)
        self.delta = account.budget.delta if account else 0.0
        self.memories |= layers.taken_out(self._folder)

    @property
    def epsilon(self) -> float:
        """What this job has spent so far; 0 without differential privacy."""
        return self._account.spend().cost().epsilon if self._account else 0.0

    def answer(self, question: Document) -> Document:
        """A repeated question gets the stored answer, at no cost."""
        path = self._folder / "answers" / f"{self._settings.level}-{_digest(question)}.json"
        rows = self._records.side(held_out=False)
        with locked(self._folder / "answers.lock"):
            if not path.exists():
                with self._account.survey() if self._account else nullcontext(ExactRelease()) as release:
                    answer = self._task.answer(question, rows, release, self._records.count)
                    _Answer(version=1, answer=answer).write(path)
            return _Answer.read(path).answer

    def evaluate(
        self, plan: Document, weights: Weights, training: Training, *, final: bool
    ) -> Evaluation | None:
        """Statistics of the held-out rows. Under differential privacy, None unless one is due."""
        records = self._records
        if not records.fraction or not training.split.test:
            return None

        def measured(release: Release, deviation: float) -> Evaluation:
            task, rows = self._task, np.flatnonzero(records.side(held_out=True))
            predictions = self._learner(plan, weights).predict(rows)
            groups = task.protected_groups(plan) if final and isinstance(task, Protected) else None
            clarity = records.count * records.fraction / deviation if deviation else np.inf
            return measure(predictions, release, clarity, groups.taken(rows) if groups else None)

        if self._account is None:
            return measured(ExactRelease(), 0)
        model = _digest({"plan": plan, "weights": weights.digest})
        result = self._account.evaluation(
            model, training.rounds, lambda paid: measured(paid, paid.deviation).model_dump_json(), final=final
        )
        return None if result is None else Evaluation.model_validate_json(result)

    def check(self, brief: Brief, weights: Weights) -> Evaluation | None:
        news = News(self._task, self._records, self._account, self._folder)
        learner = self._learner(brief.plan or {}, weights)
        return news.evaluate(learner, brief.window, brief.spec.training.watch) if brief.window else None

    def keep_models(self, plan: Document, weights: Weights, spec: JobSpec) -> None:
        """Write the final model, and what the site makes of it, to its folder. Nothing is sent or charged."""
        # The versions have a learner of their own, and there may be no room for two.
        self._bound = None
        personalizer = Personalizer(self._task, spec, self._training_rows, randomness)
        versions = personalizer.versions(plan, weights, self.memories)
        shelve(self._folder / MODELS_FOLDER, versions, np.flatnonzero(self._records.held_out))

    def close(self) -> None:
        """Return the unused reservation to the site's cap. Later work reserves it again."""
        layers.put_away(self._folder, self.memories)
        if self._account:
            self._account.close()


def _digest(document: Document) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
