"""The real API server and the models give one verdict on each manifest, and read it alike."""

import json
import subprocess
from pathlib import Path

import pytest

from reminder_runtime.api.manifests import load_manifests
from reminder_runtime.api.report import PillarWeights
from reminder_runtime.errors import InputError

pytestmark = pytest.mark.usefixtures("release")

EXAMPLES = Path(__file__).parents[2] / "examples"


def manifest(kind, spec, metadata="{name: a}"):
    return f"apiVersion: fl.reminder.dev/v1alpha1\nkind: {kind}\nmetadata: {metadata}\nspec: {{{spec}}}\n"


def job(more="", task="table: {target: t}", selector="", dataset="d", **rest):
    spec = f"clients: {{selector: {{{selector}}}}}, dataset: {dataset}, task: {{{task}}}, {more}"
    return manifest("FederatedJob", spec, **rest)


def table(fields):
    return job(task=f"table: {{target: t, {fields}}}")


def params(value):
    return job(task=f"python: {{entrypoint: 'm:T', params: {value}}}")


def site(more="", dataset="path: f", **rest):
    return manifest("EdgeClient", f"datasets: [{{name: d, {dataset}}}], {more}", **rest)


def placed(fields):
    return site(f"placement: {{{fields}}}")


# Each manifest, with the field that its refusal must name, or None if it is good.
CASES = [
    (job(), None),
    (site(), None),
    (job(metadata=f"{{name: {'a' * 63}}}"), None),
    (job(metadata=f"{{name: {'a' * 64}}}"), "metadata.name"),
    (site(metadata="{name: a.b}"), "metadata.name"),
    (site(metadata="{name: a, labels: {study: two words}}"), "metadata.labels"),
    (site(metadata="{name: a, labels: {example.org/since: 2024-01-31}}"), None),
    (job("trainig: {}"), "spec.trainig"),
    (job("quality: {a: 1}"), "spec.quality.a"),
    (job(dataset="2024"), "spec.dataset"),
    (job("suspend: yes, training: {rounds: 1e3, learningRate: 1, roundTimeout: 1h30m}"), None),
    (job("suspend: 'true'"), "spec.suspend"),
    (job("training: {rounds: '20'}"), "spec.training.rounds"),
    (job("training: {rounds: 2.5}"), "spec.training.rounds"),
    (job("training: {rounds: 0}"), "spec.training.rounds"),
    (job("training: {roundTimeout: 0s}"), "spec.training.roundTimeout"),
    (job("training: {roundTimeout: 60}"), "spec.training.roundTimeout"),
    (job("privacy: {differential: {delta: 1e-5}}"), None),
    (job("privacy: {differential: {delta: 1}}"), "spec.privacy.differential.delta"),
    (job("privacy: {differential: {epsilon: 0}}"), "spec.privacy.differential.epsilon"),
    (job("privacy: {encryption: off}"), "spec.privacy.encryption"),
    (job("image: ''"), "spec.image"),
    (job("aggregator: {replicas: 3, nodePools: [east, west]}"), None),
    (job("aggregator: {nodePools: [east, west]}"), "spec.aggregator"),
    (job("aggregator: {nodePools: [east], placement: {nodePool: west}}"), "spec.aggregator"),
    (job("defense: {lifted: {a: 3}, validation: {path: v.csv}}"), None),
    (job("defense: {rule: caf, attackers: 1}"), None),
    (job("defense: {rule: caf}"), "spec.defense"),
    (job("defense: {attackers: 1}"), "spec.defense"),
    (job("defense: {rule: misconduct, beta: 0.5}"), None),
    (job("defense: {rule: krum, attackers: 1}"), "spec"),
    (job("defense: {rule: krum, attackers: 1}, privacy: {minContributors: 1}"), None),
    (job(task="table: {target: t, model: glore}"), None),
    (job("defense: {rule: median}", task="table: {target: t, model: glore}"), "spec"),
    (job("privacy: {differential: {level: site, noisedBy: keyholder, mechanism: laplace}}"), None),
    (job("privacy: {differential: {mechanism: laplace}}"), "spec.privacy.differential"),
    (job("privacy: {differential: {level: site, noisedBy: keyholder}}, defense: {rule: median}"), "spec"),
    (job("privacy: {differential: {level: site}}", task="table: {target: t, model: glore}"), "spec"),
    (job("training: {split: {groupColumn: patient, timeColumn: 3}}"), None),
    (job("training: {split: {timeColumn: day}}", task="python: {entrypoint: 'm:T'}"), "spec"),
    (job("quality: {tolerances: {balance: 0.5}, weights: {a: 2}, features: {keep: 3}}"), None),
    (job("quality: {tolerances: {balance: 2}}"), "spec.quality.tolerances.balance"),
    (job("quality: {recent: {column: day, since: 2024-01-31}}"), None),
    (job("quality: {recent: {column: day, since: lately}}"), "spec.quality.recent.since"),
    (job("quality: {rules: {missing: knn, columns: {a: {outliers: dropRow}}}}"), None),
    (job("report: {protectedColumn: sex, weights: {privacy: 2, fairness: 0}}"), None),
    (job("report: {protectedColumn: sex}", task="table: {target: t, kind: regression}"), "spec"),
    (job(f"report: {{weights: {dict.fromkeys(PillarWeights.model_fields, 0)}}}"), "spec.report.weights"),
    (table("model: similarity"), None),
    (table("model: similarity, kind: regression"), "spec.task.table"),
    (table("columns: {a: {min: 0, mean: 1, deviation: 0.5, max: 2}}"), None),
    (table("columns: {a: {mean: 1}}"), "spec.task.table.columns"),
    (table("columns: {a: {mean: 3, deviation: 1, max: 2}}"), "spec.task.table.columns"),
    (job(task=""), "spec.task"),
    (job(task="table: {target: t}, python: {entrypoint: 'm:T'}"), "spec.task"),
    (job(task="table: {target: 14}"), None),
    (job(task="table: {target: [t]}"), "spec.task.table.target"),
    (job(task="table: {target: {}}"), "spec.task.table.target"),
    (job(selector="matchLabels: {year: 2024}"), "matchLabels.year"),
    (job(selector="matchExpressions: [{key: k, operator: Exists}]"), None),
    (job(selector="matchExpressions: [{key: k, operator: In}]"), "matchExpressions[0]"),
    (job(selector="matchExpressions: [{key: k, operator: Exists, values: [a]}]"), "matchExpressions[0]"),
    (table("classes: {a: [0], b: [1.0, -9.5, 1e3, '01', 09, 0x1F, 0o17, 2024-01-31, 12:30]}"), None),
    (table("classes: {0: [a], 1: [b]}"), None),
    (table("classes: {a: [yes], b: [c]}"), "classes.a[0]"),
    (table("classes: {a: [], b: [c]}"), "classes.a"),
    (table("classes: {a: [b]}"), "classes"),
    (table("classes: {a: [0], b: [1]}, positive: a"), None),
    (table("classes: {a: [0], b: [1]}, positive: c"), "positive"),
    (table("classes: {a: [0], b: [1]}, kind: regression"), "classes"),
    (table(f"exclude: [{'x' * 1025}]"), "exclude[0]"),
    (table("columns: {a: {min: 0, max: 0.5}, b: {categories: [1, x]}, c: {type: number}}"), None),
    (table("columns: {a: {min: 1, max: 1}}"), "spec.task.table.columns"),
    (table("columns: {a: {min: 1, categories: [x]}}"), "spec.task.table.columns"),
    (table("columns: {a: {max: 1, type: category}}"), "spec.task.table.columns"),
    (table(f"columns: {{{', '.join(f'c{i}: {{min: 0, max: 1}}' for i in range(5000))}}}"), None),
    (params("{rate: 1e-3, since: 2024-01-31, deep: true, layers: [[1, 2.5], {a: b}], empty: {}}"), None),
    (params("{a: {b: [{c: [{d: 1}]}]}}"), None),
    (params("{'n': 3}"), None),
    (params("{off: 3}"), "spec.task.python"),
    (params("{'true': 3}"), "spec.task.python"),
    (job(task="python: {entrypoint: 'm:T'}"), None),
    (params("{a: {b: [{c: [{d: [1]}]}]}}"), "spec.task.python.params"),
    (params(f"{{a: {'x' * 140_000}}}"), "spec.task.python.params"),
    (site(dataset=""), "spec.datasets[0]"),
    (site(dataset="path: f, sample: {name: iris}"), "spec.datasets[0]"),
    (site(dataset="path: f}, {name: d, path: g"), "spec.datasets"),
    (site(dataset="sample: {name: iris, part: 2, of: 2}"), None),
    (site(dataset="sample: {name: iris, part: 2}"), "spec.datasets[0].sample"),
    (site(dataset="path: f, volume: {persistentVolumeClaim: {claimName: c}}, budget: {epsilon: 20}"), None),
    (site(dataset="path: f, volume: {group: 5}"), "spec.datasets[0].volume"),
    (site(dataset='path: f, read: {columns: [a, 1], missing: [-9, -999.9], delimiter: "\\t"}'), None),
    (site(dataset="path: f, read: {delimiter: ab}"), "read.delimiter"),
    (manifest("EdgeClient", "external: {}"), None),
    (manifest("EdgeClient", "keyRotation: 1h"), "spec"),
    (site("external: {keyholders: [{job: heart}]}"), None),
    (job("aggregator: {expose: {type: NodePort, port: 30001, endpoint: '[::1]:443'}}"), None),
    (job("aggregator: {expose: {type: NodePort, endpoint: 'https://a.org'}}"), "expose.endpoint"),
    (job("aggregator: {expose: {type: Ingress, port: 443}}"), "aggregator.expose"),
    (site("keyRotation: 10s"), None),
    (site("keyRotation: 999999h999999m99999999s"), None),
    (site("keyRotation: 9s"), "keyRotation"),
    (site("keyRotation: 30d"), "keyRotation"),
    (placed("nodePool: hospital-a, arch: arm64, gpus: 1"), None),
    (placed("nodePool: hospital a"), "nodePool"),
    (placed("resources: {requests: {cpu: 0.5, memory: 1Gi}, limits: {cpu: 2, memory: 2e9}}"), None),
    (placed("resources: {limits: {memory: 2GB}}"), "limits.memory"),
    (placed("resources: {limits: {cpu: -1}}"), "limits.cpu"),
    (placed("resources: {claims: []}"), "resources.claims"),
    (placed("tolerations: [{operator: Exists}, {key: k, effect: NoExecute, tolerationSeconds: 5}]"), None),
    (placed("tolerations: [{value: v}]"), "tolerations[0]"),
    (placed("tolerations: [{key: k, operator: Exists, value: v}]"), "tolerations[0]"),
    (placed("tolerations: [{key: k, tolerationSeconds: 5}]"), "tolerations[0]"),
    (
        placed("affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}"),
        None,
    ),
    (placed("affinity: {nodeAfinity: {}}"), "affinity.nodeAfinity"),
]


