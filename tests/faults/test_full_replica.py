"""A replica's disk fills up."""

import asyncio
import errno

import pytest

from reminder_runtime.aggregator import service
from reminder_runtime.aggregator.upload import Upload
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.status import Phase
from tests.harness import relative_error, similar_updates
from tests.round.test_replicas import Replicated

UPDATES = similar_updates(4, 14)


@pytest.mark.parametrize("disk", ["disk-0", "disk-1"], ids=["leader", "follower"])
def test_the_attempt_is_repeated_at_once_and_no_site_is_blamed(tmp_path, monkeypatch, disk):
    federation, read, failures = Replicated(tmp_path, UPDATES, 14, encryption="none"), Upload.read, []

    async def without_room(upload, *arguments):
        is_training = any(task.trainings for task in federation.tasks.values())
        if is_training and disk in upload.spool.parts and not failures:
            failures.append(upload)
            raise OSError(errno.ENOSPC, "No space left on device")
        return await read(upload, *arguments)

    monkeypatch.setattr(Upload, "read", without_room)
    assert federation.run().phase == Phase.SUCCEEDED
    assert failures
    assert not federation.rounds[0].rejected
    assert [task.trainings for task in federation.tasks.values()] == [1] * 4
    assert relative_error(federation.model, UPDATES.mean(axis=0)) < 1e-3


def test_the_job_waits_and_names_a_follower_that_stays_full(tmp_path, monkeypatch):
    write_spool = service.write_spool

    async def without_room(path, chunks):
        await write_spool(path, chunks)
        if "disk-1" in path.parts:
            raise OSError(errno.ENOSPC, "No space left on device")

    async def run():
        async with Replicated(tmp_path, UPDATES, 14, encryption="none").session() as federation:
            federation.start_all()
            status = await federation.until(lambda status: status.reason == Reason.DISK_FULL)
            assert federation.endpoints[1] in status.message
            monkeypatch.undo()
            assert (await federation.end()).phase == Phase.SUCCEEDED

    monkeypatch.setattr(service, "write_spool", without_room)
    asyncio.run(run())
