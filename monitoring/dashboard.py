"""One job's dashboard. docs/metrics.md defines the metrics."""

import json
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Final

from grafana_foundation_sdk.builders.dashboard import Dashboard, DatasourceVariable, QueryVariable, Row
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DynamicConfigValue,
    VariableRefresh,
    VariableSort,
)

from monitoring.panels import SOURCE, Panel, bars, colours, curves, figures, lanes, named, rows

CHART_FILE: Final = Path(__file__).parents[1] / "charts/reminder/files/dashboard.json"

PHASES: Final = {
    "Waiting": "orange",
    "Surveying": "blue",
    "Training": "blue",
    "Watching": "green",
    "Suspended": "text",
    "Succeeded": "green",
    "Failed": "red",
}
SITE_STATES: Final = {
    "Active": "green",
    "Offline": "orange",
    "Quarantined": "red",
    "Excluded": "purple",
    "BudgetExhausted": "yellow",
}
_NO_PRIVACY: Final = "No data, or privacy is off"


def _series(metric: str, **labels: str) -> str:
    wanted = {"fl_namespace": "$namespace", "fl_job": "$job"} | labels
    return f"reminder_{metric}{{" + ", ".join(f'{key}="{value}"' for key, value in wanted.items()) + "}"


def _max(expression: str, by: str) -> str:
    """Never a sum: as a job ends, both its keyholder and the operator serve it for a moment."""
    return f"max by ({by}) ({expression})" if by else f"max({expression})"


def _now(metric: str, by: str = "", **labels: str) -> str:
    return _max(_series(metric, **labels), by)


def _rate(metric: str, by: str = "") -> str:
    return _max(f"rate({_series(metric)}[$__rate_interval])", by)


def _per_round(metric: str, by: str) -> str:
    return f"{_rate(metric, by)} / on () group_left () ({_rate('job_rounds_total')} > 0)"


def _index(metric: str, label: str, values: Iterable[str], by: str = "") -> str:
    """Of series that are 1 for one value of a label, that value's place in `values`."""
    return " or ".join(
        f"{index} * {_max(_series(metric, **{label: value}) + ' == 1', by)}"
        for index, value in enumerate(values)
    )


def _headline(metric: str) -> str:
    return f"{_now(metric, 'metric')} and on (metric) {_series('job_headline_info')}"


def _alarm(colour: str) -> list[DynamicConfigValue]:
    return [DynamicConfigValue("thresholds", colours("green", **{colour: 1}).build())]


def _first_screen() -> list[Panel]:
    """Each question has a column: its answer now, above its history."""
    spent, allowed = _now("job_epsilon_spent"), _now("job_epsilon_allowed")
    findings = _now("site_finding_info", "site")
    share = [DynamicConfigValue("unit", "percentunit"), DynamicConfigValue("decimals", 0)]
    return [
        figures(
            "Job",
            "`kubectl get fjob -o wide` says why a job waits.",
            {"Phase": _index("job_phase", "phase", PHASES)},
        )
        .mappings([named(PHASES)])
        .text_mode(common.BigValueTextMode.VALUE)
        .height(3),
        figures(
            "Rounds",
            "Rounds whose sum entered the model.",
            {"Applied": _now("job_rounds_total"), "Planned": _now("job_planned_rounds")},
        ).height(3),
        figures(
            "Time",
            "From one round's opening to the next.",
            {"Latest round": _now("job_last_round_seconds"), "All rounds": _now("job_round_seconds_total")},
        )
        .unit("s")
        .height(3),
        figures(
            "Traffic",
            "Of all sites, in applied rounds.",
            {"{{direction}}": _now("job_transferred_bytes_total", "direction")},
        )
        .unit("bytes")
        .height(3),
        figures(
            "Is it learning?",
            "The score that the job is judged by, on held-out rows.",
            {"{{metric}}": _headline("job_score")},
        )
        .decimals(3)
        .no_value("Not evaluated"),
        figures(
            "Is anyone misbehaving?",
            "A finding says why a site did not count, which may be as harmless as lateness.",
            {
                "Quarantined": _now("job_sites", state="Quarantined"),
                "With a finding": f"count({findings}) or 0 * {_now('job_rounds_total')}",
            },
        )
        .override_by_name("Quarantined", _alarm("red"))
        .override_by_name("With a finding", _alarm("orange")),
        figures(
            "How much privacy is left?",
            "At the site that has spent most. A job plans to spend nearly all by its last round.",
            {"Epsilon left": f"{allowed} - {spent}", "Share left": f"1 - {spent} / {allowed}"},
        )
        .decimals(2)
        .override_by_name("Share left", share)
        .no_value(_NO_PRIVACY),
        figures(
            "Is any site down?",
            "Rounds stop when fewer sites are active than the quorum.",
            {
                "Offline": _now("job_sites", state="Offline"),
                "Active": _now("job_sites", state="Active"),
                "Quorum": _now("job_quorum_sites"),
            },
        ).override_by_name("Offline", _alarm("orange")),
        curves(
            "Score",
            "Under differential privacy a job is evaluated only a few times.",
            {"{{metric}}": _headline("job_score")},
        ),
        curves(
            "Weight in the sum",
            "A site that is left out has none.",
            {"{{site}}": _now("site_weight_ratio", "site")},
        )
        .unit("percentunit")
        .min(0),
        curves("Epsilon", "The most that any site has spent.", {"Spent": spent, "Allowed": allowed})
        .min(0)
        .no_value(_NO_PRIVACY),
        lanes(
            "State of each site",
            "At most 100 sites, those in trouble first.",
            {"{{site}}": _index("site_state", "state", SITE_STATES, "site")},
            SITE_STATES,
        ),
        _sites(),
    ]


