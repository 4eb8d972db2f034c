"""kopf watches, and these handlers only pass on what it sees.

Event handlers keep no state in annotations and add no finalizers, so nothing is written while
nothing changes, and deletion never waits for the operator.
"""

import logging
from typing import Any

import kopf
from kubernetes.aio.client import Configuration

from reminder_operator import kinds
from reminder_operator.cache import Cache
from reminder_operator.cluster import trimmed
from reminder_operator.controller import Controller, selector
from reminder_operator.kinds import Kind


def kopf_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    # A watch can die without a word, so each is ended and opened anew before long.
    # After a 410 kopf lists again, but tells of no deletion that it missed. `Controller.resync` does.
    settings.watching.server_timeout = 300
    settings.watching.client_timeout = 330
    settings.watching.connect_timeout = 30
    settings.watching.chunk_size = 250
    for kind in kinds.CHILDREN:
        settings.watching.label_selectors[kind.group, kind.version, kind.plural] = selector(kind)
    return settings


def kopf_registry(cache: Cache, controller: Controller) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()
    logging.getLogger("kopf.objects").addFilter(_without_settings)

    def watch(kind: Kind) -> None:
        @kopf.on.event(kind.group, kind.version, kind.plural, id=kind.plural, registry=registry)
        async def seen(event: kopf.RawEvent, **_: Any) -> None:
            (cache.forget if event["type"] == "DELETED" else cache.observe)(
                kind, trimmed(dict(event["object"]))
            )

    for kind in kinds.WATCHED:
        watch(kind)

    @kopf.on.login(registry=registry)
    async def login(**_: Any) -> kopf.ConnectionInfo:
        """Called again whenever the token is refused. The client library reads each new one."""
        # kopf's own login dials kubernetes.default.svc, which needs DNS and may not be in the certificate.
        own = Configuration.get_default()
        scheme, _space, token = (await own.get_api_key_with_prefix("BearerToken") or "").partition(" ")
        return kopf.ConnectionInfo(server=own.host, ca_path=own.ssl_ca_cert, scheme=scheme, token=token)

    @kopf.on.probe(registry=registry)
    async def in_touch(**_: Any) -> bool:
        if not controller.is_in_touch:
            raise kopf.PermanentError("the API server is out of reach")
        return True

    return registry


def _without_settings(record: logging.LogRecord) -> bool:
    """kopf attaches them to what it logs of an object, and JSON cannot hold them."""
    vars(record).pop("settings", None)
    return True
