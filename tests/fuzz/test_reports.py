"""One site's sealed report may hold any numbers. The keyholder must get through the job with the others."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from reminder_runtime.api.job import JobSpec
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.client.worker import Worker
from reminder_runtime.keyholder.replies import Replies
from reminder_runtime.privacy.gaussian import ExactRelease
from reminder_runtime.protocol.messages import Report, Step
from reminder_runtime.protocol.status import Phase, Scores
from reminder_runtime.tasks import job_task, site_task
from reminder_runtime.tasks.evaluation import measure
from reminder_runtime.tasks.interface import Exchange, Groups, Predictions
from tests.fuzz.mutation import altered, extreme
from tests.fuzz.tables import table_files
from tests.harness import Federation, similar_updates

SITES = 5


def predictions(kind, classes):
    random = np.random.default_rng(0)
    outputs = random.dirichlet(np.ones(classes), 200) if classes else random.normal(size=(200, 1))
    targets = random.integers(classes, size=200) if classes else random.normal(size=200)
    return Predictions(kind=kind, outputs=outputs, targets=targets, losses=random.random(200))


@pytest.mark.parametrize(
    ("kind", "classes"), [("classification", 2), ("classification", 3), ("regression", 0)]
)
def test_any_evaluation_gives_scores_that_can_be_written(cases, kind, classes):
    groups = Groups(of_row=np.arange(200) % 2, count=2) if classes else None
    honest = measure(predictions(kind, classes), ExactRelease(), 30, groups).model_dump(mode="json")
    for random in cases(25):
        hostile = extreme(random, altered(random, honest) if random.random() < 0.3 else honest)
        replies = Replies(1, 1, 0, 0)
        replies.reports = {"a": Report.model_construct(evaluation=hostile), "b": Report(evaluation=honest)}
        # The final scores are also given for each site alone.
        for names in "a", "ab":
            Scores.parse(replies.scores(names).to_bytes())


def table_sites(folder, spec):
    datasets = table_files(folder, map("site-{}".format, range(SITES)))
    return {
        name: Trainer(site_task(spec, each), spec, "job", each, folder / name)
        for name, each in datasets.items()
    }


@pytest.mark.parametrize(
    "task",
    [{}, {"model": "glore", "classes": {"no": ["0"], "yes": ["1"]}}, {"target": "x", "kind": "regression"}],
    ids=str,
)
def test_a_survey_ends_in_a_plan_whatever_one_site_answers(cases, tmp_path, task):
    spec = {"clients": {"selector": {}}, "dataset": "data", "task": {"table": {"target": "y", **task}}}
    spec = JobSpec.model_validate(spec | {"privacy": {"differential": {"level": "none"}}})
    trainers = table_sites(tmp_path, spec)
    for random in cases(3):
        job, survey = job_task(spec), []
        while (question := job.question(survey)) is not None:
            answers = {name: trainer.answer(question) for name, trainer in trainers.items()}
            if random.random() < 0.6:
                hostile = random.choice([extreme, altered])(random, answers.pop("site-0"))
                try:
                    job.check(question, hostile)
                    answers["site-0"] = hostile
                except ValueError:
                    pass
            survey.append(Exchange(question=question, answers=answers, quorum=3))
        plan = job.plan(survey)
        assert job.initial_weights(plan).is_finite()
        assert np.isfinite(job.tolerance(plan, job.initial_weights(plan)))
        assert job.review(survey).files


@pytest.mark.parametrize("rule", ["auto", "fedavg", "geometricMedian", "misconduct"])
def test_a_job_succeeds_whatever_numbers_one_site_reports(cases, tmp_path, monkeypatch, rule):
    respond = Worker.respond
    for number, random in enumerate(cases(1)):

        def lying(worker, request, random=random):
            response = respond(worker, request)
            if "site-0" not in worker.folder.parts:
                return response
            report = json.loads(response.report.to_bytes())
            for field in random.sample(["rows", "norm", "noise", "owed"], 2):
                edges = [1, 10**12] if field == "rows" else [0, 5e-324, 1e-200, 1e100]
                report[field] = random.choice(edges) if request.announcement.step != Step.CHECK else 1
            return replace(response, report=SimpleNamespace(to_bytes=json.dumps(report).encode))

        monkeypatch.setattr(Worker, "respond", lying)
        (folder := tmp_path / str(number)).mkdir()
        noise = np.random.default_rng(0)
        updates = [
            lambda own=own, noise=noise: own + noise.normal(0, 0.05, 14) for own in similar_updates(SITES, 14)
        ]
        federation = Federation(folder, updates, 14, rounds=3, encryption="none", rule=rule)
        status = federation.run()
        assert status.phase == Phase.SUCCEEDED, status.message
        assert np.isfinite(federation.model).all()
