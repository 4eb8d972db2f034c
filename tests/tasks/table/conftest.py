import csv
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.crypto import randomness
from reminder_runtime.privacy import split
from reminder_runtime.tasks import table
from reminder_runtime.tasks.interface import Exchange
from reminder_runtime.tasks.table.plan import Plan


class Federation:
    """Real trainers, with a server that adds the row-weighted mean of their updates."""

    def __init__(
        self,
        folder,
        sites,
        epsilon=None,
        test=0.0,
        read=None,
        level="record",
        split=None,
        quality=None,
        **task,
    ):
        self.folder = folder
        folder.mkdir()
        self.spec = JobSpec.model_validate(
            {
                "clients": {"selector": {}},
                "dataset": "data",
                "task": {"table": {"target": "y", **task}},
                "training": {"split": {"test": test, **(split or {})}},
                "quality": quality or {},
                "privacy": {
                    "differential": {"epsilon": epsilon, "level": level} if epsilon else {"level": "none"}
                },
            }
        )
        self.job = table.job_task(self.spec)
        self.trainers = {}
        for index, site in enumerate(sites):
            name = f"site{index}"
            if not isinstance(site, Dataset):
                site = Dataset(name="data", path=str(self.save(f"{name}.csv", site)), read=read or {})
            self.trainers[name] = Trainer(
                table.site_task(self.spec, site), self.spec, "job", site, folder / name
            )
        self.exchanges = []

    def save(self, name, columns, header=True):
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([list(columns)] * header + list(zip(*columns.values(), strict=True)))
        return self.folder / name

    def survey(self):
        while (question := self.job.question(self.exchanges)) is not None:
            answers = {name: trainer.answer(question) for name, trainer in self.trainers.items()}
            for answer in answers.values():
                self.job.check(question, answer)
            self.exchanges.append(
                Exchange(question=question, answers=answers, quorum=self.spec.quorum(len(answers)))
            )
        plan = Plan.model_validate(self.job.plan(self.exchanges))
        self.features = {feature.name: feature for feature in plan.features}
        self.notes = " ".join(plan.notes)
        return plan

    def train(self):
        plan = self.survey().model_dump(mode="json")
        weights, training = self.job.initial_weights(plan), self.spec.training
        rows = [trainer.rows for trainer in self.trainers.values()]
        self.norms = []
        for round in range(1, training.rounds + 1):
            updates = [each.train(plan, weights, training, round).vector for each in self.trainers.values()]
            self.norms.append(np.linalg.norm(updates, axis=1))
            weights = weights.stepped(np.average(updates, axis=0, weights=rows), 0)
        for name, content in self.job.export(plan, weights).items():
            (self.folder / name).write_bytes(content)
        return self


@pytest.fixture
def federation(tmp_path, random):
    numbers = count()
    return lambda *sites, **settings: Federation(tmp_path / f"job{next(numbers)}", *sites, **settings)


@pytest.fixture
def random(monkeypatch):
    """Seeds the tests' data, the privacy noise, and which rows are held out."""
    secrets = np.random.default_rng(2)
    monkeypatch.setattr(split, "secrets", SimpleNamespace(token_hex=lambda size: secrets.bytes(size).hex()))
    noise = np.random.default_rng(1)
    monkeypatch.setattr(randomness, "uniform", lambda count, read=None: noise.random(count))
    return np.random.default_rng(0)


@pytest.fixture
def sites(random):
    """Sites in which `x` decides the class `y`. Each further column is a function of the number of rows."""

    def make(rows=(100, 100, 100, 100), **more):
        made = []
        for size in rows:
            x = random.normal(size=size)
            extra = {name: list(column(size)) for name, column in more.items()}
            made.append({"x": list(x), "y": ["yes" if value > 0 else "no" for value in x], **extra})
        return made

    return make
