"""The faults. Each strikes while a program is held, yields to let that go, and returns once it is over.

One that stops the job checks the reason given, yields STOPS, and does an operator's part.
"""

import asyncio
import shutil
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from random import Random

from reminder_runtime.crypto.identity import Identity, utc_now
from reminder_runtime.keyholder.checkpoint import CHECKPOINT_FILE
from reminder_runtime.keyholder.serials import SERIAL_FILE
from reminder_runtime.privacy.spend import SPEND_FILE
from reminder_runtime.protocol.reasons import Reason
from reminder_runtime.protocol.status import Phase
from reminder_runtime.storage import write_atomically
from tests.faults.rig import Host, Rig

STOPS = "stopped with its reason, and resumed once mended"
_HOUR = 3600


@dataclass
class Scene:
    rig: Rig
    site: Host
    chance: Random
    seconds: float
    """How long an outage lasts."""

    def host(self, role):
        return self.rig.hosts.get(role, self.site)

    def links(self, *hosts):
        return {relay for host in hosts for relay in ([host.relay] if host.relay else self.rig.relays)}

    async def until_told(self, reason, words):
        def is_told():
            told = any(reason == given and words in message for given, message in self.rig.heard)
            return told or self.rig.status.phase == Phase.SUCCEEDED

        await self.rig.until(is_told, f"{reason}: {words}")

    def issue(self, host, now, lifetime):
        held = Identity.from_pem(host.identity.read_bytes())
        issued = self.rig.home.authority.issue(held.principal, now, lifetime, held)
        write_atomically(host.identity, issued.to_pem())


@asynccontextmanager
async def kill(role, scene):
    await scene.rig.kill(scene.host(role))
    yield
    await asyncio.sleep(scene.seconds / 4)
    scene.rig.start(scene.host(role))


@asynccontextmanager
async def partition(role, scene):
    for link in (links := scene.links(scene.host(role))):
        link.impair(loss=1)
    yield
    await asyncio.sleep(scene.seconds)
    for link in links:
        link.impair()


@asynccontextmanager
async def slow_lossy_link(scene):
    """The job must get on in spite of it."""
    rig = scene.rig
    for link in (links := scene.links(scene.host(scene.chance.choice(["site", "keyholder"])))):
        link.impair(loss=0.1, delay=0.05)
    goal = rig.rounds + 2
    yield
    await rig.until(lambda: rig.status.round >= goal or rig.status.phase.is_final, "round over a bad link")
    for link in links:
        link.impair()


@asynccontextmanager
async def full_disk(role, scene):
    ballast = scene.host(role).disk / "ballast"

    def fill():
        with ballast.open("ab", buffering=0) as file, suppress(OSError):
            while file.write(bytes(1 << 16)):
                pass

    async def take_what_is_freed():
        while True:
            fill()
            await asyncio.sleep(0.002)

    fill()
    filling = asyncio.create_task(take_what_is_freed())
    try:
        yield
        await scene.until_told(Reason.DISK_FULL, "its disk" if role == "site" else f"the {role}'s disk")
        await asyncio.sleep(min(scene.seconds / 4, 1))
    finally:
        filling.cancel()
    ballast.unlink()


def _spoil(path, how, chance):
    """Returns what the file held."""
    whole = path.read_bytes()
    spoilt = bytearray(whole)
    if how == "truncated":
        del spoilt[chance.randrange(len(whole)) :]
    else:
        # In a safetensors file, among the tensors.
        start = 0 if whole.startswith(b'{"') else 8 + int.from_bytes(whole[:8], "little")
        spoilt[chance.randrange(start, len(whole))] ^= 1 << chance.randrange(8)
    path.write_bytes(spoilt)
    return whole


@asynccontextmanager
async def damaged_at_keyholder(name, how, scene):
    rig, keyholder = scene.rig, scene.host("keyholder")
    await rig.kill(keyholder)
    path, ledger = rig.out / name, rig.ledger
    whole = _spoil(path, how, scene.chance)
    rig.start(keyholder)
    yield STOPS
    await rig.until(lambda: not keyholder.is_up, "stop of the keyholder")
    assert f"{path} is damaged" in keyholder.log.splitlines()[-1]
    assert rig.ledger.startswith(ledger)
    assert name != CHECKPOINT_FILE or rig.ledger == ledger
    path.write_bytes(whole)
    rig.start(keyholder)


