"""The real registrar and site reconciler over TLS, before a stand-in for the API server."""

import asyncio
import socket
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from reminder_operator import kinds
from reminder_operator.cluster import ApiError
from reminder_operator.kinds import Key
from reminder_operator.reconcilers.context import Context
from reminder_operator.reconcilers.site import reconcile_site
from reminder_operator.registrar.app import serve_registrar
from reminder_operator.settings import RemoteSites
from reminder_runtime.api import labels
from reminder_runtime.crypto.authority import Authority
from reminder_runtime.crypto.identity import utc_now
from reminder_runtime.protocol.enrollment import Invitation, Pass, Token
from reminder_runtime.protocol.settings import Listener
from tests.operator.resources import SETTINGS, job, metadata

NORTH = Key("study", "north")


class ApiServer:
    """One EdgeClient, whose status is written only at its present resourceVersion."""

    def __init__(self):
        self.body = {"metadata": metadata("north"), "spec": {"external": {}}}
        self.events = []

    def change(self, **parts):
        version = str(int(self.body["metadata"]["resourceVersion"]) + 1)
        self.body = self.body | parts
        self.body["metadata"] = self.body["metadata"] | {"resourceVersion": version}
        return self.body

    async def get(self, kind, key):
        return self.body if kind == kinds.SITE else None

    async def apply(self, kind, body, subresource):
        await asyncio.sleep(0.02)
        if body["metadata"]["resourceVersion"] != self.body["metadata"]["resourceVersion"]:
            raise ApiError(409, "the object has been modified")
        return self.change(status=body["status"])

    async def create(self, kind, body):
        self.events.append(body)


class Cluster:
    def __init__(self):
        self.api, self.authority = ApiServer(), Authority.create(utc_now() - timedelta(days=900))
        self.now = utc_now().replace(microsecond=0) - timedelta(hours=1)
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.endpoint = "{}:{}".format(*self._socket.getsockname())

    @asynccontextmanager
    async def operator(self):
        """Each has a new cache, as after a restart."""
        settings = SETTINGS.model_copy(update={"remote_sites": RemoteSites(endpoint=self.endpoint)})
        self.context = Context(settings, self.api, self.authority)
        self.context.now = lambda: self.now
        await self.reconcile()
        listener = Listener(descriptor=self._socket.dup().detach())
        serving = asyncio.create_task(serve_registrar(self.context, listener))
        try:
            yield self
        finally:
            serving.cancel()
            with suppress(asyncio.CancelledError):
                await serving

    def close(self):
        self._socket.close()

    @property
    def site(self):
        return self.context.cache.site(NORTH)

    async def reconcile(self, seconds=0):
        self.now += timedelta(seconds=seconds)
        self.context.cache.observe(kinds.SITE, self.api.body)
        await reconcile_site(self.context, NORTH)

    async def edit(self, **spec):
        self.api.change(spec=self.api.body["spec"] | spec)
        await self.reconcile()

    async def annotate(self, name, value):
        self.api.change(
            metadata=self.api.body["metadata"] | {"annotations": self.site.annotations | {name: value}}
        )
        await self.reconcile()

    async def invite(self):
        entry, shown = Pass(namespace="study", site="north"), self.site.status.enrollment
        kept = Invitation(digest=entry.digest(self.site.uid), expires_at=self.now + timedelta(minutes=1))
        await self.annotate(labels.INVITATION, kept.to_bytes().decode())
        return Token(endpoint=shown.endpoint, authority=shown.authority, entry=entry)

    def run_job(self, name="heart", endpoint="never-dialled.invalid:1", status=None, **spec):
        body = job(name, **{"aggregator": {"expose": {"type": "NodePort"}}} | spec).body
        self.context.cache.observe(kinds.JOB, body | {"status": {"endpoint": endpoint} | (status or {})})
        return body["metadata"]["uid"]
