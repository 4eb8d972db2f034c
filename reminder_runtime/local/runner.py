"""`reminder run`: the same three programs as on a cluster, with real TLS and keys, on loopback."""

import asyncio
import socket
from collections.abc import Awaitable, Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Protocol

from reminder_runtime.audit.ledger import LEDGER_FILE, Event, read_events
from reminder_runtime.local.federation import Federation
from reminder_runtime.local.home import Home, home_folder
from reminder_runtime.local.layout import Layout
from reminder_runtime.local.metrics import RunMetrics
from reminder_runtime.local.output import claimed
from reminder_runtime.local.processes import Nurseries, Program
from reminder_runtime.protocol.https.links import RemoteKeyholder
from reminder_runtime.protocol.reasons import Reason, UnreachableError
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import JobStatus
from reminder_runtime.protocol.waiting import Backoff


class Display(Protocol):
    @property
    def spinner(self) -> AbstractContextManager[object]: ...

    def status(self, status: JobStatus) -> None: ...

    def event(self, event: Event) -> None: ...

    def log(self, program: Program) -> None: ...


def run_locally(
    federation: Federation, out: Path, display: Display, metrics_port: int | None = None
) -> JobStatus:
    metrics = RunMetrics(federation.job)
    with ExitStack() as stack:
        aggregator, keyholder = stack.enter_context(_loopback()), stack.enter_context(_loopback())
        several = federation.replicas > 1
        replicas = [stack.enter_context(_loopback()) for _ in range(federation.replicas if several else 0)]
        # One for each site and each server.
        count = len(federation.sites) + federation.replicas + 1 if metrics_port else 0
        endpoints = [stack.enter_context(_loopback()) for _ in range(count)]
        # Before any key is read or thread started.
        nurseries = Nurseries(federation.job.spec, [aggregator, keyholder, *replicas, *endpoints])
        stack.callback(nurseries.close)
        home = Home(home_folder())
        if metrics_port:
            stack.enter_context(metrics.serving(metrics_port, endpoints))
        uid = stack.enter_context(claimed(out, federation.job, home))
        # The programs must be gone before the folder is let go.
        stack.callback(nurseries.close)
        layout = Layout(federation, home, uid, out.absolute(), replicas)
        programs = {program.name: program for program in layout.programs(aggregator, keyholder, endpoints)}
        assignment = Assignment(spec=federation.job.spec, sites=dict.fromkeys(federation.sites))
        link, ledger = layout.connect(keyholder), out / LEDGER_FILE
        with display.spinner:
            following = _follow(link, assignment, ledger, programs, display, metrics)
            return asyncio.run(_supervised(following, programs.values(), nurseries))


async def _supervised(
    following: Awaitable[JobStatus], programs: Iterable[Program], nurseries: Nurseries
) -> JobStatus:
    try:
        async with asyncio.TaskGroup() as tasks:
            supervisors = [tasks.create_task(program.supervise(nurseries)) for program in programs]
            status = await following
            for supervisor in supervisors:
                supervisor.cancel()
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
    return status


async def _follow(
    keyholder: RemoteKeyholder,
    assignment: Assignment,
    ledger: Path,
    programs: dict[str, Program],
    display: Display,
    metrics: RunMetrics,
) -> JobStatus:
    position = max((end for _, end in read_events(ledger)), default=0) if ledger.exists() else 0
    status, backoff, logs_shown = None, Backoff(), set[str]()
    try:
        while status is None or not status.phase.is_final:
            try:
                status = await keyholder.status(assignment, status)
            except UnreachableError:
                await backoff.sleep()
                continue
            for event, end in read_events(ledger, position):
                display.event(event)
                position = end
            display.status(status)
            metrics.status = status
            for name in _failed_tasks(status) - logs_shown:
                logs_shown.add(name)
                display.log(programs[name])
        return status
    finally:
        await keyholder.close()


def _failed_tasks(status: JobStatus) -> set[str]:
    findings = {name: site.finding for name, site in status.clients.items() if site.finding}
    sites = [name for name, finding in findings.items() if finding.reason == Reason.TASK_FAILED]
    # Sites that fail alike have the same traceback; one of each is enough.
    programs = set({findings[name].message: f"site {name}" for name in reversed(sites)}.values())
    return programs | ({"keyholder"} if status.reason == Reason.TASK_FAILED else set())


def _loopback() -> socket.socket:
    """Bound here and inherited, so that a port is never raced for and survives a restart."""
    return socket.create_server(("127.0.0.1", 0), backlog=1024)
