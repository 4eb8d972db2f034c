"""The messages of one attempt, in the order in which they are sent.

An attempt is one exchange with the sites: a question of the survey, a try at a round, or the
finish. Its `serial` only ever grows. That and the nonce stop replays, so no clock is trusted.
"""

from enum import StrEnum
from typing import Annotated, ClassVar, Final, Self, TypeVar

from pydantic import AfterValidator, AwareDatetime, ConfigDict, Field, JsonValue, ValidationError

from reminder_runtime.api.asynchrony import MOST_STALENESS
from reminder_runtime.api.base import Model, Name
from reminder_runtime.api.job import MAX_SITES, JobSpec
from reminder_runtime.crypto import signing
from reminder_runtime.crypto.identity import Identity, Peer, Principal, Trust, UntrustedError
from reminder_runtime.protocol.checks import Window
from reminder_runtime.protocol.reasons import Finding, Reason, RefusedError

MAX_MESSAGE_BYTES: Final = 16 << 20
MAX_MESSAGE_VALUES: Final = 1_000_000
"""Parsing takes up to a few hundred bytes of memory for each, however few it has on the wire."""
MAX_TRAILER_VALUES: Final = 1000
MAX_UPDATE_VALUES: Final = 1 << 31
MOST_REFERENCES: Final = 2
"""Each vector that the keyholder has sketched shows it one more component of every update."""

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
JobUid = Annotated[str, Field(pattern=r"^[0-9a-f-]{8,64}$")]
Roster = Annotated[dict[Name, AwareDatetime | None], Field(max_length=MAX_SITES)]
"""A job's sites, each with the time before which its keys are retired."""


def is_member(site: Peer, roster: Roster) -> bool:
    name = site.principal.name
    return name in roster and site.issued_at >= (roster[name] or site.issued_at)


def _values_in(content: bytes | str) -> int:
    """At most, since these marks may also stand inside a text."""
    marks = content.encode() if isinstance(content, str) else content
    return sum(map(marks.count, b",[{"))


