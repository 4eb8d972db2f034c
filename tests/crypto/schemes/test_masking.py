"""What masking must hold beyond the contract: each server's blindness, and no wrap-around."""

import tracemalloc

import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from numpy.linalg import norm

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.interface import MalformedError, Term
from reminder_runtime.crypto.schemes.masking.layout import FEWEST_VALUES, HIGHEST_NORM, STEP, Layout
from reminder_runtime.crypto.schemes.masking.share import Share, sealed_bytes
from reminder_runtime.errors import InputError

SIZE = FEWEST_VALUES
LAYOUT = Layout(SIZE)


@pytest.fixture
def round_(new_round):
    return new_round("masking", SIZE)


def words(chunk):
    return np.frombuffer(chunk, "<i4", SIZE)


def with_words(chunk, changed):
    return [changed.astype("<i4").tobytes() + chunk[4 * SIZE :]]


def with_carries(round_, chunk, carries):
    key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), round_.opener.public_key)
    share = Share.unseal(LAYOUT, chunk[4 * SIZE :], round_.opener._key)
    return [chunk[: 4 * SIZE] + Share(LAYOUT, share.seed, np.array(carries)).seal(key)]


@pytest.mark.parametrize("size", [1, FEWEST_VALUES - 1])
def test_a_small_model_is_told_to_use_ckks(size):
    with pytest.raises(InputError, match=r"65,536 trained parameters or more.*ckks"):
        scheme_for("masking", size)


@pytest.mark.parametrize("size", [FEWEST_VALUES, 100_000])
def test_a_parameter_takes_at_most_4_1_bytes(size, new_round, direction):
    assert sum(map(len, new_round("masking", size).encrypt(direction(size)))) <= 4.02 * size


def test_the_aggregator_sees_fresh_noise_of_one_length(round_):
    [zeros], [again], [large] = (round_.encrypt(np.full(SIZE, value)) for value in (0.0, 0.0, 0.49))
    assert len(zeros) == len(large)
    for seen in (words(zeros), words(large), words(zeros) - words(again)):
        assert np.unpackbits(seen.view(np.uint8)).reshape(SIZE, 32).mean(axis=0) == pytest.approx(
            0.5, abs=0.02
        )


def test_the_projection_follows_from_the_aggregators_seed_alone(round_, direction):
    update, seed = direction(SIZE), randomness.seed()

    def sketch(seed):
        opener = round_.scheme.opener()
        chunks = round_.scheme.encrypt(opener.public_key, update)
        sealed = round_.sealed_sketch(chunks, round_.scheme.evaluator(opener.evaluation_key, seed))
        assert seed not in sealed
        return opener.open_sketch(sealed)

    np.testing.assert_array_equal(sketch(seed), sketch(seed))
    assert abs(sketch(seed) @ sketch(randomness.seed())) < 0.25


@pytest.mark.parametrize("shape", ["one value", "all equal", "all equal and negative"])
def test_an_update_of_the_highest_norm_does_not_wrap(shape, round_):
    update = (
        np.eye(1, SIZE)[0] if shape == "one value" else np.full(SIZE, -1.0 if "negative" in shape else 1.0)
    )
    update *= HIGHEST_NORM / norm(update)
    chunks = [list(map(memoryview, round_.encrypt(update))) for _ in range(3)]
    assert norm(round_.sketch(chunks[0])) == pytest.approx(HIGHEST_NORM, rel=0.2)
    assert np.abs(round_.sum(chunks, [0.5] * 3) - 1.5 * update).max() <= round_.scheme.sum_error


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("value", [256.0, 512.0, 3e38])
@pytest.mark.parametrize("count", [1, SIZE])
def test_an_update_past_the_range_never_looks_small(count, value, dtype, round_):
    update = np.where(np.arange(SIZE) < count, value, 0).astype(dtype)
    assert norm(round_.sketch(round_.encrypt(update))) > HIGHEST_NORM


@pytest.mark.parametrize("offset", [2**31, 2**30, 3 * 2**29])
@pytest.mark.parametrize("every", [1, 1024])
def test_fractions_of_the_word_show_in_the_sketch(every, offset, round_):
    [chunk] = round_.encrypt(np.zeros(SIZE))
    forged = words(chunk).astype(np.int64) + offset * (np.arange(SIZE) % every == 0)
    assert norm(round_.sketch(with_words(chunk, forged))) > 3 * HIGHEST_NORM


