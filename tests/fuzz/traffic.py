"""Malformed requests. Each starts as one that its route would take, and has one thing wrong."""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import quote

from reminder_runtime.crypto import signing
from reminder_runtime.protocol.frames import END, frame
from reminder_runtime.protocol.messages import Manifest, Signed
from tests.fuzz.caller import request
from tests.fuzz.forgery import forged
from tests.fuzz.mutation import VALUES, altered, damaged, damaged_json

_ODD_HEADERS = [
    b"x: " + b"y" * 20_000 + b"\r\n",
    b"x: y\r\n" * 100,
    b"connection: upgrade\r\nupgrade: websocket\r\n",
    b"transfer-encoding: chunked\r\n",
    b"content-length: 1\r\n",
    b"expect: 100-continue\r\n",
    b"content-encoding: gzip\r\naccept-encoding: gzip\r\n",
    b"accept: application/openmetrics-text; version=x.%; escaping=\xff\r\n",
    b"accept: text/plain; version=9.9.9; escaping=dots, ;=;\r\n",
]


@dataclass(frozen=True)
class Shot:
    route: str
    fault: str
    content: bytes
    may_wait: bool
    """A long poll, or HTTP that may be unfinished."""


@dataclass(frozen=True)
class Route:
    method: str
    target: str
    body: bytes = b""
    spoil: object = None
    """From a source of chance to a bad body."""
    may_wait: bool = field(default=False, kw_only=True)

    @property
    def name(self):
        return f"{self.method} {re.sub(r'/[0-9]+', '/N', self.target.partition('?')[0])}"

    def unchanged(self, fault):
        return Shot(self.name, fault, request(self.method, self.target, self.body), self.may_wait)

    def shot(self, random):
        chance = random.random()
        if chance < 0.03:
            return Shot(self.name, "HTTP", self._bad_http(random), True)
        if self.spoil and chance > 0.12:
            return Shot(
                self.name, "body", request(self.method, self.target, self.spoil(random)), self.may_wait
            )
        method = random.choice(["PUT", "DELETE", "PATCH"]) if chance < 0.04 else self.method
        return Shot(self.name, "URL", request(method, self._bad_target(random), self.body), self.may_wait)

    def _bad_target(self, random):
        value = quote(str(random.choice([*VALUES[:27], random.randrange(1 << 17)])), safe="")
        if places := list(re.finditer(r"(?<==)[^&]*|(?<=/)[0-9]+", self.target)):
            place = random.choice(places)
            return self.target[: place.start()] + value + self.target[place.end() :]
        return self.target + random.choice(["?", "?name[]=", "/"]) + value

    def _bad_http(self, random):
        head = request(self.method, self.target, self.body).partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
        match random.randrange(5):
            case 0:
                return request(self.method, self.target, self.body, random.choice(_ODD_HEADERS))
            case 1:
                chunks = b"%x\r\n%b\r\n0\r\nx: y\r\n\r\n" % (len(self.body), self.body)
                return re.sub(rb"content-length: \d+", b"transfer-encoding: chunked", head) + damaged(
                    random, chunks
                )
            case 2:
                return (head + self.body) * 3
        return damaged(random, head) + self.body


def json_route(method, target, message, **options):
    content = message.to_bytes()
    return Route(method, target, content, lambda random: damaged_json(random, content), **options)


def frames(parts):
    return b"".join(map(frame, parts))


def signed(identity, purpose, fields):
    body = json.dumps(fields)
    signature = signing.sign(identity.key, purpose, body.encode())
    parts = {"body": body, "certificate": identity.certificate_der, "signature": signature}
    return json.loads(Signed.model_construct(**parts).to_bytes())


def upload(identity, announcement, chunks, change=lambda fields: fields):
    """Well signed, whatever the chunks are. Its report is three bytes that are sealed to nobody."""
    whole = signing.ChunkDigest()
    for chunk in chunks:
        whole.add(chunk)
    fields = {
        "site": identity.principal.name,
        "announcement": announcement.digest,
        "chunks": whole.hex(),
        "report": signing.digest(bytes(3)),
        "staleness": None,
    }
    trailer = {"manifest": signed(identity, Manifest.purpose, change(fields)), "report": "AAAA"}
    return [*chunks, END, json.dumps(trailer).encode()]


def site_routes(identity, announcement, serial, chunks):
    """The upload is the last."""

    def spoiled(random):
        match random.randrange(6):
            case 0:
                return frames(upload(identity, announcement, chunks, lambda fields: altered(random, fields)))
            case 1:
                *body, trailer = upload(identity, announcement, chunks)
                return frames([*body, damaged_json(random, trailer)])
            case 2:
                return damaged(random, frames(upload(identity, announcement, chunks)))
        return frames(upload(identity, announcement, forged(random, chunks)))

    attempt = f"/v1/attempts/{serial}"
    return [
        Route("GET", "/v1/offer?after=0", may_wait=True),
        Route("GET", f"{attempt}/parcel?start=0"),
        Route("POST", f"{attempt}/turns?tag=t&least=0"),
        Route("POST", f"{attempt}/submissions?tag=t&start=0", frame(END), spoiled),
    ]
