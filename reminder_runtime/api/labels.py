"""The labels and annotations that the operator, its pods and `reminder fetch` agree on."""

from typing import Final

from reminder_runtime.api.base import GROUP

MANAGED_BY: Final = "app.kubernetes.io/managed-by"
MANAGER: Final = "reminder-operator"
COMPONENT: Final = "app.kubernetes.io/component"
"""client, aggregator or keyholder; on a claim, site-state or results."""
JOB: Final = f"{GROUP}/job"
JOB_UID: Final = f"{GROUP}/job-uid"
SITE: Final = f"{GROUP}/site"
POOL: Final = f"{GROUP}/pool"

SHARES_MODEL: Final = f"{GROUP}/shares-model"
"""On a FederatedJob, with the value true: other jobs of its namespace may start from its model."""

ROTATE_KEY: Final = f"{GROUP}/rotate-key"
"""On an EdgeClient: each new value replaces its key once."""
INVITATION: Final = f"{GROUP}/invitation"
"""On an external EdgeClient: the hash and the expiry of its latest token, as JSON."""
READER_POD: Final = f"{GROUP}/reader-pod"
"""On a results claim: as JSON, the spec of an idle pod that mounts it at RESULTS_PATH."""
RESULTS_PATH: Final = "/results"
WARM_START_PATH: Final = "/warm-start"
