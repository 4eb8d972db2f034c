import io
import json
import os
from types import SimpleNamespace

import numpy as np
import pytest

from reminder_runtime.audit.ledger import LEDGER_FILE, Event, read_events
from reminder_runtime.crypto import signing
from reminder_runtime.crypto.identity import Role
from reminder_runtime.errors import InputError
from reminder_runtime.keyholder.checkpoint import CHECKPOINT_FILE, Checkpoint
from reminder_runtime.keyholder.store import Store
from reminder_runtime.tasks.weights import Weights
from tests.harness import UID, Keys, job_spec


@pytest.fixture
def credentials(tmp_path):
    return Keys(tmp_path).issue(Role.KEYHOLDER)


def commit(store, value):
    state = store.current.state.model_copy(update={"unit": value})
    checkpoint = Checkpoint(state, Weights.of(np.full(3, value)), {"auto": {"peak": np.array(value)}})
    store.commit(store.entered(checkpoint, [Event(kind="round", model=str(value))]))


@pytest.fixture
def store(tmp_path, credentials):
    store = Store(tmp_path, UID, job_spec(), credentials)
    commit(store, 1.0)
    commit(store, 2.0)
    return store


def test_each_line_is_signed_and_names_the_one_before(tmp_path, store, credentials):
    first, second = (tmp_path / LEDGER_FILE).read_bytes().splitlines(keepends=True)
    entry = json.loads(second)
    assert entry["previous"] == signing.digest(first)
    signed = second.rpartition(b',"signature"')[0] + b"}"
    signing.verify(credentials.identity.key.public_key(), "ledger", signed, bytes.fromhex(entry["signature"]))


@pytest.mark.parametrize("fatal_sync", [0, 1, 2])
def test_a_kill_at_any_point_of_a_save_leaves_one_whole_state(
    tmp_path, store, credentials, monkeypatch, fatal_sync
):
    syncs = iter(range(3))

    def dying(descriptor):
        if next(syncs) == fatal_sync:
            if fatal_sync != 1:
                os.ftruncate(descriptor, os.fstat(descriptor).st_size - 7)
            raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", dying)
        with pytest.raises(SystemExit):
            commit(store, 3.0)

    resumed = Store(tmp_path, UID, job_spec(), credentials).current
    value = 2.0 if fatal_sync == 0 else 3.0
    assert (resumed.state.unit, resumed.memories["auto"], resumed.weights.parameters[0]) == (
        value,
        {"peak": value},
        value,
    )
    lines = (tmp_path / LEDGER_FILE).read_text().splitlines()
    assert [json.loads(line)["event"]["model"] for line in lines] == ["1.0", "2.0", "3.0"][: int(value)]


@pytest.mark.parametrize("name", [CHECKPOINT_FILE, LEDGER_FILE])
def test_damage_is_reported_and_nothing_is_overwritten(tmp_path, store, credentials, name):
    (tmp_path / name).write_bytes(b"damaged")
    with pytest.raises(InputError, match="restore"):
        Store(tmp_path, UID, job_spec(), credentials)
    assert (tmp_path / name).read_bytes() == b"damaged"


def test_a_started_job_may_change_its_rounds_but_not_its_privacy(tmp_path, store, credentials):
    assert Store(tmp_path, UID, job_spec(rounds=9), credentials).current.state.unit == 2
    with pytest.raises(InputError, match="privacy cannot change"):
        Store(tmp_path, UID, job_spec(encryption="none"), credentials)


def test_a_reader_stops_at_a_line_that_is_still_being_written(tmp_path, store):
    path = tmp_path / LEDGER_FILE
    first, second = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + second[:50])

    class Growing(io.BytesIO):
        def __iter__(self):
            return iter([first, second[:50], second[50:]])

    growing = SimpleNamespace(open=lambda _: Growing())
    assert [end for _, end in read_events(growing)] == [end for _, end in read_events(path)] == [len(first)]
