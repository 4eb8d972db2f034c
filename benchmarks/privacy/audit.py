"""The long form of tests/privacy/test_audit.py, with the client's own unseeded noise."""

import argparse

from tests.privacy.canaries import AUDITS, noise_scaled

EPSILON = 3


def report(options: argparse.Namespace) -> None:
    for name, audit in AUDITS.items():
        trials = options.trials * (10 if name.startswith("record") else 1)
        found, claim = audit(EPSILON, trials)
        with noise_scaled(0):
            faulty, _ = audit(EPSILON, trials // 4)
        print(
            f"{name}: claimed {claim:.2f}, proved {found:.2f} in {trials:,} trials (target: less); "
            f"without noise {faulty:.2f} in {trials // 4:,} (target: more)",
            flush=True,
        )
