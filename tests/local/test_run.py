"""The reminder command, with real processes."""

import csv
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import yaml
from sklearn.metrics import roc_auc_score

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "breast-cancer.yaml"
HEART = ROOT.parent / "shared" / "jobs" / "heart.yaml"


def edited(folder, source=EXAMPLE, job=None, site=None):
    *sites, federated = yaml.safe_load_all(source.read_text())
    federated["spec"] |= job or {}
    for client in sites if site else ():
        site(client["metadata"]["name"], client["spec"])
    path = folder / "manifest.yaml"
    path.write_text(yaml.safe_dump_all([*sites, federated]))
    return path


@pytest.mark.skipif(not HEART.exists(), reason="the heart-disease data is not beside the checkout")
def test_four_real_hospitals_train_a_model_that_predicts_withheld_rows(shell):
    withheld = []

    def withhold(name, spec):
        dataset = spec["datasets"][0]
        lines = (HEART.parent / dataset["path"]).read_text().splitlines(keepends=True)
        withheld.extend(lines[::5])
        dataset["path"] = f"{name}.data"
        (shell.folder / dataset["path"]).write_text("".join(line for i, line in enumerate(lines) if i % 5))

    assert shell.run(edited(shell.folder, HEART, site=withhold)).returncode == 0
    assert {site["state"] for site in shell.summary["clients"].values()} == {"Active"}
    (shell.folder / "withheld.data").write_text("".join(withheld))
    rows = csv.DictReader(io.StringIO(shell("predict", shell.out, shell.folder / "withheld.data").stdout))
    truth = [float(line.split(",")[-1]) > 0 for line in withheld]
    assert roc_auc_score(truth, [float(row["p_disease"]) for row in rows]) >= 0.85


def test_a_run_survives_killed_programs_leaves_none_behind_and_resumes(shell):
    job = {"training": {"rounds": 1000}, "privacy": {"differential": {"level": "none"}}}
    manifest = edited(shell.folder, job=job)
    first = shell.start("run", manifest, "--out", shell.out)
    shell.await_round(first, 2)
    programs = shell.programs()
    assert [os.getpgid(program.pid) for program in programs] == [first.pid] * 6
    assert "another run is using" in shell.run(manifest).stderr
    os.killpg(first.pid, signal.SIGINT)
    assert first.wait(120) == 130
    assert "Traceback" not in first.stderr.read()
    shell.assert_none_left()

    second = shell.start("run", manifest, "--out", shell.out)
    shell.await_round(second, 1)
    for program in shell.programs():
        if "reminder_runtime.client" not in " ".join(program.info["cmdline"]):
            program.kill()
    shell.await_round(second, shell.rounds_done() + 2)
    second.kill()
    shell.assert_none_left(patience=60)

    third = shell.start("run", manifest, "--out", shell.out)
    shell.await_round(third, 1)
    shell.programs()[0].parent().kill()
    assert third.wait(120) == 1
    assert "run the same command to resume" in third.stderr.read()
    shell.assert_none_left(patience=60)

    job["training"]["rounds"] = rounds = shell.rounds_done() + 3
    assert shell.run(edited(shell.folder, job=job)).returncode == 0
    assert [record["round"] for record in shell.summary["rounds"]] == list(range(1, rounds + 1))
    changed = shell.run(edited(shell.folder, job=job | {"privacy": {}}))
    assert "privacy cannot change" in changed.stderr


TASK = """
import contextlib, random, ssl, sys, numpy.random, psutil, torch
from reminder_runtime import Task

def say(*words):
    sys.stdout.write(" ".join(map(str, words)) + "\\n")

say("drew", random.random(), numpy.random.rand(), torch.rand(1, dtype=float).item(), ssl.RAND_bytes(8).hex())

class Mine(Task):
    def model(self):
        return torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.BatchNorm1d(8), torch.nn.Linear(8, 2))

    def dataset(self, path):
        for process in psutil.Process().parent().parent().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                has_torch = any("libtorch" in mapped.path for mapped in process.memory_maps())
                say(" ".join(process.cmdline()).partition(" ")[0], "has torch:", has_torch)
        if path.endswith("4"):
            raise ValueError("row of " + "patient Doe")
        inputs = torch.randn(400, 4, generator=torch.Generator().manual_seed(int(path[-1])))
        return torch.utils.data.TensorDataset(inputs, (inputs[:, 0] > 0).long())
"""


