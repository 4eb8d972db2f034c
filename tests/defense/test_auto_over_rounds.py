"""Sites that each pull toward a point of their own, and the model that `auto` makes of them."""

import numpy as np
import pytest

from reminder_runtime.api.defense import Defense
from reminder_runtime.defense.auto import auto
from reminder_runtime.defense.interface import Evidence
from reminder_runtime.protocol.reasons import Reason

SIZE = 200


def goals(count, spread=0.5):
    random = np.random.default_rng(0)
    return (random.standard_normal(SIZE) + spread * random.standard_normal((count, SIZE))) / SIZE**0.5


def verdicts(points, signs=1, noise=0.0, rounds=12, present=lambda round, site: True, rows=100, claims=None):
    random, model, step, memory, found = np.random.default_rng(1), np.zeros(SIZE), None, {}, []
    noise, rows = np.broadcast_to(noise, len(points)), np.broadcast_to(rows, len(points))
    for round in range(rounds):
        updates = 0.2 * (points - model) + noise[:, None] * random.standard_normal(points.shape) / SIZE**0.5
        ids = np.array([site for site in range(len(points)) if present(round, site)])
        sent = (np.reshape(signs, (-1, 1)) * updates)[ids]
        evidence = Evidence(
            list(map(str, ids)),
            ids,
            sent,
            1.0 * rows[ids],
            (noise if claims is None else claims)[ids],
            SIZE,
            step,
        )
        found.append(verdict := auto(evidence, memory, Defense()))
        step, memory = verdict.weights @ sent / verdict.weights.sum(), verdict.memory
        model += step
    return found


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(("count", "attackers"), [(5, 1), (5, 2), (20, 8)])
def test_reversed_updates_are_accused_and_honest_ones_are_not(count, attackers, noise):
    found = verdicts(goals(count), np.where(np.arange(count) < attackers, -1, 1), noise)
    assert {site for verdict in found for site in verdict.rejected} == set(map(str, range(attackers)))
    assert {finding.reason for finding in found[5].rejected.values()} == {Reason.OPPOSED}


def test_an_honest_site_that_wants_the_opposite_is_never_accused_and_keeps_its_say():
    points = goals(6)
    points[0] *= -0.3
    found = verdicts(points, rounds=8)
    assert not any(verdict.rejected for verdict in found)
    assert found[-1].weights[0] > 0.5 * found[-1].weights[1:].min()


def test_a_camp_whose_dispute_grows_is_faded_but_not_accused():
    points, axis = goals(10, spread=0.3), np.eye(SIZE)[0]
    points += np.where(np.arange(10) < 4, -0.7, 0.7)[:, None] * axis
    growing = [verdicts(points, rounds=25)[-1], verdicts(goals(10, spread=0.3), rounds=25)[-1]]
    assert not any(verdict.rejected for verdict in growing)
    disputed, calm = (verdict.weights[:4].sum() / verdict.weights.sum() for verdict in growing)
    assert calm == pytest.approx(0.4, abs=0.05)
    assert disputed < calm / 2


def test_where_noise_drowns_the_angles_it_says_so_and_accuses_nobody():
    found = verdicts(goals(8), np.where(np.arange(8) < 2, -1, 1), noise=20)
    assert not any(verdict.rejected for verdict in found)
    assert sum(verdict.has_signal for verdict in found) <= 2


def test_large_quiet_sites_are_no_look_alikes_beside_small_noisy_ones():
    is_large = np.arange(9) < 3
    [verdict] = verdicts(
        goals(9), noise=np.where(is_large, 1, 8), rows=np.where(is_large, 200, 100), rounds=1
    )
    assert verdict.weights[:3].min() > 1.8 * verdict.weights[3:].max()


def test_sites_may_come_and_go():
    signs = np.where(np.arange(12) == 11, -1, 1)
    found = verdicts(goals(12), signs, present=lambda round, site: (round + site) % 4 > 0)
    assert {site for verdict in found for site in verdict.rejected} == {"11"}


def with_other_data(count):
    """The first sites are soon content, and the last wants another model."""
    return np.vstack([goals(count - 1, spread=0.03), goals(count, spread=1)[-1]])


@pytest.mark.parametrize("away", [range(30), range(2, 30)], ids=["newcomer", "returning"])
def test_a_site_that_the_model_was_fitted_without_is_let_in_step_by_step(away):
    found = verdicts(with_other_data(5), rounds=45, present=lambda round, site: site < 4 or round not in away)
    assert not any(verdict.rejected for verdict in found)
    first, last = (found[round].weights / found[round].weights.sum() for round in (30, -1))
    assert first[4] < 0.05
    assert last[4] > 0.15


def test_as_many_newcomers_as_old_sites_are_let_in():
    points = np.vstack(
        [goals(3, spread=0.03), [[0.3], [0.7], [1.5]] * (goals(6, spread=1)[3:] - goals(1, 0))]
    )
    points[3:] += goals(1, 0)
    found = verdicts(points, rounds=36, present=lambda round, site: site < 3 or round >= 30)
    assert not any(verdict.rejected for verdict in found)


@pytest.mark.parametrize(("factor", "rejected"), [(2, set()), (5, {"4"})])
def test_under_noise_a_newcomer_has_the_room_that_the_first_round_gave(factor, rejected):
    points = np.vstack([goals(4, spread=0.03), goals(5, spread=factor)[-1]])
    found = verdicts(points, noise=0.02, rounds=33, present=lambda round, site: site < 4 or round >= 30)
    assert {site for verdict in found for site in verdict.rejected} == rejected


def test_a_newcomer_too_large_for_any_round_is_rejected():
    found = verdicts(
        with_other_data(5), [1, 1, 1, 1, 10], rounds=33, present=lambda round, site: site < 4 or round >= 30
    )
    assert [verdict.rejected["4"].reason for verdict in found[30:]] == [Reason.TOO_LARGE] * 3


def test_claiming_no_noise_does_not_hide_a_reversed_update():
    claims = np.array([0, 0.3, 0.3, 0.3, 0.3])
    found = verdicts(goals(5), [-1, 1, 1, 1, 1], noise=0.3, rounds=20, claims=claims)
    assert sum(list(verdict.rejected) == ["0"] for verdict in found) >= 10
