"""What an external site and the operator's registrar say to each other."""

import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Final, Self

from cryptography import x509
from pydantic import AwareDatetime, Field

from reminder_runtime.api.base import Name
from reminder_runtime.api.servers import Endpoint
from reminder_runtime.crypto.identity import Principal, Role
from reminder_runtime.crypto.signing import digest
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.messages import Digest, JobUid, Message
from reminder_runtime.protocol.reasons import RefusedError

REGISTRAR: Final = Principal(Role.REGISTRAR, "sites", "cluster")
MOST_REQUEST_BYTES: Final = 4096
MOST_TOKEN_BYTES: Final = 16 << 10
MOST_JOBS: Final = 16
"""Each is a process at the site."""
NEW_TOKEN: Final = "ask the cluster's administrator for a new token (`reminder invite`), and enrol with it"

_PREFIX = "reminder1."


class Pass(Message):
    """The part of a token that is shown to the registrar."""

    namespace: Name
    site: Name
    secret: str = Field(default_factory=secrets.token_urlsafe, max_length=64, repr=False)

    @property
    def principal(self) -> Principal:
        return Principal(Role.SITE, self.site, self.namespace)

    def digest(self, uid: str) -> str:
        """With the EdgeClient's UID, so that a copy of it restored without its status revives no token."""
        return digest(f"{uid}/{self.secret}".encode())


class Token(Message):
    """It carries the CA's certificate, so that even the first call knows whom it is speaking to."""

    endpoint: Endpoint
    authority: str
    entry: Pass

    def to_text(self) -> str:
        return _PREFIX + urlsafe_b64encode(self.to_bytes()).decode().rstrip("=")

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            token = cls.parse(urlsafe_b64decode("".join(text.split()).removeprefix(_PREFIX) + "=="))
            x509.load_pem_x509_certificates(token.authority.encode())
        except (ValueError, RefusedError, x509.InvalidVersion):
            raise InputError(
                f"that is not a whole token; `reminder invite` prints one line that starts with {_PREFIX}"
            ) from None
        return token


class Invitation(Message):
    """All that the cluster keeps of a token."""

    digest: Digest
    expires_at: AwareDatetime


class Application(Message):
    """Site to registrar. Without a pass it is a renewal, and the site's certificate vouches for it."""

    signing_request: bytes = Field(max_length=1024)
    entry: Pass | None = None


class Grant(Message):
    certificate: bytes = Field(max_length=4096)


class Listing(Message):
    name: Name
    uid: JobUid
    aggregator: Endpoint


class Directory(Message):
    """Registrar to one site."""

    jobs: list[Listing] = Field(max_length=MOST_JOBS)
    key_age: float
    """In seconds, by the cluster's clock."""
    rotate: bool
    """The cluster's schedule, or its administrator, asks for a new key."""
