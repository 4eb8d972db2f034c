"""The job's folder: the checkpoint, the ledger that follows it, and the results."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from reminder_runtime.api.job import JobSpec
from reminder_runtime.audit.ledger import LEDGER_FILE, Event, read_events, write_tail
from reminder_runtime.audit.summary import SUMMARY_FILE as SUMMARY_FILE
from reminder_runtime.audit.summary import Summarizer
from reminder_runtime.crypto.identity import Credentials, utc_now
from reminder_runtime.errors import InputError
from reminder_runtime.keyholder.checkpoint import Checkpoint, State
from reminder_runtime.storage import write_atomically
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.versioned import BareNote, read_tensors, write_tensors

_READABLE = 0o644
_KEPT = "state/kept"


class Store:
    def __init__(self, folder: Path, uid: str, spec: JobSpec, credentials: Credentials) -> None:
        self._folder = folder
        self._credentials = credentials
        self.current = Checkpoint.load(folder) or Checkpoint(State(uid=uid, spec=spec))
        if self.current.state.uid != uid:
            raise InputError(f"{folder} holds another job's results; give this job a folder of its own")
        require_unchanged(self.current.state, spec)
        folder.mkdir(parents=True, exist_ok=True)
        write_tail(folder / LEDGER_FILE, self.current.state.ledger)

    def entered(self, checkpoint: Checkpoint, events: Sequence[Event]) -> Checkpoint:
        """With the events' signed lines. Signing again would give other lines, so a retry must not."""
        if not events:
            return checkpoint
        state, own = checkpoint.state, self._credentials
        tail = state.ledger.followed_by(events, state.uid, own.identity, own.trust, utc_now())
        return checkpoint.with_state(ledger=tail)

    def commit(self, checkpoint: Checkpoint) -> None:
        """Replacing the checkpoint is what makes an event count. Its ledger line can be redone from there."""
        checkpoint.save(self._folder)
        write_tail(self._folder / LEDGER_FILE, checkpoint.state.ledger)
        self.current = checkpoint
        race = checkpoint.state.course.race
        for path in (self._folder / _KEPT).glob("*.weights"):
            if race is None or path.stem != race.kept.digest:
                path.unlink()

    def keep(self, name: str) -> None:
        """Put the present model aside, under its digest. It stays while the checkpoint names it."""
        write_tensors(self._folder / _KEPT / f"{name}.weights", BareNote(), self.current.weights.tensors())

    def kept(self, name: str) -> Weights:
        path = self._folder / _KEPT / f"{name}.weights"
        with suppress(FileNotFoundError):
            if (weights := Weights.from_tensors(read_tensors(path, BareNote)[1])).digest == name:
                return weights
        raise InputError(f"{path}, the best model so far, is missing or damaged; restore it")

    def export(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            write_atomically(self._folder / name, content, mode=_READABLE)

    def summarize(self) -> None:
        summarizer = Summarizer()
        for event, _ in read_events(self._folder / LEDGER_FILE):
            summarizer.add(event)
        summary = summarizer.summary(self._credentials.principal.name, self.current.state.ledger.head)
        assert summary, "the job has not ended"
        self.export({SUMMARY_FILE: summary.model_dump_json(indent=2, exclude_none=True).encode() + b"\n"})


def require_unchanged(state: State, spec: JobSpec) -> None:
    if changed := spec.frozen_changes(state.spec):
        raise InputError(
            f"a job's {changed[0]} cannot change once it has started; "
            "restore it, or start a new job (in a local run, with another --out)"
        )
