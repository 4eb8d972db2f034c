"""Who sends what to whom. A lane gives batches of requests, which are sent side by side."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from cryptography.hazmat.primitives.asymmetric import ec

from reminder_runtime.api.edge_client import EdgeClientSpec
from reminder_runtime.api.job import JobSpec, Privacy
from reminder_runtime.client.site import Site
from reminder_runtime.client.worker import Worker
from reminder_runtime.crypto.authority import signing_request
from reminder_runtime.crypto.identity import Credentials, Role, Trust, utc_now
from reminder_runtime.crypto.schemes import scheme_for
from reminder_runtime.crypto.schemes.masking.layout import FEWEST_VALUES
from reminder_runtime.protocol.enrollment import Application
from reminder_runtime.protocol.frames import END
from reminder_runtime.protocol.https.links import RemoteAggregator, RemoteKeyholder
from reminder_runtime.protocol.messages import Announcement, RollCall, Signed, Step, Weighting
from reminder_runtime.protocol.reasons import UnreachableError
from reminder_runtime.protocol.replicas import Answered, Briefing, Membership, Part
from reminder_runtime.protocol.settings import Assignment
from reminder_runtime.remote.home import SiteHome
from tests.fuzz.caller import Caller, context_for, request
from tests.fuzz.forgery import degenerate, forged
from tests.fuzz.mutation import altered, damaged, damaged_json
from tests.fuzz.tables import table_files
from tests.fuzz.traffic import Route, frames, json_route, signed, site_routes
from tests.harness import JOB, KEYHOLDER, UID, Keys, job_spec
from tests.remote.cluster import Cluster

HONEST = [f"honest-{number}" for number in range(5)]
FORGERS = ["forger-0", "forger-1"]
NOISY = [f"noisy-{number}" for number in range(6)]


class Lane:
    def __init__(self, servers, random):
        self.servers, self.random, self.keys = servers, random, servers.keys
        self.failures = []
        self.routes = []
        """Some of those that it has called, each with its server."""

    def expect(self, answer, what):
        if answer not in ("200", "204"):
            self.failures.append(f"a sound request failed: {what}: {answer}")

    def caller(self, port, credentials, **options):
        caller = Caller(port, credentials and context_for(credentials, **options))
        self.servers.callback(caller.close)
        return caller

    def member(self, server, role, name):
        credentials = self.keys.issue(role, name)
        return SimpleNamespace(identity=credentials.identity, caller=self.caller(server.port, credentials))


class Forger(Worker):
    """It trains, and then has its site seal and sign what is no update, or no report."""

    chunks = ()

    def respond(self, request):
        response, random = super().respond(request), self.random
        self.chunks = list(response.chunks)
        if random.random() < 0.5:
            return replace(response, chunks=forged(random, self.chunks))
        report = damaged_json(random, response.report.to_bytes())
        return replace(response, chunks=self.chunks, report=SimpleNamespace(to_bytes=lambda: report))


class LiveJob(Lane):
    """A table job under CKKS. Beside its honest sites, some forge and some send only malformed requests."""

    def __init__(self, servers, random, start):
        super().__init__(servers, random)
        spec = {
            "clients": {"selector": {}, "min": len(HONEST) - 1},
            "dataset": "data",
            "task": {"table": {"target": "y", "classes": {"no": ["0"], "yes": ["1"]}}},
            "training": {"rounds": 10_000},
            "privacy": {"differential": {"level": "none"}},
            "defense": {"quarantineAfter": 0},
            "aggregator": {"maxUploads": 16},
        }
        sites = dict.fromkeys(HONEST + FORGERS + NOISY)
        self.assignment = Assignment(spec=JobSpec.model_validate(spec), sites=sites)
        self.aggregator = servers.aggregator(JOB, self.assignment.spec.privacy)
        self.keyholder = servers.keyholder(JOB, self.aggregator.endpoint)
        self.link = RemoteKeyholder(self.keyholder.endpoint, JOB, self.keys.issue(Role.OPERATOR))
        servers.push_async_callback(self.link.close)
        self._noisy = [self.member(self.aggregator, Role.SITE, name) for name in NOISY]
        self._offer = None
        for name, dataset in table_files(servers.folder, HONEST + FORGERS).items():
            kind = Forger if name in FORGERS else Worker
            worker = kind(EdgeClientSpec(datasets=[dataset]), UID, servers.folder / name)
            if name in FORGERS:
                self._forger, worker.random = worker, Random(random.random())
            credentials = self.keys.issue(Role.SITE, name)
            start(Site(UID, KEYHOLDER, credentials, self._link(credentials), worker).run())
        for name in NOISY:
            start(self._stay_online(self._link(self.keys.issue(Role.SITE, name))))

    def _link(self, credentials):
        link = RemoteAggregator(self.aggregator.endpoint, JOB, credentials)
        self.servers.push_async_callback(link.close)
        return link

    async def _stay_online(self, link):
        """So that the site is invited, and each round waits for its answer."""
        serial = 0
        while True:
            with suppress(UnreachableError):
                if offer := await link.offer(serial):
                    self._offer, serial = offer, json.loads(offer.announcement.body)["serial"]

    def wind_up(self, round):
        """Two more rounds, without the sites that would now fall silent."""
        spec = self.assignment.spec.with_training(rounds=round + 2)
        self.assignment = Assignment(spec=spec, sites=dict.fromkeys(HONEST + FORGERS))

    async def batches(self, upload_weight):
        unannounced = Signed(body='{"serial": 1}', certificate=b"", signature=b"")
        while True:
            announcement = self._offer.announcement if self._offer else unannounced
            serial, batch = json.loads(announcement.body)["serial"], []
            # Each upload is its site's answer, so their share sets the pace of the rounds.
            weight = upload_weight if '"train"' in announcement.body else 30
            for site in self._noisy:
                routes = site_routes(site.identity, announcement, serial, self._forger.chunks)
                chosen = self.random.choices(routes, [0.05, 3, 3, weight], k=4)
                batch += [(site.caller, route.shot(self.random)) for route in chosen]
            self.routes = [(self.aggregator, route) for route in routes]
            yield batch


class Aggregator(Lane):
    """With no job behind it. The fuzzer is its keyholder, its sites and any other replica."""

    def __init__(self, servers, random, encryption, sites, *, is_replica=False):
        super().__init__(servers, random)
        job, self._is_replica = "replica" if is_replica else encryption, is_replica
        self._server = servers.aggregator(
            job, Privacy(encryption=encryption), peers=[servers.nobody] * is_replica
        )
        self._keyholder = self.member(self._server, Role.KEYHOLDER, job)
        self._leader = self.member(self._server, Role.AGGREGATOR, job)
        self._sites = {f"site-{n}": self.member(self._server, Role.SITE, f"site-{n}") for n in range(sites)}
        self._size = FEWEST_VALUES if encryption == "masking" else 100
        scheme = scheme_for(encryption, self._size)
        self._opener = scheme.opener()
        self._chunks = list(scheme.encrypt(self._opener.public_key, np.full(self._size, 0.01)))
        self._serial = 0
        self._call = RollCall(roster=dict.fromkeys(self._sites), awaited=[], quorum=0, patience=0)

    async def batches(self):
        random, keyholder = self.random, self._keyholder.caller
        while True:
            serial = self._next_serial()
            opening = self._opening(serial)
            for target, body in ("roll-call", self._call.to_bytes()), ("attempts", frames(opening)):
                answer = await keyholder.ask(request("POST", f"/v1/{target}", body), 120)
                self.expect(answer, f"{self._server.name} {target}")
            announcement = Signed.parse(json.dumps(json.loads(opening[0])["announcement"]))
            routes = {
                site.caller: site_routes(site.identity, announcement, serial, self._chunks)
                for site in self._sites.values()
            }
            yield [(caller, random.choice(each[1:3]).shot(random)) for caller, each in routes.items()]
            yield [(caller, each[-1].shot(random)) for caller, each in routes.items()]
            own = self._server_routes(serial)
            self.routes = [(self._server, route) for _, route in own]
            # An announcement ends the attempt, so those come last.
            for group, count in (own[:-2], 30 if self._is_replica else 8), (own[-2:], 3):
                yield [(caller, route.shot(random)) for caller, route in random.choices(group, k=count)]
            # Whatever has become of the last of those, a site may upload to it.
            caller, site = random.choice([(each.caller, each) for each in self._sites.values()])
            yield [
                (
                    caller,
                    site_routes(site.identity, announcement, self._serial, self._chunks)[-1].shot(random),
                )
            ]

    def _next_serial(self):
        self._serial += 1
        return self._serial

    def _opening(self, serial, change=lambda fields: fields):
        announcement = Announcement(
            job=UID,
            serial=serial,
            step=Step.TRAIN,
            round=1,
            nonce=b"n",
            timeout=60,
            size=self._size,
            whole=False,
            unit=1,
            retired=0,
            parcel_bytes=99,
            parcel_digest="0" * 64,
        )
        fields = change(json.loads(announcement.to_bytes()))
        if (
            isinstance(fields, dict)
            and isinstance(asked := fields.get("serial"), int | float)
            and 0 < asked < 2**63
        ):
            # Or no later one could be announced.
            fields["serial"] = serial
        head = {
            "announcement": signed(self._keyholder.identity, Announcement.purpose, fields),
            "invitations": dict.fromkeys(self._sites, "AAAA"),
            "buffer": None,
            "places": len(self._sites),
        }
        return [json.dumps(head).encode(), self._opener.evaluation_key, b"parcel" * 9, END]

    def _bad_opening(self, random, *before):
        serial = self._next_serial()
        parts = [*before, *self._opening(serial)]
        match random.randrange(4):
            case 0:
                parts[len(before) :] = self._opening(serial, lambda fields: altered(random, fields))
            case 1:
                parts[at] = damaged_json(random, parts[at := random.randint(0, len(before))])
            case 2:
                parts[-3] = random.choice([damaged, degenerate])(random, parts[-3])
            case _:
                return damaged(random, frames(parts))
        return frames(parts)

    def _server_routes(self, serial):
        own, other, names = f"/v1/attempts/{serial}", f"/v1/replica/attempts/{serial}", list(self._sites)[:4]
        weighting, briefing = (
            Weighting(weights=dict.fromkeys(names, 0.25)),
            Briefing(seed=bytes(32)).to_bytes(),
        )
        keyholders = [
            json_route("POST", "/v1/roll-call", self._call, may_wait=True),
            Route(
                "POST", f"{own}/references", b"", lambda random: frames([*forged(random, self._chunks), END])
            ),
            Route("GET", f"{own}/submissions", may_wait=True),
            json_route("POST", f"{own}/sum", weighting),
        ]
        leaders = [
            Route("GET", "/v1/replica/news", may_wait=True),
            json_route("PUT", "/v1/replica/roster", Membership(roster=self._call.roster)),
            Route("POST", f"{other}/release"),
            Route("POST", f"{other}/submissions"),
            json_route("PUT", f"{other}/answered", Answered(sites=names)),
            json_route("POST", f"{other}/sum", Part(weighting=weighting, sites=names[:1])),
        ]
        keyholder, leader = self._keyholder.caller, self._leader.caller
        announce = keyholder, Route("POST", "/v1/attempts", b"", self._bad_opening)
        brief = (
            leader,
            Route("POST", "/v1/replica/attempts", b"", lambda random: self._bad_opening(random, briefing)),
        )
        return [
            *((keyholder, route) for route in keyholders),
            *((leader, route) for route in leaders if self._is_replica),
            announce,
            brief if self._is_replica else announce,
        ]


class Keyholder(Lane):
    """A second one, whose assignment may be changed. It never reaches its aggregator."""

    def __init__(self, servers, random):
        super().__init__(servers, random)
        server = servers.keyholder("spare", servers.nobody)
        self._operator = self.member(server, Role.OPERATOR, "spare").caller
        assignment = Assignment(spec=job_spec(), sites={"a": "2024-01-01T00:00:00Z", "b": None, "c": None})
        self._assign = json_route("PUT", "/v1/assignment", assignment)
        self._status = Route("GET", f"/v1/status?assignment={assignment.version}&known=x")
        self.routes = [(server, self._assign), (server, self._status), (server, Route("GET", "/healthz"))]

    async def batches(self):
        while True:
            answer = await self._operator.ask(self._assign.unchanged("").content, 120)
            self.expect(answer, "the assignment")
            routes = self.random.choices([self._assign, self._status], [3, 1], k=20)
            yield [(self._operator, route.shot(self.random)) for route in routes]


class Outsiders(Lane):
    """Every other lane's routes, with no certificate or with one that gives no right to them."""

    def __init__(self, servers, random, others):
        super().__init__(servers, random)
        issue, self._others = self.keys.issue, others
        (folder := servers.folder / "other-ca").mkdir()
        identities = {
            "another namespace's site": issue(Role.SITE, NOISY[0], "elsewhere"),
            "a site of no job": issue(Role.SITE, "unlisted"),
            "another job's keyholder": issue(Role.KEYHOLDER, "other"),
            "another job's operator": issue(Role.OPERATOR, "other"),
            "expired certificate": issue(Role.SITE, NOISY[0], now=utc_now() - timedelta(days=9)),
            "another CA": Credentials(Keys(folder).issue(Role.SITE, NOISY[0]).path, self.keys.trust),
        }
        self._callers = {
            server: {name: self.caller(server.port, each) for name, each in identities.items()}
            | {"no certificate": self.caller(server.port, identities["another CA"], shows_certificate=False)}
            for server in servers.started
        }

    async def batches(self):
        random = self.random
        while True:
            batch = []
            for server, route in random.choices(
                [each for lane in self._others for each in lane.routes], k=12
            ):
                [(who, caller)] = random.choices(list(self._callers[server].items()), [4, 4, 4, 4, 1, 1, 6])
                shot = (
                    replace(route, spoil=None).shot(random) if random.random() < 0.5 else route.unchanged("")
                )
                batch.append((caller, shot if shot.fault == "HTTP" else replace(shot, fault=who)))
            yield batch


