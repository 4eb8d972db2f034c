"""Chunks that no honest client would send."""

import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.linalg import norm

from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.ckks import polynomials, residues, scratch, wire
from reminder_runtime.crypto.schemes.ckks.layout import WEIGHT_SCALE, Layout
from reminder_runtime.crypto.schemes.ckks.ring import DEGREE, MODULUS
from reminder_runtime.crypto.schemes.interface import MalformedError


def negated(chunk):
    return (-np.frombuffer(chunk, "<i8") % MODULUS).tobytes()


def plus(chunk, coefficients):
    return wire.to_bytes(residues.plus(wire.read_ciphertext(chunk), coefficients))


def far_out_of_range(round_, chunks):
    return norm(round_.sketch(chunks)) > 10 * round_.scheme.norm_range[1]


@pytest.mark.parametrize("fraction", [2, 4])
def test_what_the_sketch_cannot_see_cannot_spoil_the_sum(fraction, new_round, direction):
    round_, update = new_round("ckks", DEGREE), direction(DEGREE)
    forged = [plus(round_.encrypt(update)[0], np.full(DEGREE, MODULUS // fraction))]
    odd = 262145 / WEIGHT_SCALE
    assert norm(round_.sketch(forged)) == pytest.approx(1, rel=0.15)
    assert round_.scheme.weight_step * WEIGHT_SCALE == 64
    for weight in (odd, 4097 * round_.scheme.weight_step):
        assert norm(round_.sum([forged], [weight]) - weight * update) < 1e-4


@pytest.mark.parametrize("fraction", [3, 128, 256, 1024])
def test_a_fraction_of_the_modulus_that_would_spoil_the_sum_is_seen(fraction, new_round, direction):
    round_ = new_round("ckks", 14)
    offset = np.eye(1, DEGREE, dtype=np.int64)[0] * pow(fraction, -1, MODULUS)
    assert far_out_of_range(round_, [plus(round_.encrypt(direction(14))[0], offset)])


def test_two_chunks_rarely_hide_each_other():
    """Two equal values in one slot keep 1 + cos(angle between their phases) of their power, per fold."""
    scheme = scheme_for("ckks", 40 * DEGREE)
    challenge = scheme.evaluator(scheme.opener().evaluation_key, bytes(32))._projection.challenge
    slots = np.exp(1j * np.pi * challenge.shifts[..., None] * np.arange(1, 2 * DEGREE, 2) / DEGREE)
    kept = (np.abs(slots[::2] + slots[1::2]) ** 2).mean(axis=1) / (2 * np.mean(np.abs(slots) ** 2))
    assert np.mean(kept < 1 / 4) < 0.05


@pytest.mark.parametrize("fraction", [None, 3, 128])
def test_equal_or_opposite_chunks_cannot_hide_a_forgery(fraction, new_round):
    """All ones is the polynomial that a shift changes least."""
    round_ = new_round("ckks", 2 * DEGREE)
    offset = np.full(DEGREE, pow(fraction, -1, MODULUS) if fraction else MODULUS // 2000)
    first, second = round_.encrypt(np.zeros(2 * DEGREE))
    for sign in (1, -1):
        assert far_out_of_range(round_, [plus(first, offset), plus(second, sign * offset)])


def test_every_fold_reaches_the_sketch(new_round, direction):
    round_ = new_round("ckks", 2 * DEGREE)
    chunks = round_.encrypt(direction(2 * DEGREE))
    for emptied in range(4):
        sketcher = round_.evaluator.sketcher()
        for chunk in chunks:
            sketcher.add(chunk)
        sketcher._folds[emptied] = round_.evaluator._zero
        share = norm(round_.opener.open_sketch(sketcher.finish())) / norm(round_.sketch(chunks))
        assert share**2 == pytest.approx(3 / 4, abs=0.15)


@pytest.mark.parametrize("size", [14, 4096, 5000])
def test_garbage_and_wrapped_updates_open_far_out_of_range(size, new_round, direction, rng):
    round_ = new_round("ckks", size)
    honest = round_.encrypt(direction(size))
    assert far_out_of_range(round_, [rng.integers(MODULUS, size=2 * DEGREE).tobytes(), *honest[1:]])
    assert far_out_of_range(round_, new_round("ckks", size).encrypt(direction(size)))
    whole_modulus = MODULUS / Layout(size).scale
    for length in (20 * round_.scheme.norm_range[1], whole_modulus / 4, whole_modulus, 1e300):
        assert far_out_of_range(round_, round_.encrypt(length * np.eye(1, size)[0]))


@pytest.mark.parametrize(("size", "coefficient"), [(14, 1), (14, 15 * 256), (4095, 4095), (5000, 904)])
def test_a_value_in_the_padding_opens_far_out_of_range(size, coefficient, new_round, direction):
    round_ = new_round("ckks", size)
    *chunks, last = round_.encrypt(direction(size))
    hidden = np.eye(1, DEGREE, coefficient, np.int64)[0] * round(10 * Layout(size).scale)
    assert far_out_of_range(round_, [*chunks, plus(last, hidden)])


def test_two_clients_may_cancel_exactly(new_round, direction):
    round_ = new_round("ckks", 14)
    [chunk] = round_.encrypt(direction(14))
    assert np.abs(round_.sum([[chunk], [negated(chunk)]], [0.5, 0.5])).max() < round_.scheme.sum_error


def test_chunks_may_repeat_or_cancel_within_an_update(new_round, direction):
    round_ = new_round("ckks", 2 * DEGREE)
    round_.evaluator._projection.challenge.shifts[:] = 0  # By chance, both chunks draw the same shifts.
    chunk, _ = round_.encrypt(direction(2 * DEGREE))
    assert norm(round_.sketch([chunk, negated(chunk)])) < 0.01
    assert norm(round_.sketch([chunk, chunk])) == pytest.approx(np.sqrt(2), rel=0.15)


def test_seals_own_formats_are_not_accepted(new_round, direction):
    """They would let a client choose the level, size, scale and form, and how much to decompress."""
    round_ = new_round("ckks", 14)
    [chunk] = round_.encrypt(direction(14))
    saved = scratch.written_by(polynomials.ciphertext(wire.read_ciphertext(chunk)).save)
    bomb = saved[:16] + zstandard.compress(bytes(1 << 26))
    three_polynomials, two_primes = chunk + chunk[: wire.POLYNOMIAL_BYTES], 2 * chunk
    for bad in (saved, bomb, bomb.ljust(len(chunk), b"\xff"), three_polynomials, two_primes, b""):
        with pytest.raises(MalformedError):
            round_.evaluator.sketcher().add(bad)


@pytest.mark.parametrize("first_half", [b"\0", b"\1"])
def test_a_transparent_ciphertext_is_refused(first_half):
    with pytest.raises(MalformedError, match="transparent"):
        wire.read_ciphertext(first_half * wire.POLYNOMIAL_BYTES + bytes(wire.POLYNOMIAL_BYTES))


def test_a_chunk_is_refused_at_once_or_never(new_round):
    round_ = new_round("ckks", 14)
    edges = st.sampled_from([0, 1, MODULUS // 2, MODULUS - 1, MODULUS, 2**64 - 1])

    @settings(derandomize=True, deadline=None, max_examples=80, database=None)
    @given(edges, edges, st.dictionaries(st.integers(0, 2 * DEGREE - 1), edges, max_size=3))
    def check(first, second, edits):
        values = np.repeat(np.array([first, second], "<u8"), DEGREE)
        for position, value in edits.items():
            values[position] = value
        chunks = [values.tobytes()]
        if int(values.max()) >= MODULUS or not values[DEGREE:].any():
            with pytest.raises(MalformedError):
                round_.evaluator.sketcher().add(chunks[0])
        else:
            assert np.isfinite(round_.sketch(chunks)).all()
            assert np.isfinite(round_.sum([chunks, [negated(chunks[0])]], [0.5, 0.5])).all()

    check()
