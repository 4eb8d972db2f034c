"""The cost of a round against the size of the model."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FormatStrFormatter, LogLocator

from benchmarks.speed.cases import PRODUCT, TITLES, Case
from benchmarks.speed.referee import Figures
from benchmarks.speed.table import MIB, Results

_PANELS = {
    "Wall seconds per round": lambda figures: figures.wall,
    "CPU seconds per round": lambda figures: figures.cpu,
    "MB per site and round, up plus down": lambda figures: figures.traffic / 1e6,
    "The server's peak MiB": lambda figures: figures.server_peak / MIB,
}
# A colour for each kind of protection, and a marker for each system.
_STYLES = {
    "none": ("#555555", "o"),
    "masking": ("#d55e00", "o"),
    "ckks": ("#0072b2", "o"),
    "flower": ("#555555", "^"),
    "flower-secagg": ("#d55e00", "^"),
    "flower-secagg-bare": ("#d55e00", "v"),
    "flare": ("#555555", "s"),
    "flare-ckks": ("#0072b2", "s"),
}


def draw(results: Results, path: Path) -> None:
    """Flat models with the usual number of sites."""
    figure = Figure(figsize=(11, 7), layout="constrained")
    for axes, (title, value) in zip(figure.subplots(2, 2).flat, _PANELS.items(), strict=True):
        for system, (colour, marker) in _STYLES.items():
            points = sorted(
                (case.parameters, value(result))
                for case, result in results.items()
                if case == Case(system, case.model)
                and case.model != "resnet18"
                and isinstance(result, Figures)
            )
            if points:
                line = {} if system in PRODUCT else {"linestyle": "--", "markerfacecolor": "white"}
                axes.plot(
                    *zip(*points, strict=True), color=colour, marker=marker, label=TITLES[system], **line
                )
        axes.set(title=title, xlabel="Parameters", xscale="log", yscale="log")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=100)
