"""The certificate authority. Its certificates pass the strict checks of Python 3.13 and later."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import cast

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from reminder_runtime.crypto.identity import BACKDATING, Identity, Principal, Role, UntrustedError

_AUTHORITY_LIFETIME = timedelta(days=20 * 365)


@dataclass(frozen=True)
class Authority:
    key: ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey
    certificate: x509.Certificate

    @classmethod
    def create(cls, now: datetime) -> "Authority":
        key = ec.generate_private_key(ec.SECP256R1())
        name = _name("REMINDER CA")
        certificate = (
            _certificate(name, key.public_key(), now, _AUTHORITY_LIFETIME, is_authority=True)
            .issuer_name(name)
            .sign(key, hashes.SHA256())
        )
        return cls(key, certificate)

    @classmethod
    def from_pem(cls, certificate_pem: bytes, key_pem: bytes) -> "Authority":
        key = serialization.load_pem_private_key(key_pem, None)
        certificate = x509.load_pem_x509_certificate(certificate_pem)
        if not isinstance(key, ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey):
            raise ValueError("the key must be an ECDSA or RSA key")
        if key.public_key() != certificate.public_key():
            raise ValueError("the key is not the certificate's")
        return cls(key, certificate)

    @property
    def certificate_pem(self) -> bytes:
        return self.certificate.public_bytes(serialization.Encoding.PEM)

    def issue(
        self, principal: Principal, now: datetime, lifetime: timedelta, replacing: Identity | None = None
    ) -> Identity:
        """A new P-256 key, and its certificate."""
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = self.certify(key.public_key(), principal, now, lifetime)
        return Identity(key, certificate, replacing.key if replacing else None)

    def certify(
        self, key: ec.EllipticCurvePublicKey, principal: Principal, now: datetime, lifetime: timedelta
    ) -> x509.Certificate:
        uses = [ExtendedKeyUsageOID.CLIENT_AUTH]
        if principal.role in (Role.AGGREGATOR, Role.KEYHOLDER, Role.REGISTRAR):
            uses.append(ExtendedKeyUsageOID.SERVER_AUTH)
        return (
            _certificate(_name(principal.name), key, now, lifetime, is_authority=False)
            .issuer_name(self.certificate.subject)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(principal.hostname)]), critical=False)
            .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
            .add_extension(self._key_identifier(), critical=False)
            .sign(self.key, hashes.SHA256())
        )

    def _key_identifier(self) -> x509.AuthorityKeyIdentifier:
        # Taken from the certificate, since a user's own CA may have derived it in another way.
        own = self.certificate.extensions.get_extension_for_class(x509.SubjectKeyIdentifier).value
        return x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(own)


def signing_request(key: ec.EllipticCurvePrivateKey) -> bytes:
    """It names nobody: the CA decides who the key's holder is."""
    request = x509.CertificateSigningRequestBuilder(x509.Name([])).sign(key, hashes.SHA256())
    return request.public_bytes(serialization.Encoding.DER)


def requested_key(request: bytes) -> ec.EllipticCurvePublicKey:
    """The key of a signing request, if its sender holds it. All else in the request is ignored."""
    with suppress(ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        loaded = x509.load_der_x509_csr(request)
        key = loaded.public_key()
        is_p256 = isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name == ec.SECP256R1.name
        if is_p256 and loaded.is_signature_valid:
            return cast(ec.EllipticCurvePublicKey, key)
    raise UntrustedError("not a signing request for a P-256 key, signed by that key")


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _certificate(
    subject: x509.Name,
    key: ec.EllipticCurvePublicKey,
    now: datetime,
    lifetime: timedelta,
    *,
    is_authority: bool,
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=not is_authority,
        key_agreement=not is_authority,
        key_cert_sign=is_authority,
        crl_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - BACKDATING)
        .not_valid_after(now + lifetime)
        .add_extension(x509.BasicConstraints(is_authority, 0 if is_authority else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)
    )
