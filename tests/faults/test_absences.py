"""What a site that is gone, or silent, may cost the others."""

import asyncio
import socket
import sys

import pytest

from reminder_runtime.client.site import Site
from reminder_runtime.keyholder.replies import Replies
from reminder_runtime.keyholder.truancy import Truancy
from reminder_runtime.protocol.https import liveness
from reminder_runtime.protocol.messages import Report, Step
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.status import Phase
from tests.faults.relay import drop_packets
from tests.harness import Federation, similar_updates

UPDATES = similar_updates(4, 14)


def test_a_site_that_polls_and_never_answers_sits_out_and_then_comes_back(tmp_path, monkeypatch):
    take_part, asked = Site._take_part, []

    async def silent_at_first(site, invitation):
        if site._name == "site-3" and invitation.announcement.step == Step.TRAIN:
            asked.append(invitation.announcement.round)
            if asked[-1] <= 2:
                await federation.let_miss_the_deadline("site-3")
                return
        await take_part(site, invitation)

    monkeypatch.setattr(Site, "_take_part", silent_at_first)
    monkeypatch.setattr("reminder_runtime.aggregator.service.HOLD_SECONDS", 0.2)
    federation = Federation(tmp_path, UPDATES, 14, rounds=7, encryption="none", rule="fedavg")
    federation.run()
    assert [round for round in asked if round > 2] == [7]
    assert "missed 2 deadlines in a row" in federation.rounds[2].explanations["site-3"]
    assert "site-3" in federation.rounds[-1].accepted


def test_a_silent_site_costs_few_deadlines_and_is_asked_whenever_it_is_needed():
    truancy, online, asked = Truancy(), ["honest", "silent"], 0
    for serial in range(100):
        replies = Replies(serial, 1, 0, 0, reports={"honest": Report()}, seconds={"honest": 1})
        assert not truancy.resting(online, 2)
        if not truancy.resting(online, 1):
            asked, replies.seconds["silent"] = asked + 1, 60
            replies.reject("silent", Reason.NO_ANSWER, "")
        truancy.note(replies, 60)
    assert asked == 5


def test_a_site_that_was_lost_with_the_aggregator_is_not_waited_for(tmp_path):
    federation = Federation(tmp_path, UPDATES, 14, rounds=5, encryption="none")
    # The quorum needs all the others, so none of them can be left behind.
    federation.arrival_seconds = 0.2

    async def run():
        async with federation.session():
            federation.start_all()
            await federation.until(lambda status: status.round)
            await federation.kill("site-3")
            await federation.kill("aggregator")
            federation.start_aggregator()
            assert (await federation.end()).phase == Phase.SUCCEEDED
            assert federation.rounds[-1].rejected == {"site-3": Reason.NO_ANSWER}

    asyncio.run(run())


@pytest.mark.skipif(sys.platform != "linux", reason="the watch is Linux's")
@pytest.mark.parametrize("other_side", ["gone while we wait", "gone while we send", "busy"])
def test_a_connection_ends_if_the_other_host_is_gone_and_not_if_it_is_busy(monkeypatch, other_side):
    monkeypatch.setattr(liveness, "_KEEPALIVE", dict.fromkeys(liveness._KEEPALIVE, 1))
    monkeypatch.setattr(liveness, "_UNACKNOWLEDGED_MILLISECONDS", 300)

    async def run(ours, theirs):
        loop = asyncio.get_running_loop()
        if other_side == "busy":
            sending = asyncio.create_task(loop.sock_sendall(ours, bytes(64 << 20)))
            assert not (await asyncio.wait([sending], timeout=2.5))[0]
            return
        drop_packets(theirs, 1)
        if "send" in other_side:
            ours.send(b"lost")
        with pytest.raises(TimeoutError, match="Connection timed out"):
            await asyncio.wait_for(loop.sock_recv(ours, 1), 60)

    async def connected():
        ours = liveness.watched_socket((socket.AF_INET, socket.SOCK_STREAM, 0, "", None))
        with ours, socket.create_server(("127.0.0.1", 0)) as listening:
            ours.connect(listening.getsockname())
            ours.setblocking(False)
            with listening.accept()[0] as theirs:
                await run(ours, theirs)

    asyncio.run(connected())
