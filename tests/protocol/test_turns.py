import asyncio

import pytest

from reminder_runtime.aggregator import turns
from reminder_runtime.aggregator.turns import Turns
from reminder_runtime.protocol.reasons import UnreachableError

FOR_EVER = 3600


@pytest.fixture(autouse=True)
def long_turns(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", FOR_EVER)


def run(coroutine):
    asyncio.run(asyncio.wait_for(coroutine, 60))


async def stall(queue, name):
    with pytest.raises(UnreachableError):
        async with queue.take(name):
            await asyncio.Future()


async def started(*coroutines):
    tasks = [asyncio.create_task(each) for each in coroutines]
    await asyncio.sleep(0)
    return asyncio.gather(*tasks)


def test_no_more_sites_send_at_once_than_there_are_places_and_they_go_in_order():
    queue, sending, seen = Turns(2), set(), []

    async def send(name):
        async with queue.take(name):
            sending.add(name)
            seen.append((name, len(sending)))
            await asyncio.sleep(0)
            sending.remove(name)

    async def everyone():
        await asyncio.gather(*map(send, "abcdef"))

    run(everyone())
    assert "".join(name for name, _ in seen) == "abcdef"
    assert max(count for _, count in seen) == 2


def test_a_site_keeps_its_rank_when_it_asks_again():
    async def play():
        queue = Turns(2)
        assert [await queue.wait(name, 0) for name in "abcddc"] == [True, True, False, False, False, False]
        async with queue.take("a"):
            pass
        assert [await queue.wait(name, 0) for name in "dc"] == [False, True]

    run(play())


def test_stalled_senders_and_unused_turns_give_way_to_those_who_wait(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.01)

    async def play():
        queue = Turns(2)
        assert await queue.wait("gone", 0)
        stalled = await started(*(stall(queue, name) for name in "abc"))
        assert await queue.wait("last but one", FOR_EVER)
        assert await queue.wait("last", FOR_EVER)
        await stalled

    run(play())


def test_a_slow_sender_goes_on_while_nobody_waits(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)

    async def play():
        queue = Turns(2)
        async with queue.take("a"):
            assert await queue.wait("b", 0)
            await asyncio.sleep(0.01)

    run(play())


def test_a_site_that_asks_again_ends_its_own_transfer_and_goes_to_the_back():
    async def play():
        queue = Turns(2)
        stalled = await started(stall(queue, "a"))
        assert [await queue.wait(name, 0) for name in "bcac"] == [True, False, False, True]
        await stalled

    run(play())


def test_the_end_of_an_attempt_frees_everyone():
    async def play():
        queue = Turns(2)
        everyone = await started(*(stall(queue, name) for name in "abc"), queue.wait("d", FOR_EVER))
        queue.end_all()
        assert (await everyone)[-1] is False

    run(play())