def test_a_false_carry_shows_in_the_sketch(round_):
    [chunk] = round_.encrypt(np.zeros(SIZE))
    assert norm(round_.sketch(with_carries(round_, chunk, [-SIZE]))) == 2**32 * STEP


@pytest.mark.parametrize("carries", [[SIZE + 1], [-(2**31)], [5, 5], [5, -5], [9, 2]])
def test_carries_that_are_no_places_are_refused(carries, round_):
    [chunk] = round_.encrypt(np.zeros(SIZE))
    with pytest.raises(MalformedError, match="carries"):
        round_.sketch(with_carries(round_, chunk, carries))


def test_another_sites_seal_gives_an_update_far_out_of_range(round_, direction):
    [own], [other] = round_.encrypt(direction(SIZE)), round_.encrypt(direction(SIZE))
    assert norm(round_.sketch(with_words(other, words(own)))) > 100 * HIGHEST_NORM


def test_a_seed_opens_only_in_its_own_attempt(round_, new_round, direction):
    with pytest.raises(MalformedError, match="sealed"):
        round_.sketch(new_round("masking", SIZE).encrypt(direction(SIZE)))


@pytest.mark.parametrize("k", [2**12, 2**12 + 2**10])
def test_chosen_weights_do_not_single_out_a_site(k, round_, rng):
    """Under the weights k + 1, k and k, an exact sum would hold the first site's values modulo k."""
    steps = rng.integers(-1000, 1000, (3, SIZE))
    weights = np.array([k + 1, k, k]) * round_.scheme.weight_step
    opened = round_.sum([round_.encrypt(row * STEP) for row in steps], weights).astype(np.float64)

    def likeness(total):
        """Of the remainders to those that the first site's values would leave."""
        turns = (total / STEP - (weights[0] - weights[1]) * steps[0]) / weights[1]
        return abs(np.exp(2j * np.pi * turns).mean())

    assert likeness(weights @ steps * STEP) > 0.99
    assert likeness(opened) < 0.02


@pytest.mark.parametrize("change", [1e-4, 3e-5])
def test_a_chosen_unit_and_the_grid_of_floats_do_not_single_out_a_site(change, round_, rng):
    """Float32 weights near 0.05 change by multiples of 2^-28, which a small unit makes many steps wide."""
    grid, before = 2.0**-28, np.float32(0.05)
    updates = (before + rng.normal(0, change, (3, SIZE)).astype(np.float32)) - before
    unit, step = float(norm(updates[0])) / 100, round_.scheme.weight_step
    k = 0.5 - 1 / 64
    weights = np.array([k + np.ceil(k * grid / (6 * change) / step) * step, k, k])
    opened = round_.sum([round_.encrypt(update / unit) for update in updates], weights)
    multiples = opened.astype(np.float64) * unit / (k * grid)
    assert abs(np.corrcoef(multiples - np.rint(multiples), updates[0])[0, 1]) < 0.1


def test_a_thousand_small_weights_lose_no_precision(round_, direction):
    update = direction(SIZE)
    chunks, weight = round_.encrypt(update), 2**-10
    total = round_.evaluator.weighted_sum([chunks] * 1000, np.full(1000, weight))
    opened = round_.opener.open_sum(total, [Term(round_.sealed_sketch(chunks), weight)] * 1000)
    assert norm(opened - 1000 * weight * update) < 1e-4


def test_a_sum_at_the_bottom_of_the_range_is_within_a_hundredth(round_, direction):
    update = direction(SIZE) * round_.scheme.norm_range[0]
    assert norm(round_.sum([round_.encrypt(update)], [1.0]) - update) < 0.0105 * norm(update)


def test_a_model_of_100_million_values_has_room_and_a_small_share():
    low, high = scheme_for("masking", 10**8).norm_range
    assert low < 1 / 4
    assert high > 30 * 4
    assert sealed_bytes(Layout(10**8)) < 21_000


def test_memory_does_not_grow_with_the_model(new_round):
    size = 4_000_000
    round_, update = new_round("masking", size), np.full(size, 1e-3, np.float32)
    tracemalloc.start()
    round_.sketch(round_.scheme.encrypt(round_.opener.public_key, update))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < update.nbytes / 2
