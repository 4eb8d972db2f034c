"""The two definitions: names, columns, and what cannot change."""

from typing import Any

import yaml
from pydantic.alias_generators import to_camel

from reminder_operator.crds.schema import RULES, Schema, structural_schema
from reminder_runtime.api.base import GROUP, VERSION, Resource
from reminder_runtime.api.edge_client import EdgeClient
from reminder_runtime.api.job import FROZEN_FIELDS, FROZEN_SETTINGS, FederatedJob
from reminder_runtime.api.rules import keyed_list
from reminder_runtime.api.status import Conditioned, EdgeClientStatus, FederatedJobStatus

FOLDERS = ("crds", "charts/reminder/files/crds")
_HEADER = "# Generated from reminder_runtime/api by `python -m reminder_operator.crds`. Do not edit.\n"


def _column(name: str, type: str, path: str, *, wide: bool = False) -> dict[str, Any]:
    return {"name": name, "type": type, "jsonPath": path} | ({"priority": 1} if wide else {})


_AGE = _column("Age", "date", ".metadata.creationTimestamp")
_JOB_COLUMNS = [
    _column("Phase", "string", ".status.phase"),
    _column("Round", "integer", ".status.round"),
    _column("Clients", "string", ".status.clients"),
    _column("Metric", "string", ".status.metric"),
    _column("Epsilon", "number", ".status.epsilon"),
    _AGE,
    _column("Message", "string", ".status.message", wide=True),
]
_SITE_COLUMNS = [
    _column("Ready", "string", '.status.conditions[?(@.type=="Ready")].status'),
    _column("Pool", "string", ".spec.placement.nodePool"),
    _column("Key age", "date", ".status.keyIssuedAt"),
    _column("Spend", "number", ".status.epsilon"),
    _AGE,
    _column("Message", "string", '.status.conditions[?(@.type=="Ready")].message', wide=True),
]
_UNCHANGED = {field: f"self.spec.{field} == oldSelf.spec.{field}" for field in FROZEN_FIELDS} | {
    f"{parent}.{to_camel(field)}": " == ".join(
        # In lists, because the API server prices a comparison of untyped values as endless.
        f"[dyn({of}.spec.{parent}).?{to_camel(field)}]"
        for of in ("self", "oldSelf")
    )
    for parent, _, field in (path.rpartition(".") for path in FROZEN_SETTINGS)
}
_FROZEN_ONCE_STARTED = [
    {
        "rule": f"!oldSelf.?status.?resultsClaim.hasValue() || {unchanged}",
        "message": f"{field} cannot change once the job has started; create a new job instead",
        "fieldPath": f".spec.{field}",
        "reason": "FieldValueForbidden",
    }
    for field, unchanged in _UNCHANGED.items()
]


def definitions() -> list[dict[str, Any]]:
    job = _schema(FederatedJob, FederatedJobStatus) | {RULES: _FROZEN_ONCE_STARTED}
    site = _schema(EdgeClient, EdgeClientStatus)
    return [
        _definition("FederatedJob", "fjob", job, _JOB_COLUMNS),
        _definition("EdgeClient", "edge", site, _SITE_COLUMNS),
    ]


def files() -> dict[str, str]:
    """What each of FOLDERS holds, by file name."""
    return {
        f"{crd['spec']['names']['plural']}.yaml": _HEADER
        + yaml.dump(crd, Dumper=_Dumper, sort_keys=False, width=110)
        for crd in definitions()
    }


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _schema(kind: type[Resource], status: type[Conditioned]) -> Schema:
    schema = structural_schema(kind)
    fields = schema["properties"]
    # The API server owns the rest of the metadata, and lets a schema restrict only the name.
    name = {key: fields["metadata"]["properties"]["name"][key] for key in ("type", "pattern", "maxLength")}
    fields["metadata"] = {"type": "object", "properties": {"name": name}}
    fields["status"] = structural_schema(status) | {"description": "What the operator has observed."}
    fields["status"]["properties"]["conditions"] |= keyed_list("type")
    return schema | {"required": ["spec"]}


def _definition(kind: str, short_name: str, schema: Schema, columns: list[dict[str, Any]]) -> dict[str, Any]:
    singular = kind.lower()
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{singular}s.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "listKind": f"{kind}List",
                "singular": singular,
                "plural": f"{singular}s",
                "shortNames": [short_name],
                "categories": ["reminder"],
            },
            "versions": [
                {
                    "name": VERSION,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }
