"""What the operator knows of the cluster: from watches, from periodic lists, and from its own writes.

Those arrive in any order, so the higher resourceVersion wins. Within one kind they can be compared
as numbers: always so in practice, and promised from Kubernetes 1.35 (KEP-5504).
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from reminder_operator import kinds
from reminder_operator.kinds import Body, Key, Kind
from reminder_operator.resources import Job, Site


def _version(body: Body) -> int:
    return int(body["metadata"]["resourceVersion"])


class Cache:
    def __init__(self, on_change: Callable[[Kind, Body], None]) -> None:
        self._on_change = on_change
        self._objects = defaultdict[Kind, defaultdict[str, dict[str, Body]]](partial(defaultdict, dict))
        self._deleted = defaultdict[Kind, dict[str, int]](dict)
        self._listed = defaultdict[Kind, int](int)
        self._sites: dict[Key, Site] = {}

    def get(self, kind: Kind, key: Key) -> Body | None:
        return self._objects[kind].get(key.namespace, {}).get(key.name)

    def within(self, kind: Kind, namespace: str) -> list[Body]:
        return list(self._objects[kind].get(namespace, {}).values())

    def namespaces(self, kind: Kind) -> list[str]:
        return list(self._objects[kind])

    def job(self, key: Key) -> Job | None:
        body = self.get(kinds.JOB, key)
        return Job(body) if body and _is_living(body) else None

    def site(self, key: Key) -> Site | None:
        """Parsed once per version, since every reconcile of a job reads all its namespace's sites."""
        body = self.get(kinds.SITE, key)
        if body is None or not _is_living(body):
            return None
        if key not in self._sites or self._sites[key].body is not body:
            self._sites[key] = Site(body)
        return self._sites[key]

    def sites(self, namespace: str) -> list[Site]:
        names = sorted(self._objects[kinds.SITE].get(namespace, {}))
        return [site for name in names if (site := self.site(Key(namespace, name)))]

    def observe(self, kind: Kind, body: Body) -> None:
        # What is older than the latest list was either in it, or deleted by then.
        if _version(body) > self._listed[kind]:
            self._keep_if_newer(kind, body)

    def _keep_if_newer(self, kind: Kind, body: Body) -> None:
        key = Key.of(body)
        known = self.get(kind, key)
        newest = max(_version(known) if known else 0, self._deleted[kind].get(body["metadata"]["uid"], 0))
        if _version(body) > newest:
            self._objects[kind][key.namespace][key.name] = body
            self._on_change(kind, body)

    def forget(self, kind: Kind, body: Body) -> None:
        key, uid = Key.of(body), body["metadata"]["uid"]
        self._deleted[kind][uid] = _version(body)
        if (known := self.get(kind, key)) and known["metadata"]["uid"] == uid:
            del self._objects[kind][key.namespace][key.name]
            if kind == kinds.SITE:
                self._sites.pop(key, None)
            self._on_change(kind, known)

    def replace(self, kind: Kind, listed: list[Body], version: int) -> None:
        """Take in a full list. It also shows deletions that happened while a watch was broken."""
        uids = {body["metadata"]["uid"] for body in listed}
        # A cluster that is restored from a snapshot counts from there again, and all that we know is void.
        is_restored = version < self._listed[kind]
        for namespace in list(self._objects[kind]):
            for body in self.within(kind, namespace):
                if is_restored or (body["metadata"]["uid"] not in uids and _version(body) <= version):
                    self.forget(kind, body)
        deleted = {} if is_restored else self._deleted[kind]
        self._deleted[kind] = {uid: at for uid, at in deleted.items() if at > version}
        self._listed[kind] = version
        for body in listed:
            self._keep_if_newer(kind, body)


def _is_living(body: Body) -> bool:
    return "deletionTimestamp" not in body["metadata"]
