"""Of every pair of training methods, the API server refuses those that the models refuse."""

import json
import re
import subprocess
from functools import reduce
from itertools import combinations

import pytest

from reminder_runtime.api.job import JobSpec

pytestmark = pytest.mark.usefixtures("release")

SETTINGS = {
    "training.algorithm": [{"name": "fedsgd"}, {"name": "fedprox", "mu": 0.1}, {"name": "scaffold", "mu": 1}],
    "training.localEpochs": [2],
    "training.server": [{"name": "adam", "beta2": 0.9}, {"name": "sgd", "beta2": 0.9}],
    "training.schedule": [{"name": "cosine", "warmupRounds": 2}],
    "training.compression": [
        {"kind": "topK"},
        {"kind": "lowRank", "download": "half"},
        {"kind": "subset"},
        {"kind": "mask", "rank": 2},
    ],
    "training.asynchronous": [{}, {"buffer": 2}, {"buffer": 5}],
    "training.earlyStopping": [{}, {"patience": 5}, {"metric": "mae"}],
    "training.warmStart": [{"path": "m"}, {"job": "j"}, {}],
    "training.watch": [{}],
    "training.personalization": [{"localLayers": ["2"]}, {"fineTune": {}}, {"distill": {}}],
    "training.split": [{"test": 0}, {"timeColumn": "x"}],
    "clients.perRound": [2, 4],
    "clients.selection": ["importance"],
    "clients.min": [5],
    "task.table.model": ["glore", "mlp"],
    "privacy.encryption": ["none", "masking"],
    "privacy.differential": [{"level": "site", "noisedBy": "keyholder"}, {"level": "none"}],
    "defense": [{"rule": "median"}, {"rule": "misconduct"}, {"validation": {"path": "v"}}],
}


def spec_with(settings):
    spec = {"clients": {"selector": {}}, "dataset": "d", "task": {"table": {"target": "t"}}}
    for path, value in settings:
        *parents, field = path.split(".")
        reduce(lambda part, key: part.setdefault(key, {}), parents, spec)[field] = value
    return spec


def is_valid(spec):
    try:
        JobSpec.model_validate(spec)
    except ValueError:
        return False
    return True


def test_the_server_and_the_models_agree_on_each_pair(namespace):
    choices = [(path, value) for path, values in SETTINGS.items() for value in values]
    specs = [spec_with(pair) for pair in combinations(choices, 2)]
    kind = {"apiVersion": "fl.reminder.dev/v1alpha1", "kind": "FederatedJob"}
    jobs = [kind | {"metadata": {"name": f"j{at}"}, "spec": spec} for at, spec in enumerate(specs)]
    answer = subprocess.run(
        ["kubectl", "-n", namespace, "create", "--dry-run=server", "-f", "-"],
        input=json.dumps({"apiVersion": "v1", "kind": "List", "items": jobs}),
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    accepted = set(map(int, re.findall(r"/j(\d+) created", answer.stdout)))
    assert 0 < len(accepted) < len(specs)
    assert [spec for at, spec in enumerate(specs) if is_valid(spec) != (at in accepted)] == []
