"""FLARE's components: the trainer, and a store for a model of many NumPy arrays."""

import os
from pathlib import Path

import numpy as np
import trainer
from nvflare.apis.dxo import DXO, DataKind, MetaKey, from_shareable
from nvflare.apis.executor import Executor
from nvflare.apis.fl_context import FLContext
from nvflare.apis.shareable import Shareable
from nvflare.apis.signal import Signal
from nvflare.app_common.abstract.model import ModelLearnable, ModelLearnableKey, make_model_learnable
from nvflare.app_common.abstract.model_persistor import ModelPersistor


class Noise(Executor):
    """An Executor is called at once, where a script of the Client API is polled twice a second."""

    def execute(
        self, task_name: str, shareable: Shareable, fl_ctx: FLContext, abort_signal: Signal
    ) -> Shareable:
        received = from_shareable(shareable).data
        tensors = {name: np.require(received[name], np.float32, "CW") for name in sorted(received)}
        trainer.train(tensors.values())
        return DXO(DataKind.WEIGHTS, tensors, {MetaKey.NUM_STEPS_CURRENT_ROUND: 1}).to_shareable()


class Arrays(ModelPersistor):
    """FLARE's own NumPy store holds one array. This one saves each array as that one does."""

    def load_model(self, fl_ctx: FLContext) -> ModelLearnable:
        return make_model_learnable(dict(np.load(os.environ["SPEED_MODEL"])), {})

    def save_model(self, model: ModelLearnable, fl_ctx: FLContext) -> None:
        with Path(os.environ["SPEED_MODEL"]).with_name("checkpoint").open("wb") as file:
            for tensor in model[ModelLearnableKey.WEIGHTS].values():
                np.save(file, tensor)
