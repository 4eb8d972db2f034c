"""The defence, as a cluster's administrator sees it."""

import re

from tests.cluster.kube import condition, resource, until
from tests.cluster.study import ENDLESS, NO_NOISE, Job, site, sites


def test_a_quarantine_shows_on_job_and_site_survives_a_restart_and_can_be_lifted(kubectl):
    header = "target,mean radius,mean texture"
    rows = "\n".join([header, *["benign,11,17", "malignant,19,22"] * 5])
    kubectl.apply(resource("v1", "ConfigMap", "demo-validation", data={"rows.csv": rows}))
    kubectl.apply(*sites("abcd"), site("saboteur", 5, drill="noise"))
    defense = {"quarantineAfter": 3, "validation": {"path": "rows.csv"}}
    job = Job.start(kubectl, training=ENDLESS, privacy=NO_NOISE, defense=defense)

    def is_barred():
        return condition(kubectl.get("edgeclient", "saboteur"), "Quarantined")["status"] == "True"

    def told():
        return {e["involvedObject"]["kind"] for e in kubectl.list("events") if e["reason"] == "Quarantined"}

    evidence = job.await_site("saboteur", state="Quarantined")["message"]
    assert "TooLarge" in evidence
    until(is_barred)
    until(lambda: told() == {"FederatedJob", "EdgeClient"})

    kubectl("delete", "pod", job.pod("keyholder")["metadata"]["name"])
    job.await_more_rounds()
    assert job.await_site("saboteur", state="Quarantined")["message"] == evidence

    kubectl.patch("edgeclient", "saboteur", drill=None)
    until(
        lambda: "reminder_runtime.client" in job.pod("client", "saboteur")["spec"]["containers"][0]["command"]
    )
    job.patch(defense={"lifted": {"saboteur": int(re.search(r"saboteur: (\d+)", evidence)[1])}})
    job.await_site("saboteur", state="Active", reason=None)
    until(lambda: not is_barred())
