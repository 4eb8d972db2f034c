"""One participant's key over time: when it is replaced, and when the old ones stop counting."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes

from reminder_runtime.crypto.authority import Authority
from reminder_runtime.crypto.identity import Identity, Principal, issued_at

# Certificates keep time to the second, and retirement tells keys apart by it.
TICK = timedelta(seconds=1)


@dataclass(frozen=True)
class Schedule:
    rotation: timedelta
    overlap: timedelta
    request: str = ""
    """Each new value asks for a new key at once."""

    @property
    def lifetime(self) -> timedelta:
        """Long enough that an operator that is down for a whole period locks nobody out."""
        return 2 * self.rotation + self.overlap


@dataclass(frozen=True)
class Keys:
    """What is public of a participant's keys, and all that the cluster has of an external site's."""

    issued: tuple[datetime, ...]
    """When each key that still counts was made, the current one last."""
    expiry: datetime
    fingerprint: str
    request: str

    @classmethod
    def of(cls, current: x509.Certificate, issued: tuple[datetime, ...], request: str) -> "Keys":
        return cls(issued, current.not_valid_after_utc, current.fingerprint(hashes.SHA256()).hex(), request)

    def due(self, schedule: Schedule) -> datetime:
        # If the period was lengthened, the certificate still ends when it was going to.
        return self.issued[-1] + min(schedule.rotation, (self.expiry - self.issued[-1]) / 2)

    def need_replacing(self, schedule: Schedule, now: datetime) -> bool:
        return now >= self.due(schedule) or schedule.request not in ("", self.request)

    def retirements(self, schedule: Schedule) -> list[datetime]:
        return [successor + schedule.overlap for successor in self.issued[1:]]

    def without_retired(self, schedule: Schedule, now: datetime) -> "Keys":
        return replace(self, issued=self.issued[sum(at <= now for at in self.retirements(schedule)) :])


@dataclass(frozen=True)
class Keyring:
    identity: Identity
    issued: tuple[datetime, ...]
    request: str

    @property
    def keys(self) -> Keys:
        return Keys.of(self.identity.certificate, self.issued, self.request)

    def next_change(self, schedule: Schedule) -> datetime:
        return min([self.keys.due(schedule), *self.keys.retirements(schedule)])


def advanced(
    ring: Keyring | None, principal: Principal, schedule: Schedule, authority: Authority, now: datetime
) -> Keyring:
    """The ring as it should be at `now`."""
    if ring is None:
        identity = authority.issue(principal, now, schedule.lifetime)
        return Keyring(identity, (issued_at(identity.certificate),), schedule.request)
    if ring.keys.need_replacing(schedule, now):
        identity = authority.issue(
            principal, max(now, ring.issued[-1] + TICK), schedule.lifetime, ring.identity
        )
        ring = Keyring(identity, (*ring.issued, issued_at(identity.certificate)), schedule.request)
    counting = ring.keys.without_retired(schedule, now).issued
    return ring if counting == ring.issued else replace(ring, issued=counting)
