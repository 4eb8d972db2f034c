"""The --out folder of a local run: whose it is, and whether it is resumed."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from reminder_runtime.api.job import FederatedJob
from reminder_runtime.audit.ledger import LEDGER_FILE
from reminder_runtime.crypto.signing import digest
from reminder_runtime.errors import InputError
from reminder_runtime.keyholder.checkpoint import CHECKPOINT_FILE, State, load_state
from reminder_runtime.keyholder.store import SUMMARY_FILE, require_unchanged
from reminder_runtime.local.home import Home
from reminder_runtime.protocol.messages import Message
from reminder_runtime.protocol.status import Phase
from reminder_runtime.report.page import REPORT_FILE
from reminder_runtime.storage import locked, write_atomically
from reminder_runtime.versioned import parse

AGGREGATOR_FOLDER = "state/aggregator"
_RESULTS = (LEDGER_FILE, SUMMARY_FILE, "model.safetensors", REPORT_FILE)


class _Run(Message):
    format_version: Literal[1] = 1
    job: str
    uid: str
    authority: str
    """Tells one $REMINDER_HOME from another."""


@contextmanager
def claimed(folder: Path, job: FederatedJob, home: Home) -> Iterator[str]:
    """Hold the folder for this job, and give the job's UID."""
    marker = folder / "state" / "run.json"
    if not marker.exists() and (found := [name for name in _RESULTS if (folder / name).exists()]):
        raise InputError(f"{folder} holds a {found[0]} that this run would overwrite; choose another --out")
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / "state" / "run.lock", wait=False))
        except BlockingIOError:
            raise InputError(f"another run is using {folder}; wait for it, or choose another --out") from None
        yield _uid(folder, marker, job, digest(home.authority.certificate_pem))
        shutil.rmtree(folder / AGGREGATOR_FOLDER / "spool", ignore_errors=True)


def _uid(folder: Path, marker: Path, job: FederatedJob, authority: str) -> str:
    run = parse(_Run, marker.read_bytes(), marker) if marker.exists() else None
    state = load_state(folder)
    if run and state and (state.status.round or _was_interrupted(run, state, job)):
        if run.job != job.metadata.name:
            raise InputError(f"{folder} holds the job {run.job}; choose another --out")
        if run.authority != authority:
            raise InputError(
                f"the job in {folder} began with another REMINDER_HOME, which holds its sites' spend; "
                "set that one, or choose another --out"
            )
        require_unchanged(state, job.spec)
        return run.uid
    if state is None and (folder / "model.safetensors").exists():
        raise InputError(f"{folder / CHECKPOINT_FILE} is missing; restore it, or choose another --out")
    # No round was applied, so a corrected manifest may start over in the same folder.
    for name in (CHECKPOINT_FILE, LEDGER_FILE, SUMMARY_FILE, REPORT_FILE):
        (folder / name).unlink(missing_ok=True)
    run = _Run(job=job.metadata.name, uid=str(uuid.uuid4()), authority=authority)
    write_atomically(marker, run.to_bytes())
    return run.uid


def _was_interrupted(run: _Run, state: State, job: FederatedJob) -> bool:
    is_same = run.job == job.metadata.name and not job.spec.frozen_changes(state.spec)
    return is_same and state.status.phase != Phase.FAILED
