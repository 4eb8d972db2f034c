"""Sites outside the job's cluster: a process beside the tests, and the client-only chart."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from reminder_runtime.api import labels
from reminder_runtime.api.base import GROUP, VERSION
from reminder_runtime.crypto.identity import Credentials
from reminder_runtime.crypto.signing import digest
from reminder_runtime.protocol.enrollment import Token
from reminder_runtime.remote.home import SiteHome
from tests.cluster.kube import CommandError, Kubectl, condition, image, resource, run, until
from tests.cluster.nodes import real_nodes
from tests.cluster.study import ENDLESS, NO_NOISE, REMINDER, Job, is_admitted, site, sites

REGISTRAR_PORT = 30044


def node_address(kubectl):
    addresses = kubectl.get("node", real_nodes()[0])["status"]["addresses"]
    return next(each["address"] for each in addresses if each["type"] == "InternalIP")


@contextmanager
def bare_client(manifest, log):
    with log.open("ab") as file, subprocess.Popen([REMINDER, "client", manifest], stderr=file) as process:
        try:
            yield process
        finally:
            process.kill()
            print(log.read_text()[-4000:])


@contextmanager
def charted_client(release, namespace, token, spec):
    kubectl = Kubectl(namespace)
    kubectl.create_namespace()
    kubectl.apply(resource("v1", "Secret", "reminder-token", stringData={"token": token}))
    values = {
        "images": {"runtime": image("runtime"), "pullPolicy": "Never"},
        "client": {"enabled": True, "site": spec},
    }
    try:
        run("helm", "install", "site", release.chart, "-n", namespace, "--values=-", stdin=json.dumps(values))
        yield
        run("helm", "uninstall", "site", "-n", namespace)
        assert "deletionTimestamp" not in kubectl.get("pvc", "site-reminder-client")["metadata"]
    except BaseException:
        print(kubectl("logs", "--selector=app.kubernetes.io/component=client", "--tail=30"))
        raise
    finally:
        kubectl.delete_namespace()


def test_outside_sites_enrol_train_rotate_and_are_shut_out(kubectl, release, tmp_path, monkeypatch):
    monkeypatch.setenv("REMINDER_HOME", os.fspath(tmp_path / "home"))
    home, manifest, log = SiteHome(tmp_path / "home"), tmp_path / "site.yaml", tmp_path / "client.log"
    manifest.write_text(json.dumps(site("bare", 3)))
    remote = {"endpoint": f"{node_address(kubectl)}:{REGISTRAR_PORT}"}

    def invite(name):
        return run(REMINDER, "invite", name, "-n", kubectl.namespace)

    def status():
        return kubectl.get("edgeclient", "bare")["status"]

    def is_answering():
        try:
            return run(REMINDER, "enroll", stdin=token)
        except CommandError as error:
            # A new node port takes a moment to lead anywhere.
            if "cannot reach" not in str(error):
                raise

    with release.upgraded(remoteSites=remote, keys={"overlap": "3s"}):
        outside = [
            resource(f"{GROUP}/{VERSION}", "EdgeClient", name, {"study": "demo"}, spec={"external": {}})
            for name in ("bare", "charted")
        ]
        kubectl.apply(*sites("ab"), *outside)
        token = invite("bare")
        assert "Enrolled as bare" in until(is_answering, 30)
        with (
            charted_client(release, f"{kubectl.namespace}-far", invite("charted"), site("any", 4)["spec"]),
            bare_client(manifest, log) as client,
        ):
            kubectl("wait", "--for=condition=Ready", "edgeclient/charted", "--timeout=120s")
            expose = {"expose": {"type": "NodePort"}}
            job = Job.start(kubectl, training=ENDLESS, privacy=NO_NOISE, aggregator=expose)
            with pytest.raises(CommandError, match="used already"):
                run("env", f"REMINDER_HOME={tmp_path / 'other'}", REMINDER, "enroll", stdin=token)
            for name in ("bare", "charted"):
                job.await_site(name, state="Active", rows=114)
                assert not kubectl.list("pods,secrets,persistentvolumeclaims", {labels.SITE: name})
            job.await_more_rounds()

            (tmp_path / "first.pem").write_bytes(home.identity_file.read_bytes())
            first = Credentials(tmp_path / "first.pem", home.trust)
            assert status()["keyFingerprint"] == digest(first.identity.certificate_der)
            assert is_admitted(job, first)
            kubectl("annotate", "edgeclient", "bare", f"{labels.ROTATE_KEY}=once")
            until(lambda: not is_admitted(job, first), 30)
            assert status()["keyFingerprint"] == digest(home.identity.certificate_der)
            job.await_site("bare", state="Active")
            rotated = job.ledger_length()
            job.await_more_rounds()

            second = Credentials(home.identity_file, first.trust)
            assert is_admitted(job, second)
            kubectl.patch("edgeclient", "bare", revoked=True)
            until(lambda: not is_admitted(job, second), 10)
            shut_out = job.ledger_length()
            assert client.wait(30) == 1
            assert "is revoked" in log.read_text().splitlines()[-1]
            assert condition(kubectl.get("edgeclient", "bare"), "Ready")["reason"] == "Revoked"
            job.finish()
        seen = kubectl("get", "edgeclients,federatedjobs,events", "-o", "json")
        seen += release.kubectl("logs", "deployment/reminder-operator")
        assert Token.from_text(token).entry.secret not in seen

    results = job.fetch(tmp_path / "out")
    results.assert_each_round_applied_once()
    assert rotated < results.rounds_with("bare")[-1] <= shut_out + 1
    assert set(results.rounds[-1]["accepted"]) == {"a", "b", "charted"}