class Registrar(Lane):
    """In this process, before a stand-in for the API server, and without its own rate limit."""

    async def batches(self):
        random, cluster = self.random, Cluster()
        self.servers.callback(cluster.close)
        self.servers.enter_context(patch("reminder_operator.registrar.app.BURST", 10**9))
        await self.servers.enter_async_context(cluster.operator())
        token, home = await cluster.invite(), SiteHome(self.servers.folder / "enrolled")
        await home.enrol(token)
        site = Credentials(home.identity_file, Trust(token.authority.encode()))
        port = int(cluster.endpoint.partition(":")[2])
        callers = [self.caller(port, site, shows_certificate=shows) for shows in (True, False)]
        asked = signing_request(ec.generate_private_key(ec.SECP256R1()))

        def spoiled(random):
            entry = random.choice([None, token.entry])
            if random.random() < 0.5:
                return Application.model_construct(
                    signing_request=damaged(random, asked), entry=entry
                ).to_bytes()
            return damaged_json(random, Application(signing_request=asked, entry=token.entry).to_bytes())

        routes = [Route("POST", "/v1/certificates", b"{}", spoiled), Route("GET", "/v1/jobs")]
        while True:
            chosen = zip(
                random.choices(callers, [3, 1], k=6), random.choices(routes, [9, 1], k=6), strict=True
            )
            yield [(caller, route.shot(random)) for caller, route in chosen]


class Scrapers(Lane):
    async def batches(self):
        callers = [self.caller(server.metrics, None) for server in self.servers.started]
        route = Route("GET", "/metrics?name[]=up")
        while True:
            yield [(caller, metrics_shot(route, self.random)) for caller in callers]


def metrics_shot(route, random):
    """Mostly bad HTTP, as it has no body to spoil."""
    shots = [route.shot(random) for _ in range(10)]
    return next((shot for shot in shots if shot.fault == "HTTP"), shots[0])
