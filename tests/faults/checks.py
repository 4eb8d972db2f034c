"""What must hold after any fault. Spend is judged from what left each site, with none of its accounting."""

import json
import math
from collections import Counter

from reminder_runtime.audit.ledger import LEDGER_FILE, read_events
from reminder_runtime.audit.receipts import RECEIPTS_FILE
from reminder_runtime.audit.verify import verify
from reminder_runtime.privacy.spend import SPEND_FILE, Spend
from tests.faults.study import CLIP, DELTA, RATE, ROWS, TEST
from tests.privacy.second_accountant import gaussian_epsilon

_SLACK = 1 + 1e-6


def check(rig, earlier_ledger, earlier_round):
    assert rig.ledger.startswith(earlier_ledger), "entries were lost or rewritten"
    rounds = [event.round.round for event, _ in read_events(rig.out / LEDGER_FILE) if event.round]
    assert rounds == list(range(1, len(rounds) + 1)), "a round is missing, or was applied twice"
    assert len(rounds) >= earlier_round, "a round that was shown as finished is lost"
    receipts = [site.disk / "jobs" / rig.uid / RECEIPTS_FILE for site in rig.sites]
    audit = verify(rig.out, receipts=[path for path in receipts if path.exists() and path.stat().st_size])
    assert audit.is_intact, audit.problem
    for host in rig.hosts.values():
        assert "Traceback" not in host.log, f"{host.name} logged a traceback"
    sums = _witnessed(rig.hosts["aggregator"], "sum")
    for site in rig.sites:
        sent = _witnessed(site, "sent")
        updates = {each["serial"]: each["update"][0] for each in sent if each["update"]}
        summed = Counter(updates[each["serial"]] for each in sums if site.name in each["sites"])
        assert max(summed.values(), default=1) == 1, f"an update of {site.name} is in two sums"
        _check_spend(rig, site, sent)


def _check_spend(rig, site, sent):
    answers = {each["digest"]: each["precision"] for each in _witnessed(site, "answer")}
    survey = sum(answers[digest] for digest in {each["answer"] for each in sent if each["answer"]})
    # One record moves an update by at most this, and its noise is spread over all its values.
    reach = RATE * CLIP / (ROWS * (1 - TEST))
    updates = {tuple(each["update"]) for each in sent if each["update"]}
    training = sum(size * (reach / noise) ** 2 for _, size, noise in updates)
    parts = [part for each in sent if each["evaluation"] for part in each["evaluation"]["parts"].values()]
    held_out = sum(deviation**-2 for deviation, _ in {(p["deviation"], p["counts"][0]) for p in parts})

    spend = Spend.read(site.disk / "jobs" / rig.uid / SPEND_FILE)
    assert survey <= spend.survey_precision * _SLACK, f"{site.name} under-counts its answers"
    recorded = math.fsum(run.count / run.noise_multiplier**2 for run in spend.runs)
    assert training <= recorded * _SLACK, f"{site.name} under-counts its updates"
    assert held_out <= spend.held_out_precision() * _SLACK, f"{site.name} under-counts its evaluations"
    assert training > 0 or not recorded, "the witness saw no update"
    cost = gaussian_epsilon(max(survey + training, held_out), DELTA)
    held = json.loads((site.disk / "budgets" / "data.json").read_text())["jobs"][rig.uid]["epsilon"]
    assert cost <= held * _SLACK <= spend.budget.epsilon * _SLACK**2, (
        f"{site.name} sent more than its cap holds"
    )
    if rig.status.phase.is_final and not rig.status.clients[site.name].finding:
        assert cost <= rig.status.clients[site.name].epsilon * _SLACK, f"{site.name} reported too little"


def _witnessed(host, kind):
    lines = (host.control / "witness").read_text().splitlines(keepends=True)
    return [entry for line in lines if line.endswith("\n") and (entry := json.loads(line))["kind"] == kind]
