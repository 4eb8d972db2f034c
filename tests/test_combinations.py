"""Methods in combination, in the real programs."""

from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec
from reminder_runtime.audit.verify import verify
from reminder_runtime.client import training as client_training
from reminder_runtime.compression.sender import Sender
from reminder_runtime.keyholder.rota import Rota
from reminder_runtime.memories import packed
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.protocol.status import Phase
from reminder_runtime.simulation.partition import Partition
from reminder_runtime.simulation.play import play
from reminder_runtime.simulation.population import Population, Setting
from reminder_runtime.simulation.trial import Trial
from reminder_runtime.tasks.weights import Weights
from tests.harness import FixedUpdate
from tests.lifecycle.clinics import Clinics, spec
from tests.privacy.caller import Caller, job

SCAFFOLD, ADAM = {"algorithm": {"name": "scaffold"}}, {"server": {"name": "adam"}}
LOCAL = {"personalization": {"localLayers": ["2.bias"], "fineTune": {"epochs": 1}}}
SUBSET = {"compression": {"kind": "subset", "tensors": ["2.*"]}}
LOW_RANK = {"compression": {"kind": "lowRank", "rank": 1, "download": "half"}}
MASK = {"compression": {"kind": "mask"}}
WATCH = {"watch": {"interval": "1m", "checks": 1}}


def combined(training, level="none", rule="fedavg", **clients):
    """By default no update is rejected, so that the outcome does not depend on the sites' randomness."""
    return JobSpec.model_validate(
        spec(level, task={"model": "mlp"}).model_dump(by_alias=True)
        | {
            "clients": {"selector": {}, **clients},
            "training": {"rounds": 2, "batchSize": 200} | training,
            "privacy": {"encryption": "none", "minContributors": 2, "differential": {"level": level}},
            "defense": {"rule": rule},
        }
    )


def played(folder, *specs):
    """One job, taken up again with each later spec."""
    clinics = None
    for each in specs:
        earlier, clinics = clinics, Clinics(folder, each)
        if earlier:
            clinics.keys, clinics.credentials = earlier.keys, earlier.credentials
        status = clinics.run()
        assert (status.phase, status.round) == (Phase.SUCCEEDED, each.training.rounds)
    assert verify(clinics.out).problem is None
    return clinics


@pytest.mark.parametrize(
    "each",
    [
        combined(SCAFFOLD | LOCAL | SUBSET, "record"),
        combined(ADAM | LOW_RANK | {"rounds": 3, "asynchronous": {}, "earlyStopping": {}}),
        combined(MASK | LOCAL | WATCH | {"algorithm": {"name": "fedprox"}}, perRound=2),
    ],
)
def test_every_round_of_a_combination_counts_and_moves_the_model(tmp_path, each):
    clinics = played(tmp_path, each)
    assert not clinics.of_kind("void")
    assert not any(record.rejected for record in clinics.rounds)
    assert len({event.model for event in clinics.of_kind("round")}) == each.training.rounds


def test_a_job_goes_on_with_other_methods_and_other_tensors(tmp_path):
    # It keeps a vector of the updates' length, and has too little history here to reject any.
    first = combined(SCAFFOLD | ADAM | {"rounds": 1}, rule="misconduct")
    played(tmp_path, first, combined(ADAM | SUBSET, rule="misconduct"))


@pytest.mark.parametrize(
    ("training", "reason"),
    [
        (MASK | ADAM, "overshoot"),
        (LOCAL | {"earlyStopping": {}}, "only their latest localLayers"),
    ],
)
def test_what_cannot_work_together_is_refused(training, reason):
    with pytest.raises(ValidationError, match=reason):
        combined(training)


def test_a_retraining_after_an_early_stop_follows_the_schedule_from_its_start(tmp_path, monkeypatch):
    shares, share = [], client_training.rate_share

    def noted(training, round):
        shares.append(share(training, round))
        return shares[-1]

    monkeypatch.setattr(client_training, "rate_share", noted)
    stops = {"earlyStopping": {"metric": "loss", "patience": 1, "minDelta": 100}}
    training = WATCH | stops | {"rounds": 4, "learningRate": 2, "schedule": {"name": "linear"}}
    clinics = Clinics(tmp_path, spec(**training), rows=1000)
    clinics.while_waiting = lambda _: [clinics.write(name, 1500, cause=1) for name in clinics.tasks]
    status = clinics.run()

    assert (status.round, status.watched.retrainings) == (4, 1)
    assert shares[::3] == pytest.approx([1, 0.7, 1, 0.7])


def test_a_retraining_is_asynchronous_until_its_own_last_round():
    sites = dict.fromkeys("abcde")
    assignment = Assignment(spec=combined(WATCH | {"rounds": 3, "asynchronous": {}}), sites=sites)
    buffers = [Rota(assignment, "job", round, {}, {}, began=3).call(sites).buffer for round in (4, 5, 6)]
    assert [buffer is not None for buffer in buffers] == [True, True, False]


@pytest.mark.parametrize("is_confirmed", [True, False])
def test_an_error_that_went_into_a_sum_is_not_sent_again(tmp_path, is_confirmed):
    each = job(training=MASK | {"split": {"test": 0}}, level="none")
    weights, sent = Weights.of(np.zeros(100)), []
    caller = Caller(tmp_path, each, lambda *_: FixedUpdate(np.ones(100)))
    respond = caller.worker.respond

    def masked(request):
        guidance = packed({"compression": {"seed": np.array([request.announcement.round], "<i8")}})
        size = Sender(each.training.compression, guidance, 100).compressor.size
        announcement = request.announcement.model_copy(update={"size": size})
        parcel = replace(request.parcel, guidance=guidance)
        response = respond(replace(request, announcement=announcement, parcel=parcel))
        sent.append(response.report.norm / size**0.5)
        if is_confirmed or request.announcement.round == 1:
            response.on_delivery()
        return replace(response, chunks=())

    caller.worker.respond = masked
    for round in (1, 2, 3):
        caller.train(round, weights)
    assert sent[0] == pytest.approx(1)
    assert sent[1] > 1.5
    assert sent[2] > 2 if is_confirmed else sent[2] == pytest.approx(1)


def test_a_mask_does_not_make_unlike_sites_look_reversed():
    table = {"target": "target", "model": "mlp", "classes": {digit: [digit] for digit in "0123456789"}}
    each = job(table, MASK | {"rounds": 12, "split": {"test": 0.25}}, level="none")
    datasets = {"all": Dataset(name="data", sample={"name": "digits"})}
    result, _ = play(Population(Setting(each, datasets, Partition(10, 0.1), 3)), Trial("auto"))
    assert result.invited.sum() == 120
    assert not result.flagged.any()
