"""A federation in one event loop: the real programs, TLS and encryption, with updates that a test picks."""

import asyncio
import socket
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from unittest.mock import patch

import numpy as np
import safetensors.numpy

from reminder_runtime.aggregator.app import build_app
from reminder_runtime.aggregator.service import Aggregator
from reminder_runtime.api.edge_client import EdgeClientSpec
from reminder_runtime.api.job import JobSpec
from reminder_runtime.audit.ledger import LEDGER_FILE, read_events
from reminder_runtime.client.site import Site
from reminder_runtime.client.worker import Worker
from reminder_runtime.crypto.authority import Authority
from reminder_runtime.crypto.identity import Credentials, Principal, Role, Trust, issued_at, utc_now
from reminder_runtime.keyholder import gathering
from reminder_runtime.keyholder.checkpoint import Checkpoint
from reminder_runtime.keyholder.job import Job
from reminder_runtime.protocol.https.links import RemoteAggregator
from reminder_runtime.protocol.https.server import serve
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.storage import write_atomically
from reminder_runtime.tasks.interface import Review, Tuning
from reminder_runtime.tasks.stepper import Averaging
from reminder_runtime.tasks.weights import Weights

UID = "0123abcd"
JOB = "job"
KEYHOLDER = Principal(Role.KEYHOLDER, JOB, "default")
HOUR = 3600
LONGEST_SECONDS = 180
"""Of a session. The job's own waits are longer, so none runs out on a slow machine or goes unseen."""


class Keys:
    def __init__(self, folder):
        self.folder = folder
        self.authority = Authority.create(utc_now())
        self.trust = Trust(self.authority.certificate_pem)

    def issue(self, role, name=JOB, namespace="default", now=None, lifetime=timedelta(days=1)):
        identity = self.authority.issue(Principal(role, name, namespace), now or utc_now(), lifetime)
        path = self.folder / f"{role}-{name}-{identity.certificate.serial_number}.pem"
        path.write_bytes(identity.to_pem())
        return Credentials(path, self.trust)

    def rotate(self, credentials):
        old = credentials.identity
        later = issued_at(old.certificate) + timedelta(seconds=1)
        write_atomically(
            credentials.path, self.authority.issue(old.principal, later, timedelta(1), old).to_pem()
        )
        return later


class FlatModel:
    """The keyholder's side of a task whose model is one vector."""

    def __init__(self, start):
        self.start = start

    def question(self, survey):
        return None if survey else {}

    def check(self, question, answer):
        pass

    def plan(self, survey):
        return {}

    def review(self, survey):
        return Review()

    def initial_weights(self, plan):
        return Weights.of(self.start)

    def shapes(self, plan):
        return {"all": self.start.shape}

    def tolerance(self, plan, weights):
        return 1.0

    def stepper(self, plan, weights):
        return Averaging(weights.size)

    def export(self, plan, weights):
        return {"model.safetensors": safetensors.numpy.save(weights.tensors())}


class FixedUpdate:
    """A site whose training adds `update`: a vector, or a function that gives one."""

    def __init__(self, update, rows=100):
        self.change, self.rows, self.trainings = update, rows, 0

    def record_keys(self):
        return (bytes(row) for row in range(min(self.rows, 1000)))

    def groups(self):
        return None

    def times(self):
        return None

    def answer(self, question, training, release, records):
        return {}

    def learner(self, plan):
        return self

    def load(self, weights):
        self.parameters = weights.parameters

    def weights(self):
        return Weights.of(self.parameters.copy())

    def train(self, rows):
        self.trainings += 1
        self.parameters = self.parameters + (self.change() if callable(self.change) else self.change)


class ZeroGradient(FixedUpdate):
    """A site for DP-SGD, whose update is then pure noise."""

    train = None

    def __init__(self, rows=100):
        super().__init__(None, rows)

    def tuning(self, schedule):
        return Tuning(0.1, 1.0)

    def gradient(self, rows, clip):
        return np.zeros_like(self.parameters)

    def descend(self, step):
        self.parameters = self.parameters - step


def similar_updates(count, size, norm=1.0, seed=0):
    random = np.random.default_rng(seed)
    updates = random.standard_normal(size) + random.standard_normal((count, size))
    return updates * (norm / np.linalg.norm(updates, axis=1, keepdims=True))


def job_spec(
    rounds=1, encryption="ckks", level="none", rule="auto", timeout="1h", quorum=None, **differential
):
    return JobSpec.model_validate(
        {
            "clients": {"selector": {}, "min": quorum},
            "dataset": "data",
            "task": {"table": {"target": "y"}},
            "training": {"rounds": rounds, "roundTimeout": timeout, "split": {"test": 0}},
            "privacy": {"encryption": encryption, "differential": {"level": level, **differential}},
            "defense": {"rule": rule},
        }
    )


