"""Requests to the API server, in plain JSON."""

import asyncio
import json
from http import HTTPStatus

from kubernetes.aio.client import ApiClient

from reminder_operator.kinds import Body, Key, Kind
from reminder_runtime.api import labels

_TIMEOUT_SECONDS = 30
_PAGE_SIZE = 250
_MOST_TRIES = 10
_APPLY = "application/apply-patch+yaml"
_APPLYING = {"fieldManager": labels.MANAGER, "force": "true"}
# An admission webhook that denies a request and names no status gets 400.
_REFUSALS = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.FORBIDDEN,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_refusal(self) -> bool:
        """By a quota, an admission rule or validation, which takes a person to put right."""
        return self.status in _REFUSALS


class Cluster:
    def __init__(self, client: ApiClient) -> None:
        self._client = client

    async def get(self, kind: Kind, key: Key) -> Body | None:
        return await self._unless_missing("GET", kind.path(*key))

    async def list_all(self, kind: Kind, namespace: str | None, selector: str) -> tuple[list[Body], int]:
        """Every object, and the resourceVersion that the list is true for."""
        items: list[Body] = []
        query = {"labelSelector": selector, "limit": str(_PAGE_SIZE)}
        while True:
            page = await self._request("GET", kind.path(namespace), query)
            items += map(trimmed, page["items"])
            if not page["metadata"].get("continue"):
                return items, int(page["metadata"]["resourceVersion"])
            query["continue"] = page["metadata"]["continue"]

    async def create(self, kind: Kind, body: Body) -> Body:
        return await self._request("POST", kind.path(body["metadata"]["namespace"]), body=body)

    async def apply(self, kind: Kind, body: Body, *subresource: str) -> Body:
        return await self._request("PATCH", kind.path(*Key.of(body), *subresource), _APPLYING, body, _APPLY)

    async def patch(self, kind: Kind, key: Key, changes: Body) -> Body:
        query = {"fieldManager": labels.MANAGER}
        return await self._request("PATCH", kind.path(*key), query, changes, "application/merge-patch+json")

    async def delete(self, kind: Kind, key: Key, uid: str | None = None) -> None:
        """With a UID, a newer object of the same name is spared."""
        options = {"propagationPolicy": "Background", "preconditions": {"uid": uid} if uid else {}}
        await self._unless_missing("DELETE", kind.path(*key), options)

    async def _unless_missing(self, method: str, path: str, body: Body | None = None) -> Body | None:
        try:
            return await self._request(method, path, body=body)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    async def _request(
        self,
        method: str,
        path: str,
        query: dict[str, str] | None = None,
        body: Body | None = None,
        content_type: str = "application/json",
    ) -> Body:
        request = await self._client.param_serialize(
            method,
            path,
            query_params=list((query or {}).items()),
            header_params={"Accept": "application/json", "Content-Type": content_type},
            body=body,
            auth_settings=["BearerToken"],
        )
        for tries_left in reversed(range(_MOST_TRIES)):
            response = await self._client.call_api(*request, _request_timeout=_TIMEOUT_SECONDS)
            content = await response.read()
            # A busy API server turns a request away before it acts on it, so a write can be repeated too.
            if response.status != HTTPStatus.TOO_MANY_REQUESTS or not tries_left:
                break
            await asyncio.sleep(int(response.headers.get("Retry-After", 1)))
        if response.status >= HTTPStatus.BAD_REQUEST:
            message = json.loads(content).get("message") if content.startswith(b"{") else None
            raise ApiError(response.status, message or f"the API server answered {response.status}")
        return trimmed(json.loads(content))


def trimmed(body: Body) -> Body:
    """Without managedFields and most of a pod's spec, which are large and of no use here."""
    metadata = {name: value for name, value in body.get("metadata", {}).items() if name != "managedFields"}
    if "containers" in (spec := body.get("spec", {})):
        containers = [{"name": each["name"], "image": each["image"]} for each in spec["containers"]]
        kept = {name: spec[name] for name in spec.keys() & {"nodeName", "activeDeadlineSeconds"}}
        body = body | {"spec": kept | {"containers": containers}}
    return body | {"metadata": metadata}
