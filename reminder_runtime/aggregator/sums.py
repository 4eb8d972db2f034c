"""The record of opened sums, which keeps a noised update from entering two of them."""

import logging
from collections.abc import Iterable
from pathlib import Path

from reminder_runtime.errors import InputError
from reminder_runtime.protocol.messages import Weighting
from reminder_runtime.protocol.replicas import OpenedSums
from reminder_runtime.versioned import read_record, write_record

log = logging.getLogger(__name__)


class SumRecord:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._last: OpenedSums | None = None
        try:
            self._last = read_record(path, OpenedSums) if path.exists() else None
        except InputError:
            log.warning("%s is damaged, or from a newer release; every update so far counts as summed", path)

    def known(self, announced: int) -> OpenedSums:
        return self._last or self.replace(None, announced)

    def replace(self, record: OpenedSums | None, announced: int) -> OpenedSums:
        """With another replica's record or, without one, with the worst that can have happened."""
        return self._write(record or OpenedSums(serial=announced - 1, unknown=announced - 1))

    def latest(self, announced: int) -> int:
        """The latest serial whose sum may have been opened. With no record, that is any earlier one."""
        return self.known(announced).serial

    def latest_with(self, site: str, announced: int) -> int:
        record = self.known(announced)
        return record.answers.get(site, record.unknown)

    def record(self, serial: int, weighting: Weighting, answered: Iterable[str]) -> None:
        """Rejected updates are spent too, or they would be judged again in the next round."""
        self._write(
            self._with(serial, answered).model_copy(update={"serial": serial, "weighting": weighting})
        )

    def spend(self, serial: int, answered: Iterable[str]) -> None:
        """For updates that the keyholder has retired, or gets whole and can add up by itself."""
        self._write(self._with(serial, answered))

    def _with(self, serial: int, answered: Iterable[str]) -> OpenedSums:
        record = self.known(serial)
        return record.model_copy(update={"answers": record.answers | dict.fromkeys(answered, serial)})

    def _write(self, record: OpenedSums) -> OpenedSums:
        # In this order: a sum that could not be recorded is not given, and spends no update.
        write_record(self._path, record)
        self._last = record
        return record
