import json
import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from reminder_runtime.audit.ledger import LEDGER_FILE, read_events

REMINDER = str(Path(sys.executable).with_name("reminder"))


class Shell:
    """The real command, with a home and an output folder of its own."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self.environment = os.environ | {"REMINDER_HOME": str(folder / "home")}
        self.started = []

    def start(self, *arguments):
        pipe = subprocess.PIPE
        command = [REMINDER, *map(str, arguments)]
        options = {"stdout": pipe, "stderr": pipe, "text": True, "start_new_session": True}
        self.started.append(subprocess.Popen(command, env=self.environment, **options))
        return self.started[-1]

    def __call__(self, *arguments):
        process = self.start(*arguments)
        stdout, stderr = process.communicate(timeout=200)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def run(self, manifest):
        return self("run", manifest, "--out", self.out)

    def await_round(self, process, round):
        for line in process.stdout:
            if line.startswith("round") and int(line[5:].split("/")[0]) >= round:
                return
        raise AssertionError(process.stderr.read())

    @property
    def summary(self):
        return json.loads((self.out / "summary.json").read_text())

    def rounds_done(self):
        return sum(bool(event.round) for event, _ in read_events(self.out / LEDGER_FILE))

    def programs(self):
        """The live processes that were started with this test's settings files."""
        return [
            p
            for p in psutil.process_iter(["cmdline"])
            if str(self.folder / "home") in "".join(p.info["cmdline"] or [])
        ]

    def survivors(self):
        """All that lives in the process groups of the commands."""
        groups, found = {process.pid for process in self.started}, self.programs()
        for process in psutil.process_iter():
            with suppress(ProcessLookupError, psutil.NoSuchProcess):
                if os.getpgid(process.pid) in groups and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def assert_none_left(self, patience=0):
        deadline = time.monotonic() + patience
        while self.survivors() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert self.survivors() == []

    def close(self):
        for process in self.started:
            process.kill()
            process.communicate()


@pytest.fixture
def shell(tmp_path):
    with closing(Shell(tmp_path)) as shell:
        yield shell


@pytest.fixture(scope="module")
def module_shell(tmp_path_factory):
    with closing(Shell(tmp_path_factory.mktemp("shell"))) as shell:
        yield shell
