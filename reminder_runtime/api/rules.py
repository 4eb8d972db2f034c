"""Checks that a schema's bounds cannot express, each stated for Python and for the API server at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, GetCoreSchemaHandler, GetJsonSchemaHandler, model_validator
from pydantic.alias_generators import to_camel
from pydantic.config import JsonDict
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Rule:
    cel: str
    message: str

    @property
    def schema(self) -> JsonDict:
        return {"x-kubernetes-validations": [{"rule": self.cel, "message": self.message}]}


def rule(cel: str, message: str) -> Callable[[Callable[[M], bool]], Any]:
    """Require that a method returns true; `cel` says the same to the API server.

    CEL's type checker cannot see a field that holds a Cell or a Quantity. Write `has(dyn(self).field)`.
    """

    def validator(holds: Callable[[M], bool]) -> Any:
        def check(self: M) -> M:
            if not holds(self):
                raise ValueError(message)
            return self

        vars(check)["rule"] = Rule(cel, message)
        return model_validator(mode="after")(check)

    return validator


def exactly_one(*fields: str) -> Any:
    names = [to_camel(field) for field in fields]
    present = ", ".join(f"has(self.{name})" for name in names)
    return rule(f"[{present}].exists_one(given, given)", f"set exactly one of {', '.join(names)}")(
        lambda model: sum(getattr(model, field) is not None for field in fields) == 1
    )


def only_for(choice: str, default: str, field: str, *owners: str) -> Any:
    """Allow `field` only where the field `choice`, which CEL takes to be `default` if unset, is an owner."""
    name = to_camel(field)
    return rule(
        f"!has(self.{name}) || self.?{choice}.orValue('{default}') in {list(owners)}",
        f"{name} is a setting of {', '.join(owners)}; remove it, or change the {choice}",
    )(lambda model: getattr(model, field) is None or getattr(model, choice) in owners)


def rules_of(model: type[BaseModel]) -> list[Rule]:
    declared = model.__pydantic_decorators__
    checks = {name: validator.func for name, validator in declared.model_validators.items()}
    if plain := [*declared.field_validators, *(name for name in checks if "rule" not in vars(checks[name]))]:
        raise TypeError(f"the API server cannot run {model.__name__}.{plain[0]}; write it with @rule")
    return [vars(check)["rule"] for check in checks.values()]


@dataclass(frozen=True)
class KeyedBy:
    """Annotates a list in which no two items have the same `key`."""

    key: str
    message: str

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(self._check, handler(source))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return handler(schema) | keyed_list(self.key)

    def _check(self, items: list[M]) -> list[M]:
        if len({getattr(item, self.key) for item in items}) < len(items):
            raise ValueError(self.message)
        return items


def keyed_list(key: str) -> JsonSchemaValue:
    return {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": [key]}
