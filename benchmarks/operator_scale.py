"""How fast, how large and how quiet the operator is.

    PYTHONPATH=. python benchmarks/operator_scale.py

It takes the cluster tests' environment, and like them installs the chart in a disposable cluster.
"""

import json
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.cluster.kube import ROOT, Kubectl, require_disposable_cluster, resource, until
from tests.cluster.nodes import spare_volumes
from tests.cluster.release import Release
from tests.cluster.study import Job, site, sites

SITES = 1000
EXAMPLE_PODS = 6
IDLE_SECONDS = 90
"""Longer than the operator's resync."""
FLOW = "reminder-operator-writes"


@contextmanager
def watched(kubectl: Kubectl, kind: str, fields: str) -> Iterator[Iterator[str]]:
    """A line of these fields for each change. Polling would load the API server that is being timed."""
    command = ["kubectl", "-n", kubectl.namespace, "get", kind, "--watch", "--request-timeout=300s"]
    with subprocess.Popen(
        [*command, f'-o=jsonpath={fields}{{"\\n"}}'], stdout=subprocess.PIPE, text=True
    ) as watch:
        try:
            yield watch.stdout
        finally:
            watch.kill()


def await_distinct(lines: Iterator[str], count: int, ending: str = "") -> None:
    seen = set()
    for line in lines:
        if line.rstrip().endswith(ending):
            seen.add(line)
        if len(seen) == count:
            return
    raise TimeoutError(f"only {len(seen)} of {count} came")


def seconds_to_pods(kubectl: Kubectl) -> float:
    with watched(kubectl, "pods", "{.metadata.name}") as lines:
        began = time.monotonic()
        kubectl("apply", "-f", ROOT / "examples" / "breast-cancer.yaml")
        await_distinct(lines, EXAMPLE_PODS)
        return time.monotonic() - began


def seconds_to_ready_sites(kubectl: Kubectl) -> float:
    fleet = {
        "apiVersion": "v1",
        "kind": "List",
        "items": [site(f"site-{n}", study="fleet") for n in range(SITES)],
    }
    fields = '{.metadata.name} {.status.conditions[?(@.type=="Ready")].status}'
    with watched(kubectl, "edgeclients", fields) as lines:
        began = time.monotonic()
        kubectl("create", "-f", "-", stdin=json.dumps(fleet))
        await_distinct(lines, SITES, " True")
        return time.monotonic() - began


def peak_mebibytes(release: Release) -> float:
    status = release.kubectl.python(release.pod, "print(open('/proc/1/status').read())")
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) / 1024


@contextmanager
def writes_counted(release: Release) -> Iterator[None]:
    """The API server counts requests by flow schema, so give the operator's writes one of their own."""
    account = {"namespace": release.kubectl.namespace, "name": release.pod["spec"]["serviceAccountName"]}
    writes = {
        "verbs": ["create", "update", "patch", "delete", "deletecollection"],
        "apiGroups": ["*"],
        "resources": ["*"],
        "namespaces": ["*"],
        "clusterScope": True,
    }
    spec = {
        "matchingPrecedence": 8000,
        "priorityLevelConfiguration": {"name": "workload-low"},
        "rules": [
            {"subjects": [{"kind": "ServiceAccount", "serviceAccount": account}], "resourceRules": [writes]}
        ],
    }
    release.kubectl.apply(resource("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", FLOW, spec=spec))
    try:
        yield
    finally:
        release.kubectl("delete", "flowschema", FLOW)


def writes_so_far() -> int:
    counter = rf'^apiserver_flowcontrol_dispatched_requests_total{{flow_schema="{FLOW}".*}} (\S+)$'
    return int(float(re.search(counter, Kubectl()("get", "--raw", "/metrics"), re.MULTILINE)[1]))


def idle_writes(kubectl: Kubectl) -> int:
    """Beside the fleet and a finished job, one job that finds no site and one whose sites find no node."""
    kubectl.apply(*sites("abc", placement={"nodePool": "nowhere"}))
    Job.start(kubectl, "unmatched", study="none").await_condition("Progressing", "False")
    Job.start(kubectl, "unplaced").await_condition("Progressing", "False", saying="no node can take")

    def is_quiet() -> bool:
        before = writes_so_far()
        time.sleep(5)
        return writes_so_far() == before

    until(is_quiet, 60)
    before = writes_so_far()
    assert before >= SITES, "the counter has missed the operator's earlier writes"
    time.sleep(IDLE_SECONDS)
    return writes_so_far() - before


def report(what: str, measured: float, limit: float) -> bool:
    is_met = measured <= limit
    print(f"{what:<58}{measured:>8.4g}   target {limit:<5g}{'' if is_met else 'MISSED'}", flush=True)
    return is_met


def main() -> None:
    require_disposable_cluster()
    example, fleet = (Kubectl(f"reminder-bench-{secrets.token_hex(3)}") for _ in range(2))
    with ExitStack() as stack:
        release = Release(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        release.install()
        stack.callback(release.uninstall)
        stack.enter_context(spare_volumes())
        stack.enter_context(writes_counted(release))
        for kubectl in (example, fleet):
            kubectl.create_namespace()
            stack.callback(kubectl.delete_namespace)

        met = [report("Seconds from kubectl apply to all pods created", seconds_to_pods(example), 2)]
        Job(example, "breast-cancer").await_condition("Complete")
        met += [
            report(f"Seconds until {SITES:,} EdgeClients are Ready", seconds_to_ready_sites(fleet), 60),
            report(f"The operator's API writes in {IDLE_SECONDS} idle seconds", idle_writes(fleet), 0),
            report("The operator's peak memory, MiB", peak_mebibytes(release), 250),
        ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
