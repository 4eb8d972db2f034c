import asyncio

from reminder_runtime.api.defense import Defense
from reminder_runtime.defense.reputation import after_round, enrolled
from reminder_runtime.protocol.frames import END, framed
from reminder_runtime.protocol.reasons import Finding, Reason, RefusedError
from reminder_runtime.protocol.status import Phase, SiteState
from tests.harness import Federation, FixedUpdate, contents, similar_updates

SIZE = 128
UPDATES = similar_updates(5, SIZE)


def federation_of(tmp_path, tasks, rounds, **defense):
    federation = Federation(tmp_path, tasks, SIZE, rounds=rounds)
    federation.spec = federation.spec.model_copy(update={"defense": Defense(quarantine_after=2, **defense)})
    return federation


def test_a_quarantine_survives_a_restart_until_it_is_lifted(tmp_path):
    attacker = FixedUpdate(20 * UPDATES[4])
    tasks = [*UPDATES[:4], attacker]
    site = federation_of(tmp_path, tasks, 3).run().clients["site-4"]
    assert (site.state, attacker.trainings) == (SiteState.QUARANTINED, 2)
    assert "TooLarge" in site.finding.message
    assert "defense.lifted to {site-4: 2}" in site.finding.message
    assert site.reputation < 0.9

    attacker.change = UPDATES[4]
    restarted = federation_of(tmp_path, tasks, 4, lifted={"site-4": 1})
    assert restarted.run().clients["site-4"].state == SiteState.QUARANTINED
    assert (restarted.rounds[-1].rejected, attacker.trainings) == ({"site-4": Reason.QUARANTINED}, 2)

    lifted = federation_of(tmp_path, tasks, 5, lifted={"site-4": 2})
    assert lifted.run().clients["site-4"].state == SiteState.ACTIVE
    assert "site-4" in lifted.rounds[-1].accepted


def test_a_site_that_comes_back_meets_no_memory_of_itself_or_of_a_newcomer():
    before, accused = enrolled({}, "abc"), {"a": Finding(reason=Reason.OPPOSED, message="")}
    after = enrolled(after_round(before, "bc", accused, 1, Defense(quarantine_after=1), 1), "d")
    assert {name: standing.id for name, standing in after.items()} == {"a": 3, "b": 1, "c": 2, "d": 4}


def test_nobody_is_quarantined_if_the_job_would_lose_its_quorum(tmp_path):
    federation = federation_of(tmp_path, [*UPDATES[:4], 20 * UPDATES[4]], 3)
    clients = federation.spec.clients.model_copy(update={"min": 5})
    federation.spec = federation.spec.model_copy(update={"clients": clients})
    assert federation.run().phase == Phase.SUCCEEDED
    assert federation.rounds[-1].rejected == {"site-4": Reason.TOO_LARGE}


def test_the_aggregator_sketches_only_two_vectors_for_the_keyholder(tmp_path):
    outcomes = []

    def greedy(link):
        sketch = link.sketch

        async def thrice(serial, chunks):
            parts = await contents(chunks)
            assert parts[-1] == END
            asked = (sketch(serial, framed(parts)) for _ in range(3))
            outcomes.extend(await asyncio.gather(*asked, return_exceptions=True))
            return next(outcome for outcome in outcomes if isinstance(outcome, bytes))

        link.sketch = thrice

    federation = Federation(tmp_path, UPDATES, SIZE, rounds=2)
    federation.taps["keyholder"] = greedy
    federation.run()
    assert sorted(type(outcome).__name__ for outcome in outcomes) == [RefusedError.__name__, "bytes", "bytes"]
