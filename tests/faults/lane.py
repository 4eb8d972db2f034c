"""Plays jobs with faults, one after the other, and prints a line for each fault.

python -m tests.faults.lane FOLDER, as the root of its own user, mount and network namespaces, which needs no
privilege. There it can mount small disks, and nothing but its own programs can be reached.
"""

import asyncio
import fcntl
import json
import os
import socket
import struct
import sys
import time
import traceback
from pathlib import Path
from random import Random

from reminder_runtime.local.federation import Federation
from reminder_runtime.local.processes import Nurseries
from reminder_runtime.protocol.status import Phase
from tests.faults.checks import check
from tests.faults.faults import IN_A_ROUND, Scene
from tests.faults.rig import Rig
from tests.faults.study import write_study

# More than any job gets through. They are cut short for the last fault.
_ROUNDS = 400
_SET_FLAGS, _UP, _SET_MTU = 0x8914, 1, 0x8922


async def strike(scene, kind, phase, gate):
    """`gate` holds the job since the last fault. Returns the outcome, the recovery time and the next gate."""
    rig = scene.rig
    held = rig.arm(phase, scene.site)
    if phase == "finish":
        rig.end_soon()
    if gate:
        gate.unlink()
    await rig.until(held.exists, f"program in the phase {phase}")
    rig.heard.clear()
    ledger, shown = rig.ledger, rig.status.round
    async with IN_A_ROUND[kind](scene) as outcome:
        held.unlink()
    # The next round to count may have been under way already, so only the one after it shows recovery.
    ended, goal = time.monotonic(), rig.rounds + 2
    await rig.until(lambda: has_recovered(rig, goal), "recovery")
    recovery = time.monotonic() - ended
    assert rig.status.phase != Phase.FAILED, rig.status.message
    gate = None
    if phase != "finish":
        rig.start(*(site for site in rig.sites if not site.is_up))
        await rig.until(lambda: has_recovered(rig, goal), "round with every site")
        gate = rig.arm("announce", None)
        await rig.until(gate.exists, "next round")
    check(rig, ledger, shown)
    return outcome or "resumed", recovery, gate


def has_recovered(rig, goal):
    status, present = rig.status, {site.name for site in rig.sites if site.is_up}
    return status.phase.is_final or (status.round >= goal and present <= set(status.latest.accepted))


async def play(folder, job, nurseries, sockets):
    federation = Federation.load([write_study(folder, job["sites"], _ROUNDS)])
    chance, gate = Random(job["seed"]), None
    async with Rig(folder, federation, nurseries, *sockets).running() as rig:
        for kind, phase, seconds in job["faults"]:
            line = {"kind": kind, "phase": phase, "seconds": seconds, "folder": str(folder)}
            try:
                scene = Scene(rig, chance.choice(rig.sites), chance, seconds)
                outcome, recovery, gate = await strike(scene, kind, phase, gate)
            except Exception:
                print(json.dumps(line | {"outcome": "FAILED", "error": traceback.format_exc()}), flush=True)
                return
            line |= {"outcome": outcome, "recovery": round(recovery, 2), "load": round(os.getloadavg()[0], 1)}
            print(json.dumps(line), flush=True)


def main(folder):
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_MTU, struct.pack("16si20x", b"lo", 1500))
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
    nurseries = Nurseries(Federation.load([write_study(folder, 3, _ROUNDS)]).job.spec, sockets)

    async def play_all():
        for number, job in enumerate(json.loads((folder / "jobs.json").read_text())):
            await play(folder / f"job-{number}", job, nurseries, sockets)

    try:
        asyncio.run(play_all())
    finally:
        nurseries.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
