"""What a job's programs would each load for themselves, loaded once before they are forked."""

from contextlib import suppress
from importlib import import_module

from reminder_runtime.api.base import Model
from reminder_runtime.api.job import JobSpec
from reminder_runtime.crypto.schemes import load_scheme
from reminder_runtime.protocol.messages import Message
from reminder_runtime.protocol.settings import ProgramSettings


def load_common(spec: JobSpec) -> None:
    """For every program, the aggregator included."""
    _import("program", "protocol.https.server")
    # FastAPI imports it with the first route.
    import_module("pydantic.v1")
    load_scheme(spec.privacy.encryption)
    # First, so that the models that hold a spec share its schema.
    JobSpec.model_rebuild()
    _build(Message)
    _build(ProgramSettings)


def load_aggregator() -> None:
    _import("aggregator.app", "aggregator.metrics")


def load_task(spec: JobSpec) -> None:
    """For the sites and the keyholder."""
    _import("client.site", "client.worker", "client.metrics", "keyholder.app", "keyholder.metrics")
    if spec.privacy.differential.level != "none":
        import_module("dp_accounting")
    if spec.task.python is None:
        _import("data.sources", "tasks.table.protected", "tasks.table.glore.job")
    else:
        # Without torch, the keyholder says how to install it.
        with suppress(ImportError):
            _import("tasks.python.site", "tasks.python.job")
    _build(Message)


def _import(*modules: str) -> None:
    for module in modules:
        import_module(f"reminder_runtime.{module}")


def _build(kind: type[Model]) -> None:
    """pydantic would build each model at its first use."""
    for model in kind.__subclasses__():
        model.model_rebuild()
        _build(model)
