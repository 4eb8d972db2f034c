"""Several aggregators, where each request of a site goes to the next one."""

import asyncio
import itertools
import socket
import threading

import pytest

from reminder_runtime.aggregator.attempt import Attempt
from reminder_runtime.aggregator.replica import Replica
from reminder_runtime.aggregator.replica_app import build_replica_app
from reminder_runtime.api.asynchrony import Asynchronous
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.crypto.identity import Role
from reminder_runtime.protocol.frames import END, framed
from reminder_runtime.protocol.https import backlog
from reminder_runtime.protocol.https.links import RemoteAggregator
from reminder_runtime.protocol.https.replicas import AnyReplica, RemoteReplica
from reminder_runtime.protocol.https.server import serve
from reminder_runtime.protocol.messages import Weighting
from reminder_runtime.protocol.reasons import Reason, RefusedError, UnreachableError
from reminder_runtime.protocol.replicas import Part
from reminder_runtime.protocol.status import Phase
from tests.harness import (
    JOB,
    KEYHOLDER,
    LONGEST_SECONDS,
    UID,
    Federation,
    ZeroGradient,
    contents,
    relative_error,
    similar_updates,
)
from tests.round.test_masking import masked_spec


class Scattered(RemoteAggregator):
    """The worst that a Service can do to a site."""

    def __init__(self, federation, credentials):
        super().__init__("", JOB, credentials)
        self.federation = federation
        self.requests = itertools.count(int(credentials.principal.name.removeprefix("site-")))

    @property
    def _endpoint(self):
        up = [self.federation.endpoints[index] for index in self.federation.replicas]
        return up[next(self.requests) % len(up)]

    @_endpoint.setter
    def _endpoint(self, _):
        pass


class Replicated(Federation):
    def __init__(self, *arguments, count=2, **settings):
        super().__init__(*arguments, **settings)
        self.sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
        self.endpoints = ["{}:{}".format(*each.getsockname()) for each in self.sockets]
        self.replicas = {}
        self.disks = itertools.count()

    def link(self, credentials):
        if credentials.principal.role == Role.KEYHOLDER:
            return self.kept(AnyReplica(self.endpoints, JOB, credentials))
        link = self.kept(Scattered(self, credentials))
        # Counted apart, so that it is certain where each upload goes.
        link.submit = self.kept(Scattered(self, credentials)).submit
        return link

    def kept(self, link):
        self._links.append(link)
        return link

    def start_aggregator(self):
        for index in range(len(self.sockets)):
            self.start_replica(index)

    def start_replica(self, index, replica=None):
        """A new one has an empty disk."""
        credentials, own = self.keys.issue(Role.AGGREGATOR), self.endpoints[index]
        peers = [self.kept(RemoteReplica(each, credentials)) for each in self.endpoints if each != own]
        folder = self.folder / f"disk-{next(self.disks)}"
        replica = replica or Replica(UID, KEYHOLDER, self.spec.privacy, self.keys.trust, folder, peers)
        self.replicas[index] = replica
        app = build_replica_app(replica, credentials)
        self._run(f"server-{index}", serve(app, credentials, self.sockets[index]))
        self._run(f"peers-{index}", replica.peers.follow())

    async def lose(self, index):
        """Its port stays reserved, and refuses connections until `bring_back`."""
        address = self.sockets[index].getsockname()
        del self.replicas[index]
        await self.kill(f"server-{index}")
        await self.kill(f"peers-{index}")
        self.sockets[index] = socket.socket()
        self.sockets[index].setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.sockets[index].bind(address)

    def bring_back(self, index, replica=None):
        self.sockets[index].listen()
        self.start_replica(index, replica)

    def around_sums(self, before=None, after=None):
        def tap(link):
            weighted_sum = link.weighted_sum

            async def tapped(serial, weighting):
                if before:
                    await before(serial, weighting)
                parts = await contents(weighted_sum(serial, weighting))
                if after:
                    await after(serial, weighting)
                async for part in framed(parts):
                    yield part

            link.weighted_sum = tapped

        self.taps["keyholder"] = tap


@pytest.fixture
def trainings(monkeypatch):
    rounds, train = [], Trainer.train
    monkeypatch.setattr(Trainer, "train", lambda *arguments: rounds.append(arguments[4]) or train(*arguments))
    return rounds


