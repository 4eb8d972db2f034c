"""Where each tensor of a model lies in the flat vectors that the round knows."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Final, Literal, Self

import numpy as np
import safetensors.torch
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from reminder_runtime.errors import InputError
from reminder_runtime.tasks.local_names import local_names
from reminder_runtime.tasks.python.user_code import Builder, calling
from reminder_runtime.tasks.weights import Weights
from reminder_runtime.vectors import Vector

Role = Literal["parameter", "buffer", "variance", "fixed"]
State = dict[str, Tensor]

MODEL_FILE: Final = "model.safetensors"


class Entry(BaseModel, frozen=True):
    names: tuple[str, ...]
    """Its keys in the state dict. Tied weights have several."""
    shape: tuple[int, ...]
    dtype: str
    role: Role
    local: bool = False
    """It stays at the site, and has no place in the flat vectors."""

    def __str__(self) -> str:
        role = f"local {self.role}" if self.local else self.role
        return f"{' = '.join(self.names)} ({role}, {self.dtype}, shape {list(self.shape)})"


class Layout(BaseModel, frozen=True):
    """This is the python task's plan."""

    version: Literal[1] = 1
    entries: tuple[Entry, ...]

    @classmethod
    def of(cls, model: nn.Module, local_layers: Sequence[str] = ()) -> Self:
        state = state_of(model)
        tied: dict[int, list[str]] = {}
        for name, tensor in state.items():
            _check_tensor(name, tensor)
            tied.setdefault(id(tensor), []).append(name)
        for name, parameter in model.named_parameters():
            if parameter.requires_grad and id(parameter) not in tied:
                raise InputError(f"The model's state_dict() leaves out {name}. Include it, or freeze it.")
        local = local_names(local_layers, state)
        layout = cls(entries=tuple(_entry(names, state[names[0]], local) for names in tied.values()))
        if layout.local and not layout.having("parameter"):
            raise InputError(
                "training.personalization.localLayers leaves nothing to share. Name fewer layers."
            )
        if not layout.having("parameter"):
            raise InputError("The model has nothing to train. Give it a parameter that requires a gradient.")
        return layout

    @property
    def dtype(self) -> torch.dtype:
        """Of the flat vectors."""
        double = any(entry.dtype == "float64" for entry in self.entries if entry.role != "fixed")
        return torch.float64 if double else torch.float32

    def having(self, role: Role) -> list[Entry]:
        """The shared entries of this role."""
        return [entry for entry in self.entries if entry.role == role and not entry.local]

    @property
    def local(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.local]

    def require(self, planned: "Layout") -> None:
        for ours, theirs in zip_longest(self.entries, planned.entries):
            if ours != theirs:
                raise InputError(
                    f"model() here has {ours or 'nothing'} where the job's model has {theirs or 'nothing'}. "
                    "Use the same code everywhere, and let no shape depend on a site's data."
                )

    def pack(self, state: State, fixed: bytes | None = None) -> Weights:
        """A copy of the state. `fixed` saves packing again what cannot have changed."""
        if fixed is None:
            tensors = {entry.names[0]: _copy(state[entry.names[0]]) for entry in self.having("fixed")}
            fixed = safetensors.torch.save(tensors) if tensors else b""
        roles: tuple[Role, ...] = ("parameter", "buffer", "variance")
        parameters, buffers, variances = (self._flatten(state, role) for role in roles)
        return Weights(parameters, buffers, variances, fixed)

    def unpack(self, weights: Weights) -> State:
        """Each entry under its first name. Those that are not fixed are views of `weights`."""
        return {
            **self._views(as_tensor(weights.parameters), "parameter"),
            **self._views(as_tensor(weights.buffers), "buffer"),
            **self._views(as_tensor(weights.variances), "variance"),
            **(safetensors.torch.load(weights.fixed) if weights.fixed else {}),
        }

    def export(self, weights: Weights) -> bytes:
        """A safetensors file of the shared tensors, with the keys and dtypes of the model's state dict."""
        state = self.unpack(weights)
        tensors = {
            name: state[entry.names[0]].to(getattr(torch, entry.dtype), copy=True)
            for entry in self.entries
            if not entry.local
            for name in entry.names
        }
        return safetensors.torch.save(tensors, {"format": "pt"})

    def _views(self, flat: Tensor, role: Role) -> State:
        entries = self.having(role)
        parts = flat.split_with_sizes([math.prod(entry.shape) for entry in entries])
        return {entry.names[0]: part.view(entry.shape) for entry, part in zip(entries, parts, strict=True)}

    def _flatten(self, state: State, role: Role) -> Vector:
        size = sum(math.prod(entry.shape) for entry in self.having(role))
        # NumPy asks for huge pages, which a large model fills several times faster than torch's.
        flat = np.empty(size, f"f{self.dtype.itemsize}")
        for name, view in self._views(torch.from_numpy(flat), role).items():
            view.copy_(state[name].detach())
        return flat


