import csv
import io
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec
from reminder_runtime.api.table import TableTask
from reminder_runtime.cli.predict import predict
from reminder_runtime.errors import InputError
from reminder_runtime.keyholder.validation import Yardstick
from reminder_runtime.privacy.gaussian import ExactRelease
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.status import Phase
from reminder_runtime.tasks import table
from reminder_runtime.tasks.table.glore.learner import GloreLearner, sensitivity
from reminder_runtime.tasks.table.plan import Classes, Number, Plan, Window
from reminder_runtime.tasks.weights import Weights
from tests import harness

SHARED = Path(__file__).parents[4] / "shared" / "data"


def patients(rows, seed):
    """Columns that the other models would clip, put on a logarithmic scale, and code collinearly."""
    random = np.random.default_rng(seed)
    year, marker = random.integers(2000, 2020, rows), np.exp(random.normal(2, 2, rows))
    ward, smoker = random.choice(["=a", "b", "c"], rows), random.random(rows) < 0.3
    logits = 0.1 * (year - 2010) + 0.002 * marker + (ward == "b") - (ward == "c") + smoker - 0.5
    y = random.random(rows) < 1 / (1 + np.exp(-logits))
    return {"year": year, "marker": marker, "ward": ward, "smoker": smoker * 1, "y": y * 1}


def pooled(sites):
    """scikit-learn's unpenalised fit on the raw columns: coefficients, standard errors and probabilities."""
    from sklearn.linear_model import LogisticRegression

    columns = {name: np.concatenate([site[name] for site in sites]) for name in sites[0]}
    y, inputs = columns.pop("y"), []
    for values in columns.values():
        inputs += (
            [values == label for label in np.unique(values)[1:]] if values.dtype.kind == "U" else [values]
        )
    inputs = np.array(inputs, float).T
    fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12, max_iter=200).fit(inputs, y)
    chances, design = fit.predict_proba(inputs)[:, 1], np.hstack([np.ones((len(y), 1)), inputs])
    covariance = np.linalg.inv(design.T * (chances * (1 - chances)) @ design)
    return np.append(fit.intercept_, fit.coef_), np.sqrt(covariance.diagonal()), chances


def save(path, columns):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return str(path)


def numbers(odds, name):
    return np.array([float(row[name]) for row in odds])


@pytest.fixture
def fit(tmp_path, monkeypatch):
    """Runs a job through the real programs, and gives it with its odds ratios."""
    jobs = count()

    def run(sites, encryption="none", level="none", rule="misconduct", rounds=20, **defense):
        folder = tmp_path / f"job{next(jobs)}"
        folder.mkdir()
        spec = JobSpec.model_validate(
            harness.job_spec(rounds, encryption, level).model_dump()
            | {"task": {"table": {"target": "y", "model": "glore"}}, "defense": {"rule": rule, **defense}}
        )
        paths = [save(folder / f"{at}.csv", site) for at, site in enumerate(sites)]
        job = harness.Federation(folder, [table.site_task(spec, Dataset(name="d", path=p)) for p in paths], 0)
        job.spec = spec
        monkeypatch.setattr(harness, "FlatModel", lambda _: table.job_task(spec))
        job.status = job.run()
        assert job.status.phase == Phase.SUCCEEDED, job.status
        job.odds = list(csv.DictReader(io.StringIO((job.out / "odds-ratios.csv").read_text())))
        job.rejected = [each.rejected for each in job.rounds if each.rejected]
        return job

    return run


UNEQUAL = [patients(rows, seed) for seed, rows in enumerate([900, 200, 60, 25])]


@pytest.mark.parametrize("rule", ["misconduct", "auto"])
@pytest.mark.parametrize(("encryption", "tolerance"), [("none", 1e-6), ("ckks", 1e-3)])
def test_unequal_sites_get_the_pooled_fit_and_its_probabilities(fit, capsys, encryption, tolerance, rule):
    job, (coefficients, errors, chances) = fit(UNEQUAL, encryption, rule=rule), pooled(UNEQUAL)
    assert not job.rejected
    assert job.status.round < 15
    assert numbers(job.odds, "coefficient") == pytest.approx(coefficients, abs=tolerance)
    assert numbers(job.odds, "standard_error") == pytest.approx(errors, rel=tolerance)
    low = np.exp(coefficients - 1.959964 * errors)
    assert numbers(job.odds, "low_95")[1:] == pytest.approx(low[1:], rel=tolerance)
    assert [row["term"] for row in job.odds][2:4] == ["per unit", "b vs =a"]

    predict(job.out, job.folder / "0.csv")
    predictions = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert numbers(predictions, "p_1") == pytest.approx(chances[:900], abs=10 * tolerance)


