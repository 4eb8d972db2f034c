"""Why something was refused, left out or held up. docs/troubleshooting.md gives each one's remedy."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator

from reminder_runtime.api.base import Model

_MESSAGE_LIMIT = 1000
_NAMES_SHOWN = 5


class Reason(StrEnum):
    # From the aggregator, about a request or an upload.
    UNAUTHORIZED = "Unauthorized"
    STALE = "Stale"
    BAD_SIGNATURE = "BadSignature"
    REPLAYED = "Replayed"
    OVERSIZED = "Oversized"
    TRUNCATED = "Truncated"
    MALFORMED = "Malformed"
    NO_ANSWER = "NoAnswer"
    # From a site, about itself.
    REFUSED = "Refused"
    BAD_INPUT = "BadInput"
    TASK_FAILED = "TaskFailed"
    NOT_FINITE = "NotFinite"
    BUDGET_EXHAUSTED = "BudgetExhausted"
    OUT_OF_RANGE = "OutOfRange"
    # From any program, about itself.
    DISK_FULL = "DiskFull"
    # From the survey, about a site's data.
    LOW_QUALITY = "LowQuality"
    # From the defence, about an update.
    TOO_LARGE = "TooLarge"
    LARGE_AND_ALIGNED = "LargeAndAligned"
    HIGH_LOSS = "HighLoss"
    MINORITY_CLUSTER = "MinorityCluster"
    OPPOSED = "Opposed"
    COPIED_OR_EMPTY = "CopiedOrEmpty"
    TURNED = "Turned"
    PERFORMS_WORSE = "PerformsWorse"
    INCONSISTENT = "Inconsistent"
    NOT_CHOSEN = "NotChosen"
    QUARANTINED = "Quarantined"
    # From the keyholder, about a round or the job.
    TOO_FEW_SITES = "TooFewSites"
    QUORUM_MISSED = "QuorumMissed"
    TOO_FEW_CONTRIBUTORS = "TooFewContributors"
    UNSUITABLE_RULE = "UnsuitableRule"
    IMPLAUSIBLE_SUM = "ImplausibleSum"
    AGGREGATOR_UNREACHABLE = "AggregatorUnreachable"
    # From the operator, about a resource or a pod.
    INVALID_SPEC = "InvalidSpec"
    REVOKED = "Revoked"
    NOT_ENROLLED = "NotEnrolled"
    CANNOT_CREATE = "CannotCreate"
    UNSCHEDULABLE = "Unschedulable"
    IMAGE_PULL_FAILED = "ImagePullFailed"
    STARTING = "Starting"
    CRASHING = "Crashing"
    NODE_LOST = "NodeLost"
    DEADLINE_EXCEEDED = "DeadlineExceeded"


def _one_plain_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text[:_MESSAGE_LIMIT])


# A site's words reach terminals and logs, where a control character could forge a line.
PlainLine = Annotated[str, AfterValidator(_one_plain_line)]


class Finding(Model):
    """A reason for programs, and a sentence for people."""

    reason: Reason
    message: PlainLine

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


class FindingError(Exception):
    def __init__(self, reason: Reason, message: str) -> None:
        self.finding = Finding(reason=reason, message=message)
        super().__init__(str(self.finding))


class RefusedError(FindingError):
    """The other side understood, and said no. Saying the same again will not help."""


class DiskFullError(RefusedError):
    """Another program has no room. That is nobody's fault, and is waited out."""

    def __init__(self, message: str) -> None:
        super().__init__(Reason.DISK_FULL, message)


class UnreachableError(Exception):
    """The other side did not answer. It may later."""


def listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = len(ordered) - _NAMES_SHOWN
    return ", ".join(ordered[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def describe(findings: Mapping[str, Finding]) -> str:
    """Each distinct message once, after the sites that it concerns."""
    sites = defaultdict(list)
    for name, finding in findings.items():
        sites[finding.message].append(name)
    return _one_plain_line(" ".join(f"{listed(names)}: {text.rstrip('.')}." for text, names in sites.items()))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