def _sites() -> Panel:
    shares = {
        "Weight": _now("site_weight_ratio", "site"),
        "Reputation": _now("site_reputation_ratio", "site"),
        "Contribution": _now("site_contribution_ratio", "site"),
        "Data quality": _now("site_data_quality_ratio", "site"),
    }
    return (
        rows(
            "Sites",
            "As of the latest round. docs/troubleshooting.md explains each reason.",
            shares | {"Rows": _now("site_rows", "site"), "Epsilon": _now("site_epsilon_spent", "site")},
            labels={
                "State": _max(f"{_series('site_state')} == 1", "site, state"),
                "Reason": _now("site_finding_info", "site, reason"),
            },
        )
        .override_by_regexp(f"/^({'|'.join(shares)})$/", [DynamicConfigValue("unit", "percentunit")])
        .span(24)
    )


def _training() -> list[Panel]:
    return [
        curves("Loss and other scores", "On held-out rows.", {"{{metric}}": _now("job_score", "metric")}),
        curves(
            "Time per round",
            "By phase: collecting updates, screening them, summing them, and stepping the model.",
            {"{{phase}}": _per_round("job_round_phase_seconds_total", "phase")},
        )
        .unit("s")
        .min(0),
        curves(
            "Bytes per round",
            "Of all sites.",
            {"{{direction}}": _per_round("job_transferred_bytes_total", "direction")},
        )
        .unit("bytes")
        .min(0),
        curves(
            "Participation",
            "Sites that are connected, that the open round waits for, and that were in the latest sum.",
            {
                "Connected": _now("aggregator_online_sites"),
                "Awaited": _now("aggregator_awaited_sites"),
                "Accepted": _now("job_accepted_sites"),
                "Quorum": _now("job_quorum_sites"),
            },
        )
        .decimals(0)
        .min(0),
    ]


def _detection() -> list[Panel]:
    return [
        bars(
            "Rejections by reason",
            "Each time that a site was left out of an applied round.",
            {"{{reason}}": f"{_now('job_rejections_total', 'reason')} > 0"},
        ).no_value("None, or no data"),
        curves(
            "Reputation",
            "Starts at 1, falls with each rejected update, and recovers with each accepted one.",
            {"{{site}}": _now("site_reputation_ratio", "site")},
        )
        .unit("percentunit")
        .min(0)
        .max(1),
        curves(
            "Signature failures",
            "So far: uploads that the aggregator refused, and sites that an applied round left out.",
            {
                "Uploads": f"sum({_now('aggregator_uploads_total', by='replica', outcome='BadSignature')})"
                f" or 0 * {_now('aggregator_online_sites')}",
                "Sites left out": _now("job_rejections_total", reason="BadSignature"),
            },
        )
        .decimals(0)
        .min(0),
        lanes(
            "Screening",
            "Where privacy noise hides the updates' directions, the defence can judge only their sizes.",
            {"Judges": _now("job_screening_has_signal")},
            {"Sizes only": "orange", "Sizes and directions": "green"},
        ),
    ]


