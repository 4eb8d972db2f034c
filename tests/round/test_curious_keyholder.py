"""A keyholder that follows the protocol, keeps all that it sees, and tries to rebuild single updates."""

from dataclasses import dataclass

import numpy as np
import pytest

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.ckks import sketch
from reminder_runtime.crypto.schemes.ckks.challenge import SKETCH_SLOTS, Challenge, Shape
from reminder_runtime.crypto.schemes.ckks.layout import Layout
from reminder_runtime.crypto.schemes.ckks.ring import DEGREE, galois_element

SIZE, SITES, ROUNDS = 14, 8, 12
LAYOUT = Layout(SIZE)


@dataclass
class View:
    """One round. Sketches are raw decryptions, in slots, and the attacks never read `updates`."""

    known: np.ndarray
    known_sketches: np.ndarray
    sketches: np.ndarray
    updates: np.ndarray


def slots(coefficients):
    values = np.fft.ifft(coefficients * np.exp(1j * np.pi * np.arange(DEGREE) / DEGREE))
    return values[..., [galois_element(step) // 2 for step in range(SKETCH_SLOTS)]]


def play(scheme, updates, references):
    opener = scheme.opener()
    evaluator = scheme.evaluator(opener.evaluation_key, randomness.seed())
    uploads = [list(scheme.encrypt(opener.public_key, vector)) for vector in (*updates, *references)]
    opened = []
    for [chunk] in uploads:
        sketcher = evaluator.sketcher()
        sketcher.add(chunk)
        # The odd coefficients are masked.
        opened.append(slots(opener._decrypt(sketcher.finish()) * (np.arange(DEGREE) % 2 == 0)))
    sketches, weights = np.array(opened[:SITES]), np.full(SITES, 1 / SITES)
    total = opener.open_sum(evaluator.weighted_sum(uploads[:SITES], weights), [])
    known_sketches = np.array([weights @ sketches, *opened[SITES:]])
    return View(np.array([total, *references]), known_sketches, sketches, updates)


def watch():
    scheme, random, views = scheme_for("ckks", SIZE), np.random.default_rng(0), []
    step = random.standard_normal(SIZE)
    for _ in range(ROUNDS):
        references = [vector / np.linalg.norm(vector) for vector in (step, random.standard_normal(SIZE))]
        views.append(play(scheme, random.standard_normal((SITES, SIZE)) / np.sqrt(SIZE), references))
        step = views[-1].known[0]
    return views


def real(values):
    return np.hstack([values.real, values.imag])


def solve_for_the_projection(view, history):
    """Fit the projection to every known vector and its sketch, then invert it."""
    known = np.vstack([past.known for past in history])
    projection = np.linalg.pinv(known) @ real(np.vstack([past.known_sketches for past in history]))
    return real(view.sketches) @ np.linalg.pinv(projection, rtol=1e-6)


def solve_within_the_round(view, history):
    return solve_for_the_projection(view, [view])


def solve_over_the_complex_numbers(view, history):
    """A sketch that was linear in the complex slots would give two components for each known vector."""
    basis = slots(np.array([LAYOUT.pack(0, unit) for unit in np.eye(SIZE)]))
    guesses = view.sketches @ np.linalg.pinv(view.known_sketches) @ view.known @ basis
    return real(guesses) @ np.linalg.pinv(real(basis))


def beyond(known, vectors):
    return vectors - vectors @ np.linalg.pinv(known) @ known


def cosines(guesses, truths):
    lengths = np.linalg.norm(guesses, axis=1) * np.linalg.norm(truths, axis=1)
    return (guesses * truths).sum(axis=1) / lengths


def cosine_beyond_the_known(attack, views):
    """Between what the guesses and the updates hold outside the span of each round's known vectors."""
    guesses = np.vstack([beyond(view.known, attack(view, views)) for view in views])
    truths = np.vstack([beyond(view.known, view.updates) for view in views])
    return cosines(guesses, truths).mean()


@pytest.fixture(scope="module")
def views():
    return watch()


def test_the_keyholder_learns_the_components_along_the_vectors_that_it_knows(views):
    guesses = np.vstack([solve_within_the_round(view, views) for view in views])
    components = np.vstack([view.updates - beyond(view.known, view.updates) for view in views])
    assert np.median(cosines(guesses, components)) > 0.95


@pytest.mark.parametrize("attack", [solve_for_the_projection, solve_over_the_complex_numbers])
def test_it_learns_nothing_of_the_rest(views, attack):
    # Blind guesses score 0, give or take 0.03.
    assert abs(cosine_beyond_the_known(attack, views)) < 0.17


def test_the_same_attack_rebuilds_every_update_once_the_challenge_is_reused(monkeypatch):
    challenge = Challenge(LAYOUT, Shape(LAYOUT), randomness.Stream(randomness.seed()))
    monkeypatch.setattr(sketch, "Challenge", lambda *_: challenge)
    views = watch()
    for view in views:
        assert cosines(solve_for_the_projection(view, views), view.updates).min() > 0.9
    assert cosine_beyond_the_known(solve_for_the_projection, views) > 0.9
