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
SEVERAL_CHUNKS = {"ckks": 9000, "masking": 300_000, "none": 300_000}
ONE_CHUNK = {"ckks": 14, "masking": 65_536, "none": 14}
SIZES = [(name, size) for name in ("ckks", "none") for size in (1, 3, 14, 64, 600, 4096, 4097, 140_000)]


@pytest.mark.parametrize(("name", "size"), [*SIZES, ("masking", 65_536), ("masking", 131_073)])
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
    round_ = new_round(name, ONE_CHUNK[name])
    chunks = round_.encrypt(np.zeros(ONE_CHUNK[name]))
    assert norm(round_.sketch(chunks)) <= round_.scheme.norm_range[0] / 10
    assert np.abs(round_.sum([chunks], [1.0])).max() <= round_.scheme.sum_error


@every_scheme
def test_the_number_of_chunks_is_exact(name, new_round, direction):
    round_ = new_round(name, SEVERAL_CHUNKS[name])
    chunks = round_.encrypt(direction(SEVERAL_CHUNKS[name]))
    total = list(round_.evaluator.weighted_sum([chunks], np.ones(1)))
    doors = [(chunks, round_.sealed_sketch), (total, lambda sent: round_.opener.open_sum(sent, []))]
    for good, read in doors:
        with pytest.raises(MalformedError, match="only 2 of the 3"):
            read(good[:-1])
        with pytest.raises(MalformedError, match="more than the 3"):
            read([*good, good[-1]])


@every_scheme
@pytest.mark.parametrize(
    "spoil",
    [lambda good: good[:-1], lambda good: good + b"\0", lambda good: b"\xff" * (len(good) or 8)],
    ids=["truncated", "oversized", "garbage"],
)
def test_bad_bytes_are_refused_at_every_door(name, spoil, new_round, direction):
    round_, update = new_round(name, ONE_CHUNK[name]), direction(ONE_CHUNK[name])
    [chunk] = round_.encrypt(update)
    [total] = round_.evaluator.weighted_sum([[chunk]], np.ones(1))
    doors = [
        (chunk, round_.evaluator.sketcher().add),
        (total, lambda bad: round_.opener.open_sum([bad], [])),
        (round_.sealed_sketch([chunk]), round_.opener.open_sketch),
        (round_.opener.evaluation_key, lambda bad: round_.scheme.evaluator(bad, randomness.seed())),
        (round_.opener.public_key, lambda bad: round_.scheme.encrypt(bad, update)),
    ]
    if name == "masking" and len(spoil(chunk)) == len(chunk):
        # Any words are a share of something. Only the seal can be wrong, and only the keyholder can tell.
        doors[:2] = [(chunk, lambda bad: round_.sketch([bad]))]
    for good, door in doors:
        if spoil(good) != good:
            with pytest.raises(MalformedError):
                door(spoil(good))


@every_scheme
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_an_update_must_be_finite(name, value, new_round):
    with pytest.raises(MalformedError, match="finite"):
        new_round(name, ONE_CHUNK[name]).encrypt(np.append(np.ones(ONE_CHUNK[name] - 1), value))


@every_scheme
def test_a_sum_holds_no_chunk_per_client(name, new_round, direction):
    class Chunk(bytearray):
        __hash__ = object.__hash__

    round_ = new_round(name, ONE_CHUNK[name])
    [chunk] = round_.encrypt(direction(ONE_CHUNK[name]))
    alive, counts = weakref.WeakSet(), []

    def read(_):
        alive.add(copy := Chunk(chunk))
        counts.append(len(alive))
        return copy

    list(round_.evaluator.weighted_sum([map(read, range(1)) for _ in range(32)], np.full(32, 1 / 32)))
    assert len(counts) == 32
    assert max(counts) <= 2


@every_scheme
def test_replicas_sketch_alike_and_their_sums_add_up(name, new_round, direction):
    round_, size, seed = new_round(name, SEVERAL_CHUNKS[name]), SEVERAL_CHUNKS[name], randomness.seed()
    one, other = (round_.scheme.evaluator(round_.opener.evaluation_key, seed) for _ in range(2))
    updates, weights = np.array([direction(size), direction(size)]), np.array([0.75, 0.25])
    chunks = [round_.encrypt(update) for update in updates]
    assert norm(round_.sketch(chunks[0], one) - round_.sketch(chunks[0], other)) < 1e-3
    parts = zip(
        one.weighted_sum(chunks[:1], weights[:1]), other.weighted_sum(chunks[1:], weights[1:]), strict=True
    )
    total = [one.add(index, part) for index, part in enumerate(parts)]
    opened = round_.opener.open_sum(total, round_.terms(chunks, weights))
    np.testing.assert_allclose(opened, weights @ updates, rtol=0, atol=round_.scheme.sum_error + 1e-15)


@pytest.mark.parametrize("name", ["none", "masking"])
def test_only_ckks_loads_tenseal(name):
    code = f"import sys, reminder_runtime.crypto.schemes as s; s.load_scheme({name!r}); print(*sys.modules)"
    assert "tenseal" not in subprocess.check_output([sys.executable, "-c", code], text=True)