@pytest.mark.parametrize("rule", ["misconduct", "auto"])
@pytest.mark.parametrize(("encryption", "tolerance"), [("none", 1e-6), ("ckks", 1e-3)])
@pytest.mark.parametrize("files", ["ca-biomarkers/glore/*.csv", "edinburgh-mi/glore/*.csv"])
def test_published_sites_with_one_class_or_few_cases_get_the_pooled_fit(
    fit, files, encryption, tolerance, rule
):
    if not (paths := sorted(SHARED.glob(files))):
        pytest.skip(f"{files} is not beside this checkout")
    tables = [np.loadtxt(path, delimiter=",", skiprows=1).T for path in paths]
    sites = [{f"x{at}": column for at, column in enumerate(each[:-1])} | {"y": each[-1]} for each in tables]
    job = fit(sites, encryption, rule=rule)
    assert not job.rejected
    assert numbers(job.odds, "coefficient") == pytest.approx(pooled(sites)[0], abs=tolerance)


def test_a_column_that_only_one_site_fills_is_kept(fit):
    sites = [
        site | {"=rare": (np.arange(len(site["y"])) < 6 * (at == 1)) * 1} for at, site in enumerate(UNEQUAL)
    ]
    odds = fit(sites).odds
    assert odds[-1]["column"] == "'=rare"
    assert numbers(odds, "coefficient") == pytest.approx(pooled(sites)[0], abs=1e-6)


@pytest.mark.parametrize("encryption", ["none", "ckks"])
def test_a_redundant_column_gets_no_estimate_and_spoils_no_other(fit, encryption):
    *odds, last = fit([site | {"abstains": 1 - site["smoker"]} for site in UNEQUAL], encryption).odds
    assert (last["odds_ratio"], "follows from" in last["note"]) == ("", True)
    assert numbers(odds, "coefficient") == pytest.approx(pooled(UNEQUAL)[0], abs=1e-3)


@pytest.mark.parametrize(("encryption", "rounds"), [("none", 60), ("ckks", 20)])
def test_a_column_that_separates_the_classes_gets_no_estimate(fit, encryption, rounds):
    sites = [site | {"autopsy": site["y"] * (site["year"] % 5 == 0)} for site in UNEQUAL]
    job = fit(sites, encryption, rounds=rounds)
    *odds, last = job.odds
    assert not job.rejected
    assert (last["odds_ratio"], "separates" in last["note"]) == ("", True)
    rest = [{name: site[name][site["autopsy"] == 0] for name in UNEQUAL[0]} for site in sites]
    assert numbers(odds, "coefficient") == pytest.approx(pooled(rest)[0], abs=1e-3)


@pytest.mark.parametrize(("encryption", "rounds"), [("none", 60), ("ckks", 20)])
def test_complete_separation_gives_no_odds_ratio(fit, encryption, rounds):
    sites = [{"year": site["year"], "y": (site["year"] > 2008) * 1} for site in UNEQUAL]
    job = fit(sites, encryption, rounds=rounds)
    assert not job.rejected
    assert {(row["odds_ratio"], "separates" in row["note"]) for row in job.odds} == {("", True)}


def test_a_site_that_negates_its_sums_is_left_out_and_the_result_says_so(fit, monkeypatch):
    update = GloreLearner.update

    def negated_by_the_smallest(self, rows, clip, release):
        honest = update(self, rows, clip, release)
        return replace(honest, values=-honest.values) if len(rows) == 25 else honest

    monkeypatch.setattr(GloreLearner, "update", negated_by_the_smallest)
    job = fit(UNEQUAL)
    assert job.rejected[0] == {"site-3": Reason.INCONSISTENT}
    assert numbers(job.odds, "coefficient") == pytest.approx(pooled(UNEQUAL[:3])[0], abs=1e-6)
    assert "3 of the 4 sites" in job.odds[0]["note"]


