"""The training that every system's sites do: add a little noise, and tell the referee.

The modules of this folder run inside the systems under test, some in the peers' environments.
"""

import os
import socket
from collections.abc import Iterable

import numpy as np

# One short run of noise is repeated, so that training takes next to no time and no memory.
_NOISE_LENGTH = 4093
_NOISE_SIZE = 1e-3
_SAMPLED = 512
# As in real training, the updates have a direction in common. Without one, a defence weighs them by chance.
_SHARED = np.random.default_rng(0).standard_normal(_NOISE_LENGTH, dtype=np.float32)


def train(tensors: Iterable[np.ndarray]) -> None:
    """Change the floating-point tensors in place."""
    vectors = [tensor.reshape(-1) for tensor in tensors if tensor.dtype.kind == "f" and tensor.ndim]
    noise = _NOISE_SIZE * (_SHARED + np.random.default_rng().standard_normal(_NOISE_LENGTH, dtype=np.float32))
    step = max(1, sum(map(len, vectors)) // _SAMPLED)
    received = np.concatenate([vector[::step] for vector in vectors])
    change = np.concatenate([noise[np.arange(0, len(vector), step) % _NOISE_LENGTH] for vector in vectors])
    tell(np.stack([received, change]).astype(np.float64).tobytes())
    for vector in vectors:
        whole = len(vector) - len(vector) % _NOISE_LENGTH
        vector[:whole].reshape(-1, _NOISE_LENGTH)[:] += noise
        vector[whole:] += noise[: len(vector) - whole]


def tell(message: bytes = b"") -> None:
    """Wait until the referee hangs up. An empty message says that this site is idle."""
    with socket.socket(socket.AF_UNIX) as referee:
        referee.connect(os.environ["SPEED_REFEREE"])
        referee.sendall(message)
        referee.shutdown(socket.SHUT_WR)
        referee.recv(1)
