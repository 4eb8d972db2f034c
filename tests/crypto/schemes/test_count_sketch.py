import numpy as np
import pytest

from reminder_runtime.crypto.schemes.count_sketch import CHUNK_VALUES, CountSketch, spans

SIZE, LENGTH = 2 * CHUNK_VALUES + 777, 1024
PLACES = np.arange(SIZE)
HARD = {
    "constant": lambda: np.ones(SIZE),
    "smooth": lambda: np.sin(PLACES / 5000),
    "rows that cancel": lambda: (-1.0) ** (PLACES // LENGTH),
    "chunks that cancel": lambda: (-1.0) ** (PLACES // CHUNK_VALUES),
    "one column": lambda: 1.0 * (PLACES % LENGTH == 0),
    "the chunks' first rows": lambda: 1.0 * (PLACES % CHUNK_VALUES < LENGTH),
    "the ragged end": lambda: 1.0 * (PLACES >= SIZE - 900),
}


@pytest.mark.parametrize("shape", HARD)
def test_no_shape_is_measured_worse_than_by_a_gaussian_projection(shape):
    update, ratios = HARD[shape](), []
    for seed in range(40):
        projection = CountSketch(SIZE, LENGTH, bytes([seed]) * 32, np.float32)
        sketch = sum(projection.project(index, update[span]) for index, span in enumerate(spans(SIZE)))
        ratios.append(sketch @ sketch / (update @ update))
    assert np.sqrt(np.mean((np.array(ratios) - 1) ** 2)) < 1.3 * np.sqrt(2 / LENGTH)
