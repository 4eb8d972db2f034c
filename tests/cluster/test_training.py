"""From kubectl apply to a model."""

import csv
import io
import json

import safetensors.numpy
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

from reminder_runtime.api import labels
from tests.cluster.kube import ROOT, condition, image, name_of, resource, run, until
from tests.cluster.study import NO_NOISE, REMINDER, Job, on_volume, site

TASK = """
import numpy as np
import torch
from reminder_runtime import Task

class Signs(Task):
    def model(self):
        return torch.nn.Linear(4, 2)

    def dataset(self, path):
        print("threads:", torch.get_num_threads(), flush=True)
        x = torch.tensor(np.load(path))
        return torch.utils.data.TensorDataset(x, (x[:, 0] > 0).long())

class WideSigns(Signs):
    def model(self):
        layers = torch.nn.Linear(4, 256), torch.nn.Linear(256, 256), torch.nn.Linear(256, 2)
        return torch.nn.Sequential(*layers)
"""
WRITE_ROWS = """
import os, sys, numpy as np
for seed, name in enumerate(sys.argv[1:], len(os.listdir("/data"))):
    np.save("/data/partial.npy", np.random.default_rng(seed).normal(size=(300, 4)))
    os.rename("/data/partial.npy", f"/data/{name}.npy")
"""


def scheduled(job, count):
    pods = [pod for pod in job.pods() if pod["spec"].get("nodeName")]
    assert len(pods) == count
    return pods


def test_the_example_trains_across_nodes_and_its_model_predicts(kubectl, tmp_path):
    kubectl("apply", "-f", ROOT / "examples" / "breast-cancer.yaml")
    job = Job(kubectl, "breast-cancer")
    pods = until(lambda: scheduled(job, 6))
    assert len({pod["spec"]["nodeName"] for pod in pods}) > 1
    assert all(pod["spec"]["automountServiceAccountToken"] is False for pod in pods)
    assert [service["spec"]["ports"][0]["port"] for service in job.children("services")] == [8443, 8443]
    assert job.children("networkpolicies")

    kubectl("wait", "--for=condition=Complete", "federatedjob/breast-cancer", "--timeout=180s")
    job.await_condition("Complete")
    header, row = (line.split() for line in kubectl("get", "federatedjobs").splitlines())
    assert header == ["NAME", "PHASE", "ROUND", "CLIENTS", "METRIC", "EPSILON", "AGE"]
    assert row[:4] == ["breast-cancer", "Succeeded", "20", "4/4"]
    assert 7 < job.status["epsilon"] <= 8
    until(lambda: all(7 < found["status"].get("epsilon", 0) <= 8 for found in kubectl.list("edgeclients")))
    until(lambda: "Succeeded" in job.event_reasons())
    until(lambda: not job.pods())

    results = job.fetch(tmp_path / "out")
    results.assert_each_round_applied_once()
    assert [len(record["accepted"]) for record in results.rounds] == [4] * 20
    data = load_breast_cancer()
    with (tmp_path / "biopsies.csv").open("w", newline="") as file:
        csv.writer(file).writerows([data.feature_names, *data.data])
    rows = csv.DictReader(io.StringIO(run(REMINDER, "predict", tmp_path / "out", tmp_path / "biopsies.csv")))
    assert roc_auc_score(data.target, [float(row["p_benign"]) for row in rows]) > 0.9


def data_loader(kubectl, claim):
    """A pod that can write to a new claim."""
    request = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "100Mi"}}}
    container = {
        "name": "loader",
        "image": image("runtime"),
        "imagePullPolicy": "Never",
        "command": ["sleep", "infinity"],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    user = {"runAsNonRoot": True, "runAsUser": 1234, "fsGroup": 1234}
    spec = {
        "containers": [container],
        "securityContext": user | {"seccompProfile": {"type": "RuntimeDefault"}},
        "terminationGracePeriodSeconds": 0,
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}],
    }
    pod = resource("v1", "Pod", "loader", spec=spec)
    kubectl.apply(resource("v1", "PersistentVolumeClaim", claim, spec=request), pod)
    kubectl("wait", "--for=condition=Ready", "pod/loader", "--timeout=90s")
    return pod


def test_a_python_task_waits_for_a_file_on_a_claim_and_runs_only_where_allowed(kubectl, tmp_path):
    loader = data_loader(kubectl, "records")
    kubectl.python(loader, WRITE_ROWS, "a", "b")
    claim = {"persistentVolumeClaim": {"claimName": "records"}}
    one_core = {"requests": {"cpu": "50m"}, "limits": {"cpu": "1"}}
    consenting = {"policy": {"allowCustomCode": True}, "placement": {"resources": one_core}}
    kubectl.apply(
        resource("v1", "ConfigMap", "code", data={"signs.py": TASK}),
        *(site(name, datasets=on_volume(f"{name}.npy", **claim), **consenting) for name in "abc"),
        site("wary", datasets=on_volume("a.npy", **claim)),
    )
    task = {"python": {"entrypoint": "signs:Signs", "configMap": {"name": "code"}}}
    job = Job.start(kubectl, task=task, training={"rounds": 5}, privacy=NO_NOISE)

    assert "allowCustomCode" in job.await_site("wary", reason="Refused")["message"]
    job.await_site("c", state="Excluded", reason="BadInput")
    job.await_condition("Progressing", "False", saying="c: Cannot read /data/c.npy: No such file")
    assert condition(job.get(), "SitesReady")["status"] == "False"
    assert {pod["metadata"]["labels"][labels.SITE] for pod in job.pods("client")} == {"a", "b", "c"}
    client = job.pod(site="a")
    assert "threads: 1\n" in kubectl("logs", name_of(client))
    [data] = [v["name"] for v in client["spec"]["volumes"] if '"records"' in json.dumps(v)]
    [mount] = [m for m in client["spec"]["containers"][0]["volumeMounts"] if m["name"] == data]
    assert mount["readOnly"]

    kubectl.python(loader, WRITE_ROWS, "c")
    job.await_condition("Complete")
    results = job.fetch(tmp_path)
    assert [record["accepted"] for record in results.rounds] == [["a", "b", "c"]] * 5
    assert results.summary["metrics"]["accuracy"] > 0.8
    assert safetensors.numpy.load_file(tmp_path / "model.safetensors")["weight"].shape == (2, 4)


def test_a_wide_model_trains_under_masking_on_two_replicas(kubectl, tmp_path):
    kubectl.python(data_loader(kubectl, "records"), WRITE_ROWS, *"abcd")
    claim = {"persistentVolumeClaim": {"claimName": "records"}}
    kubectl.apply(
        resource("v1", "ConfigMap", "code", data={"signs.py": TASK}),
        *(
            site(name, datasets=on_volume(f"{name}.npy", **claim), policy={"allowCustomCode": True})
            for name in "abcd"
        ),
    )
    job = Job.start(
        kubectl,
        task={"python": {"entrypoint": "signs:WideSigns", "configMap": {"name": "code"}}},
        training={"rounds": 5},
        privacy=NO_NOISE | {"encryption": "masking"},
        aggregator={"replicas": 2},
    )
    job.await_condition("Complete", seconds=180)
    results = job.fetch(tmp_path)
    results.assert_each_round_applied_once()
    assert results.summary["metrics"]["accuracy"] > 0.8
