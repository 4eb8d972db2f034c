"""What the peers' drivers share: an environment for each, a port, and the first model."""

import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.speed.cases import Case
from benchmarks.speed.fleet import CaseError, Fleet

LOOPBACK = "127.0.0.1"
_LISTEN_SECONDS = 60


@dataclass(frozen=True)
class Peer:
    name: str
    requirements: tuple[str, ...]

    def installed(self, peers: Path) -> Path:
        """The folder of its programs."""
        folder = peers.absolute() / self.name
        marker, wanted = folder / "installed", "\n".join(self.requirements)
        if not marker.exists() or marker.read_text() != wanted:
            print(f"installing {self.name} in {folder}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([folder / "bin" / "pip", "install", "--quiet", *self.requirements], check=True)
            marker.write_text(wanted)
        return folder / "bin"


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def await_listener(port: int, fleet: Fleet) -> None:
    """A site that starts too early would back off for seconds."""
    deadline = time.monotonic() + _LISTEN_SECONDS
    while time.monotonic() < deadline:
        fleet.require_alive()
        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, port)) == 0:
                return
        time.sleep(0.02)
    raise CaseError("the server never listened")


def write_model(case: Case, fleet: Fleet) -> Path:
    """The floating-point tensors as NumPy arrays, which spares a peer the import of PyTorch."""
    from benchmarks.speed.apps.networks import build

    state, path = build(case.model, case.parameters).state_dict(), fleet.folder / "model.npz"
    np.savez(path, **{name: tensor.numpy() for name, tensor in state.items() if tensor.is_floating_point()})
    return path
