"""The chart, packaged from this checkout and installed as a user would."""

import json
from contextlib import contextmanager

from tests.cluster.kube import ROOT, Kubectl, image, name_of, run, until

CUDA_IMAGE = "localhost/reminder-cuda:never-run"
ALLOWED_HOST_PATH = "/mnt/reminder-data"


class Release:
    def __init__(self, folder):
        run("helm", "package", ROOT / "charts" / "reminder", "--destination", folder)
        [self.chart] = folder.glob("reminder-*.tgz")
        self.kubectl = Kubectl("reminder-system")

    def install(self, **values):
        """Install or upgrade, and return once only the new operator runs."""
        images = {"operator": image("operator"), "runtime": image("runtime"), "cuda": CUDA_IMAGE}
        values = {
            "images": images | {"pullPolicy": "Never"},
            "allowedHostPaths": [ALLOWED_HOST_PATH],
        } | values
        self.kubectl.create_namespace()
        self._helm("upgrade", "--install", "reminder", self.chart, "--values=-", stdin=json.dumps(values))
        self._await_rollout()

    def uninstall(self):
        """It takes the operator and its rights, and leaves the CRDs and the CA."""
        self._helm("uninstall", "reminder")
        ours = {"app.kubernetes.io/name": "reminder", "app.kubernetes.io/instance": "reminder"}
        assert not self.kubectl.list("deployments,services,configmaps,clusterroles,clusterrolebindings", ours)
        assert len(self.kubectl.list("customresourcedefinitions", ours)) == 2
        assert self.kubectl.get("secret", "reminder-ca")

    @contextmanager
    def upgraded(self, **values):
        try:
            self.install(**values)
            yield
        finally:
            self.install()

    @contextmanager
    def stopped(self):
        self.kubectl("scale", self._deployment, "--replicas=0")
        try:
            until(lambda: not self.kubectl.list("pods"))
            yield
        finally:
            self.kubectl("scale", self._deployment, "--replicas=1")
            self._await_rollout()

    def kill(self):
        self.kubectl("delete", "pod", name_of(self.pod), "--grace-period=0", "--force")
        until(lambda: self.kubectl.list("pods"))
        self._await_rollout()

    @property
    def pod(self):
        [pod] = self.kubectl.list("pods")
        return pod

    @property
    def _deployment(self):
        return self.kubectl("get", "deployments", "-o", "name").strip()

    def _await_rollout(self):
        self.kubectl("rollout", "status", self._deployment, "--timeout=120s")

    def _helm(self, *arguments, stdin=None):
        run("helm", "--namespace", self.kubectl.namespace, *arguments, stdin=stdin)