def _privacy_and_data() -> list[Panel]:
    return [
        curves(
            "Noise in updates",
            "The expected norm of the noise that each site adds.",
            {"{{site}}": _now("site_noise_norm", "site")},
        )
        .min(0)
        .no_value("No noise, or no data"),
        curves(
            "Correlation of an update with its noised self",
            "Only from sites that set policy.exportCorrelation, since no budget covers it.",
            {"{{site}}": _now("site_noise_correlation", "site")},
        )
        .max(1)
        .no_value("No site exports it"),
        bars(
            "Noise in scores", "One standard deviation.", {"{{metric}}": _now("job_score_error", "metric")}
        ).no_value("None, or no data"),
        bars(
            "Data quality",
            "The survey's scores, before any rule mends the data.",
            {"{{dimension}}": _now("job_data_quality_ratio", "dimension")},
        )
        .unit("percentunit")
        .max(1)
        .no_value("Not measured"),
    ]


def _keys_and_operator() -> list[Panel]:
    def total_rate(metric: str) -> str:
        return f"sum by (kind) (rate(reminder_operator_{metric}_total[$__rate_interval]))"

    site_keys = 'reminder_edgeclient_key_expiry_timestamp_seconds{fl_namespace="$namespace"}'
    return [
        curves(
            "Key age",
            "Of the key that each pod holds. It drops when a new key arrives.",
            {"{{role}} {{site}}": f"time() - {_now('key_issued_timestamp_seconds', 'role, site')}"},
        )
        .unit("s")
        .min(0),
        curves(
            "Time to expiry",
            "A key is replaced by half of its life.",
            {"{{role}} {{site}}": f"{_now('key_expiry_timestamp_seconds', 'role, site')} - time()"},
        )
        .unit("s")
        .min(0),
        figures(
            "Next expiry",
            "Of any site's key in this namespace, and of the CA.",
            {
                "Site key": f"min({site_keys}) - time()",
                "CA": "min(reminder_operator_authority_expiry_timestamp_seconds) - time()",
            },
        )
        .unit("s")
        .height(8),
        curves(
            "Reconciles",
            "For all jobs and sites that the operator serves.",
            {"{{kind}}": total_rate("reconciles"), "{{kind}} errors": total_rate("reconcile_errors")},
        )
        .unit("ops")
        .min(0),
    ]


def _choice(name: str, query: str) -> QueryVariable:
    return (
        QueryVariable(name)
        .label(name.capitalize())
        .datasource(SOURCE)
        .query(query)
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(VariableSort.ALPHABETICAL_ASC)
    )


def as_json() -> str:
    dashboard = (
        Dashboard("REMINDER / Federated job")
        .uid("reminder-job")
        .description("Generated by `python -m monitoring`. Edit that package, not this file.")
        .tags(["reminder"])
        .time("now-30m", "now")
        .refresh("30s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .with_variable(DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(_choice("namespace", "label_values(reminder_job_phase, fl_namespace)"))
        .with_variable(_choice("job", 'label_values(reminder_job_phase{fl_namespace="$namespace"}, fl_job)'))
    )
    sections = {
        "": _first_screen(),
        "Training": _training(),
        "Detection": _detection(),
        "Privacy and data": _privacy_and_data(),
        "Keys and the operator": _keys_and_operator(),
    }
    ids = count(1)
    for title, panels in sections.items():
        if title:
            dashboard.with_row(Row(title).id(next(ids)))
        for panel in panels:
            dashboard.with_panel(panel.id(next(ids)))
    return json.dumps(dashboard.build(), cls=JSONEncoder, indent=1, sort_keys=True) + "\n"
