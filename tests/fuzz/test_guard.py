"""The limits on connections and requests, against a real server."""

import asyncio
import logging
import socket
from contextlib import asynccontextmanager
from datetime import timedelta
from types import SimpleNamespace

import pytest
import uvloop
from fastapi import Request

from reminder_runtime.crypto.identity import Role, utc_now
from reminder_runtime.metrics import endpoint
from reminder_runtime.protocol.https import limits, server
from reminder_runtime.protocol.messages import MAX_MESSAGE_BYTES, Turn
from reminder_runtime.protocol.quotas import Allowance
from tests.fuzz.caller import HUNG_UP, Caller, Line, context_for, request
from tests.fuzz.lanes import metrics_shot
from tests.fuzz.servers import cancel
from tests.fuzz.traffic import Route
from tests.harness import Keys

HEALTH = request("GET", "/healthz")
CHUNKED = b"POST /turn HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n"


@pytest.fixture
def play(tmp_path, monkeypatch, caplog):
    """Runs a scene against a server, which must log no error, and answer a newcomer afterwards."""
    keys, app, lines, now = Keys(tmp_path), server.new_app(), [], utc_now()
    monkeypatch.setattr(server, "_TENDING_SECONDS", 0.01)

    @app.post("/turn")
    async def turn(request: Request):
        return server.reply(await server.receive(request, Turn))

    @asynccontextmanager
    async def serving():
        listening = socket.create_server(("127.0.0.1", 0))
        port = listening.getsockname()[1]
        task = asyncio.create_task(
            server.serve(app, keys.issue(Role.AGGREGATOR), listening, handshakes=limits.MAX_HANDSHAKES)
        )

        async def dial(name="a", role=Role.SITE, tls=True, age=0):
            context = context_for(
                keys.issue(role, name or "a", now=now - timedelta(hours=age)), shows_certificate=bool(name)
            )
            lines.append(await Line.to(port, context if tls else None))
            return lines[-1]

        yield dial
        for line in lines:
            line.transport.abort()
        await cancel(task)

    async def whole(scene):
        async with serving() as dial, asyncio.timeout(60):
            await scene(dial)
            monkeypatch.undo()
            assert await (await dial("newcomer")).ask(HEALTH) == "200"

    def play(scene):
        uvloop.run(whole(scene))
        # asyncio may be reporting on another test's leftovers.
        assert [each.levelno for each in caplog.records if each.name != "asyncio"] in ([], [logging.WARNING])

    return play


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        (request("GET", "/healthz?" + "x" * 16_000), "200"),
        (request("GET", "/healthz?" + "x" * 17_000), "431"),
        (request("GET", "/healthz", headers=b"x: y\r\n" * 63), "431"),
        (b"GET /healthz HTTP/1.1\r\nendless: " + b"y" * 17_000, "431"),
        (b"POST /turn HTTP/1.1\r\ncontent-length: %d\r\n\r\n" % (MAX_MESSAGE_BYTES + 1), "413 Oversized"),
        (request("POST", "/turn", b"[" * 300 + b"]" * 300), "400 Malformed"),
        (request("GET", "/healthz", headers=b"connection: upgrade\r\nupgrade: websocket\r\n"), "400"),
        (b"\x00\x01\x02\r\n\r\n", "400"),
        (request("POST", "/turn", b"{}") * 3, "429"),
    ],
    ids=range(9),
)
def test_requests_at_and_past_the_limits(play, content, answer):
    async def scene(dial):
        assert await (await dial()).ask(content) == answer

    play(scene)


@pytest.mark.parametrize(
    ("start", "more"),
    [
        (CHUNKED + b"0\r\nendless: ", b"y" * 4096),
        (b"GET /healthz HTTP/1.1\r\ncontent-length: 99999999999\r\n\r\n", bytes(1 << 20)),
    ],
    ids=["a header after the body", "a body that nobody reads"],
)
def test_what_never_ends_is_cut_off(play, start, more):
    async def scene(dial):
        line = await dial()
        line.transport.write(start)
        while not line.closed.is_set():
            if not line.transport.get_write_buffer_size():
                line.transport.write(more)
            await asyncio.sleep(0.001)

    play(scene)


