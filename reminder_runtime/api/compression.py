"""How a job makes its updates and its model smaller on the wire."""

from functools import partial
from typing import Final, Literal

from pydantic import Field

from reminder_runtime.api.base import Model, Text
from reminder_runtime.api.rules import only_for, rule

SUMMABLE: Final = ["none", "mask", "lowRank", "subset"]


_only_for = partial(only_for, "kind", "none")


class Compression(Model):
    kind: Literal["none", "mask", "lowRank", "subset", "topK", "qsgd", "ternary", "sign"] = "none"
    """How updates are made smaller. mask, lowRank and subset also work under encryption."""
    ratio: float | None = Field(default=None, gt=0, le=1)
    """For mask and topK, the share of the parameters that a site sends in a round. By default 0.1."""
    rank: int | None = Field(default=None, ge=1, le=1024)
    """For lowRank, the rank of each matrix's update. By default 8."""
    bits: int | None = Field(default=None, ge=2, le=8)
    """For qsgd, the bits of one value. By default 4."""
    tensors: list[Text] | None = Field(default=None, min_length=1, max_length=64)
    """For subset, the tensors that are trained: names in the state dict, in which * matches any text."""
    error_feedback: bool = True
    """Each site keeps what compression left out, and adds it to its next update."""
    download: Literal["full", "half"] = "full"
    """The precision of the global model's parameters. half takes two bytes each."""

    _ratio_fits = _only_for("ratio", "mask", "topK")
    _rank_fits = _only_for("rank", "lowRank")
    _bits_fit = _only_for("bits", "qsgd")
    _tensors_fit = _only_for("tensors", "subset")

    @rule("has(self.tensors) || self.?kind.orValue('none') != 'subset'", "subset needs tensors; name some")
    def _subset_is_named(self) -> bool:
        return self.tensors is not None or self.kind != "subset"
