"""Each program's settings, keys and files in a local run."""

import shutil
import socket
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from reminder_runtime.crypto.identity import Credentials, Principal, Role, Trust
from reminder_runtime.local.federation import Federation
from reminder_runtime.local.home import Home
from reminder_runtime.local.output import AGGREGATOR_FOLDER
from reminder_runtime.local.processes import Program
from reminder_runtime.protocol.https.links import RemoteKeyholder
from reminder_runtime.protocol.settings import (
    AggregatorSettings,
    ClientSettings,
    KeyholderSettings,
    Listener,
    ProgramSettings,
)


def _address(listening: socket.socket) -> str:
    return "{}:{}".format(*listening.getsockname())


class Layout:
    def __init__(
        self, federation: Federation, home: Home, uid: str, out: Path, replicas: Sequence[socket.socket]
    ) -> None:
        """`replicas` has a socket for each aggregator, if there are several."""
        self._replicas = replicas
        self._federation = federation
        self._metadata = federation.job.metadata
        self._home = home
        self._uid = uid
        self._out = out

    def connect(self, keyholder: socket.socket) -> RemoteKeyholder:
        credentials = Credentials(self._identity(Role.OPERATOR), Trust(self._home.authority.certificate_pem))
        return RemoteKeyholder(_address(keyholder), self._metadata.name, credentials)

    def programs(
        self, aggregator: socket.socket, keyholder: socket.socket, metrics: Sequence[socket.socket]
    ) -> Iterator[Program]:
        """`metrics` has a socket for each program, or none."""
        for program, own in zip_longest(self._programs(aggregator, keyholder), metrics):
            if own is None:
                yield program
            else:
                settings = program.settings.model_copy(update={"metrics": Listener(descriptor=own.fileno())})
                yield replace(program, settings=settings, sockets=[*program.sockets, own])

    def _programs(self, aggregator: socket.socket, keyholder: socket.socket) -> Iterator[Program]:
        sites = self._federation.sites
        yield from self._aggregators(aggregator)
        settings: ProgramSettings = KeyholderSettings(
            **self._common(self._identity(Role.KEYHOLDER), self._out),
            listener=Listener(descriptor=keyholder.fileno()),
            aggregators=list(map(_address, self._replicas or [aggregator])),
        )
        yield self._server(Role.KEYHOLDER, Role.KEYHOLDER, [keyholder], settings)
        for name, site in sites.items():
            principal = Principal(Role.SITE, name, self._metadata.namespace)
            folder = self._home.site_folder(principal)
            identity = self._home.identity_file(principal, folder / "identity.pem")
            settings = ClientSettings(
                **self._common(identity, folder), aggregator=_address(aggregator), site=site
            )
            # A site's log may quote its data, so it stays out of the results.
            own = folder / "jobs" / self._uid
            yield Program(f"site {name}", site.program, settings, own / "client.json", own / "client.log")

    def _aggregators(self, shared: socket.socket) -> Iterator[Program]:
        role, folder = Role.AGGREGATOR, self._out / AGGREGATOR_FOLDER
        settings = AggregatorSettings(
            **self._common(self._identity(role), folder),
            listener=Listener(descriptor=shared.fileno()),
            privacy=self._federation.job.spec.privacy,
        )
        if not self._replicas:
            yield self._server(role, role, [shared], settings)
            return
        # A later run with one aggregator must not trust the record of an earlier one.
        shutil.rmtree(folder, ignore_errors=True)
        for index, own in enumerate(self._replicas):
            changes = {
                "folder": folder / str(index),
                "listener": Listener(descriptor=own.fileno()),
                "shared": settings.listener,
                "replica": index,
                "peers": [_address(other) for other in self._replicas if other is not own],
            }
            yield self._server(role, f"{role}-{index}", [own, shared], settings.model_copy(update=changes))

    def _server(
        self, role: Role, name: str, sockets: list[socket.socket], settings: ProgramSettings
    ) -> Program:
        settings_file = self._home.job_folder(self._uid) / f"{name}.json"
        log = self._out / "logs" / f"{name}.log"
        return Program(name, f"reminder_runtime.{role}", settings, settings_file, log, sockets)

    def _identity(self, role: Role) -> Path:
        principal = Principal(role, self._metadata.name, self._metadata.namespace)
        return self._home.identity_file(principal, self._home.job_folder(self._uid) / f"{role}.pem")

    def _common(self, identity: Path, folder: Path) -> dict[str, Any]:
        return {
            "job": self._metadata.name,
            "uid": self._uid,
            "identity": identity,
            "authority": self._home.authority_file,
            "folder": folder,
            "code": [self._federation.code],
            "supervised": True,
        }
