"""python -m reminder_operator SETTINGS"""

import asyncio
import logging
import sys
from pathlib import Path

import kopf
from kubernetes.aio.client import ApiClient
from kubernetes.aio.config import load_incluster_config

from reminder_operator.authority import load_authority
from reminder_operator.cluster import ApiError, Cluster
from reminder_operator.controller import Controller
from reminder_operator.handlers import kopf_registry, kopf_settings
from reminder_operator.metrics import serve_metrics
from reminder_operator.reconcilers.context import Context
from reminder_operator.registrar.app import serve_registrar
from reminder_operator.settings import OperatorSettings
from reminder_runtime.errors import InputError
from reminder_runtime.logs import log_as_json
from reminder_runtime.protocol.settings import Listener


async def main(settings: OperatorSettings) -> None:
    load_incluster_config()
    async with ApiClient() as client:
        cluster = Cluster(client)
        context = Context(settings, cluster, await load_authority(cluster, settings))
        controller = Controller(context)
        await controller.resync()
        serve_metrics(context)
        async with asyncio.TaskGroup() as tasks:
            working = [tasks.create_task(controller.run())]
            if remote := settings.remote_sites:
                working.append(tasks.create_task(serve_registrar(context, Listener(port=remote.port))))
            await kopf.operator(
                registry=kopf_registry(context.cache, controller),
                settings=kopf_settings(),
                standalone=True,
                clusterwide=settings.watch_namespace is None,
                namespaces=[settings.watch_namespace] if settings.watch_namespace else [],
                liveness_endpoint=f"http://0.0.0.0:{settings.health_port}/healthz",
            )
            for task in working:
                task.cancel()


if __name__ == "__main__":
    log_as_json()
    for chatty in ("kopf.objects", "kopf.activities", "aiohttp.access"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    try:
        asyncio.run(main(OperatorSettings.model_validate_json(Path(sys.argv[1]).read_bytes())))
    except (InputError, ApiError) as error:
        sys.exit(f"error: {error}")
