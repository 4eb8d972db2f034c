"""What both kinds are made of."""

import re
from typing import Annotated, Final, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.config import JsonDict

from reminder_runtime.api.rules import Rule

GROUP: Final = "fl.reminder.dev"
VERSION: Final = "v1alpha1"

_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1}


class Model(BaseModel):
    """Immutable, camelCase on the outside, and closed to unknown fields."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        allow_inf_nan=False,
        defer_build=True,
        extra="forbid",
        frozen=True,
        serialize_by_alias=True,
        validate_by_name=True,
    )


def seconds(duration: str) -> int:
    return sum(int(count) * _UNIT_SECONDS[unit] for count, unit in re.findall(r"(\d+)([hms])", duration))


_NOT_ZERO = Rule("self.matches('[1-9]')", "must be a duration of a second or more, such as 90s, 10m or 1h30m")


def _not_zero(duration: str) -> str:
    if not seconds(duration):
        raise ValueError(_NOT_ZERO.message)
    return duration


DURATION_PATTERN: Final = r"^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$"
NAME_PATTERN: Final = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
LABEL_PATTERN: Final = r"^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$"
LABEL_KEY_PATTERN: Final = (
    r"^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
)

TEXT_OR_NUMBER: Final[JsonDict] = {"type": ["string", "number"]}
NumberAsText = BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)

Duration = Annotated[
    str,
    Field(pattern=DURATION_PATTERN, max_length=24, json_schema_extra=_NOT_ZERO.schema),
    AfterValidator(_not_zero),
]
Name = Annotated[str, Field(pattern=NAME_PATTERN, max_length=63)]
Label = Annotated[str, Field(pattern=LABEL_PATTERN, max_length=63)]
LabelKey = Annotated[str, Field(pattern=LABEL_KEY_PATTERN)]
Text = Annotated[str, Field(max_length=1024)]
Cell = Annotated[str, Field(max_length=1024, json_schema_extra=TEXT_OR_NUMBER), NumberAsText]
"""A column's name or value, which may be written as a number."""


class Metadata(Model):
    name: Name
    """Lower-case letters, digits and hyphens; at most 63."""
    namespace: Name = "default"
    """A job sees only the EdgeClients of its own namespace."""
    labels: dict[LabelKey, Label] = Field(default_factory=dict)
    """What a job's selector matches."""
    annotations: dict[str, str] = Field(default_factory=dict)
    """Free text for people and tools."""


class Resource(Model):
    api_version: Literal["fl.reminder.dev/v1alpha1"]
    """The API group and version."""
    metadata: Metadata
    """The resource's name and labels."""
