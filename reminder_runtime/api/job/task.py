"""What a job trains."""

from pydantic import Field

from reminder_runtime.api.base import Model, Text
from reminder_runtime.api.params import Params
from reminder_runtime.api.placement import ConfigMapSource
from reminder_runtime.api.rules import exactly_one, rule
from reminder_runtime.api.table import TableTask


class PythonTask(Model):
    entrypoint: Text = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_.]*:[A-Za-z_][A-Za-z0-9_]*$")
    """`module:Class`, a subclass of reminder_runtime.Task."""
    params: Params = Field(default={})
    """Handed to the task as `self.params`: at most 6 levels, and 128 KiB as JSON."""
    config_map: ConfigMapSource | None = None
    """On a cluster, a ConfigMap that holds the module, unless the job's image does."""

    # kubectl renames such a key, and the task would silently miss its setting.
    @rule(
        "!dyn(self).params[?'true'].hasValue() && !dyn(self).params[?'false'].hasValue()",
        "params cannot have a key true or false; put a key such as y, n, on or off in quotes",
    )
    def _no_key_was_renamed(self) -> bool:
        return self.params.keys().isdisjoint({"true", "false"})


class TaskChoice(Model):
    table: TableTask | None = None
    """Predict one column of a table from the others."""
    python: PythonTask | None = None
    """Train your own PyTorch model."""

    _one_task = exactly_one("table", "python")

    @property
    def is_glore(self) -> bool:
        return self.table is not None and self.table.model == "glore"
