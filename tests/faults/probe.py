"""Runs one of the real programs, with places to hold it at, a clock to set, and a log of what it sends.

All of that lies beside its settings file, in a folder that no fault touches.
"""

import functools
import hashlib
import json
import os
import runpy
import sys
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from pkgutil import resolve_name

# By phase: who is held, at which method, and whether that has run by then.
PLACES = {
    "survey": ("site", "tasks.table.site:TableSite.answer", True),
    "announce": ("aggregator", "aggregator.service:Aggregator._offer", False),
    "training": ("site", "client.trainer:Trainer.train", True),
    "upload": ("aggregator", "crypto.signing:ChunkDigest.add", True),
    "sum": ("aggregator", "aggregator.sums:SumRecord.record", True),
    "step": ("keyholder", "keyholder.checkpoint:Checkpoint.save", False),
    "commit": ("keyholder", "keyholder.checkpoint:Checkpoint.save", True),
    "finish": ("site", "client.trainer:Trainer.close", False),
}


def around(method, wrapper):
    """`wrapper` gets the method, and then its arguments."""
    owner, _, name = f"reminder_runtime.{method}".rpartition(".")
    original = getattr(resolve_name(owner), name)
    setattr(resolve_name(owner), name, lambda *arguments: wrapper(original, *arguments))


def hold_at(own, phase, has_run, method, *arguments):
    result = method(*arguments) if has_run else None
    with suppress(FileNotFoundError):
        held = (own / f"{phase}.armed").rename(own / f"{phase}.held")
        while held.exists():
            time.sleep(0.01)
    return result if has_run else method(*arguments)


def shift_clock(own):
    true_time = time.time
    time.time = lambda: true_time() + ((own / "clock").stat().st_mtime - 86400)

    class Shifted(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.fromtimestamp(time.time(), zone)

    resolve_name("reminder_runtime.crypto.identity").datetime = Shifted


def digest(document):
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


class Meter:
    """A Release that adds up the precision of what passes through it, from the noise alone."""

    def __init__(self, release):
        self._release, self.precision = release, 0

    def __getattr__(self, name):
        return getattr(self._release, name)

    def vector(self, values, sensitivity, share):
        noised = self._release.vector(values, sensitivity, share)
        self.precision += (sensitivity / noised.deviation) ** 2
        return noised

    def names(self, counts, share):
        noised = self._release.names(counts, share)
        self.precision += len(counts) / noised.deviation**2
        return noised


def witness_site(note):
    def answer(method, task, question, rows, release, records):
        made = method(task, question, rows, meter := Meter(release), records)
        note(kind="answer", digest=digest(made), precision=meter.precision)
        return made

    def encrypt(method, scheme, key, update, unit):
        encrypted[:] = hashlib.sha256(update.tobytes()).hexdigest(), len(update)
        return method(scheme, key, update, unit)

    def upload(method, site, invitation, response, signed):
        report = response.report
        note(
            kind="sent",
            serial=invitation.announcement.serial,
            update=[*encrypted, report.noise] if response.chunks else None,
            answer=report.answer and digest(report.answer),
            evaluation=report.evaluation,
        )
        yield from method(site, invitation, response, signed)

    encrypted = []
    around("tasks.table.site:TableSite.answer", answer)
    around("crypto.schemes.ckks.scheme:CkksScheme.encrypt", encrypt)
    around("client.site:Site._upload", upload)


def witness_aggregator(note):
    def weighted_sum(method, attempt, weighting):
        note(kind="sum", serial=attempt.serial, sites=list(weighting.weights))
        return method(attempt, weighting)

    around("aggregator.attempt:Attempt.weighted_sum", weighted_sum)


def main():
    own = Path(sys.argv[1]).parent
    role = own.name.split("-")[0]

    def note(**entry):
        with (own / "witness").open("ab", buffering=0) as file:
            file.write(json.dumps(entry).encode() + b"\n")

    if witness := {"site": witness_site, "aggregator": witness_aggregator}.get(role):
        witness(note)
    for phase, (holder, method, has_run) in PLACES.items():
        if holder == role:
            around(method, functools.partial(hold_at, own, phase, has_run))
    shift_clock(own)
    (own / "pid").symlink_to(str(os.getpid()))
    runpy.run_module(f"reminder_runtime.{role.replace('site', 'client')}", run_name="__main__")


if __name__ == "__main__":
    main()
