"""A slow site, through the real programs. Its training ends when the test says so."""

import asyncio
import threading
from dataclasses import replace

import numpy as np
import pytest

from reminder_runtime.audit.chain import Chain
from reminder_runtime.audit.fault import FaultError
from reminder_runtime.audit.ledger import LEDGER_FILE, Entry
from reminder_runtime.audit.verify import verify
from reminder_runtime.client.worker import Worker
from reminder_runtime.protocol import contributors
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.staleness import discounts, fills
from reminder_runtime.protocol.status import Phase, SiteState
from tests.harness import LONGEST_SECONDS, Federation, contents, similar_updates
from tests.participation.specs import changed

SLOW, BOUND, SIZE = "site-4", 3, 20
UPDATES = similar_updates(5, SIZE)
# Only the slow site's first update moves the first parameter.
UPDATES[:, 0] = 0
MARK = 0.5


class Straggling(Federation):
    def __init__(self, folder, **settings):
        self.has_begun, self.may_end = threading.Event(), threading.Event()
        fast = [lambda update=update: self.has_begun.wait(LONGEST_SECONDS) * update for update in UPDATES[:4]]
        super().__init__(folder, [*fast, self._slowly], SIZE, rounds=BOUND + 3, **settings)
        self.spec = changed(self.spec, training={"asynchronous": {"maxStaleness": BOUND}})

    def _slowly(self):
        is_first = not self.has_begun.is_set()
        self.has_begun.set()
        self.may_end.wait(LONGEST_SECONDS)
        return UPDATES[4] + is_first * MARK * np.eye(SIZE)[0]

    def play(self, at_the_bound=None):
        async def run():
            async with self.session():
                self.start_all()
                try:
                    self.waiting = await self.until(lambda status: status.round == BOUND)
                finally:
                    self.may_end.set()
                if at_the_bound:
                    await at_the_bound()
                return await self.end()

        return asyncio.run(run())


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    federation = Straggling(tmp_path_factory.mktemp("straggling"))
    assert federation.play().phase == Phase.SUCCEEDED
    return federation


def test_rounds_go_on_without_a_slow_site_until_the_bound_and_then_wait_for_it(finished):
    assert [SLOW in record.accepted for record in finished.rounds[: BOUND + 1]] == [False] * BOUND + [True]
    assert finished.rounds[BOUND].staleness[SLOW] == BOUND
    assert len(finished.rounds[-1].accepted) == 5


def test_a_slow_site_is_neither_offline_nor_rejected(finished):
    for status in finished.waiting, finished.job.board.status:
        assert (status.clients[SLOW].state, status.clients[SLOW].finding) == (SiteState.ACTIVE, None)
    assert not any(record.rejected for record in finished.rounds)


def test_a_late_update_enters_one_sum_and_shrunk(finished):
    assert finished.model[0] == pytest.approx(finished.rounds[BOUND].weights[SLOW] * MARK / 2, abs=2e-3)


def test_the_audit_refuses_a_ledger_that_calls_a_late_update_fresh(finished, tmp_path):
    assert verify(finished.out).is_intact
    lines, events = (finished.out / LEDGER_FILE).read_bytes().splitlines(keepends=True), finished.events
    at = next(at for at, event in enumerate(events) if event.round and SLOW in event.round.staleness)
    (tmp_path / "before").write_bytes(b"".join(lines[:at]))
    chain = Chain((), 1, ())
    chain.read(tmp_path / "before")
    chain.signers.add(Entry.parse(lines[at]))
    attempt = events[at].attempt
    with pytest.raises(FaultError, match="did not start from the model"):
        chain._attempt(attempt, events[at].round.model_copy(update={"staleness": {}}), at + 1)


@pytest.mark.parametrize("was_summed", [False, True])
def test_after_a_crash_a_late_update_is_sent_again_only_if_it_was_not_summed(tmp_path, was_summed):
    federation, reached = Straggling(tmp_path, rule="fedavg", encryption="none"), asyncio.Event()

    def tap(link):
        weighted_sum = link.weighted_sum

        async def fatal(serial, weighting):
            if SLOW not in weighting.weights:
                async for piece in weighted_sum(serial, weighting):
                    yield piece
                return
            if was_summed:
                await contents(weighted_sum(serial, weighting))
            reached.set()
            await asyncio.Future()

        link.weighted_sum = fatal

    async def crash():
        await reached.wait()
        for name in "keyholder", "aggregator":
            await federation.kill(name)
        federation.taps.clear()
        federation.start_aggregator()
        federation.start_keyholder()

    federation.taps["keyholder"] = tap
    assert federation.play(crash).phase == Phase.SUCCEEDED
    expected = 0 if was_summed else federation.rounds[BOUND].weights[SLOW] * MARK / 2
    assert federation.model[0] == pytest.approx(expected, abs=1e-6)


def test_updates_that_the_keyholder_reads_whole_count_once_too(tmp_path):
    federation = Straggling(tmp_path, rule="median", encryption="none")
    federation.play()
    assert federation.rounds[BOUND].staleness[SLOW] == BOUND
    for name, task in federation.tasks.items():
        assert sum(name in record.accepted for record in federation.rounds) <= task.trainings


@pytest.mark.parametrize(
    ("size", "claimed", "reason"), [(20, 1, Reason.TOO_LARGE), (1, 2, Reason.STALE), (1, 1, None)]
)
def test_a_claim_of_staleness_buys_no_leniency_and_no_weight(tmp_path, monkeypatch, size, claimed, reason):
    respond = Worker.respond

    def claiming(worker, request):
        response = respond(worker, request)
        is_due = worker._home.name == "site-0" and request.announcement.round == 2
        return replace(response, staleness=claimed) if is_due else response

    monkeypatch.setattr(Worker, "respond", claiming)
    federation = Federation(tmp_path, [size * UPDATES[0], *UPDATES[1:]], SIZE, rounds=2, encryption="none")
    federation.spec = changed(federation.spec, training={"asynchronous": {"buffer": 5}})
    federation.run()
    first, second = federation.rounds
    assert second.rejected.get("site-0") == reason
    assert second.weights.get("site-0", 0) <= first.weights.get("site-0", 0) + 1e-3


def test_shrunk_updates_do_not_pass_for_full_contributors():
    assert fills([0, 0, 3], 3, 3)
    assert not fills([0, 15, 15], 3, 3)
    assert contributors.flattened(np.ones(3), 3, 1e-6, discounts([0, 15, 15])) is None
    shrunk, wanted = discounts([0, 0, 8]), np.array([2.0, 1.0, 1.0])
    assert contributors.hides_each_site(wanted, 3)
    assert contributors.effective_count(contributors.flattened(wanted, 3, 1e-6, shrunk) * shrunk) >= 2.5
