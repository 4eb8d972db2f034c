"""The long form of tests/privacy/test_kills.py. It stops at the first record that falls short."""

import argparse
import logging
import tempfile
from pathlib import Path

from tests.privacy.kills import campaign


def report(options: argparse.Namespace) -> None:
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        tally = campaign(Path(folder), options.kills, seed=1)
    print(", ".join(f"{count:,} {name}" for name, count in tally.items()))
    print("no spend was under-recorded, and no cap was passed (target: none in 100 kills)")
