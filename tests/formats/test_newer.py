"""No file from a later release is taken for one of this release."""

import re

import pytest

from reminder_runtime.aggregator.sums import SumRecord
from reminder_runtime.audit.ledger import read_events
from reminder_runtime.audit.receipts import read_receipts
from reminder_runtime.audit.verify import verify
from reminder_runtime.cli.fetch.destination import _Origin, _require_origin
from reminder_runtime.client.news import _Seen
from reminder_runtime.client.pending import Pending
from reminder_runtime.client.trainer import _Answer
from reminder_runtime.client.worker import _Agreed
from reminder_runtime.crypto.signing import digest
from reminder_runtime.errors import InputError
from reminder_runtime.keyholder.checkpoint import Checkpoint, load_state
from reminder_runtime.keyholder.serials import Serials
from reminder_runtime.keyholder.store import Store
from reminder_runtime.local.federation import Federation
from reminder_runtime.local.output import _uid
from reminder_runtime.personalization import layers
from reminder_runtime.privacy.cap import _Holdings
from reminder_runtime.privacy.sides import _Sides
from reminder_runtime.privacy.spend import Spend
from reminder_runtime.privacy.split import SecretSplit
from reminder_runtime.remote.home import SiteHome
from reminder_runtime.report.results import Results
from reminder_runtime.tasks.table.prediction import Predictor
from tests.formats.programs import uid

SITE = "home/sites/default/north"


def kept(path):
    folder = path.parents[2]
    state = load_state(folder)
    return Store(folder, state.uid, state.spec, None).kept(path.stem)


def run_marker(path):
    samples = path.parents[2]
    job = Federation.load([samples / "sites.yaml", samples / "finished.yaml"]).job
    return _uid(path.parents[1], path, job, digest((samples / "home/ca.crt").read_bytes()))


def fetch_marker(path):
    _require_origin(path.parents[1], path, _Origin(job="finished", uid=uid(path.parents[2], "finished")))


READERS = {
    "finished/ledger.jsonl": lambda path: list(read_events(path)),
    "finished/summary.json": lambda path: Results.read(path.parent),
    "finished/quality.json": lambda path: Results.read(path.parent),
    "finished/preprocessing.json": lambda path: Predictor(path.parent),
    "finished/state/run.json": run_marker,
    "fetched/.fetch/origin.json": fetch_marker,
    "*/state/checkpoint.safetensors": lambda path: Checkpoint.load(path.parents[1]),
    "*/state/serial": lambda path: Serials(path.parents[1], None),
    "interrupted/state/kept/*": kept,
    "home/remote/enrollment.json": lambda path: SiteHome(path.parents[1]).registrar(),
    f"{SITE}/budgets/*.json": _Holdings.read,
    f"{SITE}/jobs/*/spend.json": Spend.read,
    f"{SITE}/jobs/*/split.json": SecretSplit.read,
    f"{SITE}/jobs/*/sides.json": _Sides.read,
    f"{SITE}/jobs/*/seen/*": _Seen.read,
    f"{SITE}/jobs/*/answers/*": _Answer.read,
    f"{SITE}/jobs/*/spec.json": _Agreed.read,
    f"{SITE}/jobs/*/receipts.jsonl": lambda path: list(read_receipts(path)),
    f"{SITE}/jobs/*/local-layers.safetensors": lambda path: layers.taken_out(path.parent),
}


def make_newer(path):
    newer, found = re.subn(rb'((formatV|v)ersion\\?": ?)1', rb"\g<1>9", path.read_bytes(), count=1)
    assert found, f"{path} has no version"
    path.write_bytes(newer)


def test_each_file_opens_and_is_refused_once_its_version_is_newer(samples):
    for pattern, read in READERS.items():
        paths = list(samples.glob(pattern))
        assert paths, pattern
        for path in paths:
            read(path)
            stored = path.read_bytes()
            make_newer(path)
            with pytest.raises(InputError, match=rf"{re.escape(path.name)}.*(newer release|another version)"):
                read(path)
            path.write_bytes(stored)


@pytest.mark.parametrize("name", ["ledger.jsonl", "summary.json"])
def test_the_audit_says_that_a_file_may_be_newer(samples, name):
    make_newer(samples / "finished" / name)
    assert "newer release" in verify(samples / "finished").problem


def test_a_newer_pending_update_is_not_sent(samples, caplog):
    [path] = samples.glob(f"{SITE}/jobs/*/pending")
    assert Pending.load(path).update.vector.any()
    make_newer(path)
    assert Pending.load(path) is None
    assert "newer release" in caplog.text


def test_with_a_newer_record_of_sums_every_earlier_update_counts_as_summed(samples, caplog):
    path = samples / "interrupted/state/aggregator/sums.json"
    assert 0 < SumRecord(path).latest_with("north", announced=1000) < 100
    make_newer(path)
    assert SumRecord(path).latest_with("north", announced=1000) == 999
    assert "newer release" in caplog.text
