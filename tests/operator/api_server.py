"""A stand-in for the API server on loopback, for the faults that a real one cannot be told to make."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer
from kubernetes.aio.client import ApiClient, Configuration

from reminder_operator.cluster import Cluster


def status(code, message="", **headers):
    return web.json_response(
        {"kind": "Status", "code": code, "message": message}, status=code, headers=headers
    )


def page(items, version, following=""):
    return web.json_response(
        {"metadata": {"resourceVersion": str(version), "continue": following}, "items": items}
    )


def events(*pairs):
    return web.Response(
        text="".join(json.dumps({"type": kind, "object": body}) + "\n" for kind, body in pairs)
    )


@asynccontextmanager
async def cluster_at(answer):
    """Gives a Cluster, and the configuration that it was made from."""
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    async with TestServer(app, shutdown_timeout=0) as server:
        configuration = Configuration(host=f"http://127.0.0.1:{server.port}")
        async with ApiClient(configuration) as client:
            yield Cluster(client), configuration
