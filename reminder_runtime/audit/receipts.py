"""receipts.jsonl: what the keyholder signed for a site, and what the site delivered in answer."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from reminder_runtime.api.base import Name
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.messages import Message, Signed
from reminder_runtime.versioned import NEWER, is_newer

log = logging.getLogger(__name__)

RECEIPTS_FILE = "receipts.jsonl"
_MAX_LINE_BYTES = 1 << 16


class Receipt(Message):
    format_version: Literal[1] = 1
    site: Name
    announcement: Signed
    """It names the ledger's last entry at the time, and so fixes every entry before."""
    delivered: Signed | None = None
    """The site's manifest, once the aggregator has taken its upload."""


def keep(path: Path, receipt: Receipt) -> None:
    """Append without waiting for the disk: the next receipt covers all that a lost one did of the chain."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            start = file.seek(max(file.seek(0, os.SEEK_END) - _MAX_LINE_BYTES, 0))
            # A crash may have torn the last line.
            file.truncate(start + file.read().rfind(b"\n") + 1)
            file.write(receipt.to_bytes() + b"\n")
    except OSError as error:
        log.warning("could not keep a receipt: %s", error)


def read_receipts(path: Path) -> Iterator[Receipt]:
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), 1):
            if not line.strip():
                continue
            try:
                yield Receipt.model_validate_json(line)
            except ValidationError as error:
                if not line.endswith(b"\n") and len(line) < _MAX_LINE_BYTES:
                    return  # A crash has torn it.
                problem = NEWER if is_newer(error) else f"is not a receipt; give a site's {RECEIPTS_FILE}"
                raise InputError(f"line {number} of {path} {problem}") from None
