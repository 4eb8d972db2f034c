"""python -m reminder_runtime.aggregator SETTINGS"""

import asyncio
from dataclasses import replace

from reminder_runtime.aggregator.app import build_app
from reminder_runtime.aggregator.metrics import add_traffic
from reminder_runtime.aggregator.service import Aggregator
from reminder_runtime.crypto.identity import Role
from reminder_runtime.program import run_program, serve_metrics
from reminder_runtime.protocol.https.server import serve
from reminder_runtime.protocol.settings import AggregatorSettings


async def main(settings: AggregatorSettings) -> None:
    credentials = settings.credentials()
    keyholder = replace(credentials.principal, role=Role.KEYHOLDER)
    common = settings.uid, keyholder, settings.privacy, credentials.trust, settings.folder
    async with asyncio.TaskGroup() as tasks:
        aggregator: Aggregator
        if settings.peers:
            # A lone aggregator dials nobody, and is spared the HTTP client's memory.
            from reminder_runtime.aggregator.replica import Replica
            from reminder_runtime.aggregator.replica_app import build_replica_app
            from reminder_runtime.protocol.https.replicas import RemoteReplica

            aggregator = Replica(*common, [RemoteReplica(peer, credentials) for peer in settings.peers])
            app = build_replica_app(aggregator, credentials)
            tasks.create_task(aggregator.peers.follow())
        else:
            aggregator = Aggregator(*common)
            app = build_app(aggregator, credentials)
        labels = {"replica": str(settings.replica)} if settings.peers else {}
        serve_metrics(settings, lambda page: add_traffic(page.about(**labels), aggregator))
        for listener in filter(None, (settings.listener, settings.shared)):
            tasks.create_task(serve(app, credentials, listener.listen()))


if __name__ == "__main__":
    run_program(AggregatorSettings, main)
