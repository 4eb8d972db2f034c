"""One site reaches the aggregator through a relay that breaks its TLS connections."""

import asyncio
import math
from contextlib import suppress

import pytest

from reminder_runtime.aggregator import turns
from reminder_runtime.aggregator.attempt import Attempt
from reminder_runtime.client.worker import Worker
from reminder_runtime.protocol.https import backlog
from reminder_runtime.protocol.https.connection import Connection
from reminder_runtime.protocol.messages import Step
from reminder_runtime.protocol.reasons import UnreachableError
from reminder_runtime.protocol.status import Phase
from tests.harness import Federation, relative_error, similar_updates

SIZE = 30_000
UPDATES = similar_updates(3, SIZE)


class Relay:
    """Passes at most `up` and `down` bytes of a connection, `times` times. Then it hangs up, or `stalls`."""

    def __init__(self, up=math.inf, down=math.inf, times=math.inf, *, stalls=False):
        self.limits, self.times, self.stalls = (up, down), times, stalls
        self.breaks, self.has_stalled = 0, asyncio.Event()

    async def serve(self, endpoint, reader, writer):
        far_reader, far_writer = await asyncio.open_connection(*endpoint.split(":"))
        ways = [self._pass(0, reader, far_writer), self._pass(1, far_reader, writer)]
        tasks = [asyncio.create_task(way) for way in ways]
        with suppress(asyncio.CancelledError):
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        writer.close()
        far_writer.close()

    async def _pass(self, way, reader, writer):
        count = 0
        with suppress(OSError):
            while piece := await reader.read(4096):
                if (count := count + len(piece)) > self.limits[way] and self.breaks < self.times:
                    self.breaks += 1
                    if self.stalls:
                        self.has_stalled.set()
                        await asyncio.Future()
                    return
                writer.write(piece)
                await writer.drain()


@pytest.fixture
def encryptions(monkeypatch):
    """The site of each update that is encrypted."""
    sites, respond = [], Worker.respond

    def noted(worker, request):
        if request.announcement.step == Step.TRAIN:
            sites.append(worker.folder.parts[-3])
        return respond(worker, request)

    monkeypatch.setattr(Worker, "respond", noted)
    return sites


@pytest.fixture
def one_place(monkeypatch):
    begin = Attempt.__init__

    def narrowed(attempt, opening, *rest):
        begin(attempt, opening.model_copy(update={"places": 1}), *rest)

    monkeypatch.setattr(Attempt, "__init__", narrowed)


def play(tmp_path, relay, encryption="none"):
    """A round in which site-0 goes through the relay, and still counts in full."""

    async def run():
        async with Federation(tmp_path, UPDATES, SIZE, encryption=encryption).session() as federation:
            direct = federation.endpoint
            server = await asyncio.start_server(lambda *ends: relay.serve(direct, *ends), "127.0.0.1", 0)
            federation.start_aggregator()
            federation.endpoint = "{}:{}".format(*server.sockets[0].getsockname())
            federation.start_site("site-0")
            federation.endpoint = direct
            federation.start_site("site-1")
            federation.start_site("site-2")
            federation.start_keyholder()
            assert (await federation.end()).phase == Phase.SUCCEEDED
            server.close()
        return federation

    federation = asyncio.run(run())
    assert len(federation.rounds[0].accepted) == 3
    assert relative_error(federation.model, UPDATES.mean(axis=0)) < 1e-3
    assert federation.tasks["site-0"].trainings == 1
    return federation


@pytest.mark.parametrize("encryption", ["ckks", "none"])
def test_transfers_get_through_a_link_that_never_lasts_for_a_whole_one(tmp_path, encryptions, encryption):
    relay = Relay(up=100_000, down=150_000)
    play(tmp_path, relay, encryption)
    assert relay.breaks >= 3
    assert encryptions.count("site-0") == 1


def test_an_upload_starts_again_if_what_was_lost_is_no_longer_kept(tmp_path, monkeypatch, encryptions):
    monkeypatch.setattr(backlog, "WINDOW_BYTES", 0)
    call, lost = Connection.call, []

    async def losing_one(link, method, path, body=None, **limit):
        if "/submissions?" in path and encryptions and not lost:
            lost.append(path)
            async for _ in body:
                pass
            raise UnreachableError("it hung up")
        return await call(link, method, path, body, **limit)

    monkeypatch.setattr(Connection, "call", losing_one)
    play(tmp_path, Relay())
    assert len(encryptions) == 4


def test_a_site_learns_that_its_upload_arrived_though_the_reply_was_lost(tmp_path, monkeypatch):
    receive, turn, asked = Attempt.receive, Attempt.turn, asyncio.Event()
    first = []

    async def unconfirmed(attempt, site, *rest):
        if attempt.arithmetic and site.principal.name != "site-0":
            await asked.wait()
        await receive(attempt, site, *rest)
        if attempt.arithmetic and site.principal.name == "site-0":
            raise UnreachableError("the reply is lost")

    async def overheard(*arguments):
        first.append(await turn(*arguments))
        asked.set()
        return first[-1]

    monkeypatch.setattr(Attempt, "receive", unconfirmed)
    monkeypatch.setattr(Attempt, "turn", overheard)
    play(tmp_path, Relay())
    assert first[0].is_delivered


@pytest.mark.usefixtures("one_place")
def test_a_stalled_sender_makes_way_and_goes_on_later(tmp_path, monkeypatch, encryptions):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.3)
    relay, receive, has_begun = Relay(up=100_000, times=1, stalls=True), Attempt.receive, asyncio.Event()
    turn = Attempt.turn

    async def after_the_stall(attempt, name, *rest):
        """While nobody waits, no turn ends, however slowly the sender gets as far as its stall."""
        if attempt.arithmetic and name != "site-0":
            await has_begun.wait()
            await relay.has_stalled.wait()
        return await turn(attempt, name, *rest)

    async def overheard(attempt, site, stream, *rest):
        async def noted():
            async for piece in stream:
                if attempt.arithmetic:
                    has_begun.set()
                yield piece

        await receive(attempt, site, noted(), *rest)

    monkeypatch.setattr(Attempt, "turn", after_the_stall)
    monkeypatch.setattr(Attempt, "receive", overheard)
    play(tmp_path, relay)
    assert (relay.breaks, len(encryptions)) == (1, 3)


@pytest.mark.usefixtures("one_place")
def test_sites_past_the_limit_ask_for_their_turn_and_all_count(tmp_path, monkeypatch):
    turn, asked = Attempt.turn, set()
    monkeypatch.setattr(Attempt, "turn", lambda *arguments: asked.add(arguments[1]) or turn(*arguments))
    assert play(tmp_path, Relay()).tasks.keys() == asked
