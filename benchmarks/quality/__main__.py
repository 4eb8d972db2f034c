"""What profiling gains on faulty data, and what it costs on clean data. Each table names its target."""

import argparse
import os
from importlib import import_module
from pathlib import Path

SECTIONS = ("fetal", "clean")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[3] / "shared" / "data")
    parser.add_argument("--runs", type=int, default=10, help="seeds for each figure; at least 2")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    if not options.data.is_dir():
        print("skipped: it needs the data sets of docs/quality-evidence.md; name their folder with --data")
        return
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    seeds = range(options.seed, options.seed + options.runs)
    for section in options.sections or SECTIONS:
        import_module(f"benchmarks.quality.{section}").report(options.data, seeds)


if __name__ == "__main__":
    main()
