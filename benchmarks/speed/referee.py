"""Times one case from outside, by when its sites begin to train, and checks what they were sent.

At both ends of the timed rounds, every site is held in its trainer until all have their model. Nothing
is then under way, so the readings differ by a whole number of rounds.
"""

import math
import socket
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np

from benchmarks.speed.cases import Case, Effort
from benchmarks.speed.fleet import KEYHOLDER, SERVER, SITE, CaseError, Fleet, memory
from benchmarks.speed.meter import Meter, Reading

_HEALTH_INTERVAL = 0.25
# Leaving a site out gives an error of about 1.
MOST_ERROR = 0.25


@dataclass(frozen=True)
class Figures:
    """Seconds are per round, traffic is in bytes per round and site, and memory is in bytes."""

    rounds: int
    wall: float
    cpu: float
    cpu_by_role: dict[str, float]
    up: float | None
    down: float | None
    """None if a site's connection closed in the timed rounds, as its last bytes were then not read."""
    traffic_seen: float
    """The share of all bytes on loopback, with their headers, that the case's connections account for."""
    server_peak: int
    keyholder_peak: int | None
    site_peak: int
    site_above_idle: int | None
    first_round: float
    first_round_cpu: float
    error: float
    """The worst round's distance from the mean of the updates, in sites' shares of that mean."""

    @property
    def traffic(self) -> float:
        """Up plus down, or NaN."""
        return math.nan if self.up is None else self.up + self.down


@dataclass(frozen=True)
class Arrival:
    """A site that is about to train, with a sample of its model and of the change that it will make."""

    connection: socket.socket
    pid: int
    received: np.ndarray
    change: np.ndarray


def aggregation_error(before: list[Arrival], after: list[Arrival]) -> float:
    mean = np.mean([arrival.change for arrival in before], axis=0)
    expected = before[0].received + mean
    distance = np.max([np.linalg.norm(arrival.received - expected) for arrival in after])
    return float(distance * len(before) / np.linalg.norm(mean))


class Referee:
    def __init__(self, case: Case, effort: Effort, fleet: Fleet) -> None:
        self._case = case
        self._effort = effort
        self._fleet = fleet
        self._meter = Meter(fleet, effort.limit)
        self._listener = socket.socket(socket.AF_UNIX)
        self._idle: dict[int, int] = {}
        self._last: list[Arrival] = []
        self._error = 0.0

    def time(self, launch: Callable[[], None]) -> Figures:
        with self._listener, self._meter as meter:
            self._listener.bind(str(self._fleet.referee))
            self._listener.listen(self._case.sites)
            self._listener.settimeout(_HEALTH_INTERVAL)
            launch()
            self._round(lambda: False)
            self._round(lambda: True)
            first_round = time.monotonic() - meter.launched
            # A system that works ahead must not do so while the clock stands still.
            with self._fleet.paused():
                meter.begin([arrival.pid for arrival in self._last])
                before = meter.read()
            rounds, seconds = self._timed_rounds()
            with self._fleet.paused():
                after = meter.read()
        return self._figures(before, after, rounds, seconds, first_round)

    def _figures(
        self, before: Reading, after: Reading, rounds: int, seconds: float, first_round: float
    ) -> Figures:
        cpu = after.cpu - before.cpu
        cpu[SITE] = sum(cpu.pop(role) for role in list(cpu) if role.startswith(SITE))
        peaks, roles, uploads = self._meter.peaks, self._fleet.roles_by_pid(), rounds * self._case.sites
        is_counted = after.closed == before.closed
        return Figures(
            rounds=rounds,
            wall=seconds / rounds,
            cpu=(after.cpu.total() - before.cpu.total()) / rounds,
            cpu_by_role={role: spent / rounds for role, spent in cpu.items()},
            up=(after.up - before.up) / uploads if is_counted else None,
            down=(after.down - before.down) / uploads if is_counted else None,
            traffic_seen=(after.connections - before.connections) / (after.loopback - before.loopback),
            server_peak=peaks[SERVER],
            keyholder_peak=peaks.get(KEYHOLDER),
            site_peak=max(peak for role, peak in peaks.items() if role.startswith(SITE)),
            site_above_idle=max((peaks[roles[pid]] - size for pid, size in self._idle.items()), default=None),
            first_round=first_round,
            first_round_cpu=before.cpu.total(),
            error=self._error,
        )

    def _timed_rounds(self) -> tuple[int, float]:
        began = time.monotonic()
        for arrival in self._last:
            arrival.connection.close()
        for rounds in count(1):
            if self._round(lambda done=rounds: self._effort.is_enough(done, time.monotonic() - began)):
                break
        return rounds, time.monotonic() - began

    def _round(self, should_hold: Callable[[], bool]) -> bool:
        """Wait until every site has begun the next round, and say whether they are held."""
        arrivals, is_held = [], False
        while len(arrivals) < self._case.sites:
            arrivals.append(self._arrival())
            if len(arrivals) == 1:
                is_held = should_hold()
            if not is_held:
                arrivals[-1].connection.close()
        if self._last:
            error = aggregation_error(self._last, arrivals)
            if not error <= MOST_ERROR:
                raise CaseError(
                    f"a round's step missed the mean of the updates by {error:.2f} of a site's share"
                )
            self._error = max(self._error, error)
        self._last = arrivals
        return is_held

    def _arrival(self) -> Arrival:
        while True:
            try:
                connection, _ = self._listener.accept()
            except TimeoutError:
                self._meter.require_health()
                continue
            pid, _, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
            with connection.makefile("rb") as stream:
                message = stream.read()
            if message:
                return Arrival(connection, pid, *np.frombuffer(message).reshape(2, -1))
            self._idle.setdefault(pid, memory(pid, "VmRSS"))
            connection.close()
