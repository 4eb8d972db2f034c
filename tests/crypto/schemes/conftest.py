import numpy as np
import pytest

from reminder_runtime.crypto import randomness
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.interface import Term


class Round:
    """All three roles of one round."""

    def __init__(self, name, size):
        self.name = name
        self.scheme = scheme_for(name, size)
        self.opener = scheme_for(name, size).opener()
        self.evaluator = self.scheme.evaluator(self.opener.evaluation_key, randomness.seed())

    def encrypt(self, update):
        return list(self.scheme.encrypt(self.opener.public_key, update))

    def sealed_sketch(self, chunks, evaluator=None):
        sketcher = (evaluator or self.evaluator).sketcher()
        for chunk in chunks:
            sketcher.add(chunk)
        return sketcher.finish()

    def sketch(self, chunks, evaluator=None):
        return self.opener.open_sketch(self.sealed_sketch(chunks, evaluator))

    def terms(self, updates, weights):
        """The other schemes read none, and their sketches take long."""
        return list(map(Term, map(self.sealed_sketch, updates), weights)) if self.name == "masking" else []

    def sum(self, updates, weights):
        updates = list(map(list, updates))
        chunks = self.evaluator.weighted_sum(updates, np.asarray(weights))
        return self.opener.open_sum(chunks, self.terms(updates, weights))


@pytest.fixture
def new_round():
    return Round


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def direction(rng):
    def draw(size):
        values = rng.standard_normal(size)
        return values / np.linalg.norm(values)

    return draw
