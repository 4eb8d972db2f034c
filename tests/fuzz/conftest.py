import os
from random import Random

import pytest


@pytest.fixture
def cases(request):
    """A seeded source for each case. `make test-fuzz` has FUZZ_SCALE multiply their number."""
    scale = float(os.environ.get("FUZZ_SCALE", "1"))

    def sources(count):
        for case in range(int(count * scale)):
            print(f"case {case}")  # A failure shows the last.
            yield Random(f"{request.node.name} {case}")

    return sources
