import numpy as np

from reminder_runtime.tasks.interface import Predictions, Tuning
from reminder_runtime.tasks.weights import Weights


class Blank:
    """A site whose gradients are zero, with a clip and a learning rate of 1."""

    rows = 40

    def __init__(self, *_):
        pass

    def record_keys(self):
        return (row.to_bytes(4) for row in range(self.rows))

    def groups(self):
        return None

    def times(self):
        return None

    def answer(self, question, training, release, records):
        noised = release.vector(np.zeros(1), 1, question["share"])
        return {"value": noised.values[0], "deviation": noised.deviation}

    def learner(self, plan):
        return self

    def tuning(self, schedule):
        return Tuning(1.0, 1.0)

    def load(self, weights):
        self.parameters = weights.parameters

    def weights(self):
        return Weights.of(self.parameters.copy())

    def gradient(self, rows, clip):
        return np.zeros(1)

    def descend(self, step):
        self.parameters = self.parameters - step

    def predict(self, rows):
        return Predictions("loss", np.zeros(len(rows)), np.zeros((len(rows), 0)), np.zeros(len(rows)))
