"""The answers that the keyholder holds, site by site. Pooling them anew costs no privacy."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reminder_runtime.tasks.table.columns import Columns
from reminder_runtime.tasks.table.plan import Window
from reminder_runtime.tasks.table.pooling import Tally
from reminder_runtime.tasks.table.probes import Crossed, Layout

# In deviations of the noise. A finding this far out comes by chance about 3 times in 100,000.
SURE = 4.0


@dataclass
class ColumnEvidence:
    """Each tally is of the probe of that name, and is None where it was not asked."""

    is_category: bool = False
    magnitudes: Tally | None = None
    window: Window | None = None
    moments: Tally | None = None
    crossing: Crossed | None = None
    crossed: Tally | None = None
    hidden: list[float] = field(default_factory=list)
    """Values that stand for a missing one."""
    suspect: list[float] = field(default_factory=list)
    """Values that may do so."""


@dataclass
class Evidence:
    columns: Columns
    layouts: Mapping[str, Layout]
    is_regression: bool
    of: dict[str, ColumnEvidence]
    """By feature."""
    rows: Mapping[str, float] = field(default_factory=dict)
    """Each site's training rows. Empty if the survey asked for nothing but the layout."""
    rows_errors: Mapping[str, float] = field(default_factory=dict)
    classes: Tally | None = None
    """The rows of each class."""
    misfits: Mapping[str, str] = field(default_factory=dict)
    """The sites whose rows the classes do not cover, each with the reason."""
    repeats: Tally | None = None
    recency: Tally | None = None
    """Rows without a date, older rows and recent rows."""