def kubectl(namespace, *arguments, given=None):
    command = ["kubectl", "-n", namespace, *arguments]
    return subprocess.run(command, input=given, capture_output=True, text=True, timeout=60, check=False)


def submit(namespace, text):
    return kubectl(namespace, "apply", "--dry-run=server", "-o", "json", "-f", "-", given=text)


def load(folder, text):
    (folder / "a.yaml").write_text(text)
    return [loaded.resource for loaded in load_manifests([folder / "a.yaml"])]


def disagreement(namespace, folder, text, field):
    answer = submit(namespace, text)
    try:
        [local] = load(folder, text)
    except InputError as error:
        if field and answer.returncode and field in answer.stderr and field in str(error):
            return None
        return f"the models say: {error}; the server says: {answer.stderr[-500:]}"
    if field or answer.returncode:
        return f"the models accept it; the server says: {answer.stderr[-500:]}"
    stored = type(local.spec).model_validate(json.loads(answer.stdout)["spec"])
    return None if stored == local.spec else f"stored as {stored}, not {local.spec}"


def test_the_server_and_the_models_agree(namespace, tmp_path):
    found = [(text[-200:], disagreement(namespace, tmp_path, text, field)) for text, field in CASES]
    assert not any(why for _, why in found), "\n".join(f"{text}  {why}" for text, why in found if why)


