"""Jobs that are interrupted, changed and deleted."""

from reminder_runtime.api import labels
from tests.cluster.kube import condition, name_of, run, uid_of, until
from tests.cluster.study import ENDLESS, NO_NOISE, REMINDER, Job, site, sites


def kill(job, component, site=None):
    victim = job.pod(component, site)
    job.kubectl("delete", "pod", name_of(victim), "--grace-period=0", "--force")
    until(lambda: uid_of(job.pod(component, site)) != uid_of(victim))


def test_a_job_outlives_each_of_its_parts_and_an_upgrade(kubectl, release, tmp_path):
    # With three sites, no round can pass while any one part is missing.
    kubectl.apply(*sites("abc"))
    job = Job.start(kubectl, training=ENDLESS)
    job.await_more_rounds()
    authority = release.kubectl.get("secret", "reminder-ca")
    pods = {uid_of(pod) for pod in job.pods()}

    since = job.await_condition("Progressing")["lastTransitionTime"]
    until(lambda: job.status["clients"] == "3/3")
    kubectl("delete", "events", "--all")
    release.kill()
    reached = job.ledger_length()
    until(lambda: job.status["round"] > reached)
    assert {uid_of(pod) for pod in job.pods()} == pods
    assert job.await_condition("Progressing")["lastTransitionTime"] == since
    assert "SiteJoined" not in job.event_reasons()
    for victim in (["aggregator"], ["keyholder"], ["client", "b"]):
        kill(job, *victim)
        job.await_more_rounds()

    operator, pods = uid_of(release.pod), {uid_of(pod) for pod in job.pods()}
    with release.upgraded(keys={"overlap": "11m"}):
        assert uid_of(release.pod) != operator
        job.await_more_rounds()
        assert {uid_of(pod) for pod in job.pods()} == pods
        job.finish()

    assert release.kubectl.get("secret", "reminder-ca")["data"] == authority["data"]
    results = job.fetch(tmp_path)
    results.assert_each_round_applied_once()
    assert results.summary["round"] == job.status["round"]
    assert all(0 < found["epsilon"] <= 8 for found in results.summary["clients"].values())


def test_sites_join_and_leave_and_a_suspended_job_goes_on_where_it_stopped(kubectl, tmp_path):
    kubectl.apply(*sites("abc"))
    job = Job.start(kubectl, training=ENDLESS, privacy=NO_NOISE)
    job.await_more_rounds()
    keyholder = uid_of(job.pod("keyholder"))

    kubectl.apply(site("late", 4))
    job.await_site("late", state="Active")
    job.await_more_rounds()
    kubectl("delete", "edgeclient", "a")
    until(lambda: not job.pods(site="a"))
    left = job.ledger_length()
    job.await_more_rounds()
    assert uid_of(job.pod("keyholder")) == keyholder
    until(lambda: not kubectl.list("secrets", {labels.SITE: "a"}))
    [spend] = kubectl.list("persistentvolumeclaims", {labels.COMPONENT: "site-state", labels.SITE: "a"})
    assert "deletionTimestamp" not in spend["metadata"]

    reached = job.ledger_length()
    job.patch(suspend=True)
    job.await_condition("Suspended")
    until(lambda: not job.pods())
    assert job.status["phase"] == "Suspended"
    job.patch(suspend=False)
    assert job.ledger_length() >= reached
    job.await_more_rounds()
    job.finish()

    assert condition(job.get(), "Suspended")["status"] != "True"
    until(lambda: {"SiteJoined", "Suspended", "Succeeded"} <= job.event_reasons())
    results = job.fetch(tmp_path)
    results.assert_each_round_applied_once()
    assert 1 < results.rounds_with("late")[0] <= results.rounds_with("a")[-1] <= left + 1
    assert results.rounds[-1]["accepted"] == ["b", "c", "late"]


def test_deleting_a_job_with_the_operator_down_removes_its_pods_and_keeps_its_results(
    kubectl, release, tmp_path
):
    kubectl.apply(*sites("abc"))
    job = Job.start(kubectl, training=ENDLESS, privacy=NO_NOISE)
    job.await_more_rounds()
    with release.stopped():
        kubectl("delete", "federatedjob", job.name, "--timeout=20s")
        until(lambda: not job.children("pods,services,secrets,configmaps,networkpolicies"))
        run(REMINDER, "fetch", job.name, "--out", tmp_path, "-n", kubectl.namespace)
    assert (tmp_path / "ledger.jsonl").read_text().count('"kind":"round"') >= 3
