"""Sites and jobs in one namespace, and what can be seen of them."""

import asyncio
import json
import sys
from contextlib import suppress
from pathlib import Path

import yaml

from reminder_runtime.api import labels
from reminder_runtime.api.base import GROUP, VERSION
from reminder_runtime.protocol.https.links import RemoteAggregator
from reminder_runtime.protocol.reasons import Reason, RefusedError
from tests.cluster.kube import CommandError, condition, name_of, resource, run, until

REMINDER = Path(sys.executable).with_name("reminder")
ENDLESS = {"rounds": 5000}
"""Training that outlasts a test, until `Job.finish` cuts it short."""
NO_NOISE = {"differential": {"level": "none"}}


def site(name, part=1, study="demo", **spec):
    datasets = [{"name": "data", "sample": {"name": "breast-cancer", "part": part, "of": 5}}]
    return resource(
        f"{GROUP}/{VERSION}", "EdgeClient", name, {"study": study}, spec={"datasets": datasets} | spec
    )


def sites(names, **spec):
    return [site(name, part, **spec) for part, name in enumerate(names, 1)]


def on_volume(path, **volume):
    return [{"name": "data", "path": path, "volume": volume}]


def federated_job(name, study="demo", **spec):
    defaults = {
        "clients": {"selector": {"matchLabels": {"study": study}}, "min": 3},
        "dataset": "data",
        "task": {"table": {"target": "target", "classes": {"no": ["benign"], "yes": ["malignant"]}}},
    }
    return resource(f"{GROUP}/{VERSION}", "FederatedJob", name, spec=defaults | spec)


class Job:
    def __init__(self, kubectl, name):
        self.kubectl, self.name = kubectl, name

    @classmethod
    def start(cls, kubectl, name="demo", **spec):
        kubectl.apply(federated_job(name, **spec))
        return cls(kubectl, name)

    def get(self):
        return self.kubectl.get("federatedjob", self.name)

    def patch(self, **spec):
        self.kubectl.patch("federatedjob", self.name, **spec)

    @property
    def status(self):
        return self.get().get("status", {})

    def children(self, kind, component=None, site=None):
        wanted = {labels.JOB: self.name, labels.COMPONENT: component, labels.SITE: site}
        return self.kubectl.list(kind, {key: value for key, value in wanted.items() if value})

    def pods(self, component=None, site=None):
        return self.children("pods", component, site)

    def pod(self, component=None, site=None):
        return until(lambda: self.pods(component, site))[0]

    def event_reasons(self):
        events = self.kubectl.list("events")
        about = [event for event in events if event["involvedObject"]["kind"] == "FederatedJob"]
        return {event["reason"] for event in about if event["involvedObject"]["name"] == self.name}

    def await_condition(self, kind, status="True", saying="", seconds=120):
        def check():
            job = self.get()
            if kind != "Failed" and (failed := condition(job, "Failed"))["status"] == "True":
                raise RuntimeError(f"the job failed: {failed['message']}")
            found = condition(job, kind)
            assert found["status"] == status
            assert saying in found["message"]
            return found

        return until(check, seconds)

    def await_site(self, name, **expected):
        def check():
            found = next((entry for entry in self.status.get("sites", []) if entry["name"] == name), {})
            assert {key: found.get(key) for key in expected} == expected
            return found

        return until(check, 120)

    def await_more_rounds(self, count=3):
        """Status lags, so this asks the keyholder's own ledger."""
        target = self.ledger_length() + count
        until(lambda: self.ledger_length() >= target, 120)

    def ledger_length(self):
        """The rounds in the ledger, once a keyholder runs."""

        def read():
            with suppress(CommandError):
                ledger = f"{labels.RESULTS_PATH}/ledger.jsonl"
                command = ("sh", "-c", """grep -c '"kind":"round"' "$0" || test $? = 1""", ledger)
                return self.kubectl("exec", name_of(self.pod("keyholder")), "--", *command)

        return int(until(read))

    def finish(self):
        self.patch(training={"rounds": self.ledger_length() + 3})
        self.await_condition("Complete")

    def fetch(self, folder):
        run(REMINDER, "fetch", self.name, "--out", folder, "-n", self.kubectl.namespace)
        return Results(folder)


class Results:
    def __init__(self, folder):
        self.summary = json.loads((folder / "summary.json").read_text())
        self.rounds = self.summary["rounds"]
        self.ledger = [json.loads(line) for line in (folder / "ledger.jsonl").read_bytes().splitlines()]
        self._folder = folder

    def assert_each_round_applied_once(self):
        events = [entry["event"] for entry in self.ledger]
        applied = [event["round"]["round"] for event in events if event["kind"] == "round"]
        assert applied == list(range(1, self.summary["round"] + 1))
        run(REMINDER, "audit", self._folder)
        assert self.summary["phase"] == "Succeeded"

    def rounds_with(self, site):
        return [record["round"] for record in self.rounds if site in record["accepted"]]


def is_admitted(job, credentials):
    """Asks for an attempt that never was, which tells the two apart and disturbs no round."""

    async def ask(endpoint):
        aggregator = RemoteAggregator(endpoint, job.name, credentials)
        try:
            await anext(aggregator.parcel(0))
        except RefusedError as error:
            return error.finding.reason
        finally:
            await aggregator.close()

    with job.kubectl.forwarded(f"service/{name_of(job.children('services', 'aggregator')[0])}", 8443) as at:
        return {Reason.STALE: True, Reason.UNAUTHORIZED: False}[asyncio.run(ask(at))]


def restarts(pods):
    return sum(state["restartCount"] for pod in pods for state in pod["status"].get("containerStatuses", []))


def post_mortem(kubectl):
    """Titled texts: all that a person would look at first."""
    statuses = {name_of(found): found.get("status") for found in kubectl.list("federatedjobs,edgeclients")}
    yield "status", yaml.safe_dump(statuses, width=200)
    yield "pods", kubectl("get", "pods,persistentvolumeclaims", "-o", "wide")
    events = kubectl("get", "events", "--sort-by=.metadata.creationTimestamp")
    yield "events", "\n".join(events.splitlines()[-40:])
    for pod in kubectl.list("pods"):
        with suppress(CommandError):
            yield f"log of {name_of(pod)}", kubectl("logs", name_of(pod), "--tail=25")
