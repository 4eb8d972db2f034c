"""What a round costs the servers as sites are added: python -m benchmarks.many_sites [SITES ...]

The aggregator and the keyholder are the real programs. Each site has its own certificate and TLS
connections, and encrypts and signs for itself. The method is in docs/scale.md.
"""

import argparse
import asyncio
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from benchmarks.many_sites_crowd import CrowdSettings
from reminder_runtime.api.edge_client import EdgeClientSpec
from reminder_runtime.api.job import JobSpec
from reminder_runtime.crypto.identity import Credentials, Principal, Role, Trust
from reminder_runtime.local.home import Home
from reminder_runtime.protocol.https.links import RemoteKeyholder
from reminder_runtime.protocol.reasons import UnreachableError
from reminder_runtime.protocol.settings import (
    AggregatorSettings,
    Assignment,
    ClientSettings,
    KeyholderSettings,
    Listener,
    ProgramSettings,
)
from reminder_runtime.protocol.status import Phase, RoundRecord

JOB, UID = "many", "0123abcd"
CROWDS = 2
SITE = EdgeClientSpec.model_validate(
    {
        "datasets": [{"name": "none", "path": "."}],
        "policy": {"allowCustomCode": True, "allowUnencrypted": True},
    }
)
COLUMNS = (
    *("Sites", "Accepted", "Wall, s", "Aggregator CPU, s", "Keyholder CPU, s", "Sites' CPU, s"),
    *("Aggregator peak, MiB", "Keyholder peak, MiB", "Up, MB", "Down, MB"),
)


def job_spec(parameters: int, encryption: str, rounds: int) -> JobSpec:
    task = {"entrypoint": "benchmarks.many_sites_task:Flat", "params": {"parameters": parameters}}
    return JobSpec.model_validate(
        {
            "clients": {"selector": {}},
            "dataset": "none",
            "task": {"python": task},
            "training": {"rounds": rounds, "split": {"test": 0}},
            "privacy": {"encryption": encryption, "differential": {"level": "none"}},
        }
    )


@dataclass(frozen=True)
class Mark:
    """The clocks at the end of a round."""

    record: RoundRecord
    seconds: list[float]
    """Wall time, and the CPU time of the aggregator, the keyholder and the sites."""


class Federation(ExitStack):
    """The processes of one run. They end with it."""

    def __init__(self, folder: Path, spec: JobSpec, sites: int) -> None:
        super().__init__()
        self._home = Home(folder)
        self.assignment = Assignment(spec=spec, sites=dict.fromkeys(f"site-{i}" for i in range(sites)))
        self.processes: list[psutil.Popen] = []

    def start(self) -> RemoteKeyholder:
        aggregator, keyholder = (self.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2))
        for role, kind, listening, own in (
            (Role.AGGREGATOR, AggregatorSettings, aggregator, {"privacy": self.assignment.spec.privacy}),
            (Role.KEYHOLDER, KeyholderSettings, keyholder, {"aggregators": [address(aggregator)]}),
        ):
            settings = kind(**self._common(role), listener=Listener(descriptor=listening.fileno()), **own)
            self._run(f"reminder_runtime.{role}", settings, listening.fileno())
        members = [
            ClientSettings(**self._common(Role.SITE, name), aggregator=address(aggregator), site=SITE)
            for name in self.assignment.sites
        ]
        for crowd in range(CROWDS):
            settings = CrowdSettings(**self._common(Role.OPERATOR), members=members[crowd::CROWDS])
            self._run("benchmarks.many_sites_crowd", settings)
        trust = Trust(self._home.authority.certificate_pem)
        return RemoteKeyholder(address(keyholder), JOB, Credentials(settings.identity, trust))

    def clocks(self) -> list[float]:
        aggregator, keyholder, *crowds = (sum(process.cpu_times()[:2]) for process in self.processes)
        return [time.monotonic(), aggregator, keyholder, sum(crowds)]

    def peaks(self) -> list[float]:
        """Each server's most resident memory so far, in MiB."""
        statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in self.processes[:2])
        return [int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024 for status in statuses]

    def logs(self) -> str:
        return "\n".join(log.read_text()[-2000:] for log in sorted(self._home.folder.glob("*.log")))

    def _common(self, role: Role, name: str = JOB) -> dict:
        folder = self._home.folder / role / name
        return {
            "job": JOB,
            "uid": UID,
            "identity": self._home.identity_file(Principal(role, name, "default"), folder / "identity.pem"),
            "authority": self._home.authority_file,
            "folder": folder,
            "supervised": True,
        }

    def _run(self, module: str, settings: ProgramSettings, *descriptors: int) -> None:
        path = self._home.folder / f"{len(self.processes)}.json"
        path.write_text(settings.model_dump_json())
        process = psutil.Popen(
            [sys.executable, "-m", module, path],
            stdin=subprocess.PIPE,
            stderr=self.enter_context(path.with_suffix(".log").open("wb")),
            pass_fds=descriptors,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        self.processes.append(self.enter_context(process))


def address(listening: socket.socket) -> str:
    return "{}:{}".format(*listening.getsockname())


async def follow(federation: Federation) -> list[Mark]:
    status, marks = None, dict[int, Mark]()
    keyholder = federation.start()
    while status is None or not status.phase.is_final:
        with suppress(UnreachableError):
            status = await keyholder.status(federation.assignment, status)
        if status and status.latest:
            marks.setdefault(status.round, Mark(status.latest, federation.clocks()))
        if any(process.poll() is not None for process in federation.processes):
            sys.exit(f"a process has ended:\n{federation.logs()}")
    await keyholder.close()
    if status.phase != Phase.SUCCEEDED:
        sys.exit(f"the job failed: {status.message}\n{federation.logs()}")
    return list(marks.values())


def measure(sites: int, spec: JobSpec) -> list[str]:
    with tempfile.TemporaryDirectory() as folder, Federation(Path(folder), spec, sites) as federation:
        first, *timed = asyncio.run(follow(federation))
        peaks = federation.peaks()
    seconds = np.subtract(timed[-1].seconds, first.seconds) / (timed[-1].record.round - first.record.round)
    traffic = np.mean([(mark.record.bytes_up, mark.record.bytes_down) for mark in timed], axis=0) / 1e6
    return [
        f"{sites:,}",
        f"{min(len(mark.record.accepted) for mark in timed):,}",
        *(f"{value:.2f}" for value in seconds),
        *(f"{value:.0f}" for value in (*peaks, *traffic)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=int, nargs="*", default=[100, 300, 1000])
    parser.add_argument("--parameters", type=int, default=10_000)
    parser.add_argument("--encryption", default="ckks")
    parser.add_argument("--rounds", type=int, default=3, help="the first is not timed")
    options = parser.parse_args()
    spec = job_spec(options.parameters, options.encryption, options.rounds)
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for sites in options.sites:
        print("|", " | ".join(measure(sites, spec)), "|", flush=True)


if __name__ == "__main__":
    main()
