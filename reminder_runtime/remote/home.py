"""What an external site keeps: its key, the cluster that it trusts, and its privacy spend.

The folder's name owes nothing to a token, so no new name or namespace in the cluster resets a budget.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec

from reminder_runtime.api.servers import Endpoint
from reminder_runtime.crypto.authority import signing_request
from reminder_runtime.crypto.identity import Identity, Principal, Trust, UntrustedError
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.enrollment import NEW_TOKEN, Application, Pass, Token
from reminder_runtime.protocol.messages import Message
from reminder_runtime.protocol.reasons import Reason, RefusedError
from reminder_runtime.remote.link import RemoteRegistrar
from reminder_runtime.storage import locked, write_atomically
from reminder_runtime.versioned import parse


class Enrolled(Message):
    format_version: Literal[1] = 1
    endpoint: Endpoint


class SiteHome:
    def __init__(self, home: Path) -> None:
        self.folder = home / "remote"
        self.identity_file = self.folder / "identity.pem"
        self.authority_file = self.folder / "ca.crt"
        self._enrolled_file = self.folder / "enrollment.json"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Two clients would each replace the key, and retire the other's."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self.folder / "client.lock", wait=False))
            except BlockingIOError:
                raise InputError(f"a `reminder client` is using {self.folder}; stop it first") from None
            yield

    @property
    def is_enrolled(self) -> bool:
        return self._enrolled_file.exists()

    @property
    def identity(self) -> Identity:
        if not self.is_enrolled:
            raise InputError(f"{self.folder} holds no enrolment; run `reminder enroll`, or set REMINDER_HOME")
        try:
            return Identity.from_pem(self.identity_file.read_bytes())
        except (FileNotFoundError, ValueError):
            raise InputError(f"{self.identity_file} is missing or damaged; {NEW_TOKEN}") from None

    @property
    def trust(self) -> Trust:
        try:
            return Trust(self.authority_file.read_text("ascii").encode())
        except (FileNotFoundError, ValueError):
            raise InputError(f"{self.authority_file} is missing or damaged; {NEW_TOKEN}") from None

    def registrar(self) -> RemoteRegistrar:
        enrolled = parse(Enrolled, self._enrolled_file.read_bytes(), self._enrolled_file)
        return RemoteRegistrar(enrolled.endpoint, self.trust.pem.decode(), self.identity_file)

    async def enrol(self, token: Token) -> Identity:
        """Nothing is written unless it succeeds, and the record of privacy spent is left as it is."""
        link, authority = RemoteRegistrar(token.endpoint, token.authority), token.authority.encode()
        identity = await _certified(link, Trust(authority), token.entry.principal, token.entry)
        write_atomically(self.authority_file, authority)
        write_atomically(self.identity_file, identity.to_pem())
        write_atomically(self._enrolled_file, Enrolled(endpoint=token.endpoint).to_bytes())
        return identity

    async def rotate(self) -> None:
        old = self.identity
        new = await _certified(self.registrar(), self.trust, old.principal)
        write_atomically(self.identity_file, Identity(new.key, new.certificate, old.key).to_pem())


async def _certified(
    link: RemoteRegistrar, trust: Trust, site: Principal, entry: Pass | None = None
) -> Identity:
    key = ec.generate_private_key(ec.SECP256R1())
    grant = await link.apply(Application(signing_request=signing_request(key), entry=entry))
    try:
        peer = trust.identify(grant.certificate, when_issued=True)
        if (peer.principal, peer.key) != (site, key.public_key()):
            raise UntrustedError("it is for another name or key")
    except UntrustedError as error:
        raise RefusedError(Reason.MALFORMED, f"the registrar's certificate is of no use: {error}") from None
    return Identity(key, x509.load_der_x509_certificate(grant.certificate))
