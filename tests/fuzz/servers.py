"""The real aggregator and keyholder programs on loopback: as processes, or as tasks of this one."""

import asyncio
import resource
import socket
import subprocess
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass
from importlib import import_module
from unittest.mock import patch

import aiohttp
import psutil

from reminder_runtime.crypto.identity import Role
from reminder_runtime.protocol.settings import AggregatorSettings, KeyholderSettings, Listener
from tests.harness import UID, Keys


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    metrics: int | None
    process: psutil.Popen | None

    @property
    def endpoint(self):
        return f"127.0.0.1:{self.port}"


def capped(memory):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))


class Servers(AsyncExitStack):
    """They end with it. `memory` caps each process; without it they are tasks."""

    def __init__(self, folder, memory=None):
        super().__init__()
        self.folder, self.keys, self.started = folder, Keys(folder), []
        self._memory, self._tasks = memory, {}
        (folder / "ca.crt").write_bytes(self.keys.trust.pem)
        if not memory:
            self._close_sessions_at_the_end()
        unopened = self.enter_context(socket.socket())
        unopened.bind(("127.0.0.1", 0))
        self.nobody = f"127.0.0.1:{unopened.getsockname()[1]}"
        """An address of ours that refuses connections."""

    def aggregator(self, job, privacy, **settings):
        return self._start(Role.AGGREGATOR, AggregatorSettings, job, privacy=privacy, **settings)

    def keyholder(self, job, aggregator):
        return self._start(Role.KEYHOLDER, KeyholderSettings, job, aggregators=[aggregator])

    def ended(self):
        tasks = [f"{name}: {task.exception()!r}" for name, task in self._tasks.items() if task.done()]
        return tasks + [
            each.name for each in self.started if each.process and each.process.poll() is not None
        ]

    def _close_sessions_at_the_end(self):
        """The programs leave that to their exit."""
        sessions, new = [], aiohttp.ClientSession

        def tracked(**options):
            sessions.append(new(**options))
            return sessions[-1]

        self.enter_context(patch("aiohttp.ClientSession", tracked))
        self.push_async_callback(lambda: asyncio.gather(*(session.close() for session in sessions)))

    def _start(self, role, kind, job, **own):
        # The metrics server's thread would outlive a task.
        sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2 if self._memory else 1)]
        name, ports = f"{job}-{role}", [each.getsockname()[1] for each in sockets]
        listeners = [Listener(descriptor=each.fileno()) for each in sockets]
        settings = kind(
            job=job,
            uid=UID,
            identity=self.keys.issue(role, job).path,
            authority=self.folder / "ca.crt",
            folder=self.folder / name,
            supervised=True,
            **dict(zip(["listener", "metrics"], listeners, strict=False)),
            **own,
        )
        if self._memory:
            server = Server(name, *ports, self._spawn(name, role, settings, sockets))
        else:
            sockets[0].detach()
            task = asyncio.create_task(import_module(f"reminder_runtime.{role}.__main__").main(settings))
            self._tasks[name], server = task, Server(name, ports[0], None, None)
            self.push_async_callback(cancel, task)
        self.started.append(server)
        return server

    def _spawn(self, name, role, settings, sockets):
        (path := self.folder / f"{name}.json").write_text(settings.model_dump_json())
        with path.with_suffix(".log").open("wb") as log:
            process = psutil.Popen(
                [sys.executable, "-m", f"reminder_runtime.{role}", path],
                stdin=subprocess.PIPE,
                stderr=log,
                pass_fds=[each.fileno() for each in sockets],
                preexec_fn=capped(self._memory),
            )
        for each in sockets:
            each.close()
        return self.enter_context(process)


async def cancel(task):
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
