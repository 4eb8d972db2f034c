"""A job says what it is waiting for, and holds up no other."""

from tests.cluster.kube import condition, name_of, resource, until
from tests.cluster.study import NO_NOISE, Job, on_volume, site, sites

ABSENT_IMAGE = "localhost/reminder-absent:none"


def test_a_job_that_no_site_matches_says_so_and_fails_at_its_deadline(kubectl):
    job = Job.start(kubectl, suspend=True)
    job.await_condition("Suspended")
    job.patch(suspend=False)
    waiting = job.await_condition("Progressing", "False", saying="matches 0 EdgeClients")
    assert waiting["reason"] == "TooFewSites"
    assert not job.children("pods,persistentvolumeclaims")
    job.patch(activeDeadlineSeconds=5)
    assert job.await_condition("Failed")["reason"] == "DeadlineExceeded"
    until(lambda: {"TooFewSites", "DeadlineExceeded"} <= job.event_reasons())


def test_each_sites_trouble_shows_on_the_job_whose_pods_stop_but_stay_once_it_fails(kubectl):
    consent = {"policy": {"allowedImages": [ABSENT_IMAGE]}}
    kubectl.apply(
        site("no-image", **consent),
        site("no-node", placement={"nodePool": "nowhere"}, **consent),
        site("no-claim", datasets=on_volume("a.csv", persistentVolumeClaim={"claimName": "lost"}), **consent),
        site("no-consent"),
        site("no-data", datasets=[{"name": "other", "sample": {"name": "iris"}}], **consent),
    )
    job = Job.start(kubectl, image=ABSENT_IMAGE)
    assert ABSENT_IMAGE in job.await_site("no-image", reason="ImagePullFailed")["message"]
    assert "node" in job.await_site("no-node", reason="Unschedulable")["message"]
    until(lambda: "lost" in job.await_site("no-claim", reason="Unschedulable")["message"])
    assert "allowCustomCode" in job.await_site("no-consent", reason="Refused")["message"]
    assert "no dataset named data" in job.await_site("no-data", reason="Refused")["message"]
    job.await_condition("SitesReady", "False")
    until(
        lambda: (
            job.await_condition("Progressing", "False", saying=ABSENT_IMAGE)["reason"] == "ImagePullFailed"
        )
    )
    assert not job.pods(site="no-consent")
    until(lambda: "ImagePullFailed" in job.event_reasons())

    aggregator = name_of(job.pod("aggregator"))
    kubectl("wait", "--for=condition=Ready", f"pod/{aggregator}", "--timeout=60s")
    job.patch(activeDeadlineSeconds=1)
    job.await_condition("Failed")
    until(lambda: all(pod["status"]["phase"] == "Failed" for pod in job.pods("aggregator")))
    kubectl("logs", aggregator)


def test_a_job_names_a_missing_file_and_goes_on_once_it_is_there(kubectl):
    rows = "x,target\n" + "".join(f"{x},benign\n-{x},malignant\n" for x in range(1, 51))
    files = resource("v1", "ConfigMap", "files", data={"a.csv": rows, "b.csv": rows})
    volume = {"configMap": {"name": "files"}}
    kubectl.apply(files, *(site(name, datasets=on_volume(f"{name}.csv", **volume)) for name in "abc"))
    job = Job.start(kubectl, training={"rounds": 2}, privacy=NO_NOISE)
    job.await_condition("Progressing", "False", saying="c.csv")
    assert "c.csv" in job.await_site("c", reason="BadInput")["message"]
    until(lambda: "BadInput" in job.event_reasons())

    files["data"]["c.csv"] = rows
    kubectl.apply(files)
    job.await_condition("Complete", seconds=180)
    assert job.status["clients"] == "3/3"


def test_a_site_whose_key_a_quota_refuses_says_so_and_recovers(kubectl):
    kubectl.apply(resource("v1", "ResourceQuota", "no-secrets", spec={"hard": {"secrets": "0"}}))
    until(lambda: kubectl.get("resourcequota", "no-secrets")["status"])
    kubectl.apply(site("a"))
    until(lambda: "no-secrets" in condition(kubectl.get("edgeclient", "a"), "Ready")["message"])
    kubectl("delete", "resourcequota", "no-secrets")
    kubectl("wait", "--for=condition=Ready", "edgeclient/a", "--timeout=90s")


def test_a_broken_site_and_a_broken_job_say_why_and_stall_no_others(kubectl):
    # Only a Pod's own validation finds this out.
    impossible = {"resources": {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}}
    kubectl.apply(*sites("abc"), site("broken", 4, placement=impossible))
    stuck = Job.start(kubectl, "stuck", aggregator={"placement": impossible})
    stuck.await_condition("Progressing", "False", saying="cpu limit")

    job = Job.start(kubectl, training={"rounds": 2}, privacy=NO_NOISE)
    until(lambda: "cpu limit" in job.await_site("broken").get("message", ""))
    job.await_condition("Complete", seconds=240)
    stuck.patch(aggregator={"placement": None})
    stuck.pod("aggregator")
