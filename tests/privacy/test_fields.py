"""Every field that a site sends is listed here, and behaves as its entry says."""

import json
from collections import defaultdict
from types import SimpleNamespace
from typing import get_args

import numpy as np
import pytest
from pydantic import BaseModel

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.report import Reporting
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.client.worker import Worker
from reminder_runtime.crypto import randomness
from reminder_runtime.privacy.gaussian import GaussianRelease
from reminder_runtime.protocol.messages import Manifest, Report, Trailer
from reminder_runtime.protocol.status import Phase
from reminder_runtime.tasks import job_task, site_task
from reminder_runtime.tasks.evaluation import Evaluation
from reminder_runtime.tasks.interface import Exchange
from reminder_runtime.tasks.table.learner import TableLearner
from reminder_runtime.tasks.table.probes import Answer
from tests import harness
from tests.privacy.caller import Caller, job

CHARGED = {
    "chunks",
    "report.answer.count.training_rows",
    "report.answer.probes",
    "report.answer.names",
    "report.evaluation.parts.counts",
}
COMPUTED_FROM_CHARGED = {
    "report.norm",
    # Public without compression. With most kinds, it is estimated from noised updates.
    "report.noise",
    "manifest.body.chunks",
    "manifest.body.report",
    "manifest.signature",
}
PUBLIC = {
    "manifest.certificate",
    "manifest.body.site",
    "manifest.body.announcement",
    "manifest.body.staleness",
    "report.rows",
    "report.epsilon",
    "report.owed",
    "report.answer.layout.rows",
    "report.answer.layout.columns",
    "report.answer.layout.missing",
    "report.answer.layout.workload.cores",
    "report.answer.layout.workload.memory_bytes",
    "report.answer.layout.workload.gigaflops",
    "report.answer.count.deviation",
    "report.evaluation.kind",
    "report.evaluation.classes",
    "report.evaluation.center",
    "report.evaluation.scale",
    "report.evaluation.parts.deviation",
}
# docs/privacy.md says that errors are outside the budget.
FAULTS = {"report.absence.reason", "report.absence.message"}
# What travels as bytes or as free JSON.
CONTENTS = {
    "manifest.body": Manifest,
    "report": Report,
    "report.answer": Answer,
    "report.evaluation": Evaluation,
}

SETTINGS = {
    "record": {},
    "groups": {"split": {"groupColumn": "patient"}},
    "regression": {"table": {"target": "dose", "kind": "regression"}},
    # Its counts by group are one more of the evaluation's parts.
    "protected": {"protected": "age"},
    "compressed": {"training": {"compression": {"kind": "topK"}, "algorithm": {"name": "scaffold"}}},
    "site": {"level": "site"},
    "laplace": {"level": "site", "mechanism": "laplace"},
}


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for part in get_args(annotation) for model in models_in(part)]


def fields(model, prefix=""):
    for name, field in model.model_fields.items():
        path = prefix + name
        inner = [CONTENTS[path]] if path in CONTENTS else models_in(field.annotation)
        yield from (each for model in inner for each in fields(model, path + ".")) if inner else [path]
    yield from (prefix + name for name in model.model_computed_fields)


def test_each_field_is_charged_or_declared_public():
    assert {"chunks", *fields(Trailer)} == CHARGED | COMPUTED_FROM_CHARGED | PUBLIC | FAULTS


def collect(sent, path, value):
    """Sort a report's values by field. Free JSON must hold nothing but its model's fields."""
    if isinstance(value, dict) and path in CONTENTS:
        parsed = CONTENTS[path].model_validate(value)
        assert parsed.model_dump(mode="json") == value
        value = parsed
    if isinstance(value, BaseModel):
        for name, inner in value:
            collect(sent, f"{path}.{name}", inner)
    elif isinstance(value, dict) and all(isinstance(inner, BaseModel) for inner in value.values()):
        for inner in value.values():
            collect(sent, path, inner)
    elif value is not None:
        sent[path].append(value)


def write_table(path, seed, without=None):
    """Tables of 200 rows and 100 patients with one header. Their labels, gaps and scales differ."""
    random, rows = np.random.default_rng(seed), 200
    columns = {
        "patient": [f"p{seed}-{at}" for at in [*range(100), *random.integers(100, size=100)]],
        "age": np.where(random.random(rows) < 0.1 * seed, "", random.integers(20, 90, rows).astype(str)),
        "dose": np.round(random.normal(5, 1, rows) * 3**seed, 2).astype(str),
        "ward": random.choice(["east", f"wing{seed}"], rows),
        "y": (random.random(rows) < 0.3 + 0.2 * seed).astype(int).astype(str),
    }
    columns.pop(without, None)
    path.write_text("\n".join(map(",".join, [columns, *zip(*columns.values(), strict=True)])) + "\n")
    return str(path)


def specify(table=None, split=None, protected=None, training=None, **differential):
    table = {"exclude": ["patient"], "columns": {"ward": {"type": "category"}}, **(table or {})}
    spec = job(table, {"rounds": 2, "split": split or {}, **(training or {})}, **differential)
    return spec.model_copy(update={"report": Reporting(protected_column=protected)})


