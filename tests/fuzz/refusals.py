"""How soon input past each limit is refused, by programs that have 1 GiB: python -m tests.fuzz.refusals"""

import asyncio
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import uvloop

from reminder_runtime.aggregator.upload import ROUND_TRAILER_BYTES
from reminder_runtime.crypto.identity import Role
from reminder_runtime.metrics import endpoint
from reminder_runtime.protocol.frames import END
from reminder_runtime.protocol.https import limits
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES
from tests.fuzz import oversized_files
from tests.fuzz.caller import Caller, Line, context_for, request
from tests.fuzz.campaign import peak
from tests.fuzz.lanes import Aggregator
from tests.fuzz.servers import Servers, capped
from tests.fuzz.traffic import frames

MEMORY, SECONDS = 1 << 30, 1
HEALTH = request("GET", "/healthz")


def files(folder):
    oversized_files.write_all(folder)
    for path in sorted(folder.iterdir(), key=lambda path: path.suffix):
        command = [sys.executable, "-m", oversized_files.__name__, path]
        done = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped(MEMORY))
        seconds, cpu, words = (
            done.stdout.strip().split(" ", 2) if done.stdout else ("inf", "inf", done.stderr[-200:])
        )
        yield path.name, float(seconds), f"({float(cpu):.2f} s of CPU) {words.lstrip(':, ')}"


class Trials:
    """Each row has the seconds from when the limit was passed."""

    def __init__(self, servers):
        self._lane, self.rows = Aggregator(servers, Random(0), "none", 3), []
        self._keys, [self.server] = servers.keys, servers.started

    def context(self, name, role=Role.SITE):
        return context_for(self._keys.issue(role, name or "a"), shows_certificate=bool(name))

    async def timed(self, name, outcome, allowed=0, wanted=lambda answer: not answer.startswith(("2", "5"))):
        began = time.monotonic()
        answer = await asyncio.wait_for(outcome, allowed + 60)
        self.rows.append(
            (name, time.monotonic() - began - allowed if wanted(answer) else float("inf"), answer)
        )

    async def sizes(self):
        await anext(self._lane.batches())
        keyholder, upload = self.context("none", Role.KEYHOLDER), "/v1/attempts/1/submissions?tag=t&start=0"
        tiny = b'{"awaited":[' + b"[]," * (MAX_MESSAGE_BYTES // 3 - 9) + b"0]}"
        for name, context, content in [
            ("message size", keyholder, request("POST", "/v1/roll-call", bytes(MAX_MESSAGE_BYTES + 1))),
            ("message values", keyholder, request("POST", "/v1/roll-call", tiny)),
            ("message levels", keyholder, request("POST", "/v1/roll-call", b"[" * 999_999)),
            (
                "sites",
                keyholder,
                request("POST", "/v1/roll-call", b'{"awaited":[%b"a"]}' % (b'"a",' * 900_000)),
            ),
            ("chunk size", self.context("site-0"), request("POST", upload, b"\xff" * (1 << 22))),
            (
                "report size",
                self.context("site-1"),
                request("POST", upload, frames([END, bytes(ROUND_TRAILER_BYTES + 1)])),
            ),
            (
                "trailer values",
                self.context("site-2"),
                request("POST", upload, frames([END, b"[0]," * 200_000])),
            ),
            ("URL size", self.context("a"), request("GET", "/" + "x" * limits.MAX_HEAD_BYTES)),
            ("header size", self.context("a"), b"GET / HTTP/1.1\r\nx: " + b"y" * (1 << 22)),
            ("headers", self.context("a"), request("GET", "/", headers=b"x: y\r\n" * 100_000)),
            ("size with no certificate", self.context(None), request("POST", "/", bytes(1 << 22))),
        ]:
            await self.timed(name, Caller(self.server.port, context).ask(content, 60))

    async def rates(self):
        for name, caller in [
            ("request rate", Caller(self.server.port, self.context("eager"))),
            ("scrape rate", Caller(self.server.metrics, None)),
        ]:
            row = name, float("inf"), "never refused"
            for _ in range(50_000):
                began = time.monotonic()
                if (answer := await caller.ask(request("GET", "/"), 60)) == "429":
                    row = name, time.monotonic() - began, answer
                    break
            self.rows.append(row)

    async def crowds(self):
        for name, port, context, most in [
            ("a site's connections", self.server.port, self.context("many"), limits.MAX_SITE_CONNECTIONS),
            ("connections with no certificate", self.server.port, self.context(None), limits.MAX_STRANGERS),
            ("handshakes", self.server.port, None, limits.MAX_HANDSHAKES),
            ("scrapers", self.server.metrics, None, endpoint.MAX_SCRAPERS),
        ]:
            lines = [await Line.to(port, context) for _ in range(2 * most)]
            await self.timed(name, lines[most - 1].answer())
            for line in lines:
                line.transport.abort()

    async def slow_senders(self):
        async def slow(name, port, context, content, allowed):
            line = await Line.to(port, context)
            if content is HEALTH:
                await line.ask(content)
                content = b""
            await self.timed(name, line.ask(content), allowed)

        port, keyholder = self.server.port, self.context("none", Role.KEYHOLDER)
        await asyncio.gather(
            slow("a slow handshake", port, None, b"\x16", limits.HANDSHAKE_SECONDS),
            slow("slow headers", port, self.context("a"), b"GET /hea", limits.HEAD_SECONDS),
            slow("a silent stranger", port, self.context(None), b"", limits.HEAD_SECONDS),
            slow(
                "a silent body",
                port,
                keyholder,
                request("POST", "/v1/roll-call", b"{}")[:-1],
                limits.SILENT_BODY_SECONDS,
            ),
            slow("an unused connection", port, self.context("a"), HEALTH, limits.IDLE_SECONDS),
            slow("a slow scraper", self.server.metrics, None, b"GET /", endpoint.SCRAPE_SECONDS),
        )


async def requests(folder):
    async with Servers(folder, MEMORY) as servers:
        trials = Trials(servers)
        for group in trials.sizes, trials.rates, trials.crowds, trials.slow_senders:
            await group()
        assert await Caller(trials.server.port, trials.context(None)).ask(HEALTH, 60) == "200"
        print(f"The aggregator peaked at {peak(trials.server.process)} MiB.")
    return trials.rows


def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        rows = [*files(Path(one)), *uvloop.run(requests(Path(other)))]
    print("| Past the limit | Seconds | Answer |\n|---|---|---|")
    print(*(f"| {name} | {seconds:.3f} | {words} |" for name, seconds, words in rows), sep="\n")
    if late := [name for name, seconds, _ in rows if seconds > SECONDS]:
        sys.exit(f"Not refused within {SECONDS} s: {', '.join(late)}")


if __name__ == "__main__":
    main()
