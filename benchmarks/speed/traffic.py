"""Bytes on TCP connections, from the kernel's own counters, so that counting adds nothing to the path."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, replace

import psutil

from benchmarks.speed.fleet import SITE


@dataclass(frozen=True)
class End:
    """One end of a connection."""

    pid: int
    role: str
    received: int
    is_open: bool = True


class Traffic:
    """A connection that closes keeps its last reading."""

    def __init__(self) -> None:
        self._ends: dict[tuple[str, str], End] = {}

    def read(self, roles: Mapping[int, str]) -> None:
        command = ["ss", "--tcp", "--numeric", "--info", "--processes", "--oneline", "--no-header"]
        # A listener on both IP versions sees 127.0.0.1 in its IPv6 form.
        listing = re.sub(r"\[::ffff:([\d.]+)]", r"\1", subprocess.check_output(command, text=True))
        self._ends = {key: replace(end, is_open=False) for key, end in self._ends.items()}
        for line in listing.splitlines():
            owner, received = re.search(r"pid=(\d+)", line), re.search(r"bytes_received:(\d+)", line)
            if owner and (pid := int(owner[1])) in roles:
                here, there = line.split()[3:5]
                self._ends[here, there] = End(pid, roles[pid], int(received[1]) if received else 0)

    def links(self) -> list[tuple[End, End]]:
        """Each connection twice, once from either end."""
        ends = self._ends
        return [(end, ends[there, here]) for (here, there), end in ends.items() if (there, here) in ends]

    def of_sites(self) -> tuple[int, int, int]:
        """Bytes up, bytes down, and connections closed. Those within one site do not count."""
        links = [(near, far) for near, far in self.links() if near.role.startswith(SITE)]
        links = [(near, far) for near, far in links if far.role != near.role]
        up, down = sum(far.received for _, far in links), sum(near.received for near, _ in links)
        return up, down, sum(not near.is_open for near, _ in links)

    def total(self) -> int:
        return sum(end.received for end in self._ends.values())


def loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_recv
