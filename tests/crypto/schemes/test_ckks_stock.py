"""Encryptions of zero that other processes make while a site trains."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from reminder_runtime.crypto.schemes.ckks import cores, stock, wire
from reminder_runtime.crypto.schemes.ckks.ring import DEGREE
from reminder_runtime.crypto.schemes.ckks.zeros import Zeros
from reminder_runtime.crypto.schemes.interface import MalformedError

SIZE = 11 * DEGREE


def descendants():
    return set(psutil.Process().children(recursive=True))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def started(monkeypatch):
    """Three cores, and a stock smaller than an update. Gives the processes started since."""
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setattr(stock, "LEAST_CHUNKS", 11)
    monkeypatch.setattr(stock, "STOCK_BYTES", 6 * wire.CIPHERTEXT_BYTES)
    stock._makers.cache_clear()
    before = descendants()
    yield lambda: descendants() - before
    for process in descendants() - before:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    stock._makers.cache_clear()


def assert_opens(round_, chunks, update):
    assert np.abs(round_.sum([chunks], [1.0]) - update).max() < round_.scheme.sum_error


def test_makers_encrypt_every_chunk_and_no_zero_serves_twice(started, new_round, direction, monkeypatch):
    rounds, update, masks = [new_round("ckks", SIZE) for _ in range(2)], direction(SIZE), []
    monkeypatch.delattr(Zeros, "make")
    for round_ in rounds * 2:
        for each in rounds:
            each.scheme.prepare(each.opener.public_key)
        chunks = round_.encrypt(update)
        assert_opens(round_, chunks, update)
        masks += [chunk[wire.POLYNOMIAL_BYTES :] for chunk in chunks]
    assert len(set(masks)) == 4 * 11
    assert len(started()) == 3
    for each in rounds:
        each.scheme._prepared.clear()
    eventually(lambda: all(process.num_threads() == 1 for process in started()))


def test_zeros_for_another_key_are_not_used(started, new_round, direction):
    round_, update = new_round("ckks", SIZE), direction(SIZE)
    round_.scheme.prepare(b"no key")
    with pytest.raises(MalformedError):
        round_.scheme.encrypt(b"no key", update)
    round_.scheme.prepare(round_.scheme.opener().public_key)
    assert_opens(round_, round_.encrypt(update), update)


def test_a_site_goes_on_alone_when_a_maker_dies(started, new_round, direction, caplog):
    round_, update = new_round("ckks", 60 * DEGREE), direction(60 * DEGREE)
    round_.scheme.prepare(round_.opener.public_key)
    lazy = round_.scheme.encrypt(round_.opener.public_key, update)
    first = [next(lazy) for _ in range(3)]
    [victim] = [process for process in started() if process.children() and process.ppid() != os.getpid()]
    victim.kill()
    assert_opens(round_, [*first, *lazy], update)
    round_.scheme.prepare(round_.opener.public_key)
    assert_opens(round_, round_.encrypt(update), update)
    assert "encrypts the rest alone" in caplog.text


@pytest.mark.parametrize(("threads", "size"), [("1", SIZE), ("3", SIZE - DEGREE)])
def test_one_core_or_a_small_model_starts_no_process(threads, size, started, new_round, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    round_ = new_round("ckks", size)
    round_.scheme.prepare(round_.opener.public_key)
    round_.encrypt(np.zeros(size))
    assert not started()


def test_makers_die_with_a_site_that_is_killed():
    code = """
from reminder_runtime.crypto.schemes import scheme_for
scheme = scheme_for("ckks", 10**7)
scheme.prepare(key := scheme.opener().public_key)
print(scheme._prepared[key].take().size, flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen(
        [sys.executable, "-c", code], env=os.environ | {"OMP_NUM_THREADS": "2"}, **pipes
    ) as site:
        site.stdout.readline()
        makers = site.children(recursive=True)
        site.kill()
    assert len(makers) == 2
    eventually(lambda: all(map(has_ended, makers)))


@pytest.mark.parametrize(
    ("told", "quota", "expected"),
    [
        ("3", "100 100", 3),
        ("4,2", None, 4),
        ("", None, 6),
        ("", "max 100", 6),
        ("", "250 100", 2),
        ("x", "50 100", 1),
    ],
)
def test_the_cores_are_those_told_or_else_those_allowed(told, quota, expected, monkeypatch, tmp_path):
    monkeypatch.setenv("OMP_NUM_THREADS", told)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(6), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 6)
    monkeypatch.setattr(cores, "_QUOTA", tmp_path / "cpu.max")
    if quota:
        cores._QUOTA.write_text(quota)
    assert cores.given() == expected
