"""The programs as child processes: started, and restarted if killed."""

import gc
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reminder_runtime.api.job import JobSpec
from reminder_runtime.errors import InputError
from reminder_runtime.local.libraries import load_aggregator, load_common, load_task
from reminder_runtime.local.nursery import Nursery
from reminder_runtime.logs import readable
from reminder_runtime.protocol.settings import AggregatorSettings, ProgramSettings
from reminder_runtime.storage import write_atomically

_MOST_RESTARTS = 5
_LINES_SHOWN = 40


class Nurseries:
    """There are two, so that an aggregator carries none of the task's libraries."""

    def __init__(self, spec: JobSpec, listening: Sequence[socket.socket]) -> None:
        load_common(spec)
        self.others = Nursery("the keyholder and the sites", lambda: load_task(spec), listening)
        self.aggregators = Nursery("the aggregator", load_aggregator, listening)
        gc.freeze()
        gc.enable()

    def close(self) -> None:
        self.others.close()
        self.aggregators.close()


@dataclass(frozen=True)
class Program:
    name: str
    module: str
    settings: ProgramSettings
    settings_file: Path
    log: Path
    sockets: Sequence[socket.socket] = ()

    async def supervise(self, nurseries: Nurseries) -> None:
        """Keep it running until cancelled. An exit with an error would only repeat, so it ends the run."""
        write_atomically(self.settings_file, self.settings.model_dump_json().encode())
        self.log.parent.mkdir(parents=True, exist_ok=True)
        nursery = nurseries.aggregators if isinstance(self.settings, AggregatorSettings) else nurseries.others
        for _ in range(_MOST_RESTARTS + 1):
            code = await nursery.run(self.module, self.settings_file, self.log, self.sockets)
            if code in range(128):
                break
        how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        raise InputError(f"{self.name} {how}. Its log, {self.log}, ends:\n{self.log_tail()}")

    def log_tail(self) -> str:
        return "\n".join(readable(self.log.read_text(errors="replace"))[-_LINES_SHOWN:])
