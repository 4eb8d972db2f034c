"""Half-precision downloads.

The global model itself is rounded, and the download loses nothing. A site thus restores the very bytes
whose digest the announcement signs and the ledger records.
"""

from dataclasses import replace

import numpy as np
import safetensors.numpy

from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Vector

_HALF = np.finfo(np.float16)


def rounded(parameters: Vector) -> Vector:
    """A value that would overflow, or lose more than one part in 2048, stays as it is."""
    sizes = np.abs(parameters)
    fits = (sizes >= _HALF.smallest_normal) & (sizes <= _HALF.max)
    return np.where(fits, parameters.clip(_HALF.min, _HALF.max).astype(np.float16), parameters)


def shortened(model: Weights) -> bytes:
    """Two bytes for each parameter that they can hold, and a list of the others."""
    parameters = model.parameters
    halves = parameters.clip(_HALF.min, _HALF.max).astype(np.float16)
    places = np.flatnonzero(halves != parameters).astype(np.uint32)
    if 2 * len(halves) + (4 + parameters.itemsize) * len(places) > parameters.nbytes:
        # Such as the first model, which no round has rounded.
        return safetensors.numpy.save({"rest": np.frombuffer(model.to_bytes(), np.uint8)})
    rest = np.frombuffer(replace(model, parameters=parameters[places]).to_bytes(), np.uint8)
    return safetensors.numpy.save({"halves": halves, "places": places, "rest": rest})


def restored(content: bytes) -> Weights:
    """Raises ValueError unless `shortened` could have made this."""
    try:
        parts = safetensors.numpy.load(content)
        rest = Weights.from_bytes(parts["rest"].view(np.uint8).ravel().data)
        if "halves" not in parts:
            return rest
        parameters = parts["halves"].astype(rest.parameters.dtype).ravel()
        parameters[parts["places"]] = rest.parameters
        return replace(rest, parameters=parameters)
    except (safetensors.SafetensorError, LookupError):
        raise ValueError("it is not a model in half precision") from None
