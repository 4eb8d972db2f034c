"""Asks the registrar for the site's jobs, keeps a client running for each, and keeps the key fresh."""

import asyncio
import logging
import sys
from contextlib import suppress
from typing import NoReturn

from reminder_runtime.api.base import seconds
from reminder_runtime.api.edge_client import External
from reminder_runtime.crypto.identity import utc_now
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.enrollment import NEW_TOKEN, Listing
from reminder_runtime.protocol.reasons import Reason, RefusedError, UnreachableError
from reminder_runtime.protocol.settings import ClientSettings
from reminder_runtime.protocol.waiting import Backoff
from reminder_runtime.remote.home import SiteHome
from reminder_runtime.remote.manifest import OwnSite
from reminder_runtime.storage import write_atomically

log = logging.getLogger(__name__)

POLL_SECONDS = 5.0
_LONGEST_RESTART_SECONDS = 60


class Agent:
    def __init__(self, home: SiteHome, site: OwnSite, *, rotate_now: bool = False) -> None:
        self._home = home
        self._site = site
        self._rotate_now = rotate_now
        self._registrar = home.registrar()
        self._clients: dict[Listing, asyncio.Task[NoReturn]] = {}
        self._declined: set[Listing] = set()

    async def run(self) -> NoReturn:
        """Until the site is shut out. While the registrar is out of reach or the disk full, jobs go on."""
        complaint = ""
        try:
            while True:
                try:
                    await self.poll()
                    complaint = ""
                except (UnreachableError, RefusedError, OSError) as error:
                    self._require_hope(error)
                    if str(error) != complaint:
                        log.warning("%s; will keep trying", complaint := str(error))
                await asyncio.sleep(POLL_SECONDS)
        finally:
            await self._follow([])

    async def poll(self) -> None:
        directory = await self._registrar.directory()
        await self._follow(directory.jobs)
        if self._rotate_now or directory.rotate or directory.key_age >= seconds(self._site.spec.key_rotation):
            await self._home.rotate()
            self._rotate_now = False
            log.info("replaced the site's key")
            # Its first use is what starts the old key's retirement.
            await self._registrar.directory()

    def _require_hope(self, error: Exception) -> None:
        # A server that is shown an expired certificate just hangs up.
        if (expiry := self._home.identity.certificate.not_valid_after_utc) <= utc_now():
            raise InputError(
                f"this site's certificate expired at {expiry:%F %R %Z}, and cannot be renewed. If this "
                f"machine's clock is right, {NEW_TOKEN}. The record of privacy spent is kept"
            )
        if isinstance(error, RefusedError) and error.finding.reason == Reason.UNAUTHORIZED:
            raise InputError(error.finding.message)

    async def _follow(self, jobs: list[Listing]) -> None:
        pins = self._site.spec.external or External()
        # By UID, since two clients must never share a job's folder.
        wanted = set({job.uid: job for job in jobs if pins.admits(job.name, job.uid)}.values())
        for job in set(jobs) - wanted - self._declined:
            log.warning("declining the job %s (uid %s): it is not in external.keyholders", job.name, job.uid)
        self._declined = set(jobs) - wanted
        for job, client in list(self._clients.items()):
            if job not in wanted or client.done():
                log.info("leaving the job %s", job.name)
                self._clients.pop(job).cancel()
                try:
                    with suppress(asyncio.CancelledError):
                        await client
                except OSError as error:
                    log.warning("could not start the client of %s: %s", job.name, error)
        for job in wanted - self._clients.keys():
            log.info("joining the job %s at %s", job.name, job.aggregator)
            self._clients[job] = asyncio.create_task(self._supervise(job))

    async def _supervise(self, job: Listing) -> NoReturn:
        home, backoff = self._home, Backoff(_LONGEST_RESTART_SECONDS)
        settings = ClientSettings(
            job=job.name,
            uid=job.uid,
            identity=home.identity_file,
            authority=home.authority_file,
            folder=home.folder,
            code=[self._site.code],
            supervised=True,
            aggregator=job.aggregator,
            site=self._site.spec,
        )
        file = home.folder / "jobs" / job.uid / "client.json"
        write_atomically(file, settings.model_dump_json().encode())
        # With -P, a job cannot name a module in whatever folder the command was started from.
        command = [sys.executable, "-P", "-u", "-m", self._site.spec.program, str(file)]
        while True:
            # In a session of its own, so that Ctrl-C reaches us alone. It exits when its input closes.
            process = await asyncio.create_subprocess_exec(
                *command, stdin=asyncio.subprocess.PIPE, start_new_session=True
            )
            try:
                log.warning(
                    "the client of %s ended with status %d; restarting", job.name, await process.wait()
                )
            finally:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
            await backoff.sleep()
