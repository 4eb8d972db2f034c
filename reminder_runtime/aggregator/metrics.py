"""What the aggregator shows: who is there, and what became of their uploads."""

from reminder_runtime.aggregator.service import Aggregator
from reminder_runtime.metrics.page import Page
from reminder_runtime.protocol.reasons import Reason

# Each starts at 0, or Prometheus would miss the first rise.
_OUTCOMES = (
    None,
    Reason.BAD_SIGNATURE,
    Reason.REPLAYED,
    Reason.OVERSIZED,
    Reason.TRUNCATED,
    Reason.MALFORMED,
    Reason.STALE,
)


def add_traffic(page: Page, aggregator: Aggregator) -> None:
    awaited, counts = aggregator.awaited, dict.fromkeys(_OUTCOMES, 0) | aggregator.uploads
    uploads = ((reason or "Accepted", count) for reason, count in counts.items())
    page.add("reminder_aggregator_online_sites", "Sites that are connected.", aggregator.presence.count())
    page.add("reminder_aggregator_awaited_sites", "Sites that the open attempt waits for.", awaited)
    page.add_each("reminder_aggregator_uploads_total", "Uploads, by what became of them.", "outcome", uploads)
