"""NVIDIA FLARE, provisioned as for a deployment, with mutual TLS."""

import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import yaml

from benchmarks.speed.cases import MOST_ROUNDS, Case
from benchmarks.speed.fleet import APPS, LAUNCHER, SERVER, CaseError, Fleet, site
from benchmarks.speed.peers import LOOPBACK, Peer, await_listener, free_ports, write_model

_FLARE = Peer("flare", ("nvflare==2.9.0", "tenseal==0.3.18", "torch==2.13.0"))
_ADMIN = "admin@example.org"


def _project(case: Case, port: int) -> dict[str, object]:
    keys = ["he.HEBuilder"] if case.system == "flare-ckks" else []
    builders = ["workspace.WorkspaceBuilder", "static_file.StaticFileBuilder", *keys]
    builders += ["cert.CertBuilder", "signature.SignatureBuilder"]
    participants = [
        # With a loopback address for its name, the server listens on that address alone.
        {"name": LOOPBACK, "type": "server", "fed_learn_port": port},
        {"name": _ADMIN, "type": "admin", "role": "project_admin"},
        *({"name": site(number), "type": "client"} for number in range(case.sites)),
    ]
    return {
        "api_version": 3,
        "name": "speed",
        "participants": [participant | {"org": "speed"} for participant in participants],
        "builders": [{"path": f"nvflare.lighter.impl.{builder}"} for builder in builders],
    }


def prepare(case: Case, fleet: Fleet, peers: Path) -> Callable[[], None]:
    folder, [port] = fleet.folder, free_ports(1)
    variables = {
        "PATH": os.pathsep.join([str(_FLARE.installed(peers)), os.environ["PATH"]]),
        "SPEED_MODEL": str(write_model(case, fleet)),
        "SPEED_ROUNDS": str(MOST_ROUNDS),
        "SPEED_SITES": str(case.sites),
    }
    (folder / "project.yml").write_text(yaml.safe_dump(_project(case, port)))
    for command in (
        ["nvflare", "provision", "-p", "project.yml", "-w", "kits"],
        ["python", "-m", "flare_job", "jobs", case.system, case.model, str(case.parameters)],
    ):
        done = subprocess.run(command, cwd=folder, env=fleet.environment(variables), capture_output=True)
        if done.returncode:
            raise CaseError(f"{' '.join(command)} failed\n{(done.stdout + done.stderr).decode()}")
    kits, job = folder / "kits" / "speed" / "prod_00", folder / "jobs" / "speed"
    for module in ("flare_parts.py", "networks.py", "trainer.py"):
        shutil.copy(APPS / module, job / "app" / "custom")
    resources = kits / LOOPBACK / "local" / "resources.json.default"
    resources.write_text(resources.read_text().replace("/tmp/nvflare", str(folder / "store")))

    def launch() -> None:
        start = partial(fleet.start, **variables)
        start(SERVER, "bash", kits / LOOPBACK / "startup" / "sub_start.sh", "--once")
        await_listener(port, fleet)
        for name in map(site, range(case.sites)):
            start(name, "bash", kits / name / "startup" / "sub_start.sh", "--once")
        start(LAUNCHER, "python", "-m", "flare_submit", kits / _ADMIN, job)

    return launch
