"""What every reconcile works with."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from reminder_operator import kinds
from reminder_operator.builders.events import Notice, event
from reminder_operator.cache import Cache
from reminder_operator.cluster import ApiError, Cluster
from reminder_operator.followers import Followers
from reminder_operator.kinds import Body, Key, Kind
from reminder_operator.reconcilers.client_pods import ClientPods
from reminder_operator.resources import Resource
from reminder_operator.settings import OperatorSettings
from reminder_operator.work_queue import WorkQueue
from reminder_runtime.api import labels
from reminder_runtime.api.status import Conditioned, JobSpend
from reminder_runtime.crypto.authority import Authority
from reminder_runtime.crypto.identity import utc_now

log = logging.getLogger(__name__)


class Context:
    def __init__(self, settings: OperatorSettings, cluster: Cluster, authority: Authority) -> None:
        self.settings = settings
        self.cluster = cluster
        self.authority = authority
        self.cache = Cache(self._enqueue_affected)
        self.jobs = WorkQueue("job")
        self.sites = WorkQueue("site")
        self.followers = Followers(authority, self.jobs.add)
        self.client_pods = defaultdict[Key, ClientPods](ClientPods)
        """By running job."""
        self.spends = defaultdict[Key, dict[str, JobSpend]](dict)
        """By site and job UID: what jobs have reported, and the site's status has yet to show."""

    @staticmethod
    def now() -> datetime:
        return utc_now().replace(microsecond=0)

    async def report(
        self, resource: Resource[Any, Any], status: Conditioned, notices: Iterable[Notice]
    ) -> None:
        """Write a status if it changed. It is refused if the resource changed since it was read."""
        if status == resource.status:
            return
        metadata = {
            name: resource.body["metadata"][name] for name in ("namespace", "name", "resourceVersion")
        }
        body = resource.kind.header | {
            "metadata": metadata,
            "status": status.model_dump(mode="json", exclude_none=True),
        }
        self.cache.observe(resource.kind, await self.cluster.apply(resource.kind, body, "status"))
        for notice in notices:
            log.info("%s: %s", notice.reason, notice.message)
            try:
                await self.cluster.create(kinds.EVENT, event(resource, notice, self.now()))
            except ApiError as error:
                log.warning("could not record an Event: %s", error)

    def _enqueue_affected(self, kind: Kind, body: Body) -> None:
        key = Key.of(body)
        if kind == kinds.JOB:
            self.jobs.add(key)
        elif job := body["metadata"].get("labels", {}).get(labels.JOB) if kind in kinds.CHILDREN else None:
            self.jobs.add(Key(key.namespace, job))
        else:
            if kind == kinds.SITE:
                self.sites.add(key)
            for each in self.cache.within(kinds.JOB, key.namespace):
                self.jobs.add(Key.of(each))
