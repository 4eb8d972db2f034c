import json

import numpy as np
import pytest
import safetensors.torch
import torch
from pydantic import ValidationError

from reminder_runtime.api.edge_client import EdgeClientSpec
from reminder_runtime.api.personalization import Distill
from reminder_runtime.client.worker import Request, Worker
from reminder_runtime.errors import InputError
from reminder_runtime.privacy.split import SecretSplit
from reminder_runtime.protocol.messages import Announcement, Brief, Step
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.simulation.play import play
from reminder_runtime.simulation.population import Population, Setting
from reminder_runtime.simulation.trial import Trial
from reminder_runtime.tasks import job_task, site_task
from reminder_runtime.tasks.table.prediction import Predictor
from tests.personalization.federations import PYTHON, Blobs, dataset_of, spec_of, table


class OneSite:
    """A site that restarts before each request, and a model that a simulated federation trained."""

    def __init__(self, folder, spec):
        datasets = {f"site-{at}": dataset_of(folder, at) for at in range(3)}
        self.population = Population(Setting(spec, datasets, is_declared=True))
        self.result, self.weights = play(self.population, Trial())
        self.spec, self.folder, self.dataset, self.serial = spec, folder, datasets["site-0"], 0
        self.models = folder / "jobs/uid/models"
        SecretSplit(version=1, fraction=0.2, secret="0" * 64).write(folder / "jobs/uid/split.json")

    def ask(self, step, round=1):
        self.serial += 1
        site = EdgeClientSpec(datasets=[self.dataset], policy={"allowCustomCode": True})
        parcel = Parcel(Brief(spec=self.spec, plan=self.population.plan), model=self.weights)
        announcement = Announcement.model_construct(
            step=step,
            round=round,
            serial=self.serial,
            retired=0,
            unit=1e-30,
            size=self.weights.size,
            model=parcel.model_digest,
        )
        return Worker(site, "uid", self.folder).respond(Request(announcement, parcel, 0)).report

    def finish(self):
        report = self.ask(Step.FINISH)
        assert report.absence is None
        return report

    @property
    def scores(self):
        return json.loads((self.models / "scores.json").read_text())

    def tensors(self, version):
        return safetensors.torch.load_file(self.models / version / "model.safetensors")


@pytest.mark.parametrize("model", ["linear", "mlp", "similarity"])
def test_every_site_keeps_the_jobs_own_files(tmp_path, model):
    site = OneSite(tmp_path, spec_of(table(model)))
    site.finish()
    kept = {path.name: path.read_bytes() for path in (site.models / "final").iterdir()}
    assert kept == job_task(site.spec).export(site.population.plan, site.weights)


@pytest.mark.parametrize("task", [PYTHON, table()], ids=["python", "table"])
def test_local_layers_outlast_restarts_and_the_end_of_the_job(tmp_path, task):
    site = OneSite(tmp_path, spec_of(task, localLayers=["2"]))
    leads = []
    for round in (1, 2, 3):
        site.ask(Step.TRAIN, round)
        site.finish()
        site.finish()
        bias = site.tensors("final")["2.bias"]
        leads.append(float(bias[0] - bias[1:].mean()))
    site.ask(Step.TRAIN, 4)
    site.ask(Step.TRAIN, 5)
    last = safetensors.torch.load_file(tmp_path / "jobs/uid/pending")["localLayers/2.bias"]
    report = site.finish()
    assert 0 < leads[0] < leads[2]
    assert torch.equal(site.tensors("final")["2.bias"], last)
    assert report.evaluation is not None


def test_an_update_that_outlasts_a_restart_still_asks_for_the_keyholders_noise(tmp_path):
    site = OneSite(tmp_path, spec_of(table(), {"level": "site", "noisedBy": "keyholder"}, localLayers=["2"]))
    first, again = site.ask(Step.TRAIN), site.ask(Step.TRAIN)
    assert again.owed == first.owed > 0
    assert again.norm is None


@pytest.mark.parametrize("task", [PYTHON, table()], ids=["python", "table"])
def test_fine_tuning_and_distilling_help_the_site_and_change_nothing_that_it_sends(tmp_path, task):
    site = OneSite(tmp_path, spec_of(task, fineTune={}, distill={"epochs": 5}))
    report, losses = site.finish(), {name: each["loss"] for name, each in site.scores["models"].items()}
    assert losses["final"] > max(losses["fine-tuned"], losses["student"])
    assert site.tensors("student").keys() == {"weight", "bias"}
    if task is PYTHON:
        Blobs().model().load_state_dict(site.tensors("fine-tuned"))
        Blobs().student().load_state_dict(site.tensors("student"))
    else:
        assert Predictor(site.models / "student").plan.model == "linear"

    site.spec = spec_of(task)
    assert site.finish() == report
    assert {path.name for path in site.models.iterdir()} == {"final", "scores.json"}
    assert site.result.score > OneSite(tmp_path, site.spec).result.score + 10


@pytest.mark.parametrize(("task", "distill"), [(PYTHON, {}), (table(), {}), (table(), {"width": 5})])
def test_a_student_that_only_imitates_takes_the_teachers_view_and_not_the_sites(tmp_path, task, distill):
    site, rows, gaps = OneSite(tmp_path, spec_of(task)), np.arange(300), []
    opened = site_task(site.spec, site.dataset)
    teacher = opened.learner(site.population.plan)
    teacher.load(site.weights)
    for imitation in (0, 1):
        student = opened.student(teacher, Distill(**distill, imitation=imitation))
        for _ in range(60):
            student.descend(student.gradient(rows, None) * (0.5 / len(rows)))
        gaps.append(np.abs(student.predict(rows).outputs - teacher.predict(rows).outputs).mean())
    assert gaps[1] < gaps[0] / 2


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_failure_is_noted_at_the_site_and_told_to_nobody(tmp_path):
    site = OneSite(tmp_path, spec_of(PYTHON))
    site.spec = spec_of(PYTHON, fineTune={"learningRate": 1e300})
    assert site.finish().evaluation is not None
    assert "fine-tuned model has NaN" in site.scores["failure"]
    assert not (site.models / "fine-tuned").exists()


def test_a_model_without_its_local_layers_predicts_nothing(tmp_path):
    site = OneSite(tmp_path, spec_of(table(), localLayers=["2.bias"]))
    for name, content in job_task(site.spec).export(site.population.plan, site.weights).items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="only a site holds a whole model"):
        Predictor(tmp_path)


def test_a_student_that_cannot_be_is_refused_before_training(tmp_path, monkeypatch):
    with pytest.raises(ValidationError, match="no model is smaller"):
        spec_of(table("linear"), distill={})
    with pytest.raises(ValidationError, match="needs a table task"):
        spec_of(PYTHON, distill={"width": 8})
    monkeypatch.setattr(Blobs, "student", lambda _: torch.nn.Linear(4, 5))
    with pytest.raises(InputError, match="of one shape"):
        OneSite(tmp_path, spec_of(PYTHON, distill={}))
    monkeypatch.delattr(Blobs, "student")
    with pytest.raises(InputError, match=r"has no student\(\)"):
        job_task(spec_of(PYTHON, distill={}))
