"""What each kind of compression needs of the rest of a job."""

from typing import Final

from reminder_runtime.api.compression import SUMMABLE
from reminder_runtime.api.job.fields import JobFields
from reminder_runtime.api.job.rules.cel import ENCRYPTION, MODEL, NOISED_BY, RULE
from reminder_runtime.api.rules import rule

_KEEP_COORDINATES: Final = ["none", "subset"]
_BY_COORDINATE: Final = ["median", "trimmedMean", "reminder"]
_KIND: Final = "self.?training.?compression.?kind.orValue('none')"


class CompressionRules(JobFields):
    @rule(
        f"{_KIND} in {SUMMABLE} || {ENCRYPTION} == 'none'",
        "topK, qsgd, ternary and sign cannot be summed under encryption; use mask, lowRank or subset",
    )
    def _compression_can_be_summed(self) -> bool:
        return self.training.compression.kind in SUMMABLE or self.privacy.encryption == "none"

    @rule(
        f"{MODEL} != 'glore'"
        f" || ({_KIND} == 'none' && self.?training.?compression.?download.orValue('full') == 'full')",
        "model: glore needs exact sums and coefficients; remove training.compression, or use model: linear",
    )
    def _compression_leaves_glore_exact(self) -> bool:
        compression = self.training.compression
        return not self.task.is_glore or (compression.kind, compression.download) == ("none", "full")

    @rule(
        f"{_KIND} == 'none' || {NOISED_BY} == 'client'",
        "a compressed update can exceed the clip that the keyholder's noise covers; use noisedBy: client",
    )
    def _compression_follows_the_noise(self) -> bool:
        return self.training.compression.kind == "none" or self.privacy.differential.noised_by == "client"

    @rule(
        f"{_KIND} in {_KEEP_COORDINATES} || {RULE} != 'misconduct'",
        "misconduct follows each coefficient over the rounds, which compression blurs; use auto or subset",
    )
    def _compression_can_be_followed(self) -> bool:
        return self.training.compression.kind in _KEEP_COORDINATES or self.defense.rule != "misconduct"

    @rule(
        f"{_KIND} != 'mask' || dyn(self).?training.?server.?name.orValue('sgd') == 'sgd'",
        "mask delays each coordinate, which makes any server but sgd overshoot; use kind: lowRank",
    )
    def _compression_is_prompt_enough(self) -> bool:
        return self.training.compression.kind != "mask" or self.training.server.name == "sgd"

    @rule(
        f"{_KIND} != 'topK' || !({RULE} in {_BY_COORDINATE})",
        "this rule takes each coordinate's middle value, which topK makes zero; use auto, or kind: mask",
    )
    def _compression_has_a_middle(self) -> bool:
        return self.training.compression.kind != "topK" or self.defense.rule not in _BY_COORDINATE
