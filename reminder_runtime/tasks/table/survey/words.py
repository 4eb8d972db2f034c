"""Whether a column holds words or numbers, from the Magnitudes probe."""

import numpy as np

from reminder_runtime.tasks.table.pooling import Tally

# In deviations of the noise.
_CLEAR = 2.5


def holds_words(magnitudes: Tally) -> bool:
    """By most sites, whatever size they claim; by most rows where the sites' own answers do not tell."""
    missing, words = magnitudes.values[:, :2].T
    numbers = magnitudes.rows - missing - words
    least, half = _CLEAR * magnitudes.deviation, len(words) / 2
    if np.count_nonzero(words > np.maximum(least, numbers)) > half:
        return True
    if np.count_nonzero(numbers > np.maximum(2 * least, words + 2 * least)) > half:
        return False
    pooled = magnitudes.capped()
    return bool(pooled.values[1] > max(_CLEAR * pooled.deviation, (pooled.rows - pooled.values[0]) / 2))
