"""Who is who. An identity is the CA plus a name, so a new key needs no change anywhere else."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.x509.verification import PolicyBuilder, Store, VerificationError

Clock = Callable[[], datetime]

# Edge devices' clocks drift, and some are set to local time as if it were UTC.
BACKDATING = timedelta(days=1)
_KEYS_KEPT = 16
_PEERS_KEPT = 20_000
# Never looked up. A server proves this name at whatever address it is dialled.
_DOMAIN = "reminder.internal"
_PEM_KEY = re.compile(rb"-----BEGIN PRIVATE KEY-----.+?-----END PRIVATE KEY-----", re.DOTALL)


def utc_now() -> datetime:
    return datetime.now(UTC)


def issued_at(certificate: x509.Certificate) -> datetime:
    return certificate.not_valid_before_utc + BACKDATING


def key_pem(key: PrivateKeyTypes) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


class UntrustedError(Exception):
    """A certificate, signature or seal does not hold."""


class Role(StrEnum):
    SITE = "site"
    AGGREGATOR = "aggregator"
    KEYHOLDER = "keyholder"
    OPERATOR = "operator"
    REGISTRAR = "registrar"


@dataclass(frozen=True)
class Principal:
    role: Role
    name: str
    """A site's own name; for the other roles, the job's."""
    namespace: str

    @property
    def hostname(self) -> str:
        return f"{self.name}.{self.role}.{self.namespace}.{_DOMAIN}"

    @classmethod
    def named_in(cls, certificate: x509.Certificate) -> "Principal":
        try:
            names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
            [hostname] = names.value.get_values_for_type(x509.DNSName)
            name, role, namespace, domain = hostname.split(".", 3)
            if domain == _DOMAIN:
                return cls(Role(role), name, namespace)
        except (ValueError, x509.ExtensionNotFound):
            pass
        raise UntrustedError("the certificate names no participant")


@dataclass(frozen=True)
class Peer:
    """Someone whose certificate the CA vouches for."""

    principal: Principal
    key: ec.EllipticCurvePublicKey
    certificate: bytes
    issued_at: datetime


@dataclass(frozen=True)
class Identity:
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate
    previous_key: ec.EllipticCurvePrivateKey | None = None
    """Opens what was sealed just before a rotation."""

    @property
    def principal(self) -> Principal:
        return Principal.named_in(self.certificate)

    @property
    def certificate_der(self) -> bytes:
        return self.certificate.public_bytes(serialization.Encoding.DER)

    def to_pem(self) -> bytes:
        """One file, so that no reader can see a new key beside an old certificate."""
        keys = [key for key in (self.key, self.previous_key) if key]
        return self.certificate.public_bytes(serialization.Encoding.PEM) + b"".join(map(key_pem, keys))

    @classmethod
    def from_pem(cls, pem: bytes) -> "Identity":
        loaded = (serialization.load_pem_private_key(block, None) for block in _PEM_KEY.findall(pem))
        keys = [key for key in loaded if isinstance(key, ec.EllipticCurvePrivateKey)]
        if not keys:
            raise ValueError("no elliptic-curve private key")
        return cls(keys[0], x509.load_pem_x509_certificate(pem), keys[1] if keys[1:] else None)


@dataclass(frozen=True)
class _Verified:
    """Each request shows a certificate, and checking its signature costs more than most requests."""

    peer: Peer
    since: datetime
    until: datetime

    def holds_at(self, time: datetime) -> bool:
        return self.since <= time < self.until


class Trust:
    """The CA's certificates."""

    def __init__(self, pem: bytes, clock: Clock = utc_now) -> None:
        self.pem = pem
        certificates = x509.load_pem_x509_certificates(pem)
        self.authorities = [each.public_bytes(serialization.Encoding.DER) for each in certificates]
        self._store = Store(certificates)
        self._clock = clock
        self._known: dict[bytes, _Verified] = {}

    def identify(self, certificate: bytes, *, when_issued: bool = False) -> Peer:
        """An audit asks whether the certificate held `when_issued`, since it has long expired."""
        if not when_issued and (known := self._known.get(certificate)) and known.holds_at(self._clock()):
            return known.peer
        try:
            leaf = x509.load_der_x509_certificate(certificate)
            time = issued_at(leaf) if when_issued else self._clock()
            verifier = PolicyBuilder().store(self._store).time(time).build_client_verifier()
            chain = verifier.verify(leaf, []).chain
        except (ValueError, x509.InvalidVersion, VerificationError) as error:
            raise UntrustedError("the certificate has expired, or is not from this CA") from error
        key = leaf.public_key()
        if not isinstance(key, ec.EllipticCurvePublicKey) or key.curve.name != ec.SECP256R1.name:
            raise UntrustedError("the certificate's key is not a P-256 key")
        peer = Peer(Principal.named_in(leaf), key, certificate, issued_at(leaf))
        if len(self._known) >= _PEERS_KEPT:
            self._known = {}
        self._known[certificate] = _Verified(peer, time, min(each.not_valid_after_utc for each in chain))
        return peer


class Credentials:
    """A program's identity file, read again whenever it changes, and the CA that it trusts."""

    def __init__(self, path: Path, trust: Trust) -> None:
        self.path = path
        self.trust = trust
        self._keys = deque[ec.EllipticCurvePrivateKey](maxlen=_KEYS_KEPT)
        self._load(path.read_bytes())
        self.principal = self._identity.principal

    @property
    def identity(self) -> Identity:
        self._refresh()
        return self._identity

    @property
    def keys(self) -> list[ec.EllipticCurvePrivateKey]:
        """The newest first. A long round can outlast several rotations, and its seals must still open."""
        self._refresh()
        return list(self._keys)

    def _refresh(self) -> None:
        if (pem := self.path.read_bytes()) != self._pem:
            self._load(pem)

    def _load(self, pem: bytes) -> None:
        self._identity, self._pem = Identity.from_pem(pem), pem
        self._keys.extendleft(filter(None, (self._identity.previous_key, self._identity.key)))
