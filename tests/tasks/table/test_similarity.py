import csv
import io
import json

import numpy as np
import pytest
import safetensors.numpy
from pydantic import ValidationError

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec
from reminder_runtime.api.table import TableTask
from reminder_runtime.cli.predict import predict
from reminder_runtime.protocol.status import Phase
from reminder_runtime.tasks import table
from reminder_runtime.tasks.table.learner import TableLearner
from reminder_runtime.tasks.table.network import Network
from reminder_runtime.tasks.table.plan import Category, Classes, Number, Plan, Window
from reminder_runtime.tasks.table.similarity import Signatures
from tests import harness


def plan_of(numbers, *categories):
    window = Window(low=-5, high=5)
    return Plan(
        model="similarity",
        features=[
            *(Number(name=f"x{at}", window=window, center=0, scale=1) for at in range(numbers)),
            *(Category(name=f"c{at}", categories=list(labels)) for at, labels in enumerate(categories)),
        ],
        target=Classes(name="y", classes={name: [name] for name in "abc"}),
        column_order=None,
        missing=[],
        sites=1,
        typical_rows=1,
        notes=[],
    )


def rings(random, rows):
    """No line parts these classes."""
    x, z = random.normal(size=(2, rows))
    return {"x": x, "z": z, "y": np.where(np.hypot(x, z) < 1.18, "inner", "outer")}


def save(path, columns):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def test_signatures_multiply_to_the_stated_similarity(random):
    signatures, rows = Signatures(plan_of(6)), random.normal(size=(40, 6))
    tensors = signatures.tensors()
    waves = signatures.of(rows) / tensors["scale"] + tensors["center"]
    stated = np.exp(-((rows[:, None] - rows) ** 2).mean(axis=2) / 2)
    assert np.abs(waves @ waves.T / 256 - stated).mean() < 0.04


def test_typical_signatures_are_centered_and_as_long_as_typical_inputs(random):
    labels = np.eye(3)[random.integers(3, size=4000)]
    signatures = Signatures(plan_of(4, "abc")).of(np.hstack([random.normal(size=(4000, 4)), labels]))
    assert np.linalg.norm(signatures.mean(axis=0)) < 0.15
    assert (signatures**2).sum(axis=1).mean() == pytest.approx(5, rel=0.05)


def test_a_lone_label_can_be_learned_from():
    signatures = Signatures(plan_of(0, "a")).of(np.array([[0.0], [1.0]]))
    assert np.linalg.norm(signatures, axis=1) == pytest.approx(1, rel=1e-3)


def test_every_site_and_version_draws_the_same_frequencies():
    assert Signatures(plan_of(1)).tensors()["frequencies"][:2, 0] == pytest.approx([1.7640524, 0.4001572])


def test_a_sites_step_scores_any_query_by_its_own_patients_similarity(random):
    plan, patients, queries = plan_of(3), random.normal(size=(30, 3)), random.normal(size=(9000, 3))
    classes, network, signatures = random.integers(3, size=30), Network(plan), Signatures(plan)
    network.parameters -= TableLearner(plan, patients, classes * 1.0).gradient(np.arange(30), None)
    similarities = signatures.of(queries) @ signatures.of(patients).T + 1
    assert network.outputs(queries) == pytest.approx(similarities @ (np.eye(3)[classes] - 1 / 3), abs=1e-4)


def test_no_patient_moves_a_step_by_more_than_the_clip(random):
    learner = TableLearner(plan_of(3), random.uniform(-5, 5, (50, 3)), random.integers(3, size=50) * 1.0)
    norms = [np.linalg.norm(learner.gradient(np.array([row]), 0.5)) for row in range(50)]
    assert norms == pytest.approx([0.5] * 50, rel=1e-5)


@pytest.mark.parametrize(("encryption", "level"), [("none", "none"), ("ckks", "record")])
def test_a_job_learns_rings_and_predicts_without_its_sites(
    tmp_path, monkeypatch, capsys, random, encryption, level
):
    task = {"table": {"target": "y", "model": "similarity"}}
    spec = JobSpec.model_validate(harness.job_spec(5, encryption, level).model_dump() | {"task": task})
    paths = [save(tmp_path / f"{at}.csv", rings(random, 1000)) for at in range(3)]
    sites = [table.site_task(spec, Dataset(name="d", path=str(path))) for path in paths]
    job = harness.Federation(tmp_path, sites, 0)
    job.spec = spec
    monkeypatch.setattr(harness, "FlatModel", lambda _: table.job_task(spec))
    assert job.run().phase == Phase.SUCCEEDED
    for path in paths:
        path.unlink()

    new = rings(random, 400)
    capsys.readouterr()
    predict(job.out, save(tmp_path / "new.csv", new))
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert np.mean([row["prediction"] for row in rows] == new["y"]) > 0.85


def test_the_documented_formula_gives_the_predictions(federation, random, capsys):
    job = federation([rings(random, 100) for _ in range(3)], model="similarity").train()
    features = json.loads((job.folder / "preprocessing.json").read_text())["features"]
    predict(
        job.folder, job.save("new.csv", {each["name"]: [each["center"] + each["scale"]] for each in features})
    )
    saved = safetensors.numpy.load_file(job.folder / "model.safetensors")
    angles = saved["frequencies"] @ np.ones(len(features))
    signature = (np.concatenate([np.cos(angles), np.sin(angles)]) - saved["center"]) * saved["scale"]
    [score] = saved["weight"] @ signature + saved["bias"]
    assert float(capsys.readouterr().out.split(",")[-1]) == pytest.approx(1 / (1 + np.exp(-score)), rel=1e-3)


def test_regression_is_refused():
    with pytest.raises(ValidationError, match="similarity needs kind: classification"):
        TableTask(target="y", model="similarity", kind="regression")
