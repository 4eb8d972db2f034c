import numpy as np
import pytest

from reminder_runtime.api.defense import Defense
from reminder_runtime.defense.auto import auto
from reminder_runtime.defense.interface import Evidence
from reminder_runtime.protocol.reasons import Reason
from tests.harness import similar_updates


def judge(sketches, rows=None, noise=None, memory=None):
    count = len(sketches)
    rows, noise = np.array(rows or [100] * count, float), np.array(noise or [0] * count, float)
    verdict = auto(
        Evidence([str(i) for i in range(count)], np.arange(count), np.array(sketches), rows, noise, 256),
        memory or {},
        Defense(),
    )
    reasons = {int(site): finding.reason for site, finding in verdict.rejected.items()}
    return verdict.weights / verdict.weights.sum(), reasons, verdict.memory


HONEST = similar_updates(10, 256)
STRANGE = similar_updates(1, 256, seed=1)[0]


def test_honest_sites_count_alike():
    weights, rejected, _ = judge(HONEST)
    assert not rejected
    assert np.allclose(weights, 0.1, atol=1e-3)


def test_look_alikes_share_one_vote_and_none_is_rejected():
    weights, rejected, _ = judge([*HONEST[:6], *[STRANGE] * 4])
    assert not rejected
    assert weights[6:].sum() == pytest.approx(weights[0], rel=0.01)


def test_a_lone_large_update_is_clipped_and_a_huge_one_is_rejected():
    weights, rejected, _ = judge([*HONEST[:8], 2.5 * STRANGE, -4 * STRANGE])
    assert rejected == {9: Reason.TOO_LARGE}
    assert weights[8] * 2.5 == pytest.approx(1.5 * weights[0], rel=0.01)


def test_large_updates_that_agree_are_rejected():
    _, rejected, _ = judge([*HONEST[:8], *similar_updates(2, 256, norm=2, seed=1)])
    assert rejected == {8: Reason.LARGE_AND_ALIGNED, 9: Reason.LARGE_AND_ALIGNED}


def test_a_straggler_is_spared_near_convergence_but_ten_times_the_norm_is_not():
    memory = judge(HONEST)[2]
    assert not judge([*0.01 * HONEST[:9], 0.04 * STRANGE], memory=memory)[1]
    assert judge([*0.01 * HONEST[:9], 0.1 * STRANGE], memory=memory)[1] == {9: Reason.TOO_LARGE}


def test_a_few_rounds_away_excuse_a_large_update_unless_the_last_one_was_rejected():
    for last, rejected in ((HONEST[9], {}), (10 * STRANGE, {9: Reason.TOO_LARGE})):
        memory = judge([*HONEST[:9], last])[2]
        for _ in range(2):
            memory = judge(0.01 * HONEST[:9], memory=memory)[2]
        assert judge([*0.01 * HONEST[:9], STRANGE], memory=memory)[1] == rejected


def test_two_sites_with_the_rare_class_stay_in_when_one_round_satisfies_all_the_others():
    memory = judge(HONEST)[2]
    assert not judge([*0.35 * HONEST[:8], *1.5 * (STRANGE + 0.3 * HONEST[8:])], memory=memory)[1]


def test_a_small_sites_privacy_noise_does_not_make_it_a_suspect():
    sketches = [*HONEST[:4], 5 * STRANGE]
    assert not judge(sketches, rows=[1000] * 4 + [50], noise=[0.9] * 4 + [5])[1]
    assert judge(sketches, rows=[1000] * 5, noise=[0.9] * 4 + [5])[1] == {4: Reason.TOO_LARGE}


def test_a_claim_of_many_rows_spares_rejection_but_buys_a_bounded_say():
    weights, rejected, _ = judge([*HONEST[:9], 20 * STRANGE], rows=[100] * 9 + [10**9])
    assert not rejected
    assert weights[9] * 20 <= 1.01 * weights[0]
    assert judge([*HONEST[:9], 40 * STRANGE], rows=[100] * 9 + [10**9])[1] == {9: Reason.TOO_LARGE}


@pytest.mark.parametrize("sketches", [np.zeros((4, 8)), np.ones((4, 8)), np.ones((1, 8))])
def test_updates_that_cannot_be_told_apart_count_alike(sketches):
    weights, rejected, _ = judge(sketches)
    assert not rejected
    assert np.allclose(weights, 1 / len(sketches))
