import asyncio
from dataclasses import replace

import numpy as np
import pytest

from reminder_runtime.api.defense import Defense
from reminder_runtime.audit.ledger import Event
from reminder_runtime.audit.verify import verify
from reminder_runtime.client.trainer import Trainer
from reminder_runtime.crypto.identity import Role
from reminder_runtime.keyholder import stopping
from reminder_runtime.keyholder.checkpoint import Checkpoint
from reminder_runtime.keyholder.course import Candidate, Marks, Reading
from reminder_runtime.keyholder.store import Store
from reminder_runtime.tasks import job_task
from tests.harness import UID
from tests.lifecycle.clinics import Clinics, spec


def marks(value, error=0.0, metric="auc", **sites):
    own = {name: Reading(value=each, error=error) for name, each in (sites or {"a": value}).items()}
    return Marks(metric=metric, pooled=Reading(value=value, error=error), sites=own)


def raced(*all_marks, min_delta=0.0):
    race = None
    for round, each in enumerate(all_marks):
        race = stopping.after_measuring(race, Candidate(round=round, digest=str(round)), each, min_delta)
    return race


def test_the_best_model_is_kept_in_either_direction():
    values = [0.5, 0.8, 0.7, 0.6]
    assert raced(*map(marks, values)).kept.round == 1
    assert raced(*(marks(1 - value, metric="loss") for value in values)).kept.round == 1
    assert raced(*map(marks, values)).strikes == 2


def test_a_gain_below_min_delta_is_kept_but_does_not_renew_patience():
    race = raced(marks(0.8), marks(0.801), min_delta=0.01)
    assert (race.kept.round, race.strikes) == (1, 1)


def test_noise_seldom_stops_a_job_or_takes_it_back():
    random, job = np.random.default_rng(0), spec("record", earlyStopping={})
    races = [raced(*(marks(0.8 + each, 0.03) for each in row)) for row in random.normal(0, 0.03, (2000, 4))]
    assert np.mean([stopping.has_stopped(race, job) for race in races]) < 0.005
    assert np.mean([stopping.model_to_restore(race, job) is not None for race in races]) < 0.03
    assert stopping.has_stopped(raced(*(marks(value, 0.03) for value in (0.8, 0.6, 0.6))), job)


def test_a_round_without_the_easy_site_is_no_fall():
    race = raced(marks(0.8, easy=0.95, hard=0.65), marks(0.7, hard=0.7))
    assert (race.kept.round, race.strikes) == (1, 0)


class CrashError(Exception):
    pass


@pytest.mark.parametrize("crash_after", ["round", "restored", "exported"])
def test_results_ledger_and_audit_agree_on_the_best_model(tmp_path, monkeypatch, crash_after):
    clinics = Clinics(
        tmp_path, spec(rounds=9, earlyStopping={"metric": "loss", "patience": 2, "minDelta": 0.01})
    )
    commit, crashes = Store.commit, [crash_after]

    def commit_then_crash(store, checkpoint):
        commit(store, checkpoint)
        if checkpoint.state.status.round > 1 and clinics.events[-1].kind in crashes:
            crashes.clear()
            raise CrashError

    async def whole_job():
        async with clinics.session():
            clinics.start_all()
            try:
                return await clinics.end()
            except CrashError:
                clinics.start_keyholder()
                return await clinics.end()

    monkeypatch.setattr(Store, "commit", commit_then_crash)
    _reverse_from_round_3(clinics, monkeypatch)
    status = asyncio.run(whole_job())

    scores = [record.metrics["loss"] for record in clinics.rounds]
    best = int(np.argmin(scores))
    assert not crashes
    assert best == 2
    assert status.round < 9
    assert status.restored_round == best
    assert status.metrics["loss"] == scores[best]
    assert f"stopped early, kept the model after round {best}" in status.message
    checkpoint, audit = Checkpoint.load(clinics.out), verify(clinics.out)
    assert checkpoint.weights.digest == clinics.of_kind("round")[best - 1].model
    exported = job_task(clinics.spec).export(checkpoint.state.plan, checkpoint.weights)
    assert (clinics.out / "model.safetensors").read_bytes() == exported["model.safetensors"]
    assert (audit.problem, audit.model_round) == (None, best)
    assert len(clinics.of_kind("restored")) == len(list((clinics.out / "state/kept").iterdir())) == 1


def test_the_model_of_the_last_round_is_measured_and_the_choice_is_final(tmp_path, monkeypatch):
    clinics = Clinics(tmp_path, spec(rounds=3, earlyStopping={"metric": "loss"}))
    _reverse_from_round_3(clinics, monkeypatch)
    status = clinics.run()
    assert (status.round, status.restored_round, verify(clinics.out).model_round) == (3, 2, 2)

    store = Store(clinics.out, UID, clinics.spec, clinics.keys.issue(Role.KEYHOLDER))
    late = Event(kind="restored", model=clinics.of_kind("round")[0].model, restored_round=1)
    store.commit(store.entered(store.current, [late]))
    assert "after the export" in verify(clinics.out).problem


def _reverse_from_round_3(clinics, monkeypatch):
    """The fault: all sites' training goes the wrong way, far enough to ruin the model."""
    train = Trainer.train

    def astray(trainer, plan, weights, training, round, *more, **named):
        update = train(trainer, plan, weights, training, round, *more, **named)
        return (
            replace(update, vector=-2 * weights.flat() if round == 3 else update.vector / 1e3)
            if round > 2
            else update
        )

    clinics.spec = clinics.spec.model_copy(update={"defense": Defense(rule="fedavg")})
    monkeypatch.setattr(Trainer, "train", astray)
