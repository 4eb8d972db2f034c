"""CEL for the fields that many rules read, each with its default."""

from typing import Final

MODEL: Final = "self.task.?table.?model.orValue('')"
RULE: Final = "self.?defense.?rule.orValue('auto')"
ENCRYPTION: Final = "self.?privacy.?encryption.orValue('ckks')"
MIN_CONTRIBUTORS: Final = "self.?privacy.?minContributors.orValue(3)"
LEVEL: Final = "self.?privacy.?differential.?level.orValue('record')"
NOISED_BY: Final = "self.?privacy.?differential.?noisedBy.orValue('client')"
