import numpy as np
import pytest
from numpy.linalg import norm

from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.ckks import wire
from reminder_runtime.crypto.schemes.ckks.layout import ENCRYPTION_NOISE, Layout


def structured(size, rng):
    positions = np.arange(size)
    shapes = [rng.standard_normal(size), positions == 3, np.ones(size), np.cos(positions * np.pi / 4096)]
    return [shape / norm(shape) for shape in shapes]


@pytest.mark.parametrize("size", [14, 1_000_000])
@pytest.mark.parametrize("end", [0, 1], ids=["lowest", "highest"])
def test_any_shape_of_update_is_measured_and_summed_across_the_range(size, end, new_round, rng):
    round_ = new_round("ckks", size)
    length = round_.scheme.norm_range[end]
    for shape in structured(size, rng):
        chunks = round_.encrypt(length * shape)
        error = round_.sum([chunks], [1.0]) - length * shape
        assert norm(error) < 1e-3 * length
        assert np.abs(error).max() < round_.scheme.sum_error
        assert norm(round_.sketch(chunks)) == pytest.approx(length, rel=0.15)


def test_a_sum_of_five_unrelated_updates_is_precise_at_the_bottom_of_the_range(new_round, direction):
    round_ = new_round("ckks", 20_000)
    updates = np.array([round_.scheme.norm_range[0] * direction(20_000) for _ in range(5)])
    exact = updates.mean(axis=0)
    assert norm(round_.sum(list(map(round_.encrypt, updates)), np.full(5, 0.2)) - exact) < 1e-3 * norm(exact)


@pytest.mark.parametrize("size", [1, 14, 10**6, 10**7, 10**8])
def test_the_range_holds_the_median_and_thirty_times_it(size):
    lowest, highest = scheme_for("ckks", size).norm_range
    assert lowest < 0.6
    assert highest > 50


def test_an_opened_sum_is_noised_well_above_the_encryption_error(new_round):
    round_, scale = new_round("ckks", 4096), Layout(4096).scale
    [chunk] = round_.encrypt(np.zeros(4096))
    raw_error = round_.opener._decrypt(chunk).std()
    total = list(round_.evaluator.weighted_sum([[chunk]], np.ones(1)))
    first, second = round_.opener.open_sum(total, []), round_.opener.open_sum(total, [])
    assert raw_error == pytest.approx(ENCRYPTION_NOISE, rel=0.1)
    assert (first - second).std() * scale / np.sqrt(2) > 7 * raw_error


def test_the_keyholder_encrypts_under_its_secret_key_while_it_keeps_the_opener(new_round, direction):
    round_, update = new_round("ckks", 5000), direction(5000)
    round_.opener = round_.scheme.opener()
    round_.evaluator = round_.scheme.evaluator(round_.opener.evaluation_key, bytes(32))
    own = round_.encrypt(update)
    sent = scheme_for("ckks", 5000).encrypt(round_.opener.public_key, update)
    assert norm(round_.sketch(own) - round_.sketch(sent)) < 1e-3
    assert round_.opener._decrypt(round_.encrypt(np.zeros(5000))[0]).std() == pytest.approx(3.2, rel=0.1)
    del round_.opener
    assert not round_.scheme._own


def test_a_parameter_costs_at_most_17_bytes(new_round, direction):
    assert sum(map(len, new_round("ckks", 100_000).encrypt(direction(100_000)))) <= 17 * 100_000


def test_the_aggregator_gets_the_public_key_and_five_galois_keys():
    assert len(scheme_for("ckks", 10**6).opener().evaluation_key) == 6 * wire.KEY_BYTES
