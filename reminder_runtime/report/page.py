"""The page, from its parts."""

import logging
from functools import cache
from pathlib import Path
from typing import Final

from jinja2 import Environment, PackageLoader, StrictUndefined

from reminder_runtime.protocol.reasons import counted
from reminder_runtime.report import curves, facts, figures, sitemap
from reminder_runtime.report.results import Results
from reminder_runtime.report.trust import Trust
from reminder_runtime.storage import write_atomically

log = logging.getLogger(__name__)

REPORT_FILE: Final = "report.html"


def write_report(folder: Path, results: Results) -> Path:
    write_atomically(folder / REPORT_FILE, render(results).encode(), mode=0o644)
    return folder / REPORT_FILE


def try_report(folder: Path) -> None:
    """At a job's end, which no fault of the report may hold up. An earlier end's report does not stay."""
    try:
        (folder / REPORT_FILE).unlink(missing_ok=True)
        write_report(folder, Results.read(folder))
    except Exception:
        log.exception(
            "%s was not written; the results are whole, and `reminder report` tries again", REPORT_FILE
        )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(figures=figures, counted=counted)
    templates.filters["rounds_with"] = sitemap.rounds_with
    return templates


def render(results: Results) -> str:
    return (
        _templates()
        .get_template("page.html")
        .render(
            results=results,
            summary=results.summary,
            trust=Trust.of(results),
            learning=curves.learning(results),
            spend=curves.spend(results),
            map=sitemap.SiteMap.of(results),
            facts=facts.fact_sheet(results),
            configuration=facts.configuration(results),
        )
    )
