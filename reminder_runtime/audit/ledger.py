"""ledger.jsonl: one signed line per event, each naming the digest of the line before it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import AwareDatetime, Field

from reminder_runtime.api.base import Name
from reminder_runtime.crypto import signing
from reminder_runtime.crypto.identity import Identity, Trust
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.checks import Check
from reminder_runtime.protocol.messages import Digest, JobUid, Message, Signed
from reminder_runtime.protocol.reasons import Finding
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import JobStatus, RoundRecord
from reminder_runtime.versioned import parse

LEDGER_FILE = "ledger.jsonl"
PURPOSE: Final = "ledger"
GENESIS: Final = signing.digest(b"")
_SIGNATURE = b',"signature":"'

FileName = Annotated[str, Field(pattern=r"^\w[-\w. +()]*$", max_length=200)]


class Update(Message):
    """A site's manifest as it signed it. Its certificate is the site's latest in the ledger."""

    body: str
    signature: bytes
    certificate: bytes = Field(default=b"", exclude=True)


class Attempt(Message):
    """What the keyholder asked for, and the updates that the sites signed in answer."""

    announcement: str
    updates: dict[Name, Update]

    @classmethod
    def of(cls, announcement: Signed, manifests: Mapping[str, Signed]) -> "Attempt":
        updates = {name: Update(**dict(manifest)) for name, manifest in manifests.items()}
        return cls(announcement=announcement.body, updates=updates)


class Event(Message):
    kind: Literal[
        "assigned",
        "planned",
        "round",
        "void",
        "quarantined",
        "lifted",
        "restored",
        "exported",
        "checked",
        "finished",
    ]
    model: str | None = None
    """The digest of the global model after this event."""
    assignment: Assignment | None = None
    """The spec and the roster from here on."""
    round: RoundRecord | None = None
    attempt: Attempt | None = None
    finding: Finding | None = None
    site: Name | None = None
    """Whose quarantine begins or is lifted."""
    excluded: dict[str, Finding] | None = None
    """The sites that the survey left out."""
    files: dict[FileName, Digest] | None = None
    shares: dict[str, float] | None = None
    """With the export: each site's contribution."""
    source: dict[FileName, Digest] | None = None
    """The files of the earlier model that the job starts from."""
    restored_round: int | None = None
    """Early stopping goes back to the model after this round."""
    check: Check | None = None
    status: JobStatus | None = None
    """At the end: what summary.json says."""


class Entry(Message):
    format_version: Literal[1] = 1
    job: JobUid
    previous: Digest
    time: AwareDatetime
    event: Event
    authorities: list[bytes] | None = None
    """The CA's certificates, in the first entry and when they change."""
    certificates: list[bytes] | None = None
    """Those of this entry's signers that are new. Each replaces the last one with its name."""
    signature: str | None = None


def signed_part(line: bytes) -> tuple[bytes, bytes]:
    """A line as it was before it was signed, and its signature. Raises ValueError."""
    body, _, rest = line.rpartition(_SIGNATURE)
    signature = bytes.fromhex(rest[:-3].decode())
    if rest != signature.hex().encode() + b'"}\n':
        raise ValueError("the line does not end with a signature")
    return body + b"}", signature


class Tail(Message):
    """The ledger's last lines and where they start. A checkpoint holds them before the ledger does."""

    offset: int = 0
    lines: str = ""
    head: str = GENESIS
    """The digest of the last line."""
    embedded: dict[str, str] = Field(default={})
    """The digest of each signer's latest certificate in the ledger."""
    assignment: str = ""
    """The version of the last one in the ledger."""
    quarantined: list[str] = Field(default=[])

    def followed_by(
        self, events: Sequence[Event], job: str, identity: Identity, trust: Trust, now: datetime
    ) -> "Tail":
        head, lines, embedded = self.head, b"", dict(self.embedded)
        assignment, quarantined = self.assignment, set(self.quarantined)

        def is_new(signer: str, certificate: bytes) -> bool:
            before, embedded[signer] = embedded.get(signer), signing.digest(certificate)
            return before != embedded[signer]

        for event in events:
            updates = event.attempt.updates if event.attempt else {}
            signers = {"keyholder": identity.certificate_der}
            signers |= {f"site {name}": update.certificate for name, update in updates.items()}
            entry = Entry(
                job=job,
                previous=head,
                time=now,
                event=event,
                authorities=trust.authorities if is_new("authority", trust.pem) else None,
                certificates=[each for signer, each in signers.items() if is_new(signer, each)] or None,
            ).to_bytes()
            signature = signing.sign(identity.key, PURPOSE, entry).hex().encode()
            line = entry.removesuffix(b"}") + _SIGNATURE + signature + b'"}\n'
            head, lines = signing.digest(line), lines + line
            assignment = event.assignment.version if event.assignment else assignment
            if event.site:
                (quarantined.add if event.kind == "quarantined" else quarantined.discard)(event.site)
        return Tail(
            offset=self.offset + len(self.lines.encode()),
            lines=lines.decode(),
            head=head,
            embedded=embedded,
            assignment=assignment,
            quarantined=sorted(quarantined),
        )


def write_tail(path: Path, tail: Tail) -> None:
    """Make the ledger end with these lines. Repeating this after a crash mends a missing or torn one."""
    with path.open("a+b") as file:
        length, line = file.tell(), tail.lines.encode()
        if not tail.offset <= length <= tail.offset + len(line):
            raise InputError(f"{path} does not match the checkpoint beside it; restore both from one backup")
        if length < tail.offset + len(line):
            file.truncate(tail.offset)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())


def read_events(path: Path, start: int = 0) -> Iterator[tuple[Event, int]]:
    """Each complete line's event from byte `start` on, with the offset of the line after it."""
    with path.open("rb") as file:
        file.seek(start)
        for line in file:
            if not line.endswith(b"\n"):
                # It is still being written.
                return
            start += len(line)
            yield parse(Entry, line, path).event, start