def state_of(model: nn.Module) -> State:
    """The model's live tensors. Ask anew each time: a layer may replace its buffers."""
    with calling("state_dict()"):
        return model.state_dict(keep_vars=True)


def as_file(state: State, method: Builder = "model") -> bytes:
    """`method` builds the model that it loads into."""
    users = Counter(tensor.untyped_storage().data_ptr() for tensor in state.values())
    tensors = {
        name: _copy(tensor)
        if users[tensor.untyped_storage().data_ptr()] > 1
        else tensor.detach().contiguous()
        for name, tensor in state.items()
    }
    return safetensors.torch.save(tensors, {"format": "pt", "method": method})


def as_tensor(vector: Vector) -> Tensor:
    # torch warns of a read-only array, such as one that views a message's bytes.
    return torch.from_numpy(vector if vector.flags.writeable else vector.copy())


def _copy(tensor: Tensor) -> Tensor:
    # safetensors takes neither strided tensors nor ones that share memory.
    return tensor.detach().cpu().clone(memory_format=torch.contiguous_format)


def _is_finite(tensor: Tensor) -> bool:
    """`isfinite` on the whole would take twice its memory."""
    return not tensor.numel() or all(end.isfinite() for end in tensor.detach().aminmax())


def _entry(names: list[str], tensor: Tensor, local: set[str]) -> Entry:
    role: Role
    if not tensor.numel() or not tensor.is_floating_point():
        role = "fixed"
    elif isinstance(tensor, nn.Parameter):
        role = "parameter" if tensor.requires_grad else "fixed"
    elif not _is_finite(tensor):
        # Such as an attention mask of -inf, whose change would be NaN.
        role = "fixed"
    else:
        role = "variance" if names[0].endswith("running_var") else "buffer"
    dtype = str(tensor.dtype).removeprefix("torch.")
    # What never changes holds nothing of a site, and must be the same everywhere.
    is_local = role != "fixed" and not local.isdisjoint(names)
    return Entry(names=tuple(names), shape=tuple(tensor.shape), dtype=dtype, role=role, local=is_local)


def _check_tensor(name: str, tensor: object) -> None:
    if not isinstance(tensor, Tensor):
        problem = "is not a tensor. Keep it in a buffer, or out of the state dict"
    elif nn.parameter.is_lazy(tensor) or tensor.is_meta:
        problem = "has no values yet. Give the layer its sizes, or run a dummy batch through it in model()"
    elif tensor.layout != torch.strided or tensor.is_quantized or tensor.dtype == torch.complex128:
        problem = "is sparse, quantized or complex128. Store it as a dense tensor of real numbers"
    elif tensor.requires_grad and tensor.dtype not in (torch.float32, torch.float64):
        problem = f"is {tensor.dtype}, but only float32 and float64 can be trained. Convert it, or freeze it"
    elif tensor.requires_grad and not _is_finite(tensor):
        problem = "starts with values that are not finite. Initialize it in model()"
    else:
        return
    raise InputError(f"The model's {name} {problem}.")
