"""Malformed requests against the real servers, beside an honest job: python -m tests.fuzz.campaign [COUNT]"""

import argparse
import asyncio
import os
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import uvloop

from reminder_runtime.audit.ledger import LEDGER_FILE, read_events
from reminder_runtime.audit.verify import verify
from reminder_runtime.protocol.reasons import Reason, UnreachableError
from reminder_runtime.protocol.status import Phase
from tests.fuzz import lanes
from tests.fuzz.servers import Servers, cancel

HANG = "no answer in 60 s"
WAITING = "still waiting when the fuzzer left"
MOST_LOG_LINES = 0.2
"""For each request. A rejected upload is one line, and a site has one upload in an attempt."""


class Campaign:
    def __init__(self, folder, requests, seed=0, memory=None):
        self.servers = Servers(folder, memory)
        self.answers, self.routes, self.faults = Counter(), Counter(), Counter()
        self.problems, self.status, self._waiting = [], None, set()
        self._requests, self._seed, self._is_long = requests, seed, bool(memory)

    async def run(self):
        async with self.servers as servers:
            job = lanes.LiveJob(servers, self._random("job"), self._start)
            sites = 30 if self._is_long else 5
            replica = lanes.Aggregator(servers, self._random("replica"), "none", 6, is_replica=True)
            keyholder = lanes.Keyholder(servers, self._random("keyholder"))
            shares = [(replica, 0.15), (keyholder, 0.12)]
            for name, share in ("ckks", 0.07), ("masking", 0.05), ("none", 0.31):
                shares.append((lanes.Aggregator(servers, self._random(name), name, sites), share))
            shares.append(
                (lanes.Outsiders(servers, self._random("outsiders"), [job, replica, keyholder]), 0.05)
            )
            shares.append((lanes.Registrar(servers, self._random("registrar")), 0.03))
            if self._is_long:
                shares.append((lanes.Scrapers(servers, self._random("scrapers")), 0.02))
            following = self._start(self._follow(job))
            others = asyncio.gather(*(self._send(lane.batches(), share) for lane, share in shares))
            servers.push_async_callback(cancel, others)

            def goes_on():
                is_early = not (self.status and self.status.round)
                has_failed = others.done() and others.exception()
                return not (following.done() or has_failed) and (is_early or not others.done())

            await self._send(job.batches(0.25 if self._is_long else 12), 0.2, goes_on)
            await others
            await asyncio.gather(*self._waiting)
            job.wind_up(self.status.round)
            await job.link.status(job.assignment)
            await asyncio.wait_for(following, 120)
            self.problems += [failure for lane, _ in shares for failure in lane.failures]
            self.problems += [f"{name} has ended" for name in servers.ended()]
            self.peaks = {each.name: peak(each.process) for each in servers.started if each.process}
        self._judge_job(self.servers.folder / job.keyholder.name)
        return self

    def _random(self, lane):
        return Random(f"{self._seed} {lane}")

    def _start(self, coroutine):
        self.servers.push_async_callback(cancel, task := asyncio.create_task(coroutine))
        return task

    async def _follow(self, job):
        while not (self.status and self.status.phase.is_final):
            with suppress(UnreachableError):
                self.status = await job.link.status(job.assignment, self.status)
            assert not self.servers.ended()

    async def _send(self, batches, share, goes_on=lambda: False):
        sent = 0
        async for batch in batches:
            for caller, shot in batch:
                if shot.may_wait:
                    self._waiting.add(task := asyncio.create_task(self._fire(caller, shot)))
                    task.add_done_callback(self._waiting.discard)
            await asyncio.gather(*(self._fire(caller, shot) for caller, shot in batch if not shot.may_wait))
            if (sent := sent + len(batch)) >= share * self._requests:
                if not goes_on():
                    return
                await asyncio.sleep(0.5 if self._is_long else 0.02)

    async def _fire(self, caller, shot):
        patience = (3 if self._is_long else 0.2) if shot.may_wait else 60
        answer = await caller.ask(shot.content, patience, is_whole=shot.fault != "HTTP")
        answer = answer or (WAITING if shot.may_wait else HANG)
        self.answers[answer] += 1
        self.routes[shot.route] += 1
        self.faults[shot.fault] += 1
        if self._is_long and self.answers.total() % 5000 == 0:
            print(
                f"{self.answers.total():,} sent, {len(self.problems)} problems",
                flush=True,
            )
        if answer == HANG or answer.startswith("5"):
            self.problems.append(f"{answer}: {shot.content[:400]}")

    def _judge_job(self, folder):
        if self.status.phase != Phase.SUCCEEDED:
            self.problems.append(f"the job failed: {self.status.message}")
        if problem := verify(folder).problem:
            self.problems.append(f"the ledger: {problem}")
        events = [event for event, _ in read_events(folder / LEDGER_FILE)]
        self.rounds = [event.round for event in events if event.round]
        self.voids = [event.finding for event in events if event.kind == "void"]
        self.problems += [
            f"round {record.round} went without {name}: {reason}"
            for record in self.rounds
            for name, reason in record.rejected.items()
            if name in lanes.HONEST and reason in (Reason.NO_ANSWER, Reason.STALE, Reason.MALFORMED)
        ]

    def judge_logs(self):
        """How many lines the servers wrote."""
        lines = [line for log in self.servers.folder.glob("*.log") for line in log.read_text().splitlines()]
        self.problems += [line[-900:] for line in lines if not re.search('"level": "(INFO|WARNING)"', line)]
        if len(lines) > MOST_LOG_LINES * self.answers.total():
            self.problems.append(f"the servers logged {len(lines):,} lines")
        return len(lines)


def peak(process):
    """Resident MiB."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) >> 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    options, began, folder = parser.parse_args(), time.monotonic(), Path(tempfile.mkdtemp(prefix="fuzz-"))
    print("The servers' logs and files are kept in", folder, flush=True)
    campaign = uvloop.run(Campaign(folder, options.count, options.seed, memory=1 << 30).run())
    lines = campaign.judge_logs()
    for title, counts in ("Route", campaign.routes), ("Fault", campaign.faults), ("Answer", campaign.answers):
        print(f"\n| {title} | Requests |\n|---|---|")
        print(*(f"| {name} | {count:,} |" for name, count in counts.most_common()), sep="\n")
    rejected = Counter(str(reason) for record in campaign.rounds for reason in record.rejected.values())
    honest = sum(name in lanes.HONEST for record in campaign.rounds for name in record.rejected)
    print(f"\n{campaign.answers.total():,} requests in {time.monotonic() - began:.0f} s; {lines:,} log lines")
    print(f"The job: {campaign.status.phase}, {campaign.status.metrics}")
    print(
        f"{len(campaign.rounds)} rounds, {len(campaign.voids)} void; {honest} honest updates among {rejected}"
    )
    print(f"CPU: {time.process_time():.0f} s here and {sum(os.times()[2:4]):.0f} s in the servers")
    print("Peak MiB:", campaign.peaks)
    print(f"{len(campaign.problems)} problems", *campaign.problems[:20], sep="\n")
    sys.exit(bool(campaign.problems))


if __name__ == "__main__":
    main()
