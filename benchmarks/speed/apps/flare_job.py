"""Write a job from FLARE's own recipe, and tune it: python -m flare_job FOLDER SYSTEM MODEL PARAMETERS"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.05


def export(folder: Path, system: str, model: str, parameters: int) -> None:
    settings = {
        "name": "speed",
        "min_clients": int(os.environ["SPEED_SITES"]),
        "num_rounds": int(os.environ["SPEED_ROUNDS"]),
        "train_script": str(Path(__file__).with_name("trainer.py")),
    }
    if system == "flare-ckks":
        from nvflare.app_opt.pt.recipes.fedavg_he import FedAvgRecipeWithHE

        network = {"class_path": "networks.Flat", "args": {"parameters": parameters}}
        if model == "resnet18":
            network = {"class_path": "networks.ResNet18", "args": {}}
        recipe = FedAvgRecipeWithHE(model=network, server_memory_gc_rounds=0, **settings)
    else:
        from nvflare.app_common.np.recipes.fedavg import NumpyFedAvgRecipe

        recipe = NumpyFedAvgRecipe(model=[0.0], **settings)
    recipe.export(str(folder))


@contextmanager
def editing(path: Path) -> Iterator[dict]:
    document = json.loads(path.read_text())
    yield document
    path.write_text(json.dumps(document))


def tune(config: Path) -> None:
    with editing(config / "config_fed_server.json") as server:
        server.setdefault("server", {})["task_request_interval"] = _POLL_SECONDS
        server["workflows"][0]["args"]["task_check_period"] = _POLL_SECONDS
        for component in server["components"]:
            if component["path"].endswith("NPModelPersistor"):
                component.update(path="flare_parts.Arrays", args={})
    with editing(config / "config_fed_client.json") as client:
        client["default_task_fetch_interval"] = _POLL_SECONDS
        client["executors"] = [{"tasks": ["train"], "executor": {"path": "flare_parts.Noise", "args": {}}}]


if __name__ == "__main__":
    folder, system, model, parameters = sys.argv[1:]
    export(Path(folder), system, model, int(parameters))
    tune(Path(folder, "speed", "app", "config"))
