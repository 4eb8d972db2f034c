"""A model's JSON Schema, in the structural form that the API server takes."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from reminder_operator.crds.docstrings import docstrings
from reminder_runtime.api.base import TEXT_OR_NUMBER
from reminder_runtime.api.rules import rules_of

Schema = dict[str, Any]

RULES = "x-kubernetes-validations"
_FREE_FORM = {"x-kubernetes-preserve-unknown-fields": True}
# A structural schema has no union of string and number, and CEL cannot run on an untyped value.
# So the second branch rules out the other types, and the first lends the refusal its wording.
_TEXT_OR_NUMBER = _FREE_FORM | {
    "anyOf": [
        {"enum": ["text or a number; put y, n, yes, no, on, off, true and false in quotes"]},
        {"not": {"enum": [True, False]}},
    ],
    "minItems": 1,
    "maxItems": 0,
    "minProperties": 1,
    "maxProperties": 0,
}


class _WithRules(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        rules = [{"rule": rule.cel, "message": rule.message} for rule in rules_of(schema["cls"])]
        node = super().model_schema(schema)
        for name, text in docstrings(schema["cls"]).items():
            node["properties"][name]["description"] = text
        return node | ({RULES: rules} if rules else {})


def structural_schema(model: type[BaseModel]) -> Schema:
    schema = model.model_json_schema(schema_generator=_WithRules)
    return _structural(schema, schema.pop("$defs", {}))


def _structural(source: Schema, definitions: dict[str, Schema]) -> Schema:
    node = _inlined(source, definitions)
    node.pop("title", None)
    if "description" in node:
        node["description"] = " ".join(node["description"].split())
    if (default := node.pop("default", None)) is not None:
        node["default"] = _without_nulls(default)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if flag in node:
            node |= {bound: node[flag], flag: True}
    if node.get("type") == TEXT_OR_NUMBER["type"]:
        del node["type"]
        node |= _TEXT_OR_NUMBER
    if "properties" in node:
        node["properties"] = {
            name: _structural(field, definitions) for name, field in node["properties"].items()
        }
    if "items" in node:
        node["items"] = _structural(node["items"], definitions)
    # Without additionalProperties an object is closed: kubectl refuses unknown fields.
    if isinstance(values := node.pop("additionalProperties", None), dict):
        inner = _structural(values, definitions)
        node |= {"additionalProperties": inner} if inner else _FREE_FORM
    return node


def _inlined(source: Schema, definitions: dict[str, Schema]) -> Schema:
    node = dict(source)
    if "anyOf" in node:
        # The only union is `X | None`, and the API server treats null as left out.
        [given] = [option for option in node.pop("anyOf") if option != {"type": "null"}]
        node = given | node
    if "$ref" in node:
        node = definitions[node.pop("$ref").removeprefix("#/$defs/")] | node
    return node


def _without_nulls(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return value