@pytest.mark.parametrize(("encryption", "size"), [("ckks", 5000), ("masking", 70_000)])
def test_three_replicas_screen_under_one_challenge_and_give_the_whole_sum(tmp_path, encryption, size):
    updates = similar_updates(5, size)
    federation = Replicated(tmp_path, [*updates, -5 * updates[0]], size, count=3)
    if encryption == "masking":
        federation.spec, federation.policy = masked_spec(), {"allowCustomCode": True}
    holders = []

    async def count(serial, weighting):
        holders.extend(len(replica.attempt.answers) for replica in federation.replicas.values())

    federation.around_sums(before=count)
    assert federation.run().phase == Phase.SUCCEEDED
    [round] = federation.rounds
    assert (list(round.rejected), holders) == (["site-5"], [2, 2, 2])
    expected = sum(round.weights[f"site-{index}"] * update for index, update in enumerate(updates))
    assert relative_error(federation.model, expected / sum(round.weights.values())) < 2e-3


def test_a_site_that_answers_at_two_replicas_counts_once(tmp_path):
    updates = similar_updates(3, 100)
    federation = Replicated(tmp_path, updates, 100, encryption="none", rule="fedavg")
    answers = []

    def twice(link):
        async def submit(serial, upload, *_):
            parts, site = await contents(upload), federation.credentials["site-0"]
            peer = site.trust.identify(site.identity.certificate_der)
            # Neither replica can hear of the other's answer in between.
            for replica in federation.replicas.values():
                await replica.desk(peer).submit(serial, framed(parts))
                answers.append(serial)

        link.submit = submit

    federation.taps["site-0"] = twice
    assert federation.run().phase == Phase.SUCCEEDED
    assert answers.count(2) == 2
    assert relative_error(federation.model, updates.mean(axis=0)) < 1e-5


def test_the_keyholder_gets_no_partial_sum_from_any_replica(tmp_path):
    federation = Replicated(tmp_path, similar_updates(4, 100), 100, encryption="none", rule="fedavg")
    credentials, refusals = federation.keys.issue(Role.KEYHOLDER), []
    leader, other = (
        federation.kept(RemoteAggregator(each, JOB, credentials)) for each in federation.endpoints
    )

    async def refused(call):
        with pytest.raises(RefusedError) as caught:
            await call
        refusals.append(caught.value.finding.reason)

    async def before(serial, weighting):
        pair = Weighting(weights={"site-0": 0.5, "site-1": 0.5})
        posing = federation.kept(RemoteReplica(federation.endpoints[1], credentials))
        await refused(contents(leader.weighted_sum(serial, pair)))
        await refused(contents(other.weighted_sum(serial, weighting)))
        await refused(other.sketch(serial, framed([END])))
        await refused(contents(posing.partial_sum(serial, Part(weighting=weighting, sites=["site-0"]))))

    async def after(serial, weighting):
        for link in leader, other:
            await refused(contents(link.weighted_sum(serial, weighting)))

    federation.around_sums(before, after)
    assert federation.run().phase == Phase.SUCCEEDED
    stale = [Reason.STALE] * 2
    assert refusals == [Reason.TOO_FEW_CONTRIBUTORS, *stale, Reason.UNAUTHORIZED, *stale]


@pytest.mark.parametrize("victim", [0, 1], ids=["leader", "follower"])
@pytest.mark.parametrize("was_summed", [False, True])
def test_after_a_replica_is_lost_no_summed_update_is_sent_again(tmp_path, trainings, victim, was_summed):
    federation = Replicated(
        tmp_path, [ZeroGradient() for _ in range(3)], 50, level="record", encryption="none"
    )

    async def lose(serial, weighting):
        if serial == 2:
            await federation.lose(victim)
            federation.bring_back(victim)
            if was_summed:
                raise RefusedError(Reason.TRUNCATED, "the sum was lost on its way")

    federation.around_sums(**{"after" if was_summed else "before": lose})
    assert run_through_losses(federation).phase == Phase.SUCCEEDED
    if was_summed:
        assert trainings == [1] * 6
    elif victim == 0:
        # The other replica knows that nothing was summed, and tells the one that has lost its disk.
        assert trainings == [1] * 3


def test_a_replica_that_was_cut_off_during_a_sum_does_not_trust_its_record(tmp_path, trainings):
    federation = Replicated(
        tmp_path, [ZeroGradient() for _ in range(3)], 50, level="record", encryption="none"
    )

    async def cut_off(serial, weighting):
        if serial == 2:
            absent.append(federation.replicas[1])
            await federation.lose(1)

    async def hand_over(serial, weighting):
        if serial > 2 and 0 in federation.replicas:
            await federation.lose(0)
            federation.bring_back(1, *absent)
            raise RefusedError(Reason.TRUNCATED, "the sum was lost on its way")

    absent = []
    federation.around_sums(cut_off, hand_over)
    assert run_through_losses(federation).phase == Phase.SUCCEEDED
    # The first sum fails but is on record, the second is opened, and the third counts.
    assert trainings == [1] * 9


def test_the_leader_stops_waiting_for_a_replica_that_has_gone_silent(tmp_path, monkeypatch):
    federation = Replicated(tmp_path, similar_updates(3, 50), 50, encryption="none")
    hand_in, stalls = RemoteReplica.hand_in, []

    async def unanswered(link, serial):
        if serial == 2:
            stalls.append(serial)
            await federation.lose(1)
            await asyncio.Future()
        return await hand_in(link, serial)

    monkeypatch.setattr(RemoteReplica, "hand_in", unanswered)
    assert run_through_losses(federation).phase == Phase.SUCCEEDED
    assert (stalls, len(federation.rounds[0].accepted)) == ([2], 3)


def test_a_long_upload_that_is_cut_off_finds_its_replica_again(tmp_path, monkeypatch):
    updates = similar_updates(3, 30_000)
    federation = Replicated(tmp_path, updates, 30_000, count=3)
    receive, tags, starts = Attempt.receive, set(), []

    async def cut_off(stream):
        async for piece in stream:
            yield piece
        raise UnreachableError("the site's turn is over")

    async def once_each(attempt, site, stream, trust, tag, start):
        if attempt.arithmetic and site.principal.name == "site-0":
            stream = stream if tag in tags else cut_off(stream)
            tags.add(tag)
            starts.append(start)
        await receive(attempt, site, stream, trust, tag, start)

    async def over_the_same_connection(link, method, path, *rest):
        if "/submissions?" in path and not path.endswith("start=0"):
            # A whole lap, less one.
            next(link.requests), next(link.requests)
        return await RemoteAggregator.call(link, method, path, *rest)

    monkeypatch.setattr(Scattered, "call", over_the_same_connection, raising=False)
    monkeypatch.setattr(backlog, "WINDOW_BYTES", 0)
    monkeypatch.setattr(Attempt, "receive", once_each)
    assert federation.run().phase == Phase.SUCCEEDED
    assert len(tags) == 1
    assert starts[-1] > 0
    assert relative_error(federation.model, updates.mean(axis=0)) < 1e-3


def test_an_asynchronous_round_fills_its_buffer_across_the_replicas(tmp_path):
    updates, has_begun = similar_updates(5, 50), threading.Event()
    # The others must not fill the buffer before site-0 has the model.
    others = [lambda update=update: has_begun.wait(LONGEST_SECONDS) * update for update in updates[1:]]
    tasks = [lambda: has_begun.set() or updates[0], *others]
    federation = Replicated(tmp_path, tasks, 50, encryption="none", rounds=2, quorum=3)
    federation.spec = federation.spec.with_training(asynchronous=Asynchronous(buffer=4))

    def sit_out_round_one(link):
        submit = link.submit

        async def late(serial, *arguments):
            if serial == 2:
                raise RefusedError(Reason.STALE, "too late")
            await submit(serial, *arguments)

        link.submit = late

    federation.taps["site-0"] = sit_out_round_one
    assert federation.run().phase == Phase.SUCCEEDED
    first, second = federation.rounds
    assert (len(first.accepted), first.rejected, second.staleness) == (4, {}, {"site-0": 1})


def run_through_losses(federation):
    async def run():
        async with federation.session():
            federation.start_all()
            return await federation.running["keyholder"]

    return asyncio.run(run())
