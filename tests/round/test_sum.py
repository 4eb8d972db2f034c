import numpy as np
import pytest

from reminder_runtime.protocol import contributors
from reminder_runtime.protocol.status import Phase
from tests.harness import Federation, FixedUpdate, relative_error, similar_updates


@pytest.mark.parametrize(
    ("size", "norm"),
    [(14, 1e-6), (14, 1e-2), (14, 1), (14, 1e4), (10_000, 1e-6), (10_000, 1e4), (1_000_000, 1)],
)
def test_the_opened_sum_matches_the_plain_one(tmp_path, size, norm):
    updates = similar_updates(3, size, norm)
    federation = Federation(tmp_path, updates, size, rule="fedavg")
    assert federation.run().phase == Phase.SUCCEEDED
    assert relative_error(federation.model, updates.mean(axis=0)) < 1e-3


def test_an_encrypted_round_sends_at_most_17_bytes_per_parameter(tmp_path):
    size = 200_000
    federation = Federation(tmp_path, similar_updates(3, size), size)
    federation.run()
    assert 16 < federation.rounds[0].bytes_up / 3 / size <= 17


@pytest.mark.parametrize("encryption", ["ckks", "none"])
def test_sites_weigh_by_their_rows_under_every_scheme(tmp_path, encryption):
    updates, rows = similar_updates(4, 5000), [100, 120, 150, 200]
    tasks = map(FixedUpdate, updates, rows)
    federation = Federation(tmp_path, tasks, 5000, rounds=2, encryption=encryption, rule="fedavg")
    federation.run()
    assert relative_error(federation.model, 2 * np.average(updates, axis=0, weights=rows)) < 1e-3


def test_the_unit_follows_updates_that_shrink_a_millionfold_without_anyone_training_twice(tmp_path):
    updates = similar_updates(3, 14)
    tasks = [FixedUpdate(iter([update, -update, 1e-6 * update]).__next__) for update in updates]
    federation = Federation(tmp_path, tasks, 14, rounds=2, rule="fedavg")
    federation.run()
    before = federation.model

    again = Federation(tmp_path, tasks, 14, rounds=3, rule="fedavg")
    again.run()
    assert relative_error(again.model - before, 1e-6 * updates.mean(axis=0)) < 1e-3
    assert [task.trainings for task in tasks] == [3, 3, 3]


def test_a_site_that_claims_a_billion_rows_does_not_become_the_sum(tmp_path):
    tasks = map(FixedUpdate, similar_updates(3, 14), [100, 100, 10**9])
    federation = Federation(tmp_path, tasks, 14, rule="fedavg")
    federation.run()
    weights = np.array(list(federation.rounds[0].weights.values()))
    assert weights.max() <= 0.501
    assert contributors.effective_count(weights) >= 2.5


def test_updates_that_are_all_zero_leave_the_model_in_place(tmp_path):
    federation = Federation(tmp_path, np.zeros((3, 14)), 14, rounds=2)
    assert federation.run().phase == Phase.SUCCEEDED
    assert np.abs(federation.model).max() < 1e-3
