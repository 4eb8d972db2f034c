"""The processes of one case: their roles, CPU time and memory."""

import os
import re
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Self

import psutil

SERVER, KEYHOLDER, LAUNCHER, SITE = "server", "keyholder", "launcher", "site"
APPS = Path(__file__).with_name("apps")
_LOG_LINES = 15


class CaseError(Exception):
    """A case that gives no figures."""


def site(name: object) -> str:
    return f"{SITE}-{name}"


def memory(pid: int, field: str) -> int:
    """Bytes, from the kernel's status of the process; 0 once it has ended."""
    with suppress(OSError):
        if found := re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return 1024 * int(found[1])
    return 0


class Fleet:
    """A process has the role that it was given, or else that of its parent."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.referee = folder / "referee"
        self._started: dict[str, subprocess.Popen[bytes]] = {}
        self._roles: dict[psutil.Process, str] = {}
        self._lock = RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Stopped first, so that none can start another while the rest are killed.
        self._signal(signal.SIGSTOP)
        self._signal(signal.SIGKILL)
        for started in self._started.values():
            started.wait()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._signal(signal.SIGSTOP)
        yield
        self._signal(signal.SIGCONT)

    def _signal(self, number: signal.Signals) -> None:
        for process in self.roles():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def start(self, role: str, *command: object, **variables: str) -> None:
        with (self.folder / f"{role}.log").open("ab") as log:
            self._started[role] = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=self.environment(variables),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.name(self._started[role].pid, role)

    def environment(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Little is inherited, so that no proxy and no setting of the user's reaches a system."""
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(APPS),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "SPEED_REFEREE": str(self.referee),
            **variables,
        }

    def name(self, pid: int, role: str) -> None:
        with self._lock:
            process = psutil.Process(pid)
            self._roles |= dict.fromkeys([process, *process.children(recursive=True)], role)

    def roles(self) -> dict[psutil.Process, str]:
        with self._lock:
            self._roles = {process: role for process, role in self._roles.items() if process.is_running()}
            by_pid = {process.pid: role for process, role in self._roles.items()}
            for process in psutil.process_iter(["ppid"]):
                if process.pid not in by_pid and (role := by_pid.get(process.info["ppid"])):
                    self._roles[process] = by_pid[process.pid] = role
            return dict(self._roles)

    def roles_by_pid(self) -> dict[int, str]:
        return {process.pid: role for process, role in self.roles().items()}

    def cpu(self) -> Counter[str]:
        """Seconds by role, with those of the children that have ended."""
        seconds = Counter[str]()
        for process, role in self.roles().items():
            with suppress(psutil.NoSuchProcess):
                seconds[role] += sum(process.cpu_times()[:4])
        return seconds

    def require_alive(self) -> None:
        for role, started in self._started.items():
            if started.poll():
                lines = (self.folder / f"{role}.log").read_text(errors="replace").splitlines()
                raise CaseError("\n".join([f"the {role} failed", *lines[-_LOG_LINES:]]))
