import csv
import re
from pathlib import Path

import pytest

from reminder_operator.registrar import app as registrar
from reminder_runtime.aggregator.turns import TURN_SECONDS
from reminder_runtime.aggregator.upload import ROUND_TRAILER_BYTES
from reminder_runtime.api import clients, manifests, params, read, servers
from reminder_runtime.data import lines, parquet, profile, reading, sheet
from reminder_runtime.local.federation import MAX_LOCAL_SITES
from reminder_runtime.metrics import endpoint
from reminder_runtime.protocol import messages
from reminder_runtime.protocol.enrollment import MOST_REQUEST_BYTES
from reminder_runtime.protocol.https import limits
from reminder_runtime.protocol.reasons import RefusedError
from reminder_runtime.tasks.table.columns import MAX_FEATURES

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}
JSON_LEVELS = 200
"""pydantic's."""
ROWS = [
    [manifests.MAX_BYTES, manifests.MAX_DEPTH, manifests.MAX_VALUES],
    [manifests.MAX_TEXT],
    [params.MAX_BYTES, params.MAX_LEVELS],
    [clients.MAX_SITES, MAX_LOCAL_SITES],
    [servers.MAX_REPLICAS],
    [read.MAX_COLUMNS, MAX_FEATURES],
    [lines.MAX_LINE_LENGTH, csv.field_size_limit()],
    [reading.MAX_BYTES, reading.MAX_CELLS],
    [profile.MAX_ROWS],
    [sheet.MAX_MEMORY, sheet.MAX_SECONDS],
    [parquet.MAX_GROUP_BYTES],
    [messages.MAX_MESSAGE_BYTES, messages.MAX_MESSAGE_VALUES, JSON_LEVELS],
    [messages.MAX_UPDATE_VALUES],
    [ROUND_TRAILER_BYTES, messages.MAX_TRAILER_VALUES],
    [limits.SITE_REQUESTS_A_SECOND, limits.SITE_BURST],
    [limits.MAX_SITE_CONNECTIONS],
    [limits.MAX_HANDSHAKES, limits.HANDSHAKE_SECONDS],
    [limits.MAX_STRANGERS, limits.HEAD_SECONDS, limits.MAX_STRANGER_BYTES],
    [limits.MAX_HEAD_BYTES, limits.MAX_HEADERS, limits.HEAD_SECONDS],
    [limits.SILENT_BODY_SECONDS],
    [limits.IDLE_SECONDS],
    [TURN_SECONDS],
    [registrar.MAX_HANDSHAKES, MOST_REQUEST_BYTES, registrar.REQUESTS_A_SECOND, registrar.BURST],
    [endpoint.MAX_SCRAPERS, endpoint.SCRAPE_SECONDS, endpoint.SCRAPES_A_SECOND, endpoint.SCRAPE_BURST],
]


def test_the_page_gives_the_codes_numbers():
    tables = PAGE.read_text().partition("## Evidence")[0]
    cells = re.findall(r"^\| (?!What)[^|]+\|([^|]+)\|", tables, re.MULTILINE)
    figures = (re.findall(r"(\d[\d,]*) ?([KMG]iB)?", cell) for cell in cells)
    assert [[int(n.replace(",", "")) * UNITS[unit] for n, unit in row] for row in figures] == ROWS


def test_json_nests_as_deep_as_the_page_says():
    def report(levels):
        return '{"answer":' + '{"a":' * (levels - 1) + "0" + "}" * levels

    assert messages.Report.parse(report(JSON_LEVELS)).answer
    with pytest.raises(RefusedError, match="Malformed"):
        messages.Report.parse(report(JSON_LEVELS + 1))
