"""One job as real processes, each with a disk and a link of its own. The rig plays the operator's part."""

import asyncio
import os
import signal
import subprocess
import time
import uuid
from contextlib import asynccontextmanager, suppress

from reminder_runtime.audit.ledger import LEDGER_FILE
from reminder_runtime.local.home import Home
from reminder_runtime.local.layout import Layout
from reminder_runtime.protocol.reasons import UnreachableError
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import JobStatus
from tests.faults import probe
from tests.faults.relay import Relay

_PATIENCE_SECONDS = 120


class Host:
    """One program, and all that can go wrong with it."""

    def __init__(self, program, control, nursery, aggregator):
        self.name = program.name.removeprefix("site ")
        self.role = self.name.split("-")[0]
        self.disk, self.identity = program.settings.folder, program.settings.identity
        self.control = control / self.name
        self.relay = None if self.role == "aggregator" else Relay(aggregator)
        self.life = None
        self._program, self._nursery = program, nursery
        self.control.mkdir(parents=True)
        self.set_clock(0)
        route = self.relay and {"aggregator": self.relay.endpoint, "aggregators": [self.relay.endpoint]}
        (self.control / "settings").write_text(program.settings.model_copy(update=route).model_dump_json())

    @property
    def is_up(self):
        return bool(self.life) and not self.life.done()

    @property
    def log(self):
        return (self.control / "log").read_text()

    def start(self):
        (self.control / "pid").unlink(missing_ok=True)
        files = self.control / "settings", self.control / "log"
        self.life = asyncio.create_task(self._nursery.run(probe.__name__, *files, self._program.sockets))

    async def kill(self):
        while self.is_up and not (self.control / "pid").is_symlink():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        if self.is_up:
            os.kill(int((self.control / "pid").readlink().name), signal.SIGKILL)
            await self.life

    def set_clock(self, offset):
        """As a file's time, which changes at one stroke."""
        (self.control / "clock").touch()
        os.utime(self.control / "clock", (0, 86400 + offset))


class Rig:
    def __init__(self, folder, federation, nurseries, aggregator, keyholder):
        self.uid, self.out, self.home = str(uuid.uuid4()), folder / "out", Home(folder / "home")
        self.assignment = Assignment(spec=federation.job.spec, sites=dict.fromkeys(federation.sites))
        self.status = JobStatus()
        self.heard = set()
        """Every reason that the status has given, for the job or for a site, with its message."""
        self._layout, self._keyholder = Layout(federation, self.home, self.uid, self.out, []), keyholder
        self._disks = [self.out, self.out / "state" / "aggregator"]
        self._disks += [self.home.folder / "sites" / "default" / name for name in federation.sites]
        for disk in self._disks:
            disk.mkdir(parents=True)
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "disk", disk], check=True)
        self.hosts = {}
        for program in self._layout.programs(aggregator, keyholder, []):
            nursery = nurseries.aggregators if program.name == "aggregator" else nurseries.others
            host = Host(program, folder / "control", nursery, aggregator.getsockname())
            self.hosts[host.name] = host
        self.sites = [host for host in self.hosts.values() if host.role == "site"]
        self.relays = [host.relay for host in self.hosts.values() if host.relay]

    @asynccontextmanager
    async def running(self):
        helpers = [asyncio.create_task(each) for each in (self._follow(), *map(Relay.serve, self.relays))]
        self.start(*self.hosts.values())
        try:
            yield self
        finally:
            await self.kill(*self.hosts.values())
            for helper in helpers:
                helper.cancel()
            await asyncio.wait(helpers)
            subprocess.run(["umount", *reversed(self._disks)], check=True)  # noqa: ASYNC221

    def start(self, *hosts):
        for host in hosts:
            host.start()
        self._refuse_if_down()

    async def kill(self, *hosts):
        await asyncio.gather(*(host.kill() for host in hosts))
        self._refuse_if_down()

    def arm(self, phase, site):
        """Have a program stop in this phase. It waits for as long as the file that this returns exists."""
        holder = self.hosts.get(probe.PLACES[phase][0], site)
        (holder.control / f"{phase}.armed").touch()
        return holder.control / f"{phase}.held"

    def end_soon(self):
        spec = self.assignment.spec.with_training(rounds=self.rounds + 3)
        self.assignment = self.assignment.model_copy(update={"spec": spec})

    @property
    def ledger(self):
        """Its whole lines."""
        content = (self.out / LEDGER_FILE).read_bytes() if (self.out / LEDGER_FILE).exists() else b""
        return content[: content.rfind(b"\n") + 1]

    @property
    def rounds(self):
        return self.ledger.count(b'"kind":"round"')

    async def until(self, condition, what):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"no {what}; {self.status.phase}: {self.status.message}"
            await asyncio.sleep(0.02)

    def _refuse_if_down(self):
        """We hold the aggregator's socket, on which connections would wait for its next life."""
        for relay in self.relays:
            relay.is_refusing = not self.hosts["aggregator"].is_up

    async def _follow(self):
        link = self._layout.connect(self._keyholder)
        try:
            while True:
                with suppress(UnreachableError):
                    self.status = status = await link.status(self.assignment, self.status)
                    findings = [status, *(site.finding for site in status.clients.values())]
                    self.heard |= {(each.reason, each.message) for each in findings if each and each.reason}
                await asyncio.sleep(0.02)
        finally:
            await link.close()
