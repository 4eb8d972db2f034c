"""Flower without TLS, which is its fastest setting."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.speed.cases import MOST_ROUNDS, Case
from benchmarks.speed.fleet import APPS, LAUNCHER, SERVER, Fleet, site
from benchmarks.speed.peers import LOOPBACK, Peer, await_listener, free_ports, write_model

_FLOWER = Peer("flower", ("flwr==1.42.0",))
_PROJECT = """\
[project]
name = "speed"
version = "1.0.0"

[tool.flwr.app]
publisher = "speed"
components = { serverapp = "flower_secagg:server", clientapp = "flower_secagg:client" }
"""
_CONNECTIONS = """\
[superlink.speed]
address = "{address}"
insecure = true
"""


def _starter(case: Case, fleet: Fleet, peers: Path) -> Callable[..., None]:
    variables = {
        "PATH": os.pathsep.join([str(_FLOWER.installed(peers)), os.environ["PATH"]]),
        "FLWR_TELEMETRY_ENABLED": "0",
        "FLWR_DISABLE_UPDATE_CHECK": "1",
        "FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION": "1",
        "FLWR_LOG_LEVEL": "WARNING",
        "FLWR_SUPEREXEC_TASK_POLL_INTERVAL": "0.25",
        "SPEED_MODEL": str(write_model(case, fleet)),
        "SPEED_ROUNDS": str(MOST_ROUNDS),
        "SPEED_SITES": str(case.sites),
    }
    return lambda role, *command: fleet.start(role, *command, FLWR_HOME=str(fleet.folder / role), **variables)


def _prepare_script(module: str, case: Case, fleet: Fleet, peers: Path) -> Callable[[], None]:
    start, [port] = _starter(case, fleet, peers), free_ports(1)

    def launch() -> None:
        for role in (SERVER, *map(site, range(case.sites))):
            start(role, "python", "-m", module, role, LOOPBACK, port)

    return launch


prepare_plain = partial(_prepare_script, "flower_plain")
prepare_bare = partial(_prepare_script, "flower_bare")


def prepare_deployment(case: Case, fleet: Fleet, peers: Path) -> Callable[[], None]:
    """A SuperLink, a SuperNode for each site, and `flwr run`."""
    start, [port, *site_ports] = _starter(case, fleet, peers), free_ports(1 + case.sites)
    address, app = f"{LOOPBACK}:{port}", fleet.folder / "app"
    app.mkdir()
    (app / "pyproject.toml").write_text(_PROJECT)
    shutil.copy(APPS / "flower_secagg.py", app)
    (fleet.folder / LAUNCHER).mkdir()
    (fleet.folder / LAUNCHER / "config.toml").write_text(_CONNECTIONS.format(address=address))

    def launch() -> None:
        local = ("--insecure", "--host", LOOPBACK, "--port")
        start(SERVER, "flower-superlink", *local, port)
        await_listener(port, fleet)
        for number, own in enumerate(site_ports):
            start(site(number), "flower-supernode", *local, own, "--superlink", address)
        start(LAUNCHER, "flwr", "run", app, "speed")

    return launch
