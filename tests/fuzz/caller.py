"""A client that sends any bytes, and says in a few words what came back."""

import asyncio
import re
import ssl

import httptools

from reminder_runtime.protocol.https.tls import client_context

HUNG_UP = "connection closed"


def context_for(credentials, *, shows_certificate=True):
    if shows_certificate:
        context = client_context(credentials)
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=credentials.trust.pem.decode())
    context.check_hostname = False
    return context


def request(method, target, body=b"", headers=b""):
    head = f"{method} {target} HTTP/1.1\r\nhost: server\r\ncontent-length: {len(body)}\r\n"
    return head.encode() + headers + b"\r\n" + body


class Line(asyncio.Protocol):
    """One connection."""

    @classmethod
    async def to(cls, port, context):
        return (await asyncio.get_running_loop().create_connection(cls, "127.0.0.1", port, ssl=context))[1]

    def __init__(self):
        self.closed = asyncio.Event()
        self.is_reusable = False
        self._answers, self._body = asyncio.Queue(), b""
        self._parser = httptools.HttpResponseParser(self)

    async def ask(self, content):
        self.is_reusable = False
        if not self.closed.is_set():
            self.transport.write(content)
        return await self.answer()

    async def answer(self):
        return HUNG_UP if self.closed.is_set() and self._answers.empty() else await self._answers.get()

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self._parser.feed_data(data)

    def connection_lost(self, error):
        # HTTP/1.0 ends an answer by closing.
        self._answers.put_nowait(str(self._parser.get_status_code()) if self._body else HUNG_UP)
        self.is_reusable = False
        self.closed.set()

    def on_body(self, body):
        self._body = (self._body + body)[:2000]

    def on_message_complete(self):
        answer, text, self._body = str(self._parser.get_status_code()), self._body, b""
        if answer >= "400" and (reason := re.match(rb'{"reason":"(\w+)', text)):
            answer += f" {reason[1].decode()}"
        if answer != "100":
            self.is_reusable = self._parser.should_keep_alive()
            self._answers.put_nowait(answer)


class Caller:
    """One identity's connections to one server."""

    def __init__(self, port, context):
        self._port, self._context, self._idle = port, context, []

    async def ask(self, content, patience, *, is_whole=True):
        """None if no answer came in time."""
        self._idle = [line for line in self._idle if line.is_reusable]
        try:
            line = self._idle.pop() if self._idle else await Line.to(self._port, self._context)
        except (ssl.SSLError, ConnectionResetError):
            return HUNG_UP
        try:
            async with asyncio.timeout(patience):
                return await line.ask(content)
        except TimeoutError:
            is_whole = False  # Its answer may just have come, and must not pass for the next one's.
            return None
        finally:
            if line.is_reusable and is_whole:
                self._idle.append(line)
            else:
                line.transport.abort()

    def close(self):
        for line in self._idle:
            line.transport.abort()