def test_a_python_task_trains_and_one_sites_exception_is_shown_with_its_name(shell):
    def own_data(name, spec):
        (shell.folder / name).touch()
        spec.update(datasets=[{"name": "biopsies", "path": name}], policy={"allowCustomCode": True})

    (shell.folder / "mine.py").write_text(TASK)
    job = {
        "task": {"python": {"entrypoint": "mine:Mine"}},
        "training": {"rounds": 3},
        "privacy": {"differential": {"level": "none"}},
    }
    result = shell.run(edited(shell.folder, job=job, site=own_data))
    assert result.returncode == 0, result.stderr
    assert "The log of site hospital-4" in result.stdout
    assert "ValueError: row of patient Doe" in result.stdout
    assert not any(b"patient Doe" in path.read_bytes() for path in shell.out.rglob("*") if path.is_file())
    assert shell.summary["clients"]["hospital-4"]["state"] == "Excluded"
    assert shell.summary["metrics"]["accuracy"] > 0.9

    lines = [line for log in shell.folder.rglob("*.log") for line in log.read_text().splitlines()]
    drawn = [value for line in lines if line.startswith("drew") for value in line.split()[1:]]
    assert len(set(drawn)) == len(drawn) == 5 * 4
    assert {line for line in lines if line.startswith("reminder_runtime.") and "has torch" in line} == {
        "reminder_runtime.aggregator has torch: False",
        "reminder_runtime.keyholder has torch: True",
        "reminder_runtime.client has torch: True",
    }

    state = safetensors.torch.load_file(shell.out / "model.safetensors")
    assert state["1.num_batches_tracked"].dtype == torch.int64
    assert np.all(state["1.running_var"].numpy() > 0)


def test_a_failed_job_says_why_and_its_folder_takes_the_corrected_manifest(shell):
    quick = {"training": {"rounds": 1}, "privacy": {"differential": {"level": "none"}}}
    result = shell.run(edited(shell.folder, job=quick | {"task": {"table": {"target": "targte"}}}))
    assert result.returncode == 1
    assert "hospital-1" in result.stderr
    assert "'target'" in result.stderr
    assert shell.summary["phase"] == "Failed"
    shell.assert_none_left()
    assert shell.run(edited(shell.folder, job=quick)).returncode == 0


@pytest.mark.parametrize(
    ("job", "site", "expected"),
    [
        ({"trainig": {}}, None, "did you mean training?"),
        (
            {"privacy": {"minContributors": 5}},
            None,
            "matches 4 EdgeClients, and privacy.minContributors needs 5",
        ),
        ({"privacy": {"encryption": "none"}}, None, "policy.allowUnencrypted"),
        ({"task": {"python": {"entrypoint": "a:B"}}}, None, "policy.allowCustomCode"),
        ({"dataset": "other"}, None, "no dataset named other, only biopsies"),
        (
            {},
            lambda _, spec: spec.update(datasets=[{"name": "biopsies", "path": "x.csv"}]),
            "x.csv does not exist",
        ),
    ],
)
def test_what_cannot_work_is_refused_before_anything_starts(shell, job, site, expected):
    result = shell.run(edited(shell.folder, job=job, site=site))
    assert result.returncode == 1
    assert expected in result.stderr
    assert "Traceback" not in result.stderr
    assert not shell.out.exists()


def test_a_folder_with_someone_elses_model_is_left_alone(shell):
    shell.out.mkdir()
    (shell.out / "model.safetensors").write_text("precious")
    assert "choose another --out" in shell.run(EXAMPLE).stderr
    assert [path.read_text() for path in shell.out.iterdir()] == ["precious"]


def test_help_imports_nothing_heavy():
    probe = "import sys, reminder_runtime.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pydantic", "torch", "duckdb", "rich", "asyncio"} & set(loaded.split())


def test_a_run_with_two_replicas_outlives_each_of_them(shell):
    job = {
        "training": {"rounds": 15},
        "privacy": {"differential": {"level": "none"}},
        "aggregator": {"replicas": 2},
    }
    process = shell.start("run", edited(shell.folder, job=job), "--out", shell.out)
    for index in 0, 1:
        shell.await_round(process, 2 + 3 * index)
        [victim] = [
            each for each in shell.programs() if f"aggregator-{index}" in "".join(each.info["cmdline"])
        ]
        victim.kill()
    assert process.communicate(timeout=200)[1] == ""
    assert shell.summary["phase"] == "Succeeded"
    assert [record["round"] for record in shell.summary["rounds"]] == list(range(1, 16))
    shell.assert_none_left()
