"""Which sites are online. An online site always has a request for work open, even while it trains."""

import time
from collections.abc import Callable, Iterable

from reminder_runtime.crypto.identity import Peer
from reminder_runtime.protocol.links import HOLD_SECONDS
from reminder_runtime.protocol.messages import Roster, is_member
from reminder_runtime.protocol.replicas import Sighting

SILENCE_SECONDS = 3 * HOLD_SECONDS


class Presence:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._seen: dict[str, tuple[float, Peer]] = {}
        self.listeners: list[Callable[[str], None]] = []
        """Each is told of every site that asks for work here."""

    def __len__(self) -> int:
        """Without a scan, so it includes the sites that have fallen silent since `keep_only`."""
        return len(self._seen)

    def note(self, site: Peer) -> None:
        self._seen[site.principal.name] = self._clock(), site
        for listener in self.listeners:
            listener(site.principal.name)

    def note_elsewhere(self, site: Peer, age: float) -> None:
        name, at = site.principal.name, self._clock() - age
        if name not in self._seen or self._seen[name][0] < at:
            self._seen[name] = at, site

    def keep_only(self, roster: Roster) -> None:
        self._seen = {
            name: seen
            for name, seen in self._seen.items()
            if is_member(seen[1], roster) and self.is_online(name)
        }

    def last_seen_as(self, name: str) -> Peer | None:
        return self._seen[name][1] if name in self._seen else None

    def sightings(self, names: Iterable[str]) -> dict[str, Sighting]:
        return {
            name: Sighting(certificate=seen[1].certificate, age=self._clock() - seen[0])
            for name in names
            if (seen := self._seen.get(name))
        }

    def is_online(self, name: str) -> bool:
        return name in self._seen and self._clock() - self._seen[name][0] < SILENCE_SECONDS

    def count(self) -> int:
        """Another thread may ask, so it works from a copy."""
        return sum(self._clock() - at < SILENCE_SECONDS for at, _ in self._seen.copy().values())

    def certificates(self) -> dict[str, bytes]:
        return {name: site.certificate for name, (_, site) in self._seen.items() if self.is_online(name)}
