"""What each release stored still opens, and still means the same."""

import json

import numpy as np
import pytest
import yaml

from reminder_operator.resources import Job, Site
from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.read import ReadOptions
from reminder_runtime.audit.ledger import LEDGER_FILE
from reminder_runtime.audit.signers import fingerprints
from reminder_runtime.audit.verify import verify
from reminder_runtime.crypto.signing import digest
from reminder_runtime.errors import BudgetExhaustedError
from reminder_runtime.keyholder.checkpoint import load_state
from reminder_runtime.local.home import Home
from reminder_runtime.metrics.figures import Figures
from reminder_runtime.privacy.cap import Cap, Cost
from reminder_runtime.privacy.spend import Spend
from reminder_runtime.report.page import render
from reminder_runtime.report.results import Results
from reminder_runtime.tasks.table.prediction import Predictor
from tests.formats.programs import SITES, run, site_folder


def audit(samples, job, authorities):
    receipts = [site_folder(samples, job, site) / "receipts.jsonl" for site in SITES]
    return verify(samples / job, authorities=authorities, receipts=receipts)


def authority(samples):
    return fingerprints([str(samples / "home/ca.crt")])


def add_a_round(samples, job):
    """The samples hold no key, so the job goes on under a new CA."""
    before, first = load_state(samples / job).status.round, authority(samples)
    marker, manifest = samples / job / "state/run.json", samples / f"{job}.yaml"
    new = digest(Home(samples / "home").authority.certificate_pem)
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"authority": new}))
    resource, ledger = yaml.safe_load(manifest.read_text()), (samples / job / LEDGER_FILE).read_bytes()
    resource["spec"]["training"]["rounds"] = before + 1
    manifest.write_text(yaml.safe_dump(resource))

    run(samples, job)

    found = audit(samples, job, first + authority(samples))
    assert (found.problem, found.ending, found.rounds) == (None, "Succeeded", before + 1)
    assert (samples / job / LEDGER_FILE).read_bytes().startswith(ledger)


def test_a_finished_job_verifies_and_gets_its_report(samples):
    found = audit(samples, "finished", authority(samples))
    assert (found.problem, found.ending, found.rounds, found.unwitnessed) == (None, "Succeeded", 2, [])
    assert {"model.safetensors", "preprocessing.json", "quality.json", "summary.json"} <= set(found.files)
    results = Results.read(samples / "finished")
    assert results.profile
    assert "petal length (cm)" in render(results)


def test_the_models_predict_what_they_did(samples):
    own = site_folder(samples, "personal") / "models/final"
    for job, folder in (("finished", samples / "finished"), ("personal", own)):
        predictor = Predictor(folder)
        with (samples / "now.csv").open("w") as now:
            predictor.write(predictor.outputs(predictor.read(samples / "east.csv", ReadOptions())), now)
        now, then = (
            np.loadtxt(samples / name, delimiter=",", skiprows=1, usecols=(1, 2, 3))
            for name in ("now.csv", f"{job}-predictions.csv")
        )
        assert now == pytest.approx(then, abs=1e-4)


def test_the_cap_still_counts_the_spend_and_the_reservation(samples):
    spent = Spend.read(site_folder(samples, "finished") / "spend.json").cost().epsilon
    told = json.loads((samples / "finished/summary.json").read_text())["clients"][SITES[0]]["epsilon"]
    assert spent == pytest.approx(told, rel=1e-3)
    reserved = yaml.safe_load((samples / "interrupted.yaml").read_text())["spec"]["privacy"]["differential"]
    dataset = Dataset(name="iris", path="x", budget={"epsilon": spent + reserved["epsilon"] + 1})
    cap = Cap(site_folder(samples, "finished").parents[1], dataset, "another")
    with pytest.raises(BudgetExhaustedError):
        cap.reserve(Cost(epsilon=1.1, delta=0))
    cap.reserve(Cost(epsilon=0.9, delta=0))


def test_an_interrupted_job_goes_on_with_its_spend_and_its_split(samples):
    folder = site_folder(samples, "interrupted")
    before, split = Spend.read(folder / "spend.json"), (folder / "split.json").read_bytes()
    add_a_round(samples, "interrupted")
    after = Spend.read(folder / "spend.json")
    assert after.runs[0].noise_multiplier == before.runs[0].noise_multiplier
    assert after.training_epsilon() >= before.training_epsilon() > 0
    assert after.survey_precision == before.survey_precision
    assert (folder / "split.json").read_bytes() == split


def test_a_job_with_local_layers_and_groups_takes_another_round(samples):
    add_a_round(samples, "personal")


@pytest.mark.parametrize("name", ["resources.yaml", "cluster-resources.yaml"])
def test_the_operator_reads_the_stored_resources(samples, name):
    bodies = list(yaml.safe_load_all((samples / name).read_text()))
    jobs = [Job(body) for body in bodies if body["kind"] == "FederatedJob"]
    sites = [Site(body) for body in bodies if body["kind"] == "EdgeClient"]
    job = next(job for job in jobs if job.status.holds("Complete"))
    assert Figures.parse(job.status.figures).round == job.status.round > 0
    assert any(site.status.key_fingerprint for site in sites)
    for resource in jobs + sites:
        assert resource.spec
        # The operator passes over a status field that it does not know, and would so lose it.
        assert type(resource.status).model_validate(resource.body["status"]) == resource.status
