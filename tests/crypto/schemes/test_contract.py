"""What a round may expect of every scheme."""

import subprocess
import sys
import weakref

import numpy as np
import pytest
from numpy.linalg import norm

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes import SCHEMES
from reminder_runtime.crypto.schemes.interface import MalformedError

every_scheme = pytest.mark.parametrize("name", SCHEMES)
SEVERAL_CHUNKS = {"ckks": 9000, "none": 300_000}


@every_scheme
@pytest.mark.parametrize("size", [1, 3, 14, 64, 600, 4096, 4097, 140_000])
def test_a_round_keeps_norms_angles_and_the_sum(name, size, new_round, direction):
    round_, shared = new_round(name, size), direction(size)
    updates = np.array([shared, 0.4 * direction(size) - 0.6 * shared, direction(size)])
    weights = np.array([0.625, 0.125, 0.25])
    chunks = [round_.encrypt(update) for update in updates]

    sketchers = [round_.evaluator.sketcher() for _ in updates]
    for arrivals in zip(*chunks, strict=True):
        for sketcher, chunk in zip(sketchers, arrivals, strict=True):
            sketcher.add(chunk)
    sealed = [sketcher.finish() for sketcher in sketchers]
    sketches = np.array([round_.opener.open_sketch(sketch) for sketch in sealed])

    assert len(chunks[0]) == round_.scheme.chunk_count
    assert max(map(len, chunks[0] + sealed)) <= round_.scheme.chunk_limit
    np.testing.assert_allclose(sketches @ sketches.T, updates @ updates.T, atol=0.25)
    tolerance = round_.scheme.sum_error + 1e-15
    np.testing.assert_allclose(round_.sum(chunks, weights), weights @ updates, rtol=0, atol=tolerance)


@every_scheme
def test_an_update_of_zeros_is_an_update(name, new_round):
    round_ = new_round(name, 14)
    chunks = round_.encrypt(np.zeros(14))
    assert norm(round_.sketch(chunks)) <= round_.scheme.norm_range[0] / 10
    assert np.abs(round_.sum([chunks], [1.0])).max() <= round_.scheme.sum_error


@every_scheme
def test_the_number_of_chunks_is_exact(name, new_round, direction):
    round_ = new_round(name, SEVERAL_CHUNKS[name])
    chunks = round_.encrypt(direction(SEVERAL_CHUNKS[name]))
    for read in (round_.sealed_sketch, lambda sent: round_.opener.open_sum(sent, [])):
        with pytest.raises(MalformedError, match="only 2 of the 3"):
            read(chunks[:-1])
        with pytest.raises(MalformedError, match="more than the 3"):
            read([*chunks, chunks[-1]])


@every_scheme
@pytest.mark.parametrize(
    "spoil",
    [lambda good: good[:-1], lambda good: good + b"\0", lambda good: b"\xff" * (len(good) or 8)],
    ids=["truncated", "oversized", "garbage"],
)
def test_bad_bytes_are_refused_at_every_door(name, spoil, new_round, direction):
    round_, update = new_round(name, 14), direction(14)
    [chunk] = round_.encrypt(update)
    doors = [
        (chunk, round_.evaluator.sketcher().add),
        (chunk, lambda bad: round_.opener.open_sum([bad], [])),
        (round_.sealed_sketch([chunk]), round_.opener.open_sketch),
        (round_.opener.evaluation_key, lambda bad: round_.scheme.evaluator(bad, randomness.seed())),
        (round_.opener.public_key, lambda bad: round_.scheme.encrypt(bad, update)),
    ]
    for good, door in doors:
        if spoil(good) != good:
            with pytest.raises(MalformedError):
                door(spoil(good))


@every_scheme
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_an_update_must_be_finite(name, value, new_round):
    with pytest.raises(MalformedError, match="finite"):
        new_round(name, 2).encrypt(np.array([1.0, value]))


@every_scheme
def test_a_sum_holds_no_chunk_per_client(name, new_round, direction):
    class Chunk(bytearray):
        __hash__ = object.__hash__

    round_ = new_round(name, 14)
    [chunk] = round_.encrypt(direction(14))
    alive, counts = weakref.WeakSet(), []

    def read(_):
        alive.add(copy := Chunk(chunk))
        counts.append(len(alive))
        return copy

    round_.sum([map(read, range(1)) for _ in range(32)], np.full(32, 1 / 32))
    assert len(counts) == 32
    assert max(counts) <= 2


def test_a_plain_job_does_not_load_tenseal():
    code = "import sys, reminder_runtime.crypto.schemes as s; s.scheme_for('none', 1); print(*sys.modules)"
    assert "tenseal" not in subprocess.check_output([sys.executable, "-c", code], text=True)