def test_the_examples_are_stored_as_they_are_read_locally(namespace, tmp_path):
    for example in sorted(EXAMPLES.glob("*.yaml")):
        stored = json.loads(submit(namespace, example.read_text()).stdout)["items"]
        ours = [item for item in stored if item["kind"] in ("FederatedJob", "EdgeClient")]
        for item, local in zip(ours, load(tmp_path, example.read_text()), strict=True):
            assert type(local.spec).model_validate(item["spec"]) == local.spec


def test_a_stored_job_shows_its_protections(namespace):
    privacy = json.loads(submit(namespace, job()).stdout)["spec"]["privacy"]
    assert (privacy["encryption"], privacy["differential"]["epsilon"]) == ("ckks", 8)


@pytest.mark.parametrize("text", [job(task="table: {target: y}"), params("{n: 3}")], ids=["value", "key"])
def test_a_letter_that_kubectl_takes_for_a_boolean_is_refused_with_the_remedy(namespace, text):
    refusal = submit(namespace, text).stderr
    assert "spec.task." in refusal
    assert "in quotes" in refusal


@pytest.mark.parametrize(
    ("task", "change"),
    [
        ("table: {target: 1}", {"table": {"target": 2}}),
        ("table: {target: t, classes: {a: [0], b: [1]}}", {"table": {"classes": {"b": [2]}}}),
        ("python: {entrypoint: 'm:T', params: {a: [{b: 1}]}}", {"python": {"params": {"a": [{"b": 2}]}}}),
    ],
)
def test_a_started_job_keeps_its_dataset_task_and_privacy(namespace, task, change):
    def patch(content, *flags):
        return kubectl(namespace, "patch", "fjob/a", "--type=merge", "-p", json.dumps(content), *flags)

    frozen = {
        "dataset": "other",
        "task": change,
        "privacy": {"differential": {"epsilon": 9}},
        "quality": {"treat": False},
    }
    created = kubectl(namespace, "apply", "--server-side", "-f", "-", given=job("suspend: true", task=task))
    assert created.returncode == 0, created.stderr
    assert patch({"spec": frozen}, "--dry-run=server").returncode == 0
    assert patch({"status": {"resultsClaim": "results"}}, "--subresource=status").returncode == 0
    for field, value in frozen.items():
        assert f"spec.{field}: Forbidden: {field} cannot change" in patch({"spec": {field: value}}).stderr
    regrouped = {"spec": {"training": {"split": {"groupColumn": "patient"}}}}
    assert "groupColumn cannot change" in patch(regrouped).stderr
    assert patch({"spec": {"training": {"rounds": 99}, "defense": {"rule": "fedavg"}}}).returncode == 0


@pytest.mark.parametrize(
    "path", ["training.split.groupColumn", "training.split.timeColumn", "report.protectedColumn"]
)
def test_a_started_job_keeps_the_columns_that_it_names(namespace, path):
    def patch(path, value, *flags):
        for key in reversed(path.split(".")):
            value = {key: value}
        return kubectl(namespace, "patch", "fjob/a", "--type=merge", "-p", json.dumps(value), *flags)

    assert kubectl(namespace, "apply", "-f", "-", given=job("suspend: true")).returncode == 0
    assert patch(f"spec.{path}", "first").returncode == 0
    assert patch("status.resultsClaim", "results", "--subresource=status").returncode == 0
    for other in ("second", 2, None):
        assert f"{path} cannot change" in patch(f"spec.{path}", other).stderr
    assert patch("spec.training.rounds", 99).returncode == 0
