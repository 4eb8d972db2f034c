"""The examples' metrics, and how near to pooled training each must come."""

import numpy as np

from reminder_runtime.vectors import Vector

Scores = dict[str, float]

_MOST_POINTS_LOST = 2
_MOST_PERCENT_ADDED = 3


def accuracy(predicted: Vector, actual: Vector) -> Scores:
    return {"accuracy": 100 * float(np.mean(predicted == actual))}


def errors(predicted: Vector, actual: Vector, of: str = "") -> Scores:
    misses = predicted - actual
    return {f"MAE{of}": float(np.abs(misses).mean()), f"RMSE{of}": float(np.sqrt(np.square(misses).mean()))}


def is_error(metric: str) -> bool:
    return metric.startswith(("MAE", "RMSE"))


def gap(metric: str, federated: float, pooled: float) -> str:
    if is_error(metric):
        added = 100 * (federated / pooled - 1)
        return f"{added:+.1f}%, {'met' if added <= _MOST_PERCENT_ADDED else 'MISSED'}"
    return f"{federated - pooled:+.1f}, {'met' if pooled - federated <= _MOST_POINTS_LOST else 'MISSED'}"