@pytest.mark.parametrize("encryption", ["none", "ckks"])
def test_with_privacy_the_fit_is_near_and_has_no_intervals(fit, random, encryption):
    sites = [patients(rows, seed) for seed, rows in enumerate([3000, 2000, 1000, 300])]
    job = fit(sites, encryption, level="record", rounds=10)
    assert not job.rejected
    assert all(7 < site.epsilon <= 8 for site in job.status.clients.values())
    assert "exact only with" in " ".join(job.status.notes)
    assert {row["low_95"] for row in job.odds} == {""}
    found = {(row["column"], row["term"]): float(row["coefficient"]) for row in job.odds}
    assert (found["smoker", "per unit"], found["ward", "c vs =a"]) == pytest.approx((1, -1), abs=0.35)


def test_validation_data_gives_the_direction_of_the_pooled_gradient(federation):
    job = federation(UNEQUAL, model="glore")
    plan = job.survey().model_dump(mode="json")
    weights = job.job.initial_weights(plan)
    stepper, update = (
        job.job.stepper(plan, weights),
        job.trainers["site0"].train(plan, weights, job.spec.training, 1),
    )
    site = table.site_task(job.spec, Dataset(name="validation", path=str(job.folder / "site0.csv")))
    yardstick, width = Yardstick(site.learner(plan), site.rows), len(weights.parameters)
    descent = yardstick.descent(weights, stepper.size)
    assert (descent[:width], descent[width:].any()) == (pytest.approx(update.vector[:width]), False)
    assert yardstick.loss(stepper.step(weights, update.vector, 0.0, 1)) < yardstick.loss(weights) - 0.05


def test_anything_but_two_classes_is_refused(federation):
    for wrong in {"kind": "regression"}, {"classes": {"a": ["0"], "b": ["1"], "c": ["2"]}}:
        with pytest.raises(ValidationError, match="two classes"):
            TableTask(target="y", model="glore", **wrong)
    with pytest.raises(InputError, match=r"two classes.*task\.table\.classes"):
        federation([site | {"y": site["year"] % 3} for site in UNEQUAL], model="glore").survey()


@pytest.mark.parametrize("rule", ["median", "geometricMedian", "centeredClipping"])
def test_a_rule_that_only_lowers_weights_is_refused(rule):
    def spec(model):
        task = {"table": {"target": "y", "model": model}}
        return {"clients": {"selector": {}}, "dataset": "d", "task": task, "defense": {"rule": rule}}

    assert JobSpec.model_validate(spec("linear")).defense.rule == rule
    with pytest.raises(ValidationError, match="glore needs a rule that leaves sites out"):
        JobSpec.model_validate(spec("glore"))


def test_the_rule_reminder_is_refused_where_it_gives_no_sum():
    task = {"table": {"target": "y", "model": "glore"}}
    spec = {"clients": {"selector": {}}, "dataset": "d", "task": task, "defense": {"rule": "reminder"}}
    JobSpec.model_validate(spec)
    with pytest.raises(ValidationError, match="gives no sum"):
        JobSpec.model_validate(spec | {"privacy": {"encryption": "none"}})


@settings(derandomize=True, deadline=None)
@given(st.floats(0.1, 30), st.floats(-1e3, 1e3), st.floats(-8, 8), st.sampled_from([0.0, 1.0]))
def test_no_row_moves_the_private_sums_by_more_than_the_sensitivity(clip, value, logit, target):
    plan = Plan(
        model="glore",
        features=[Number(name="x", window=Window(low=-1, high=1), center=0, scale=1)],
        target=Classes(name="y", classes={"0": ["0"], "1": ["1"]}),
        column_order=None,
        missing=[],
        sites=1,
        typical_rows=1,
        notes=[],
    )
    learner = GloreLearner(plan, np.array([[value]]), np.array([target]))
    learner.load(Weights.of(np.array([logit, 0.0])))
    sums = learner.update(np.arange(1), clip, ExactRelease()).values
    assert np.linalg.norm(sums) <= sensitivity(clip) * (1 + 1e-12)
