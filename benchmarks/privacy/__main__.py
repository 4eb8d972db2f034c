"""What differential privacy costs and whether it holds. Each figure is printed beside its target."""

import argparse
import os
from importlib import import_module

SECTIONS = ("heart", "speed", "accountant", "audit", "kills")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--runs", type=int, default=10, help="of heart, at each epsilon")
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 300_000], help="for speed")
    parser.add_argument(
        "--trials", type=int, default=2000, help="of a site's audit; records get ten times that"
    )
    parser.add_argument("--kills", type=int, default=500)
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for section in options.sections or SECTIONS:
        print(f"\n{section}", flush=True)
        import_module(f"benchmarks.privacy.{section}").report(options)


if __name__ == "__main__":
    main()
