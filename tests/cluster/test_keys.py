"""The CA, and keys that change under a running job."""

import json
import secrets
from base64 import b64encode, urlsafe_b64decode
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from reminder_runtime.api import labels
from reminder_runtime.crypto.identity import Credentials, Identity, Principal, Role, Trust
from tests.cluster.kube import Kubectl, condition, name_of, resource, secret_file, uid_of, until
from tests.cluster.nodes import longest_secret_delay
from tests.cluster.study import ENDLESS, NO_NOISE, Job, is_admitted, restarts, site, sites


def site_secret(kubectl, name):
    return until(lambda: kubectl.list("secrets", {labels.COMPONENT: "client", labels.SITE: name}))[0]


def saved_key(kubectl, name, path):
    secret = site_secret(kubectl, name)
    path.write_bytes(secret_file(secret, "identity.pem"))
    return Credentials(path, Trust(secret_file(secret, "ca.crt")))


def mounted_key(kubectl, pod):
    """The public key that a pod holds now."""
    volumes = [v["name"] for v in pod["spec"]["volumes"] if "secret" in v]
    [folder] = [m["mountPath"] for m in pod["spec"]["containers"][0]["volumeMounts"] if m["name"] in volumes]
    pem = kubectl("exec", name_of(pod), "--", "cat", f"{folder}/identity.pem")
    return Identity.from_pem(pem.encode()).key.public_key().public_numbers()


def test_keys_rotate_mid_job_and_retired_or_revoked_ones_are_refused(kubectl, release, tmp_path):
    overlap = longest_secret_delay() + 20
    with release.upgraded(keys={"overlap": f"{overlap}s", "serverRotation": "15s"}):
        kubectl.apply(*sites("ab", keyRotation="10s"), site("asked", 3), site("revoked", 4))
        # Under this rule, only its key can keep a site out of a round.
        job = Job.start(kubectl, training=ENDLESS, privacy=NO_NOISE, defense={"rule": "fedavg"})
        job.await_more_rounds()
        pods = job.pods()
        retired = saved_key(kubectl, "asked", tmp_path / "retired.pem")
        revoked = saved_key(kubectl, "revoked", tmp_path / "revoked.pem")

        def fingerprint():
            return kubectl.get("edgeclient", "asked")["status"]["keyFingerprint"]

        first = fingerprint()
        kubectl("annotate", "edgeclient", "asked", f"{labels.ROTATE_KEY}=once")
        until(lambda: fingerprint() != first)
        second = fingerprint()
        assert is_admitted(job, retired)

        scheduled = [job.pod(site="a"), job.pod("aggregator"), job.pod("keyholder")]
        seen = {name_of(pod): set() for pod in scheduled}

        def each_rotated_twice():
            for pod in scheduled:
                seen[name_of(pod)].add(mounted_key(kubectl, pod))
            return all(len(keys) >= 3 for keys in seen.values())

        until(each_rotated_twice, 4 * overlap)
        until(lambda: not is_admitted(job, retired), overlap + 30)
        assert is_admitted(job, saved_key(kubectl, "asked", tmp_path / "current.pem"))
        assert fingerprint() == second
        job.await_more_rounds()

        assert is_admitted(job, revoked)
        last_with_all = job.ledger_length()
        kubectl.patch("edgeclient", "revoked", revoked=True)
        until(lambda: not is_admitted(job, revoked), 10)
        shut_out = job.ledger_length()
        until(lambda: not job.pods(site="revoked"))
        assert condition(kubectl.get("edgeclient", "revoked"), "Ready")["status"] == "False"
        until(lambda: not kubectl.list("secrets", {labels.SITE: "revoked"}))
        job.await_more_rounds()

        assert {uid_of(pod) for pod in job.pods()} < {uid_of(pod) for pod in pods}
        assert restarts(job.pods()) == 0
        job.finish()

    results = job.fetch(tmp_path / "out")
    results.assert_each_round_applied_once()
    assert [entry["event"] for entry in results.ledger if entry["event"]["kind"] == "void"] == []
    assert [record for record in results.rounds[:last_with_all] if len(record["accepted"]) < 4] == []
    assert last_with_all <= results.rounds_with("revoked")[-1] <= shut_out + 1
    certificates = [each for entry in results.ledger for each in entry.get("certificates", [])]
    signers = [Principal.named_in(x509.load_der_x509_certificate(urlsafe_b64decode(c))) for c in certificates]
    assert sum(signer.role == Role.KEYHOLDER for signer in signers) >= 3


def rsa_authority():
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Hospital CA")
    day = timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + 365 * day)
        .add_extension(x509.BasicConstraints(True, None), critical=True)
        .add_extension(x509.KeyUsage(*[False] * 5, True, True, False, False), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, traditional = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    files = {
        "tls.crt": certificate.public_bytes(pem),
        "tls.key": key.private_bytes(pem, traditional, serialization.NoEncryption()),
    }
    return certificate, {file: b64encode(content).decode() for file, content in files.items()}


def test_an_operator_confined_to_one_namespace_runs_a_job_under_the_users_rsa_authority(kubectl, release):
    certificate, files = rsa_authority()
    name = f"own-ca-{secrets.token_hex(3)}"
    release.kubectl.apply(resource("v1", "Secret", name, type="kubernetes.io/tls", data=files))
    with release.upgraded(watchNamespace=kubectl.namespace, keys={"existingAuthoritySecret": name}):
        kubectl.apply(*sites("abc"))
        job = Job.start(kubectl, training={"rounds": 2}, privacy=NO_NOISE)
        identity = Identity.from_pem(secret_file(site_secret(kubectl, "a"), "identity.pem"))
        identity.certificate.verify_directly_issued_by(certificate)
        assert identity.key.curve.name == "secp256r1"
        assert may(release, "create", "pods", kubectl.namespace)
        assert not may(release, "create", "pods", "default")
        assert not may(release, "get", "secrets", "default")
        assert not may(release, "list", "edgeclients", "default")

        job.await_condition("Complete")
        claim = job.status["resultsClaim"]
        job.patch(ttlSecondsAfterFinished=5)
        until(lambda: job.get() is None)
        assert "deletionTimestamp" not in kubectl.get("persistentvolumeclaim", claim)["metadata"]
    assert release.kubectl.get("secret", name)["data"] == files


def may(release, verb, kind, namespace):
    account = f"system:serviceaccount:{release.kubectl.namespace}:{release.pod['spec']['serviceAccountName']}"
    group = "fl.reminder.dev" if kind == "edgeclients" else ""
    action = {"verb": verb, "group": group, "resource": kind, "namespace": namespace}
    review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview"}
    review["spec"] = {"user": account, "resourceAttributes": action}
    return (
        Kubectl()("create", "-f", "-", "-o", "jsonpath={.status.allowed}", stdin=json.dumps(review)) == "true"
    )
