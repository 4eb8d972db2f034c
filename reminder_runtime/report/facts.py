"""The fact sheet."""

from collections import Counter
from typing import Any

import yaml

from reminder_runtime.audit.verify import Audit
from reminder_runtime.protocol.reasons import counted
from reminder_runtime.report import figures
from reminder_runtime.report.results import Results

Facts = dict[str, str | None]
"""None for what was not stated or not measured."""

_MOST_LINES = 400
_MODELS = {
    "linear": "Linear model",
    "glore": "Logistic regression (GLORE)",
    "mlp": "Neural network with one hidden layer",
    "similarity": "Patient similarity",
}
_PHASES = {
    "collect": "Training and sending",
    "screen": "Screening",
    "sum": "Summing and opening",
    "step": "Updating the model",
}


def fact_sheet(results: Results) -> dict[str, Facts]:
    sheet = {
        "Purpose and data": _study(results),
        "Protections": _protections(results),
        "Cost": _cost(results),
    }
    return sheet | ({"Audit": _audit(results.audit)} if results.audit.is_intact else {})


def configuration(results: Results) -> str:
    """The job's spec with its defaults. The page may be handed on, so a task's own settings stay out."""
    private: Any = {"task": {"python": {"params"}}, "keyholder": True, "aggregator": True}
    spec = results.summary.spec.model_dump(mode="json", exclude_none=True, exclude=private)
    lines = yaml.safe_dump(spec, sort_keys=False, allow_unicode=True).splitlines()
    return "\n".join(lines[:_MOST_LINES] + ["# The rest is in summary.json."] * (len(lines) > _MOST_LINES))


def _study(results: Results) -> Facts:
    spec, sites = results.summary.spec, results.summary.clients.values()
    table, python = spec.task.table, spec.task.python
    rows = sum(site.rows or 0 for site in sites)
    return {
        "Purpose": spec.report.purpose or None,
        "Data provenance": spec.report.provenance or None,
        "Participants": f"{counted(len(sites), 'site')}, with {rows:,} rows of the dataset “{spec.dataset}”",
        "Model": f"{_MODELS[table.model]}, for {table.kind} of “{table.target}”"
        if table
        else f"PyTorch model from {python and python.entrypoint}",
        "Model size": f"{results.parameters:,} numbers" if results.parameters else "No model was made",
        "Held out for evaluation": f"{spec.training.split.test:.0%} of each site's rows",
        "Protected column": spec.report.protected_column,
    }


_ENCRYPTIONS = {
    "ckks": "Homomorphic (CKKS)",
    "masking": "Masking (secret sharing between the two servers)",
    "none": "Off",
}


def _protections(results: Results) -> Facts:
    summary = results.summary
    privacy, differential = summary.spec.privacy, summary.spec.privacy.differential
    delta = f"{differential.delta:g}" if differential.delta else "1e-05, or 0.1/rows for a larger site"
    adder = "each site" if differential.noised_by == "client" else "the keyholder"
    rules = [f"{rule}, in {counted(count, 'round')}" for rule, count in Counter(results.rules).items()]
    return {
        "Encryption of updates": _ENCRYPTIONS[privacy.encryption],
        "Differential privacy": "Off"
        if differential.level == "none"
        else f"For each {differential.level}; {differential.mechanism.capitalize()} noise added by {adder}; "
        f"ε at most {differential.epsilon:g}; δ = {delta}",
        "Fewest sites in a sum": str(privacy.min_contributors),
        "Poisoning defence": "; ".join(rules) or summary.spec.defense.rule,
        "Limit of the defence": summary.screening or "None was reported",
    }


def _audit(audit: Audit) -> Facts:
    source = (
        "It was pinned." if audit.is_pinned else "The ledger names it; compare it with a copy that you trust."
    )
    return {
        "Job UID": audit.uid,
        "Checked": f"{audit.entries:,} entries and {audit.signatures:,} signatures",
        "Files that match the ledger": ", ".join(audit.files),
        "Digest of the last entry": audit.head,
        "Rests on the authority": f"{', '.join(audit.authorities)}. {source}",
    }


def _cost(results: Results) -> Facts:
    summary, totals = results.summary, results.summary.totals
    return {
        "Rounds": f"{summary.round:,} of {summary.began + summary.spec.training.rounds:,}",
        "Time in rounds": figures.duration(totals.seconds),
        **{_PHASES.get(name, name): figures.duration(took) for name, took in totals.phases.items()},
        "Sent by the sites": figures.size(totals.bytes_up),
        "Sent to the sites": figures.size(totals.bytes_down),
    }
