"""FederatedJob: what to train, on whose data, and under which protections."""

from reminder_runtime.api.clients import MAX_SITES
from reminder_runtime.api.job.privacy import Differential, Privacy
from reminder_runtime.api.job.spec import FROZEN_FIELDS, FROZEN_SETTINGS, FederatedJob, JobSpec
from reminder_runtime.api.job.task import PythonTask
from reminder_runtime.api.job.training import Split, Training

__all__ = [
    "FROZEN_FIELDS",
    "FROZEN_SETTINGS",
    "MAX_SITES",
    "Differential",
    "FederatedJob",
    "JobSpec",
    "Privacy",
    "PythonTask",
    "Split",
    "Training",
]
