"""Sites that the model was trained without: newcomers, and those back from a long absence.

The others' updates shrink as the model fits their rows. A stranger's is as large as at the start.
"""

from dataclasses import dataclass
from statistics import median_low

from reminder_runtime.defense.auto.recall import recall
from reminder_runtime.memories import Memory
from reminder_runtime.vectors import Indices, Mask, Vector

# Over the time that the round's median site was away, since sampled sites are all away by turns.
_LONG_ABSENCE = 2.0


@dataclass(frozen=True)
class Strangers:
    present: Mask
    """Which of this round's sites are strangers."""
    _ids: Indices
    _flags: Vector
    _last_seen: Vector

    @classmethod
    def of(cls, ids: Indices, memory: Memory) -> "Strangers":
        flags, last_seen = recall(memory, "strangers", ids), recall(memory, "last_seen", ids)
        now = last_seen.max() + 1
        away = now - last_seen[ids]
        # Of the known sites alone, or many newcomers at once would make their absence look usual.
        usual = median_low(away[away < now].tolist() or [now])
        last_seen[ids] = now
        return cls((flags[ids] > 0) | (away > _LONG_ABSENCE * usual), ids, flags, last_seen)

    def remembered(self, staying: Mask) -> Memory:
        """The others count as ordinary sites from now on."""
        flags = self._flags.copy()
        flags[self._ids] = self.present & staying
        return {"strangers": flags, "last_seen": self._last_seen}
