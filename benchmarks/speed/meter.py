"""Readings of a fleet: on demand, and in the background for what would not last until then."""

import time
from collections import Counter
from dataclasses import dataclass
from threading import Event, Lock, Thread
from typing import Self

import psutil

from benchmarks.speed.fleet import KEYHOLDER, LAUNCHER, SERVER, SITE, CaseError, Fleet, memory, site
from benchmarks.speed.traffic import Traffic, loopback_bytes

_INTERVAL = 1.0
_LEAST_FREE_MEMORY = 2**30


@dataclass(frozen=True)
class Reading:
    cpu: Counter[str]
    up: int
    down: int
    closed: int
    connections: int
    loopback: int


class Meter:
    def __init__(self, fleet: Fleet, limit: float) -> None:
        self._fleet = fleet
        self._limit = limit
        self._traffic = Traffic()
        self._lock = Lock()
        self._done = Event()
        self._thread = Thread(target=self._watch)
        self.peaks = Counter[str]()
        """By role, the most that the peak resident sizes of its living processes came to."""

    def __enter__(self) -> Self:
        self.launched = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._thread.is_alive():
            self._thread.join()

    def require_health(self) -> None:
        self._fleet.require_alive()
        if time.monotonic() - self.launched > self._limit:
            raise CaseError(f"stopped at the limit of {self._limit:g} s")
        if psutil.virtual_memory().available < _LEAST_FREE_MEMORY:
            raise CaseError("stopped with under 1 GiB of memory free")

    def begin(self, trainers: list[int]) -> None:
        """Where one command started everything, tell its processes apart by whom they talk to."""
        roles = self._fleet.roles_by_pid()
        for pid in trainers:
            if roles[pid] == LAUNCHER:
                self._fleet.name(pid, site(pid))
        launchers = {process.pid for process in psutil.Process().children()}
        for known, other in ((SITE, SERVER), (SERVER, KEYHOLDER)):
            self._traffic.read(self._fleet.roles_by_pid())
            for near, far in self._traffic.links():
                if near.role.startswith(known) and far.role == LAUNCHER and far.pid not in launchers:
                    self._fleet.name(far.pid, other)
        self._thread.start()

    def read(self) -> Reading:
        with self._lock:
            self._sample()
            traffic = self._traffic
            return Reading(self._fleet.cpu(), *traffic.of_sites(), traffic.total(), loopback_bytes())

    def _watch(self) -> None:
        while not self._done.wait(_INTERVAL):
            with self._lock:
                self._sample()

    def _sample(self) -> None:
        roles, sizes = self._fleet.roles_by_pid(), Counter[str]()
        self._traffic.read(roles)
        for pid, role in roles.items():
            sizes[role] += memory(pid, "VmHWM")
        self.peaks |= sizes
