"""Sites that stay online and never answer. Each time that one is invited, it costs a whole deadline."""

from collections import Counter
from collections.abc import Collection

from reminder_runtime.keyholder.replies import Replies
from reminder_runtime.protocol.reasons import Finding, Reason, counted

# By deadlines missed in a row: the attempts that a site then sits out. One miss may be bad luck.
_RESTS = (0, 0, 4, 16, 64)


class Truancy:
    def __init__(self) -> None:
        self._misses = Counter[str]()
        self._rests = Counter[str]()

    def resting(self, online: Collection[str], quorum: int) -> dict[str, Finding]:
        """Those to leave out of the next attempt. Nobody is, if the rest would be too few."""
        names = [name for name in online if self._rests[name]]
        return {name: self._finding(name) for name in names} if len(online) - len(names) >= quorum else {}

    def note(self, replies: Replies, timeout: float) -> None:
        self._rests -= Counter(self._rests.keys())
        for name, seconds in replies.seconds.items():
            finding = replies.findings.get(name)
            if name in replies.reports:
                del self._misses[name], self._rests[name]
            elif finding and finding.reason == Reason.NO_ANSWER and seconds >= timeout:
                self._misses[name] += 1
                self._rests[name] = _RESTS[min(self._misses[name], len(_RESTS) - 1)]
        if len(replies.standing) < replies.quorum:
            self._rests.clear()

    def _finding(self, name: str) -> Finding:
        missed, rest = self._misses[name], counted(self._rests[name], "attempt")
        message = f"it missed {missed} deadlines in a row, and is asked again after {rest}"
        return Finding(reason=Reason.NO_ANSWER, message=message)