class Message(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    most_values: ClassVar[int | None] = MAX_MESSAGE_VALUES

    def to_bytes(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()

    @classmethod
    def parse(cls, content: bytes | str) -> Self:
        if cls.most_values and len(content) > cls.most_values and _values_in(content) > cls.most_values:
            raise RefusedError(Reason.OVERSIZED, f"a {cls.__name__} is limited to {cls.most_values:,} values")
        try:
            return cls.model_validate_json(content)
        except ValidationError:
            # pydantic's own text would quote the input.
            raise RefusedError(Reason.MALFORMED, f"not a valid {cls.__name__}") from None


class Signable(Message):
    purpose: ClassVar[str]

    def signed_by(self, identity: Identity) -> "Signed":
        body = self.to_bytes()
        signature = signing.sign(identity.key, self.purpose, body)
        return Signed(body=body.decode(), certificate=identity.certificate_der, signature=signature)


_Body = TypeVar("_Body", bound=Signable)


class Signed(Message):
    body: str = Field(max_length=4096)
    certificate: bytes = Field(max_length=4096)
    signature: bytes = Field(max_length=80)

    @property
    def digest(self) -> str:
        return signing.digest(self.body.encode())

    def verified(self, kind: type[_Body], signer: Principal, trust: Trust) -> tuple[_Body, Peer]:
        try:
            peer = trust.identify(self.certificate)
            if peer.principal != signer:
                raise UntrustedError(f"it is not signed by {signer.role} {signer.name}")
            signing.verify(peer.key, kind.purpose, self.body.encode(), self.signature)
        except UntrustedError as error:
            raise RefusedError(Reason.BAD_SIGNATURE, str(error)) from None
        return kind.parse(self.body), peer


class RollCall(Message):
    """Keyholder to aggregator: who belongs to the job, and whom to wait for."""

    roster: Roster
    awaited: list[Name] = Field(max_length=MAX_SITES)
    quorum: int
    patience: float = Field(ge=0)


class Attendance(Message):
    certificates: dict[Name, bytes]
    """Of the sites that are online."""


class Step(StrEnum):
    SURVEY = "survey"
    TRAIN = "train"
    CHECK = "check"
    FINISH = "finish"


class Announcement(Signable):
    """Keyholder to all. It names no site, so sites do not learn of each other."""

    purpose = "announcement"

    job: JobUid
    serial: int = Field(ge=1, lt=1 << 63)
    step: Step
    round: int = Field(ge=0)
    nonce: bytes
    timeout: float = Field(gt=0)
    """The deadline, in seconds from when the aggregator receives this."""
    size: int = Field(ge=0, le=MAX_UPDATE_VALUES)
    """The length of an update. 0 unless the step is `train`."""
    whole: bool
    """Without encryption: each sketch is to be the whole update."""
    unit: float = Field(gt=0)
    retired: int
    """An update first sent at this serial or earlier must not be sent again."""
    parcel_bytes: int = Field(ge=0)
    parcel_digest: Digest
    model: Digest | None = None
    """Of the model in the parcel. With its staleness, a site's signature thus covers where it started."""
    ledger: Digest | None = None
    """Of the ledger's last entry, which makes the announcement a receipt for all that came before."""


class Brief(Message):
    """The start of the sealed parcel. The round's public key and the model follow it."""

    spec: Annotated[JobSpec, AfterValidator(JobSpec.for_sites)]
    question: dict[str, JsonValue] | None = None
    plan: dict[str, JsonValue] | None = None
    clip: float | None = Field(default=None, gt=0)
    """At level site: the largest norm of an update."""
    window: Window | None = None
    share: float | None = Field(default=None, gt=0, le=1)
    """The part of the rounds in which a typical site trains. None if each trains in all."""


class Buffer(Message):
    """An attempt closes once it has `size` updates, and the answers of the sites that are `awaited`."""

    size: int = Field(ge=1)
    awaited: list[Name] = Field(max_length=MAX_SITES)


class Opening(Message):
    """Keyholder to aggregator. The evaluation key and the parcel follow it."""

    announcement: Signed
    invitations: dict[Name, bytes] = Field(max_length=MAX_SITES)
    """The parcel's key, sealed to each site."""
    buffer: Buffer | None = None
    places: int = Field(default=8, ge=1)
    """How many sites may upload to one replica at once."""


class Offer(Message):
    """Aggregator to one site."""

    announcement: Signed
    invitation: bytes
    summed: int
    """The latest serial whose sum may have been opened with an answer from this site."""
    is_crowded: bool = False
    """More sites may upload than there are places, so each asks for its turn first."""


class Turn(Message):
    """Aggregator to one site: it may upload now."""

    held: int = Field(default=0, ge=0)
    """The bytes of this upload that have arrived."""
    is_delivered: bool = False
    """It has been accepted already, and only the word of that was lost."""
    is_elsewhere: bool = False
    """Too little of the upload is here for the site to go on. A new connection may lead to more."""


class Report(Message):
    """Site to keyholder, sealed. Each field is public, or has been through differential privacy."""

    rows: int | None = Field(default=None, ge=1, le=10**12)
    epsilon: float = Field(default=0, ge=0)
    answer: dict[str, JsonValue] | None = None
    evaluation: dict[str, JsonValue] | None = None
    norm: float | None = Field(default=None, ge=0, le=1e100)
    """Of the update. It only helps to choose `unit`; the defence measures for itself."""
    noise: float = Field(default=0, ge=0, le=1e100)
    """The norm that the privacy noise alone is expected to have."""
    owed: float = Field(default=0, ge=0, le=1e100)
    """The scale of the noise that the keyholder must add, if the job has it do so."""
    absence: Finding | None = None
    """Why the site did not do what was asked."""


class Manifest(Signable):
    purpose = "manifest"

    site: Name
    announcement: Digest
    chunks: Digest
    report: Digest
    staleness: int | None = Field(default=None, ge=1, le=MOST_STALENESS)
    """The update started from the model of this many rounds before the announced one."""


class Trailer(Message):
    """Site to aggregator. It ends an upload, so that chunks can leave as they are encrypted."""

    most_values = MAX_TRAILER_VALUES

    manifest: Signed
    report: bytes

    def verified(self, site: Principal, announcement: Signed, trust: Trust) -> Manifest:
        """The manifest, if this site signed it and the report for this announcement."""
        manifest = self.manifest.verified(Manifest, site, trust)[0]
        if manifest.announcement != announcement.digest:
            raise RefusedError(Reason.REPLAYED, "it was made for another round or attempt")
        if manifest.site != site.name or manifest.report != signing.digest(self.report):
            raise RefusedError(Reason.BAD_SIGNATURE, "the name or report is not the one that it signed")
        return manifest


class Submission(Message):
    trailer: Trailer
    sketch: bytes | None = None
    """None if the site sent a report alone."""


class Collection(Message):
    """Aggregator to keyholder. While sites are `pending`, the attempt is open and nothing else is set."""

    most_values = None

    pending: list[Name] = Field(default=[])
    submissions: dict[Name, Submission] = Field(default={})
    rejected: dict[Name, Finding] = Field(default={})
    working: list[Name] = Field(default=[])
    """Online sites that a buffered attempt did not wait for."""
    seconds: dict[Name, Annotated[float, Field(ge=0)]] = Field(default={})
    """How long each invited site took to answer, or had been given when the attempt closed."""
    bytes_up: int = 0
    bytes_down: int = 0


class Weighting(Message):
    """Keyholder to aggregator. A rejected site is left out."""

    weights: dict[Name, Annotated[float, Field(gt=0, le=1)]] = Field(min_length=1, max_length=MAX_SITES)


def seal_context(content: str, announcement: Signed, site: str) -> str:
    return f"reminder/v1/{content}/{announcement.digest}/{site}"
