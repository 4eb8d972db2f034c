"""What rules a job out before any site is asked, and so before any privacy budget is spent."""

from reminder_runtime.api.job import JobSpec
from reminder_runtime.compression.receiver import Receiver
from reminder_runtime.crypto.schemes import reveals_projection
from reminder_runtime.crypto.schemes.masking.layout import require_maskable
from reminder_runtime.tasks.interface import JobTask
from reminder_runtime.tasks.weights import Weights


def require_fitting_scheme(spec: JobSpec, task: JobTask) -> None:
    """Raise InputError if the updates are too short for a scheme whose projection the keyholder knows.

    The API allows such a scheme only for a task whose plan needs no survey.
    """
    if not reveals_projection(spec.privacy.encryption):
        return
    plan = task.plan([])
    weights = task.initial_weights(plan)
    size = task.stepper(plan, weights).size
    # lowRank takes a matrix's two sides in turn.
    for round in (1, 2)[: spec.training.rounds]:
        receiver = Receiver(spec.training.compression, task.shapes(plan), weights, size, round, {})
        require_enough_parameters(spec, weights, receiver)
        require_maskable(receiver.size)


def require_enough_parameters(spec: JobSpec, weights: Weights, receiver: Receiver) -> None:
    """Buffers hide nothing: many are constant, and under differential privacy all are sent as zeros."""
    if reveals_projection(spec.privacy.encryption):
        require_maskable(receiver.size - (weights.size - len(weights.parameters)))
