"""The `python` task: a user's own PyTorch model. Importing this package does not import torch."""

from importlib.util import find_spec
from pathlib import Path

from reminder_runtime.api.dataset import Dataset
from reminder_runtime.api.job import JobSpec
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.interface import JobTask, SiteTask


def job_task(spec: JobSpec) -> JobTask:
    require_torch()
    from reminder_runtime.tasks.python.job import PythonJob

    return PythonJob(spec)


def site_task(spec: JobSpec, dataset: Dataset) -> SiteTask:
    if dataset.path is None:
        raise InputError(
            f"Dataset {dataset.name} is a sample, but a python task needs a path to hand to its dataset(). "
            "Give the dataset a `path`, or use a table task."
        )
    try:
        Path(dataset.path).stat()
    except OSError as error:
        raise InputError(
            f"Cannot read {dataset.path}: {error.strerror}. Check the dataset's path and volume."
        ) from None
    require_torch()
    from reminder_runtime.tasks.python.site import PythonSite

    return PythonSite(spec, dataset.path)


def require_torch() -> None:
    if find_spec("torch") is None:
        raise InputError("A python task needs PyTorch. Install it with: pip install torch")
