"""What a scheme is sent either works or is called malformed, wherever in a round it is met."""

from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.interface import MalformedError, Term
from reminder_runtime.crypto.schemes.masking.layout import FEWEST_VALUES, Layout
from reminder_runtime.crypto.schemes.masking.share import Share
from reminder_runtime.crypto.schemes.packing import Packing, unpack
from tests.fuzz.forgery import degenerate, forged
from tests.fuzz.mutation import damaged

pytestmark = pytest.mark.filterwarnings("error")
SEED = bytes(32)
SCHEMES = [("ckks", 14), ("ckks", 5000), ("masking", FEWEST_VALUES), ("none", 14), ("none", 5000)]


def sketch_of(evaluator, chunks):
    sketcher = evaluator.sketcher()
    for chunk in chunks:
        sketcher.add(chunk)
    return sketcher.finish()


@pytest.mark.parametrize(("name", "size"), SCHEMES)
def test_chunks_that_can_be_sketched_can_be_summed_and_opened(cases, name, size):
    scheme, outcomes = scheme_for(name, size), Counter()
    opener = scheme.opener()
    evaluator = scheme.evaluator(opener.evaluation_key, SEED)
    honest = list(scheme.encrypt(opener.public_key, np.full(size, size**-0.5)))
    for random in cases(16):
        chunks = forged(random, honest)
        try:
            sketch = sketch_of(evaluator, chunks)
            assert np.isfinite(opener.open_sketch(sketch)).all()
        except MalformedError:
            outcomes["refused"] += 1
            continue
        total = evaluator.weighted_sum([chunks, chunks], np.array([0.5, 0.5]))
        assert np.isfinite(opener.open_sum(total, [Term(sketch, 0.5)] * 2)).all()
        outcomes["opened"] += 1
    assert outcomes.keys() == {"refused", "opened"}


@pytest.mark.parametrize(("name", "size"), SCHEMES[::2])
def test_damaged_keys_sketches_and_sums_are_malformed_or_harmless(cases, name, size):
    scheme = scheme_for(name, size)
    opener, update = scheme.opener(), np.full(size, size**-0.5)
    evaluator = scheme.evaluator(opener.evaluation_key, SEED)
    chunks = list(scheme.encrypt(opener.public_key, update))
    sketch = sketch_of(evaluator, chunks)
    total = list(evaluator.weighted_sum([chunks], np.ones(1)))
    for random in cases(10):
        spoil = random.choice([damaged, degenerate])
        with suppress(MalformedError):
            assert len(list(scheme.encrypt(spoil(random, opener.public_key), update))) == len(chunks)
        with suppress(MalformedError):
            sketch_of(scheme.evaluator(spoil(random, opener.evaluation_key), SEED), chunks)
        with suppress(MalformedError):
            assert np.isfinite(opener.open_sketch(spoil(random, sketch))).all()
        with suppress(MalformedError):
            assert opener.open_sum(forged(random, total), [Term(sketch, 1.0)]).shape == (size,)


def test_a_well_sealed_share_with_any_carries_is_malformed_or_whole(cases):
    layout, opener = Layout(FEWEST_VALUES), scheme_for("masking", FEWEST_VALUES).opener()
    edges = [0, 1, -1, 2, layout.size, -layout.size, layout.size + 1, 2**31 - 1, -(2**31)]
    for random in cases(50):
        carries = np.array(random.choices(edges, k=random.randrange(4)), np.int64)
        sealed = Share(layout, SEED, carries).seal(opener._key.public_key())
        with suppress(MalformedError):
            assert sum(map(len, Share.unseal(layout, sealed, opener._key).chunks())) == layout.size


@pytest.mark.parametrize("bits", [0, 1, 3, 8])
def test_a_damaged_packing_is_malformed_or_has_the_right_length(cases, bits):
    values = np.where(np.arange(600) % 40, 0, 1).astype(np.float32)
    packed = Packing(bits, 590).pack(values, 0)
    for random in cases(300):
        with suppress(MalformedError):
            assert unpack(damaged(random, packed), 600).shape == (600,)
