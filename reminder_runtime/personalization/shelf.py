"""The folder in which a site keeps its models of one job, and their exact scores."""

import logging
import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Final, Literal

import numpy as np

from reminder_runtime.api.base import Model
from reminder_runtime.personalization.versions import Version
from reminder_runtime.privacy.gaussian import ExactRelease
from reminder_runtime.storage import write_atomically
from reminder_runtime.tasks.evaluation import measure, metrics
from reminder_runtime.tasks.interface import Learner, Savable
from reminder_runtime.vectors import Indices, norm

MODELS_FOLDER: Final = "models"
SCORES_FILE: Final = "scores.json"

log = logging.getLogger(__name__)


class Scores(Model):
    format_version: Literal[1] = 1
    held_out_rows: int
    models: dict[Version, dict[str, float]]
    """Each model's metrics on those rows."""
    failure: str | None
    """Why a model that the job asks for is missing."""


class _DivergedError(Exception):
    pass


def shelve(folder: Path, versions: Iterator[tuple[Version, Learner]], held_out: Indices) -> None:
    """Replace any earlier models. A failure may tell of the data, so it is noted here and never raised."""
    shutil.rmtree(folder, ignore_errors=True)
    models, failure = dict[Version, dict[str, float]](), None
    try:
        for version, learner in versions:
            if not isinstance(learner, Savable):
                return
            if not math.isfinite(norm(learner.weights().parameters)):
                raise _DivergedError(f"The {version} model has NaN or infinity. Lower its learningRate.")
            for name, content in learner.files().items():
                write_atomically(folder / version / name, content)
            models[version] = _exact_metrics(learner, held_out)
    except Exception as error:
        log.exception("Could not make all of this site's own models.")
        failure = str(error)
    scores = Scores(held_out_rows=len(held_out), models=models, failure=failure)
    write_atomically(folder / SCORES_FILE, scores.model_dump_json(indent=2).encode() + b"\n")
    log.info("This site's models are in %s", folder)


def _exact_metrics(learner: Learner, rows: Indices) -> dict[str, float]:
    if not len(rows):
        return {}
    found = metrics([measure(learner.predict(rows), ExactRelease(), np.inf)])
    return {name: estimate.value for name, estimate in found.items()}