@asynccontextmanager
async def damaged_spend(scene):
    rig, site = scene.rig, scene.site
    await rig.kill(site)
    path = site.disk / "jobs" / rig.uid / SPEND_FILE
    whole = _spoil(path, scene.chance.choice(["truncated", "flipped"]), scene.chance)
    rig.start(site)
    is_needed = len(rig.sites) == rig.assignment.quorum
    yield STOPS if is_needed else None
    await scene.until_told(Reason.BAD_INPUT, f"{path} is damaged")
    if is_needed:
        await rig.until(lambda: rig.status.phase == Phase.FAILED, "failure")
        assert rig.status.reason == Reason.QUORUM_MISSED
        assert f"{path} is damaged" in rig.status.message
    path.write_bytes(whole)
    if is_needed:
        await rig.kill(scene.host("keyholder"))
        rig.start(scene.host("keyholder"))
        await rig.until(lambda: rig.status.phase != Phase.FAILED, "new start")


@asynccontextmanager
async def damaged_and_dispensable(role, scene):
    rig, host = scene.rig, scene.host(role)
    await rig.kill(host)
    path = host.disk / (f"jobs/{rig.uid}/pending" if role == "site" else "sums.json")
    _spoil(path, scene.chance.choice(["truncated", "flipped"]), scene.chance)
    noticed = host.log.count(f"{path} is damaged")
    rig.start(host)
    yield
    await rig.until(lambda: host.log.count(f"{path} is damaged") > noticed, "word of the damage")


@asynccontextmanager
async def lost_node(roles, scene):
    """Its programs vanish without a word, and so does the aggregator's disk. A spare site stays away."""
    rig, hosts = scene.rig, [scene.host(role) for role in roles]
    for link in (links := scene.links(*hosts)):
        link.impair(loss=1)
    await rig.kill(*hosts)
    if "aggregator" in roles:
        for path in scene.host("aggregator").disk.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    yield
    await asyncio.sleep(scene.seconds)
    for link in links:
        await link.forget()
        link.impair()
    stays_away = "aggregator" in roles and rig.status.round and len(rig.sites) > rig.assignment.quorum
    rig.start(*(host for host in hosts if not (stays_away and host is scene.site)))


@asynccontextmanager
async def clocks_apart(scene):
    """For the rest of the job. TLS reads the true clock, so the CA's is moved as well."""
    offsets = scene.chance.sample([-_HOUR, 0, _HOUR], 3)
    for role, offset in zip(("site", "aggregator", "keyholder"), offsets, strict=True):
        scene.host(role).set_clock(offset)
        scene.issue(scene.host(role), utc_now() - timedelta(seconds=offset), timedelta(1))
    yield


@asynccontextmanager
async def expired_certificate(scene):
    rig, site, words = scene.rig, scene.site, "our own identity is not valid: the certificate has expired"
    await rig.kill(site)
    scene.issue(site, utc_now() - timedelta(3), timedelta(1))
    told = site.log.count(words)
    rig.start(site)
    yield
    await rig.until(lambda: site.log.count(words) > told, "word of the expiry")
    await asyncio.sleep(scene.seconds / 4)
    scene.issue(site, utc_now(), timedelta(1))


_ROLES = ("site", "aggregator", "keyholder")
ANYWHERE = {
    **{f"SIGKILL: {role}": partial(kill, role) for role in _ROLES},
    **{f"full disk: {role}": partial(full_disk, role) for role in _ROLES},
    **{f"partition: {role}": partial(partition, role) for role in _ROLES},
    "lost node: aggregator, site": partial(lost_node, ("aggregator", "site")),
    "lost node: keyholder, site": partial(lost_node, ("keyholder", "site")),
    "lost node: both servers": partial(lost_node, ("aggregator", "keyholder")),
    "slow lossy link": slow_lossy_link,
    "clocks an hour apart": clocks_apart,
    "expired certificate": expired_certificate,
}
IN_A_ROUND = ANYWHERE | {
    "damaged file: checkpoint, truncated": partial(damaged_at_keyholder, CHECKPOINT_FILE, "truncated"),
    "damaged file: checkpoint, one bit": partial(damaged_at_keyholder, CHECKPOINT_FILE, "flipped"),
    "damaged file: serial": partial(damaged_at_keyholder, SERIAL_FILE, "flipped"),
    "damaged file: spend": damaged_spend,
    "damaged file: pending update": partial(damaged_and_dispensable, "site"),
    "damaged file: record of sums": partial(damaged_and_dispensable, "aggregator"),
}
