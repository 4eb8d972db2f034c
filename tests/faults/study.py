"""A tiny table job with the default protections: CKKS, record-level privacy and the defence."""

import numpy as np
import yaml

ROWS, TEST, RATE, CLIP, DELTA = 200, 0.2, 0.05, 1.0, 1e-5


def write_study(folder, sites, rounds, batch_size=ROWS):
    """With the default batch, a round is one Gaussian release, whose cost a formula gives."""
    folder.mkdir(parents=True, exist_ok=True)
    random, specs = np.random.default_rng(0), []
    for name in (f"site-{number}" for number in range(sites)):
        inputs = random.standard_normal((ROWS, 3))
        table = np.column_stack([inputs, inputs.sum(axis=1) > 0])
        np.savetxt(folder / f"{name}.csv", table, "%.4g", ",", header="a,b,c,y", comments="")
        specs.append(("EdgeClient", name, {"datasets": [{"name": "data", "path": f"{name}.csv"}]}))
    job = {
        "clients": {"selector": {}, "min": 3},
        "dataset": "data",
        "task": {"table": {"target": "y", "classes": {"no": ["0"], "yes": ["1"]}}},
        "training": {
            "rounds": rounds,
            "batchSize": batch_size,
            "learningRate": RATE,
            "split": {"test": TEST},
        },
        "privacy": {"minContributors": 2, "differential": {"clip": CLIP, "delta": DELTA}},
    }
    documents = [
        {"apiVersion": "fl.reminder.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}
        for kind, name, spec in [*specs, ("FederatedJob", "job", job)]
    ]
    (folder / "job.yaml").write_text(yaml.safe_dump_all(documents))
    return folder / "job.yaml"
