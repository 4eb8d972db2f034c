"""A python task's model, traced by PyTorch's own exporter."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch.utils._pytree import TreeSpec, tree_flatten, tree_map, tree_unflatten

from reminder_runtime.api.job import JobSpec
from reminder_runtime.errors import InputError
from reminder_runtime.tasks.python.layout import MODEL_FILE
from reminder_runtime.tasks.python.records import Records
from reminder_runtime.tasks.python.task import Task
from reminder_runtime.tasks.python.user_code import build_model, load_task

# A batch of one would be taken for a fixed size.
_TRACED_ROWS = 3


class _Flat(torch.nn.Module):
    """Takes the input's tensors as a list. The exporter would take a dict for keyword arguments."""

    def __init__(self, model: torch.nn.Module, structure: TreeSpec) -> None:
        super().__init__()
        self.model = model
        self._structure = structure

    def forward(self, tensors: list[torch.Tensor]) -> Any:
        return self.model(tree_unflatten(tensors, self._structure))


def python_model(directory: Path, spec: JobSpec, data: Path) -> onnx.ModelProto:
    """Only the shapes and types of the data's rows enter the graph."""
    task = load_task(spec)
    model, records = _trained(task, directory / MODEL_FILE), Records(task, str(data))
    precision = next(each.dtype for each in model.parameters() if each.requires_grad)
    inputs = tree_map(
        lambda tensor: tensor.to(precision) if tensor.is_floating_point() else tensor,
        records.batch(np.arange(_TRACED_ROWS) % records.count)[0],
    )
    tensors, structure = tree_flatten(inputs)
    # It warns of each optional package that is absent.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    count, rows = len(tensors), torch.export.Dim("rows")
    try:
        # The exporter warns of its own use of deprecated classes.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            program = torch.onnx.export(
                _Flat(model, structure).eval(),
                (tensors,),
                input_names=["input"] if count == 1 else [f"input_{at}" for at in range(count)],
                output_names=["output"],
                dynamic_shapes=([{0: rows}] * count,),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(
            f"PyTorch cannot export this model: {cause}\n"
            "Let forward() use tensor operations alone, and no `if` on a tensor's value."
        ) from None
    assert program is not None
    exported: onnx.ModelProto = program.model_proto
    for node in exported.graph.node:
        # They quote the source and its paths on this machine.
        del node.metadata_props[:]
    return exported


def _trained(task: Task, path: Path) -> torch.nn.Module:
    try:
        with safe_open(path, "pt") as file:
            is_student = (file.metadata() or {}).get("method") == "student"
        state = safetensors.torch.load_file(path)
    except SafetensorError:
        raise InputError(f"{path} is damaged. Copy it again.") from None
    model = build_model(task, "student" if is_student else "model")
    if state.keys() < model.state_dict().keys():
        raise InputError(
            f"{path} lacks some of the model's layers. If the job has localLayers, only a site holds a whole "
            "model: name jobs/UID/models/final in its folder."
        )
    try:
        model.load_state_dict(state)
    except RuntimeError:
        raise InputError(
            f"{path} does not fit the task's model. Name the manifest that trained it."
        ) from None
    return model