def test_a_sites_oldest_connection_gives_way_and_nobody_elses(play, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SITE_CONNECTIONS", 2)

    async def scene(dial):
        lines = []
        for who in [("b",), *[("job", Role.KEYHOLDER)] * 3, ("a",), ("a",), ("a",)]:
            lines.append(await dial(*who))
            assert await lines[-1].ask(HEALTH) == "200"
        await lines.pop(-3).closed.wait()
        assert {await line.ask(HEALTH) for line in lines} == {"200"}

    play(scene)


def test_a_sites_requests_are_counted_over_its_connections_and_logged_once(play, monkeypatch):
    monkeypatch.setattr(limits, "SITE_REQUESTS_A_SECOND", 0)
    monkeypatch.setattr(limits, "SITE_BURST", 2)

    async def scene(dial):
        assert [await (await dial()).ask(HEALTH) for _ in range(5)] == ["200", "200", "429", "429", "429"]
        assert {await (await dial("job", Role.KEYHOLDER)).ask(HEALTH) for _ in range(3)} == {"200"}

    play(scene)


def test_an_earlier_key_takes_nothing_from_the_sites_newest(play, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SITE_CONNECTIONS", 1)
    monkeypatch.setattr(limits, "SITE_REQUESTS_A_SECOND", 0)
    monkeypatch.setattr(limits, "SITE_BURST", 2)

    async def scene(dial):
        assert await (await dial(age=2)).ask(HEALTH) == "200"
        assert await (own := await dial(age=1)).ask(HEALTH) == "200"
        assert [await (await dial(age=2)).ask(HEALTH) for _ in range(3)] == ["200", "429", "429"]
        assert await own.ask(HEALTH) == "200"

    play(scene)


def test_an_allowance_fills_again_up_to_its_burst():
    clock = SimpleNamespace(now=0)
    allowance, granted = Allowance(2, 3, lambda: clock.now), []
    for clock.now in 0, 1, 100:
        granted.append(sum(allowance.take() for _ in range(9)))
    assert granted == [3, 2, 3]


@pytest.mark.parametrize(("limit", "tls"), [("MAX_HANDSHAKES", False), ("MAX_STRANGERS", True)])
def test_idle_strangers_keep_neither_a_site_nor_a_probe_out(play, monkeypatch, limit, tls):
    monkeypatch.setattr(limits, limit, 2)

    async def scene(dial):
        idle = [await dial(None, tls=tls) for _ in range(4)]
        assert [await (await dial(name)).ask(HEALTH) for name in (None, "a")] == ["200", "200"]
        await idle[0].closed.wait()

    play(scene)


def test_a_stranger_has_one_small_request(play):
    async def scene(dial):
        line = await dial(None)
        assert await line.ask(HEALTH) == "200"
        await line.closed.wait()
        padded = request("POST", "/turn", b"{}".ljust(limits.MAX_STRANGER_BYTES))
        assert await (await dial(None)).ask(padded) in ("413", HUNG_UP)
        assert await (await dial()).ask(padded) == "200"

    play(scene)


@pytest.mark.parametrize(
    ("limit", "content", "answer"),
    [
        ("HANDSHAKE_SECONDS", None, HUNG_UP),
        ("HEAD_SECONDS", b"GET /hea", "408"),
        ("SILENT_BODY_SECONDS", CHUNKED + b"1\r\n{\r\n", "408"),
    ],
)
def test_a_slow_sender_is_cut_off(play, monkeypatch, limit, content, answer):
    monkeypatch.setattr(limits, limit, 0.02)

    async def scene(dial):
        assert await (await dial(tls=bool(content))).ask(content or b"\x16") == answer

    play(scene)


@pytest.fixture
def metrics(monkeypatch):
    monkeypatch.setattr(endpoint, "SCRAPE_BURST", 10**6)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        pages = endpoint.serve_pages(listening, lambda page: page.add("up", "Up.", 1))
        yield pages, listening.getsockname()[1]
        pages.shutdown()


def test_the_metrics_server_blames_the_caller_quietly_and_bounds_its_threads(metrics, cases, capfd):
    pages, port = metrics

    async def scene():
        idle = [await Line.to(port, None) for _ in range(endpoint.MAX_SCRAPERS + 1)]
        await idle[0].closed.wait()
        caller, route = Caller(port, None), Route("GET", "/metrics?name[]=up")
        for content in (
            b"BREW / HTTP/1.1\r\n\r\n",
            b"GET / HTTP/2.0\r\n\r\n",
            b"GET http://[ HTTP/1.1\r\n\r\n",
        ):
            assert await caller.ask(content, 60) in ("400", "405")
        for random in cases(80):
            assert not (await caller.ask(metrics_shot(route, random).content, 0.02) or "").startswith("5")
        assert await caller.ask(request("GET", "/metrics"), 60) == "200"
        pages.allowance = Allowance(0, 0)
        assert await caller.ask(request("GET", "/metrics"), 60) == "429"
        for line in idle:
            line.transport.abort()

    uvloop.run(asyncio.wait_for(scene(), 120))
    assert capfd.readouterr().err == ""
