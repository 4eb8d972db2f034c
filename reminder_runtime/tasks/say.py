"""How much each site's own account of its rows counts in a sum over sites."""

import numpy as np

from reminder_runtime.vectors import Vector

# A site weighs at most as much as this many times the second largest.
_LARGEST_WEIGHT = 2.0


def capped_weights(sizes: Vector, errors: Vector | float = 0.0) -> Vector:
    """1, or less for a site that surely outweighs every other. That takes three sites to tell."""
    if len(sizes) < 3:
        return np.ones(len(sizes))
    least, most = sizes - errors, _LARGEST_WEIGHT * max(np.sort(sizes + errors)[-2], 0)
    weights: Vector = np.divide(most, least, out=np.ones(len(sizes)), where=least > most)
    return weights
