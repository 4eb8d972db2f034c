"""Carries a site's local layers from one round to the next, among its memories."""

import logging
from pathlib import Path
from typing import Final

import numpy as np

from reminder_runtime.memories import Memories, Memory, as_tensors, from_tensors
from reminder_runtime.tasks.interface import Layered, Learner
from reminder_runtime.versioned import BareNote, read_tensors, write_tensors

OWNER: Final = "localLayers"
_FILE = "local-layers.safetensors"

log = logging.getLogger(__name__)


def restore(learner: Learner, memories: Memories) -> None:
    if isinstance(learner, Layered):
        learner.load_local(memories.get(OWNER, {}))


def remember(learner: Learner, memories: dict[str, Memory]) -> None:
    if not isinstance(learner, Layered) or not (tensors := learner.local()):
        return
    if all(np.isfinite(tensor).all() for tensor in tensors.values()):
        memories[OWNER] = tensors
    else:
        # No later model from the keyholder would repair them.
        log.warning("Training gave NaN or infinity in the local layers, which keep their earlier values.")


def put_away(folder: Path, memories: Memories) -> None:
    """A site's other memories end with the job. These are half of its model, and the job may go on."""
    if OWNER in memories:
        write_tensors(folder / _FILE, BareNote(), as_tensors({OWNER: memories[OWNER]}))


def taken_out(folder: Path) -> Memories:
    return from_tensors(read_tensors(folder / _FILE, BareNote)[1]) if (folder / _FILE).exists() else {}


def local_size(learner: Learner) -> int:
    """How much longer the learner's gradient is than the shared parameters."""
    return learner.local_size if isinstance(learner, Layered) else 0