def script(tmp_path, spec):
    """A real keyholder's questions, plan and model, from exact answers."""
    exact = spec.model_copy(update={"privacy": job(level="none").privacy})
    caller = Caller(tmp_path / "script", exact, path=write_table(tmp_path / "script.csv", 0))
    task, survey = job_task(exact), []
    while (question := task.question(survey)) is not None:
        survey.append(Exchange(question=question, answers={"site": caller.ask(question).answer}))
    plan = task.plan(survey)
    return [each.question for each in survey], plan, task.initial_weights(plan)


@pytest.mark.parametrize("name", SETTINGS)
def test_the_data_reaches_charged_fields_alone_and_only_through_noise(tmp_path, monkeypatch, name):
    spec = specify(**SETTINGS[name], epsilon=8 if "level" not in SETTINGS[name] else 1000)
    questions, plan, weights = script(tmp_path, spec)

    def whole_job(home, data, noise):
        # The same request gives the same bytes, so the noise does not shift with the number of rows sampled.
        source = SimpleNamespace(RAND_bytes=lambda count: np.random.default_rng([noise, count]).bytes(count))
        monkeypatch.setattr(randomness, "ssl", source)
        monkeypatch.setattr("secrets.token_hex", lambda size: "00" * size)
        caller = Caller(tmp_path / home, spec, path=write_table(tmp_path / "data.csv", data))
        sent, reports = defaultdict(list), [caller.ask(question) for question in questions]
        for round in 1, 2:
            report, update = caller.train(round, weights, plan)
            reports.append(report)
            sent["chunks"].append(update.tolist())
        for report in *reports, caller.finish(weights, plan):
            collect(sent, "report", report)
        return sent

    def differing(one, other):
        return {path for path in {*one, *other} if one[path] != other[path]}

    first = whole_job("first", data=1, noise=0)
    assert set(first) == {path for path in CHARGED | COMPUTED_FROM_CHARGED | PUBLIC if "manifest" not in path}
    moved = differing(first, whole_job("other data", data=2, noise=0))
    assert moved <= CHARGED | COMPUTED_FROM_CHARGED
    assert ("report.noise" in moved) == (name == "compressed")
    unnoised = CHARGED - differing(first, whole_job("other noise", data=1, noise=1))
    if spec.privacy.differential.level == "site":
        assert unnoised == {"report.answer.names"}
        assert not any(
            counts for answer in first["report.answer.names"] for asked in answer for counts in asked
        )
    else:
        assert not unnoised

    # With nothing of the data let into a release or a gradient, nothing of it may come out anywhere.
    vector, names = GaussianRelease.vector, GaussianRelease.names
    monkeypatch.setattr(GaussianRelease, "vector", lambda self, values, *a: vector(self, 0 * values, *a))
    monkeypatch.setattr(
        GaussianRelease, "names", lambda self, counts, *a: names(self, [{}] * len(counts), *a)
    )
    monkeypatch.setattr(TableLearner, "gradient", lambda *_: np.zeros(weights.size, np.float32))
    assert not differing(whole_job("shut", data=1, noise=0), whole_job("other shut", data=2, noise=0))


def test_no_site_hears_of_another_or_tells_its_correlation(tmp_path, monkeypatch):
    spec = specify()
    # One site lacks a column, which the plan's notes remark on.
    paths = [write_table(tmp_path / f"{at}.csv", 0, "age" if at == 2 else None) for at in range(3)]
    tasks = [site_task(spec, Dataset(name="data", path=path)) for path in paths]
    federation = harness.Federation(tmp_path, tasks, 0)
    names = list(federation.tasks)
    selector = {"matchExpressions": [{"key": "name", "operator": "In", "values": names}]}
    federation.spec = spec.model_validate(spec.model_dump() | {"clients": {"selector": selector}})
    monkeypatch.setattr(harness, "FlatModel", lambda _: job_task(spec))
    traffic, reports, correlations = defaultdict(bytes), [], []
    respond, train = Worker.respond, Trainer.train

    def overheard(worker, request):
        response = respond(worker, request)
        model = request.parcel.model.to_bytes() if request.parcel.model else b""
        parts = request.parcel.brief.to_bytes(), model, response.report.to_bytes()
        traffic[worker._home.name] += b"".join(parts)
        reports.append(response.report.to_bytes())
        return response

    def measured(*arguments, **options):
        update = train(*arguments, **options)
        correlations.append(update.correlation)
        return update

    def tap(name, link):
        offer, submit = link.offer, link.submit

        async def offered(serial):
            if found := await offer(serial):
                traffic[name] += found.to_bytes() + found.announcement.certificate
            return found

        async def submitted(serial, stream):
            async def copied():
                async for piece in stream:
                    traffic[name] += bytes(piece)
                    yield piece

            await submit(serial, copied())

        link.offer, link.submit = offered, submitted

    monkeypatch.setattr(Worker, "respond", overheard)
    monkeypatch.setattr(Trainer, "train", measured)
    federation.taps = {name: lambda link, name=name: tap(name, link) for name in names}
    assert federation.run().phase == Phase.SUCCEEDED

    for name in names:
        assert b"Some sites lack" in traffic[name]
        assert [each for each in names if each.encode() in traffic[name]] == [name]
    numbers = []
    for report in reports:
        json.loads(report, parse_float=lambda text: numbers.append(float(text)))
    assert len(correlations) >= 6
    for correlation in correlations:
        assert not np.isclose(numbers, correlation, rtol=1e-9, atol=0).any()
    assert not any(b"correlation" in each.lower() for each in traffic.values())
