"""No single flipped bit, and no cut, makes a stored file read as something else."""

from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy

from reminder_runtime.errors import InputError
from reminder_runtime.keyholder.checkpoint import CHECKPOINT_FILE, Checkpoint, State, load_state
from reminder_runtime.privacy.cap import Cost
from reminder_runtime.privacy.spend import Spend, unspent
from reminder_runtime.protocol.status import JobStatus
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.versioned import BareNote, read_tensors, write_tensors
from tests.harness import UID, job_spec


def spoilt(content, stride):
    for at in range(0, len(content), stride):
        yield content[:at]
        yield content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :]


def test_any_damage_to_a_spend_file_is_noticed(tmp_path):
    path, spend = tmp_path / "spend.json", unspent(Cost(epsilon=8, delta=1e-5), has_sides=True)
    spend.write(path)
    assert Spend.read(path) == spend
    for content in spoilt(path.read_bytes(), 1):
        path.write_bytes(content)
        with pytest.raises(InputError, match="is damaged"):
            Spend.read(path)


def test_a_damaged_checkpoint_never_gives_another_model_or_state(tmp_path):
    memories, path = {"auto": {"peak": np.array(2.0)}}, tmp_path / CHECKPOINT_FILE
    saved = Checkpoint(State(uid=UID, spec=job_spec()), Weights.of(np.arange(9.0)), memories, np.ones(9))
    saved.save(tmp_path)
    assert Checkpoint.load(tmp_path).state == saved.state
    for content in spoilt(path.read_bytes(), 5):
        path.write_bytes(content)
        with suppress(InputError):
            found = Checkpoint.load(tmp_path)
            assert (found.state, found.weights.digest) == (saved.state, saved.weights.digest)
            assert (found.memories, list(found.last_step)) == (memories, [1] * 9)


def test_a_state_is_read_without_its_model_unless_it_would_let_the_job_start_over(tmp_path):
    state, path = State(uid=UID, spec=job_spec(), status=JobStatus(round=1)), tmp_path / CHECKPOINT_FILE
    Checkpoint(state, Weights.of(np.arange(9.0))).save(tmp_path)
    whole = path.read_bytes()
    path.write_bytes(whole[:-8] + b"damaged!")
    assert load_state(tmp_path) == state
    path.write_bytes(whole.replace(rb'"round\":1', rb'"round\":0'))
    with pytest.raises(InputError, match="is damaged"):
        load_state(tmp_path)


def test_the_library_reads_the_tensors_as_they_were_written(tmp_path):
    tensors = {kind: np.arange(6).astype(kind).reshape(2, 3).T for kind in ("?", "u1", "f2", "i4", "f8")}
    tensors |= {"scalar": np.array(1.5), "empty": np.zeros((0, 2), "f4")}
    write_tensors(tmp_path / "file", BareNote(), tensors)
    for found in (
        safetensors.numpy.load_file(tmp_path / "file"),
        read_tensors(tmp_path / "file", BareNote)[1],
    ):
        for name, tensor in tensors.items():
            np.testing.assert_array_equal(found[name], tensor, strict=True)
