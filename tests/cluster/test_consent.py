"""A job's author gains nothing through the operator."""

import json

import pytest

from tests.cluster.kube import CommandError, image, until
from tests.cluster.nodes import on_nodes, real_nodes
from tests.cluster.release import ALLOWED_HOST_PATH
from tests.cluster.study import NO_NOISE, Job, federated_job, on_volume, site, sites


@pytest.mark.parametrize(
    ("wish", "consent"),
    [
        ({"task": {"python": {"entrypoint": "mine:Mine", "configMap": {"name": "code"}}}}, "allowCustomCode"),
        ({"image": "localhost/mine:1"}, "allowCustomCode"),
        ({"privacy": {"encryption": "none"}}, "allowUnencrypted"),
    ],
)
def test_no_pod_is_made_for_a_job_that_the_sites_have_not_allowed(kubectl, wish, consent):
    kubectl.apply(*sites("abc"))
    job = Job.start(kubectl, **wish)
    job.await_condition("Progressing", "False", saying=consent)
    assert not job.pods()


def test_a_started_job_cannot_change_to_an_image_that_no_site_allows(kubectl):
    kubectl.apply(*sites("abc", placement={"nodePool": "nowhere"}))
    job = Job.start(kubectl)
    job.pod("keyholder")
    job.patch(image="localhost/mine:1")
    job.await_condition("Progressing", "False", saying="allowCustomCode")
    until(lambda: [pod["spec"]["containers"][0]["image"] for pod in job.pods()] == [image("operator")])


def test_a_job_cannot_mount_the_data_of_a_site_that_it_does_not_select(kubectl):
    kubectl.apply(*sites("abc", policy={"allowCustomCode": True}, placement={"nodePool": "nowhere"}))
    job = Job.start(kubectl, task={"python": {"entrypoint": "mine:Mine", "configMap": {"name": "rows"}}})
    job.pod("keyholder")
    kubectl.apply(site("wary", study="other", datasets=on_volume("rows.csv", configMap={"name": "rows"})))
    job.await_condition("Progressing", "False", saying="holds data of the site wary")
    until(lambda: not job.pods())


def test_a_job_reaches_nothing_in_another_namespace(kubectl, release):
    foreign = {"name": "reminder-ca", "namespace": release.kubectl.namespace}
    task = {"python": {"entrypoint": "mine:Mine", "configMap": foreign}}
    volumes = {"placement": {"volumes": [{"name": "ca", "secret": {"secretName": "reminder-ca"}}]}}
    for manifest, field in [
        (federated_job("demo", task=task), "namespace"),
        (federated_job("demo", keyholder=volumes), "volumes"),
        (site("a", datasets=on_volume("tls.key", secret=foreign)), "secret"),
    ]:
        with pytest.raises(CommandError, match=f'unknown field .*{field}"'):
            kubectl.apply(manifest)

    release.kubectl.apply(*sites("xyz"))
    try:
        release.kubectl("wait", "--for=condition=Ready", "edgeclients", "--all")
        kubectl.apply(site("a"))
        Job.start(kubectl).await_condition("Progressing", "False", saying="matches 1 EdgeClients")
    finally:
        release.kubectl("delete", "edgeclients", "--all")
    authority_key = release.kubectl.get("secret", "reminder-ca")["data"]["tls.key"]
    assert authority_key not in json.dumps(until(lambda: kubectl.list("secrets")))


def test_only_host_paths_that_the_chart_allows_are_mounted(kubectl):
    kubectl("label", "namespace", kubectl.namespace, "pod-security.kubernetes.io/enforce-")
    rows = "echo x,target; for x in $(seq 50); do echo $x,benign; echo -$x,malignant; done"
    on_nodes(real_nodes(), f"{ALLOWED_HOST_PATH}/ward", f"({rows}) >rows.csv")
    folders = {
        "allowed": f"{ALLOWED_HOST_PATH}/ward",
        "elsewhere": "/mnt/other",
        "lookalike": f"{ALLOWED_HOST_PATH}-private",
    }
    kubectl.apply(
        *(
            site(name, datasets=on_volume("rows.csv", hostPath={"path": path}))
            for name, path in folders.items()
        )
    )
    alone = {"clients": {"selector": {}, "min": 1}, "privacy": NO_NOISE | {"minContributors": 1}}
    job = Job.start(kubectl, training={"rounds": 1}, **alone)
    for name in ("elsewhere", "lookalike"):
        assert "allowedHostPaths" in job.await_site(name, reason="InvalidSpec")["message"]
        kubectl("wait", "--for=condition=Ready=False", f"edgeclient/{name}", "--timeout=90s")
        assert not job.pods(site=name)
    job.await_site("allowed", rows=100)


def test_the_operator_runs_unprivileged_and_without_torch(release):
    code = "import os, importlib.util as u; print(os.getuid() > 0, u.find_spec('torch'))"
    assert release.kubectl.python(release.pod, code).split() == ["True", "None"]
