"""Two aggregators behind one Service."""

import httpx
import numpy as np
import safetensors.numpy
from prometheus_client.parser import text_string_to_metric_families

from tests.cluster.kube import name_of, uid_of, until
from tests.cluster.study import ENDLESS, NO_NOISE, Job, sites

# Nothing is left to chance: no split, one batch, weights by rows, and every site in every round.
TRAINING = {"split": {"test": 0}, "batchSize": 1000}
SETTINGS = {"privacy": NO_NOISE, "defense": {"rule": "fedavg"}}


def uploads(job, pod):
    with job.kubectl.forwarded(name_of(pod), 9090) as address:
        page = httpx.get(f"http://{address}/metrics", trust_env=False).text
    samples = (sample for family in text_string_to_metric_families(page) for sample in family.samples)
    return sum(sample.value for sample in samples if sample.labels.get("outcome") == "Accepted")


def model(job, folder):
    results = job.fetch(folder)
    results.assert_each_round_applied_once()
    assert all(record["accepted"] == ["a", "b", "c"] for record in results.rounds)
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    return np.concatenate([tensors[name].ravel() for name in sorted(tensors)])


def test_two_replicas_give_the_model_of_one_although_one_is_deleted(kubectl, tmp_path):
    kubectl.apply(*sites("abc"))
    job = Job.start(kubectl, "two", training=TRAINING | ENDLESS, aggregator={"replicas": 2}, **SETTINGS)
    job.await_more_rounds()
    pods = sorted(job.pods("aggregator"), key=name_of)
    kubectl("wait", "--for=condition=Ready", "--timeout=90s", "pod", *map(name_of, pods))
    until(lambda: all(uploads(job, pod) > 5 for pod in pods))

    kubectl("delete", "pod", name_of(pods[0]), "--grace-period=0", "--force")
    job.await_more_rounds()
    until(lambda: len({*map(uid_of, job.pods("aggregator"))} - {uid_of(pods[0])}) == 2)
    job.finish()

    single = Job.start(kubectl, "one", training=TRAINING | {"rounds": job.status["round"]}, **SETTINGS)
    replicated = model(job, tmp_path / "two")
    single.await_condition("Complete", seconds=300)
    assert np.abs(replicated).max() > 0.1
    assert np.abs(replicated - model(single, tmp_path / "one")).max() < 1e-3
