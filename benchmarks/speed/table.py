"""Every figure of a run, in Markdown."""

from collections.abc import Iterable, Mapping, Sequence

from benchmarks.speed.cases import TITLES, Case
from benchmarks.speed.referee import Figures

Results = Mapping[Case, Figures | str]
"""For a case without figures, the reason."""

MIB = 2**20
_LEAST_TRAFFIC_SEEN = 0.95
_COLUMNS = (
    "System",
    "Model",
    "Sites",
    "Rounds timed",
    "Wall s",
    "CPU s",
    "Bytes per parameter, up / down",
    "Peak MiB, server / keyholder / site",
    "Site MiB above idle",
    "Launch to round 1, s",
)


def markdown(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (columns, *rows)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])


def figures_table(results: Results) -> str:
    measured = {case: result for case, result in results.items() if isinstance(result, Figures)}
    notes = [
        f"- `{case}` has no figures: {result.splitlines()[0]}."
        for case, result in results.items()
        if isinstance(result, str)
    ]
    notes += [
        f"- `{case}`: its connections account for {figures.traffic_seen:.0%} of the bytes on loopback."
        for case, figures in measured.items()
        if figures.up is not None and figures.traffic_seen < _LEAST_TRAFFIC_SEEN
    ]
    table = markdown(_COLUMNS, (_row(case, figures) for case, figures in measured.items()))
    return "\n".join([table, "", *notes]).rstrip()


def _row(case: Case, figures: Figures) -> Sequence[object]:
    return (
        TITLES[case.system],
        case.model,
        case.sites,
        figures.rounds,
        f"{figures.wall:.3g}",
        f"{figures.cpu:.3g}",
        " / ".join(
            "-" if size is None else f"{size / case.parameters:.2f}" for size in (figures.up, figures.down)
        ),
        " / ".join(map(_mebibytes, (figures.server_peak, figures.keyholder_peak, figures.site_peak))),
        _mebibytes(figures.site_above_idle),
        f"{figures.first_round:.1f}",
    )


def _mebibytes(size: int | None) -> str:
    return "-" if size is None else f"{size / MIB:.0f}"
