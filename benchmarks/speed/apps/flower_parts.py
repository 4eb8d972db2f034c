"""The trainer and the strategy that Flower uses on each of its runtimes."""

import os

import numpy as np
import trainer
from flwr.client import NumPyClient
from flwr.common import ndarrays_to_parameters
from flwr.server import ServerConfig
from flwr.server.strategy import FedAvg

SITES = int(os.environ["SPEED_SITES"])
CONFIG = ServerConfig(num_rounds=int(os.environ["SPEED_ROUNDS"]))
# SecAgg+ quantizes most finely for a site with as many rows as its default `max_weight`.
_ROWS = 1000


class Noise(NumPyClient):
    def fit(self, parameters: list[np.ndarray], config: dict) -> tuple[list[np.ndarray], int, dict]:
        trainer.train(parameters)
        return parameters, _ROWS, {}


def strategy() -> FedAvg:
    return FedAvg(
        fraction_evaluate=0,
        min_fit_clients=SITES,
        min_available_clients=SITES,
        initial_parameters=ndarrays_to_parameters(list(np.load(os.environ["SPEED_MODEL"]).values())),
    )
