"""The --out folder of a fetch: whose it is, and how files get into it."""

import shutil
import signal
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from reminder_runtime.api.base import Model
from reminder_runtime.errors import InputError
from reminder_runtime.storage import locked, write_atomically
from reminder_runtime.versioned import parse

_RESULTS = ("ledger.jsonl", "summary.json", "model.safetensors", "state/run.json")


class _Origin(Model):
    format_version: Literal[1] = 1
    job: str
    uid: str


@contextmanager
def destination(folder: Path, job: str, uid: str) -> Iterator[Path]:
    """An empty staging folder. Its files move into `folder` only if the block ends well."""
    own = folder / ".fetch"
    marker, staging, origin = own / "origin.json", own / "partial", _Origin(job=job, uid=uid)
    if not marker.exists():
        _require_absent(folder, _RESULTS)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(own / "lock", wait=False))
        except BlockingIOError:
            raise InputError(
                f"another fetch is using {folder}; wait for it, or choose another --out"
            ) from None
        if marker.exists():
            _require_origin(folder, marker, origin)
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        stack.callback(shutil.rmtree, staging, ignore_errors=True)
        yield staging
        names = sorted(path.name for path in staging.iterdir())
        if not marker.exists():
            _require_absent(folder, [*_RESULTS, *names])
        # Ctrl-C must not leave a mixture of old files and new.
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        write_atomically(marker, origin.model_dump_json().encode(), mode=0o644)
        for name in names:
            (staging / name).replace(folder / name)


def _require_absent(folder: Path, names: Iterable[str]) -> None:
    if found := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder} holds a {found[0]} that is not from this job; choose another --out")


def _require_origin(folder: Path, marker: Path, origin: _Origin) -> None:
    earlier = parse(_Origin, marker.read_bytes(), marker)
    if earlier != origin:
        raise InputError(
            f"{folder} holds another job, {earlier.job} (UID {earlier.uid}); choose another --out"
        )
