"""The long form of tests/privacy/test_reported_epsilon.py, with the client's own unseeded noise."""

import argparse
import logging
import tempfile
from pathlib import Path

from tests.privacy.second_accountant import MECHANISMS, compare

EPSILONS = (1, 3, 8)


def report(options: argparse.Namespace) -> None:
    logging.disable()
    for name, settings in MECHANISMS.items():
        gaps = []
        for epsilon in EPSILONS:
            with tempfile.TemporaryDirectory() as folder:
                gaps += [
                    reported / second - 1 for reported, second in compare(Path(folder), epsilon, **settings)
                ]
        print(f"{name}: reported epsilon is off by {min(gaps):+.1%} to {max(gaps):+.1%} (target: within 2%)")
