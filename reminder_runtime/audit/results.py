"""Holds the files beside a ledger against what it says of them."""

import hashlib
from pathlib import Path

from pydantic import ValidationError

from reminder_runtime.audit.chain import Chain
from reminder_runtime.audit.fault import FaultError
from reminder_runtime.audit.summary import SUMMARY_FILE
from reminder_runtime.protocol.reasons import listed
from reminder_runtime.protocol.status import Summary
from reminder_runtime.versioned import NEWER, is_newer

_MODEL_FILES = ("model.safetensors", "preprocessing.json")
_PROFILE_FILES = ("quality.json", "quality.xml")


def check_summary(folder: Path, chain: Chain, job: str) -> list[str]:
    path = folder / SUMMARY_FILE
    expected = chain.history.summary(job, chain.ends[-1].digest) if chain.ends else None
    if not path.is_file():
        if expected:
            raise FaultError(
                f"{SUMMARY_FILE} is missing. If the job has only just ended, fetch or run it again"
            )
        return []
    try:
        found = Summary.model_validate_json(path.read_bytes())
    except ValidationError as error:
        problem = NEWER if is_newer(error) else "is not a summary; it was altered"
        raise FaultError(f"{SUMMARY_FILE} {problem}") from None
    if expected is None or found.ledger not in chain.entries:
        message = f"{SUMMARY_FILE} names an end that the ledger lacks; the ledger was cut off or rewritten"
        raise FaultError(message, len(chain.entries) + 1)
    if differing := [name for name, value in expected if getattr(found, name) != value]:
        raise FaultError(f"{SUMMARY_FILE} differs from the ledger in {listed(differing)}")
    return [SUMMARY_FILE]


def check_files(folder: Path, chain: Chain) -> list[str]:
    """The names of those that match."""
    # The profile is written just before the survey's entry.
    for name in _MODEL_FILES + (_PROFILE_FILES if chain.model else ()):
        if name not in chain.files and (folder / name).exists():
            raise FaultError(f"no entry vouches for {name}; it was added, or the ledger was cut off")
    matching = []
    for name, vouched in chain.files.items():
        found = _digest(folder / name)
        # A model is entered just before it is written.
        is_on_its_way = vouched.entry == len(chain.entries) and vouched.round and found == vouched.earlier
        if found == vouched.digest:
            matching.append(name)
        elif not is_on_its_way:
            raise FaultError(
                f"{name} is {'not the file that it names' if found else 'missing'}", vouched.entry
            )
    return matching


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