class Federation:
    """Each program can be started and killed on its own. `tap` wraps a program's link, to inject faults."""

    def __init__(self, folder, tasks, size, **settings):
        self.folder, self.out, self.keys = folder, folder / "out", Keys(folder)
        self.tasks = {
            f"site-{i}": task if hasattr(task, "rows") else FixedUpdate(task) for i, task in enumerate(tasks)
        }
        self.start = np.zeros(size)
        self.spec = job_spec(**settings)
        self.policy = {"allowUnencrypted": True}
        self.credentials = {name: self.keys.issue(Role.SITE, name) for name in self.tasks}
        self.patient = False
        self.arrival_seconds = HOUR
        self.taps = {}
        self.running = {}
        self._links = []
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.endpoint = "{}:{}".format(*self._socket.getsockname())

    def link(self, credentials):
        self._links.append(RemoteAggregator(self.endpoint, JOB, credentials))
        return self._links[-1]

    def start_aggregator(self):
        credentials = self.keys.issue(Role.AGGREGATOR)
        self.aggregator = Aggregator(
            UID, KEYHOLDER, self.spec.privacy, self.keys.trust, self.folder / "aggregator"
        )
        self._run(
            "aggregator", serve(build_app(self.aggregator, credentials), credentials, self._socket.dup())
        )

    def start_site(self, name):
        spec = EdgeClientSpec.model_validate(
            {"datasets": [{"name": "data", "path": "x"}], "policy": self.policy}
        )
        worker = Worker(spec, UID, self.folder / name, lambda *_: self.tasks[name])
        self._run(
            name,
            Site(
                UID, KEYHOLDER, self.credentials[name], self._tapped(name, self.credentials[name]), worker
            ).run(),
        )

    def start_keyholder(self):
        credentials = self.keys.issue(Role.KEYHOLDER)
        assignment = Assignment(spec=self.spec, sites=dict.fromkeys(self.tasks))
        link = self._tapped("keyholder", credentials)
        self.job = Job(
            UID,
            assignment,
            credentials,
            link,
            self.out,
            lambda _: FlatModel(self.start),
            patient=self.patient,
        )
        self._run("keyholder", self.job.run())

    def start_all(self):
        self.start_aggregator()
        for name in self.tasks:
            self.start_site(name)
        self.start_keyholder()

    async def kill(self, name):
        task = self.running.pop(name)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    async def until(self, condition):
        status = self.job.board.status
        while not condition(status):
            status = await self.job.board.news(status.version)
        return status

    async def left_waiting_for(self, name):
        """The attempt at a round, once it has every answer but this site's."""
        aggregator = self.aggregator

        def is_last():
            attempt = aggregator.attempt
            return attempt and attempt.is_open and attempt.arithmetic and attempt.unanswered == {name}

        await aggregator.site_activity.wait_until(is_last)
        return aggregator.attempt

    async def let_miss_the_deadline(self, name):
        """An hour passes. The aggregator notices at the end of its HOLD_SECONDS."""
        attempt = await self.left_waiting_for(name)
        attempt._began, attempt.deadline = attempt._began - HOUR, attempt.deadline - HOUR

    async def end(self):
        done, _ = await asyncio.wait(self.running.values(), return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()

    @asynccontextmanager
    async def session(self):
        try:
            with patch.multiple(gathering, PATIENCE_SECONDS=HOUR, ARRIVAL_SECONDS=self.arrival_seconds):
                async with asyncio.timeout(LONGEST_SECONDS):
                    yield self
        finally:
            for task in self.running.values():
                task.cancel()
            await asyncio.gather(*self.running.values(), return_exceptions=True)
            for link in self._links:
                await link.close()
            self._socket.close()

    def run(self):
        async def whole_job():
            async with self.session():
                self.start_all()
                return await self.end()

        return asyncio.run(whole_job())

    @property
    def model(self):
        return Checkpoint.load(self.out).weights.parameters

    @property
    def events(self):
        return [event for event, _ in read_events(self.out / LEDGER_FILE)]

    @property
    def rounds(self):
        return [event.round for event in self.events if event.round]

    def _tapped(self, name, credentials):
        link = self.link(credentials)
        if name in self.taps:
            self.taps[name](link)
        return link

    def _run(self, name, coroutine):
        self.running[name] = asyncio.create_task(coroutine)


async def contents(stream):
    """A framed stream's parts."""
    data, parts = b"".join([piece async for piece in stream]), []
    while data:
        end = 4 + int.from_bytes(data[:4])
        parts.append(data[4:end])
        data = data[end:]
    return parts


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
