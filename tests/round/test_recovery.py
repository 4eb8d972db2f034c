"""Programs come, go and crash in any order, and each round is still applied exactly once."""

import asyncio
import itertools
import threading

import pytest

from reminder_runtime.aggregator.presence import SILENCE_SECONDS
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.protocol.reasons import Reason, UnreachableError
from reminder_runtime.protocol.status import Phase, SiteState
from tests.harness import LONGEST_SECONDS, Federation, ZeroGradient, contents, relative_error, similar_updates

UPDATES = similar_updates(4, 14)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_programs_start_in_any_order(tmp_path, order):
    async def run():
        async with Federation(tmp_path, UPDATES, 14).session() as federation:
            sites = lambda: [federation.start_site(name) for name in federation.tasks]  # noqa: E731
            for index in order:
                (federation.start_aggregator, federation.start_keyholder, sites)[index]()
                await asyncio.sleep(0.05)
            assert (await federation.end()).phase == Phase.SUCCEEDED
            assert len(federation.rounds[0].accepted) == 4

    asyncio.run(run())


@pytest.mark.parametrize("victim", ["aggregator", "keyholder", "site-0"])
def test_a_restarted_program_rejoins_and_every_round_is_applied_once(tmp_path, victim):
    async def run():
        async with Federation(tmp_path, UPDATES, 14, rounds=6, rule="fedavg").session() as federation:
            federation.start_all()
            restart = {"aggregator": federation.start_aggregator, "keyholder": federation.start_keyholder}
            for round in (1, 3):
                await federation.until(lambda status, round=round: status.round >= round)
                await asyncio.sleep(0.02)
                await federation.kill(victim)
                await asyncio.sleep(0.1)
                restart.get(victim, lambda: federation.start_site(victim))()
            await federation.end()
            assert [record.round for record in federation.rounds] == [1, 2, 3, 4, 5, 6]
            assert relative_error(federation.model, 6 * UPDATES.mean(axis=0)) < 1e-3

    asyncio.run(run())


def test_the_deadline_closes_a_round_that_a_site_never_answers(tmp_path, monkeypatch):
    monkeypatch.setattr("reminder_runtime.aggregator.service.HOLD_SECONDS", 0.2)
    stuck = threading.Event()

    async def run():
        tasks = [*UPDATES[:3], lambda: stuck.wait(LONGEST_SECONDS)]
        async with Federation(tmp_path, tasks, 14).session() as federation:
            federation.start_all()
            await federation.let_miss_the_deadline("site-3")
            await federation.until(lambda status: status.round == 1)
            stuck.set()
            assert federation.rounds[0].rejected == {"site-3": Reason.NO_ANSWER}

    asyncio.run(run())


def test_a_lost_quorum_shows_until_the_site_is_back(tmp_path, monkeypatch):
    monkeypatch.setattr("reminder_runtime.aggregator.service.HOLD_SECONDS", 0.2)

    async def run():
        async with Federation(tmp_path, UPDATES[:3], 14, rounds=4).session() as federation:
            federation.start_all()
            await federation.until(lambda status: status.round == 1)
            await federation.kill("site-2")
            await federation.left_waiting_for("site-2")
            seen = federation.aggregator.presence._seen
            seen["site-2"] = seen["site-2"][0] - SILENCE_SECONDS, seen["site-2"][1]
            status = await federation.until(lambda status: "sites needed" in status.message)
            assert (status.phase, status.reason) == (Phase.WAITING, Reason.QUORUM_MISSED)
            assert "waiting for site-2" in status.message
            assert status.clients["site-2"].state == SiteState.OFFLINE
            federation.start_site("site-2")
            status = await federation.end()
            assert (status.round, status.clients["site-2"].state) == (4, SiteState.ACTIVE)

    asyncio.run(run())


@pytest.fixture
def trainings(monkeypatch):
    rounds, train = [], Trainer.train
    monkeypatch.setattr(Trainer, "train", lambda *arguments: rounds.append(arguments[4]) or train(*arguments))
    return rounds


def crash_around_the_first_sum(tmp_path, *, after, lose_record=False):
    """Every program dies just before or after the aggregator gives round 1's sum, and starts again."""

    async def run():
        tasks = [ZeroGradient() for _ in range(3)]
        async with Federation(tmp_path, tasks, 500, rounds=2, level="record").session() as federation:
            reached = asyncio.Event()

            def tap(link):
                weighted_sum = link.weighted_sum

                async def fatal(serial, weighting):
                    if after:
                        await contents(weighted_sum(serial, weighting))
                    reached.set()
                    await asyncio.Future()
                    yield b""

                link.weighted_sum = fatal

            federation.taps["keyholder"] = tap
            federation.start_all()
            await reached.wait()
            for name in list(federation.running):
                await federation.kill(name)
            federation.taps.clear()
            if lose_record:
                (tmp_path / "aggregator" / "sums.json").unlink()
            federation.start_all()
            status = await federation.end()
            assert (status.phase, status.round) == (Phase.SUCCEEDED, 2)
            assert all(0 < site.epsilon <= 8 for site in status.clients.values())

    asyncio.run(run())


def test_a_noised_update_that_was_not_summed_is_sent_again_at_no_cost(tmp_path, trainings):
    crash_around_the_first_sum(tmp_path, after=False)
    assert trainings == [1] * 3 + [2] * 3


@pytest.mark.parametrize("lose_record", [False, True])
def test_a_noised_update_that_was_summed_is_never_sent_again(tmp_path, trainings, lose_record):
    crash_around_the_first_sum(tmp_path, after=True, lose_record=lose_record)
    assert trainings == [1] * 6 + [2] * 3


def test_an_upload_over_a_broken_link_starts_again_without_training_again(tmp_path):
    def flaky(link):
        submit, broken = link.submit, set()

        async def once_each(serial, upload):
            async def breaking():
                yield await anext(aiter(upload))
                raise UnreachableError("the link broke")

            is_first = serial not in broken
            broken.add(serial)
            await submit(serial, breaking() if is_first else upload)

        link.submit = once_each

    federation = Federation(tmp_path, UPDATES, 14)
    federation.taps["site-0"] = flaky
    federation.run()
    assert (len(federation.rounds[0].accepted), federation.tasks["site-0"].trainings) == (4, 1)


def test_rounds_added_to_a_job_whose_budget_is_spent_leave_its_model_as_it_is(tmp_path):
    tasks = [ZeroGradient() for _ in range(3)]
    first = Federation(tmp_path, tasks, 500, level="record")
    first.run()
    model = first.model
    status = Federation(tmp_path, tasks, 500, rounds=500, level="record").run()
    assert (status.phase, status.reason, status.round) == (Phase.SUCCEEDED, Reason.BUDGET_EXHAUSTED, 1)
    assert {site.state for site in status.clients.values()} == {SiteState.BUDGET_EXHAUSTED}
    assert (first.model == model).all()
