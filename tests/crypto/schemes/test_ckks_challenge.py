"""What the keyholder can learn from a sketch."""

import numpy as np
import pytest
from numpy.linalg import norm

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes.ckks.ring import MODULUS


def test_each_round_has_a_fresh_key_and_a_fresh_challenge(new_round, direction):
    round_ = new_round("ckks", 14)
    chunks = round_.encrypt(direction(14))
    other = round_.scheme.evaluator(round_.opener.evaluation_key, randomness.seed())
    assert abs(round_.sketch(chunks) @ round_.sketch(chunks, other)) < 0.2
    assert round_.scheme.opener().public_key != round_.opener.public_key


def test_replicas_with_one_seed_give_one_sketch_and_their_sums_add_up(new_round, direction):
    round_, seed = new_round("ckks", 9000), randomness.seed()
    replicas = [round_.scheme.evaluator(round_.opener.evaluation_key, seed) for _ in range(2)]
    updates = np.array([direction(9000), direction(9000)])
    uploads = list(map(round_.encrypt, updates))
    assert norm(round_.sketch(uploads[0], replicas[0]) - round_.sketch(uploads[0], replicas[1])) < 1e-3
    sums = [each.weighted_sum([sent], np.array([0.5])) for each, sent in zip(replicas, uploads, strict=True)]
    whole = [replicas[0].add(index, parts) for index, parts in enumerate(zip(*sums, strict=True))]
    assert np.abs(round_.opener.open_sum(whole, []) - updates.mean(axis=0)).max() < round_.scheme.sum_error


@pytest.mark.parametrize("size", [14, 200, 4096])
def test_every_slot_of_the_update_reaches_every_slot_of_the_sketch(size, new_round):
    """A sparse projection would send one slot's worth of update to only some of the sketch's slots."""
    round_ = new_round("ckks", size)
    layout = round_.scheme._layout
    layout.size = layout.width  # Fill the padding too, so that the wave is pure.
    wave = layout.unpack(0, np.cos(np.pi * 5 * np.arange(4096) / 4096))
    sealed = round_.sealed_sketch(round_.encrypt(wave / norm(wave)))
    sketch = round_.opener._decrypt(sealed)[::2]
    power = np.abs(np.fft.fft(sketch * np.exp(1j * np.pi * np.arange(2048) / 2048))) ** 2
    # The power of a complex Gaussian is exponential.
    assert np.median(power) / power.mean() == pytest.approx(np.log(2), abs=0.2)


@pytest.mark.parametrize("size", [14, 10_000])
def test_a_sketch_is_one_ciphertext_of_1024_dimensions(size, new_round, direction):
    round_ = new_round("ckks", size)
    chunks = round_.encrypt(direction(size))
    assert len(round_.sealed_sketch(chunks)) == len(chunks[0])
    assert round_.sketch(chunks).shape == (1024,)


def test_the_padding_check_tells_nothing_of_the_update(new_round, direction):
    round_ = new_round("ckks", 13)
    chunks = round_.encrypt(direction(13))
    first, second = (round_.opener._decrypt(round_.sealed_sketch(chunks)) for _ in range(2))
    difference = (first - second)[3::2] % MODULUS / MODULUS
    assert np.histogram(difference, 4, (0, 1))[0].min() > 400
