"""Keys and sites come and go while a job runs."""

import asyncio
import threading

import pytest

from reminder_runtime.crypto.identity import Credentials, Role
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.https.links import RemoteAggregator
from reminder_runtime.protocol.reasons import Reason, RefusedError, UnreachableError
from reminder_runtime.protocol.status import Phase, SiteState
from tests.harness import LONGEST_SECONDS, Federation, similar_updates

UPDATES = similar_updates(4, 14)


def with_sites(federation, sites):
    return federation.job.reassign(federation.job.assignment.model_copy(update={"sites": sites}))


def test_keys_rotate_with_no_lost_round_and_a_retired_one_is_refused(tmp_path):
    async def run():
        async with Federation(tmp_path, UPDATES, 14, rounds=8).session() as federation:
            federation.start_all()
            stolen = tmp_path / "stolen.pem"
            stolen.write_bytes(federation.credentials["site-0"].path.read_bytes())
            floors = []
            for round in (1, 3, 5):
                await federation.until(lambda status, round=round: status.round >= round)
                floors.append(
                    {name: federation.keys.rotate(own) for name, own in federation.credentials.items()}
                )
            await with_sites(federation, floors[0])
            # By a whole round later, the aggregator has certainly been told.
            await federation.until(lambda status: status.round >= 7)
            with pytest.raises(RefusedError, match="retired"):
                await federation.link(Credentials(stolen, federation.keys.trust)).offer(0)
            await federation.end()
            assert [len(record.accepted) for record in federation.rounds] == [4] * 8

    asyncio.run(run())


@pytest.mark.parametrize("word_is_lost", [False, True])
def test_a_site_that_is_removed_is_not_waited_for_and_can_be_let_back_in(tmp_path, monkeypatch, word_is_lost):
    monkeypatch.setattr("reminder_runtime.aggregator.service.HOLD_SECONDS", 0.2)
    monkeypatch.setattr("reminder_runtime.aggregator.desk.HOLD_SECONDS", 0.2)
    training, released = threading.Event(), threading.Event()

    def slow():
        training.set()
        released.wait(LONGEST_SECONDS)
        return UPDATES[3]

    async def lost(*_):
        raise UnreachableError("it hung up")

    async def run():
        federation = Federation(tmp_path, [*UPDATES[:3], slow], 14, rounds=10_000)
        async with federation.session():
            federation.start_all()
            await asyncio.to_thread(training.wait)
            everyone = federation.job.assignment.sites
            with monkeypatch.context() as patched:
                if word_is_lost:
                    patched.setattr(RemoteAggregator, "roll_call", lost)
                await with_sites(federation, dict.fromkeys(["site-0", "site-1", "site-2"]))
            status = await federation.until(lambda status: status.round >= 2)
            released.set()
            assert status.clients["site-3"].state == SiteState.EXCLUDED
            assert [record.rejected for record in federation.rounds[:2]] == [
                {"site-3": Reason.UNAUTHORIZED},
                {},
            ]
            with pytest.raises(RefusedError, match="Unauthorized"):
                await federation.link(federation.keys.issue(Role.SITE, "site-3")).offer(0)

            await with_sites(federation, everyone)
            await federation.until(lambda status: status.clients["site-3"].state == SiteState.ACTIVE)

    asyncio.run(run())


def test_a_patient_job_waits_for_a_sites_data_and_goes_on_once_it_is_there(tmp_path):
    def missing(*_):
        raise InputError("heart.csv does not exist")

    async def run():
        async with Federation(tmp_path, UPDATES[:3], 14).session() as federation:
            federation.patient = True
            federation.tasks["site-2"].answer = missing
            federation.start_all()
            status = await federation.until(lambda status: "site-2: heart.csv" in status.message)
            await asyncio.sleep(1)
            assert federation.job.board.status == status
            del federation.tasks["site-2"].answer
            assert (await federation.end()).phase == Phase.SUCCEEDED

    asyncio.run(run())
