import csv
import json
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from reminder_runtime.cli.main import app
from reminder_runtime.errors import InputError

EXAMPLE = Path(__file__).parents[2] / "examples" / "breast-cancer.yaml"
TASK = """
import torch
from reminder_runtime import Task

class Signs(Task):
    def model(self):
        return torch.nn.Linear(4, 2)

    def dataset(self, path):
        inputs = torch.randn(200, 4, generator=torch.Generator().manual_seed(0))
        return torch.utils.data.TensorDataset(inputs, (inputs[:, 0] > 0).long())
"""


def simulate(flags, manifest=EXAMPLE):
    result = CliRunner().invoke(app, ["simulate", str(manifest), *flags.split()], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def edited(folder, job, **dataset):
    *sites, last = yaml.safe_load_all(EXAMPLE.read_text())
    last["spec"] |= {"privacy": {"differential": {"level": "none"}}} | job
    for site in sites if dataset else ():
        site["spec"] = {"datasets": [{"name": "biopsies", **dataset}], "policy": {"allowCustomCode": True}}
    (folder / "job.yaml").write_text(yaml.safe_dump_all([*sites, last]))
    return folder / "job.yaml"


def rows_in(folder):
    return list(csv.DictReader((folder / "results.csv").read_text().splitlines()))


def test_a_sweep_writes_a_table_a_csv_file_and_plots_alike_on_one_core_and_two(tmp_path, monkeypatch):
    monkeypatch.setenv("REMINDER_HOME", str(tmp_path / "home"))
    manifest = edited(tmp_path, {"task": {"table": {"target": "target"}}}, sample={"name": "iris"})
    flags = (
        "--clients 8 --partition iid --partition dirichlet:0.5 --attack scale --attack backdoor "
        "--attackers 1 --attackers 25% --rule auto --rule fedavg --seed 1 --seed 2 --rounds 4"
    )
    shown = simulate(f"{flags} --processes 2 --out {tmp_path / 'two'}", manifest)
    assert shown.startswith(simulate(f"{flags} --processes 1", manifest))
    assert all(word in shown for word in ("accuracy", "gap", "F1 site", "false alarms", "dirichlet:0.5"))
    rows = rows_in(tmp_path / "two")
    assert len(rows) == 32
    assert {row["attackers"] for row in rows} == {"1", "2"}
    assert all(bool(row["backdoor"]) == (row["attack"] == "backdoor") for row in rows)
    assert all(
        float(row["f1_update"]) > 0.8 for row in rows if (row["attack"], row["rule"]) == ("scale", "auto")
    )
    assert all((tmp_path / "two" / name).read_bytes()[1:4] == b"PNG" for name in ("gaps.png", "curves.png"))
    assert not (tmp_path / "home").exists()


def test_a_rule_whose_assumptions_break_is_reported_under_the_table(tmp_path):
    shown = simulate(
        "--rule krum --attack signflip --attackers hospital-2 --attackers 2 --seed 0", edited(tmp_path, {})
    )
    assert "\nhospital-2  signflip  krum" in shown
    assert "\n2, signflip, krum: 1 of 1 runs ended early. UnsuitableRule" in shown


def test_a_privacy_sweep_plots_and_recommends_what_a_manifest_accepts(tmp_path):
    flags = (
        "--mechanism record --mechanism keyholder --mechanism site-laplace "
        "--epsilon 4 --rule auto --rule median --rounds 4 --seed 0 --within 10"
    )
    shown = simulate(f"{flags} --out {tmp_path}")
    assert "Skipped. With keyholder, this job cannot have --rule median" in shown
    assert "an exact survey stood in" in shown
    assert all(
        (tmp_path / f"{name}.png").read_bytes()[1:4] == b"PNG" for name in ("correlation", "membership")
    )

    found = json.loads(simulate(f"{flags} --json"))
    runs = {run["mechanism"]: run for run in found["runs"] if run["rule"] == "auto"}
    assert len(found["runs"]) == len(rows_in(tmp_path)) == 7
    assert runs["site-laplace"]["correlation"] < runs["record"]["correlation"] < runs["none"]["correlation"]
    assert runs["keyholder"]["correlation"] is None
    assert runs["keyholder"]["score"] != runs["none"]["score"]

    pasted = yaml.safe_load(shown[shown.index("spec:") : shown.index("Wrote")])["spec"]
    assert pasted == found["recommendation"]["spec"]
    assert "echanism record, epsilon 4." in simulate("--attack none --rounds 1", edited(tmp_path, pasted))


def test_a_setting_that_a_sites_budget_does_not_admit_is_not_recommended(tmp_path):
    manifest = edited(tmp_path, {}, sample={"name": "breast-cancer"}, budget={"epsilon": 1})
    shown = simulate("--epsilon 4 --rule auto --rounds 2 --seed 0", manifest)
    assert "budget of hospital-1" in shown
    assert "No recommendation." in shown


def test_a_python_task_runs_on_its_own_sites(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "signs_task.py").write_text(TASK)
    job = {
        "task": {"python": {"entrypoint": "signs_task:Signs"}},
        "training": {"learningRate": 0.5, "rounds": 4},
    }
    manifest = edited(tmp_path, job, path=".")
    [line] = (
        line
        for line in simulate("--attack noise --rule auto --seed 0", manifest).splitlines()
        if "auto" in line
    )
    assert float(line.split()[3]) > 85
    for flags in ("--clients 8", "--attack labelflip"):
        with pytest.raises(InputError, match="table task"):
            simulate(f"{flags} --seed 0", manifest)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--rule multikrum", "Did you mean multiKrum"),
        ("--rule krum --as-deployed", "cannot have --rule krum: krum reveals"),
        ("--attack sign-flip", "Did you mean signflip"),
        ("--attack alie+loud", r"only \+jitter and \+onoff"),
        ("--partition dirichlet", "such as dirichlet:0.5"),
        ("--partition dirichlet:0", "such as dirichlet:0.5"),
        ("--partition sites --clients 8", "keeps the sites as they are"),
        ("--clients 0", "--clients is 1 to 1000"),
        ("--clients 100", "use at most 56 clients"),
        ("--clients 2", "privacy.minContributors is 3"),
        ("--attackers 0.2", "a percentage such as 20%"),
        ("--attackers 100%", "leaves none of 4 clients honest"),
        ("--sampled 50", "such as 0.5"),
        ("--momentum nan", "less than 1"),
        ("--imbalance 0.5", "--imbalance is 1 to"),
        ("--seed -1", "0 or more"),
        ("--mechanism laplace", "Did you mean site-laplace"),
        ("--epsilon 0", "use --mechanism none"),
        ("--epsilon nan", "--epsilon is above 0"),
        ("--privacy --within -1", "--within is 0 to 100"),
        ("--privacy --rule krum", "cannot have --rule krum: krum reveals"),
        ("--epsilon 1 --clients 100", "use at most 56 clients"),
    ],
)
def test_a_bad_flag_gets_its_cause_and_remedy(flags, message):
    with pytest.raises(InputError, match=message):
        simulate(flags)


def test_a_file_in_place_of_the_folder_is_refused_and_kept(tmp_path):
    (file := tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="give a folder"):
        simulate(f"--out {file}")
    assert file.read_text() == "mine"
