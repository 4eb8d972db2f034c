"""Whole jobs under `encryption: masking`."""

import numpy as np
import pytest

from reminder_runtime.aggregator.service import Aggregator
from reminder_runtime.api.job import JobSpec
from reminder_runtime.crypto.randomness import Stream
from reminder_runtime.crypto.schemes.masking.layout import Layout
from reminder_runtime.crypto.schemes.masking.share import Share
from reminder_runtime.errors import InputError
from reminder_runtime.keyholder.admission import require_fitting_scheme
from reminder_runtime.keyholder.replies import VoidError
from reminder_runtime.keyholder.screening import Screening
from reminder_runtime.privacy.spend import SPEND_FILE, Spend
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.status import Phase
from reminder_runtime.tasks.weights import Weights
from tests.harness import Federation, FlatModel, job_spec, relative_error, similar_updates

SIZE = 140_000
HONEST = similar_updates(5, SIZE)
PYTHON = {"python": {"entrypoint": "model:Task"}}


def masked_spec(task=PYTHON, compression=None, **settings):
    spec = job_spec(**settings).model_dump(mode="json", exclude_unset=True) | {"task": task}
    spec["privacy"]["encryption"] = "masking"
    spec["training"]["compression"] = compression or {}
    return JobSpec.model_validate(spec)


def masked(folder, updates, **settings):
    federation = Federation(folder, updates, len(updates[0]))
    federation.spec, federation.policy = masked_spec(**settings), {"allowCustomCode": True}
    return federation


def test_a_poisoner_is_left_out_of_each_round(tmp_path):
    federation = masked(tmp_path, [*HONEST[:4], similar_updates(1, SIZE, norm=10, seed=1)[0]], rounds=2)
    assert federation.run().phase == Phase.SUCCEEDED
    assert [record.rejected for record in federation.rounds] == [{"site-4": Reason.TOO_LARGE}] * 2
    assert relative_error(federation.model, 2 * HONEST[:4].mean(axis=0)) < 1e-3
    assert federation.rounds[-1].bytes_up <= 4.1 * 5 * SIZE


def test_a_bad_seal_costs_its_site_alone(tmp_path, monkeypatch):
    seal, spoilers = Share.seal, iter([lambda sealed: sealed[::-1]])
    monkeypatch.setattr(Share, "seal", lambda *arguments: next(spoilers, bytes)(seal(*arguments)))
    federation = masked(tmp_path, HONEST)
    assert federation.run().phase == Phase.SUCCEEDED
    [record] = federation.rounds
    assert list(record.rejected.values()) == [Reason.MALFORMED]
    assert "void" not in [event.kind for event in federation.events]
    others = [int(name[-1]) for name in record.accepted]
    assert relative_error(federation.model, HONEST[others].mean(axis=0)) < 1e-3


def test_values_that_cancel_in_the_sketch_void_one_attempt(tmp_path, monkeypatch):
    """The site is as lucky as one in 2,048 is: it guesses the first projection, and not the next."""
    layout, seed = Layout(SIZE), bytes(32)
    projection = layout.projection(Stream(seed).read(32))
    monkeypatch.setattr(
        Aggregator, "_next_seed", lambda self: b"1" * 32 if self.sums.known(1).weighting else seed
    )
    first = projection.project(0, np.ones(1))
    second = projection.project(0, np.r_[np.zeros(1024), 1:1025])
    partner, forged = int(first @ second), HONEST[4].copy()
    forged[[0, 1023 + abs(partner)]] += 60, -60 * np.sign(partner)

    federation = masked(tmp_path, [*HONEST[:4], forged])
    assert federation.run().phase == Phase.SUCCEEDED
    voids = [event.finding.reason for event in federation.events if event.kind == "void"]
    assert voids == [Reason.IMPLAUSIBLE_SUM]
    assert relative_error(federation.model, HONEST[:4].mean(axis=0)) < 1e-3


def test_an_update_that_is_sent_again_tells_the_keyholder_nothing_new(tmp_path, monkeypatch):
    open_sketches, seen = Screening.open_sketches, []

    def void_at_first(screening):
        sketches = open_sketches(screening)
        seen.append(sketches["site-0"])
        if len(seen) == 1:
            raise VoidError(Reason.TOO_FEW_CONTRIBUTORS, "the keyholder asks again")
        return sketches

    monkeypatch.setattr(Screening, "open_sketches", void_at_first)
    assert masked(tmp_path, HONEST[:3], rounds=2).run().phase == Phase.SUCCEEDED
    first, again, next_round = seen
    assert relative_error(again, first) < 1e-3
    assert relative_error(next_round, first) > 1


def test_a_table_task_is_told_to_use_ckks():
    with pytest.raises(ValueError, match="a table task needs encryption: ckks"):
        masked_spec({"table": {"target": "y"}})


@pytest.mark.parametrize("rule", ["auto", "fedavg"])
def test_a_small_model_fails_before_any_budget_is_spent(tmp_path, rule):
    federation = masked(tmp_path, HONEST[:3, :1000], rule=rule, level="record")
    status = federation.run()
    assert (status.phase, status.reason) == (Phase.FAILED, Reason.BAD_INPUT)
    assert "Set privacy.encryption to ckks" in status.message
    assert "planned" not in [event.kind for event in federation.events]
    assert not any(Spend.read(path).cost().epsilon for path in tmp_path.rglob(SPEND_FILE))


@pytest.mark.parametrize(
    ("shape", "compression"),
    [((SIZE,), {"kind": "mask"}), ((10_000, 14), {"kind": "lowRank"}), ((14, 10_000), {"kind": "lowRank"})],
)
def test_it_is_the_compressed_size_of_each_round_that_counts(shape, compression):
    task = FlatModel(np.zeros(SIZE))
    task.shapes = lambda plan: {"all": shape}
    require_fitting_scheme(masked_spec(rounds=2), task)
    with pytest.raises(InputError, match="after any compression"):
        require_fitting_scheme(masked_spec(rounds=2, compression=compression), task)


def test_buffers_do_not_make_a_small_model_large():
    task = FlatModel(np.zeros(1000))
    task.initial_weights = lambda plan: Weights(task.start, np.ones(SIZE), np.ones(SIZE))
    with pytest.raises(InputError, match="this job sends 1,000"):
        require_fitting_scheme(masked_spec(), task)
