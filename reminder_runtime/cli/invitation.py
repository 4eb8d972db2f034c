"""Making a token. Its secret is drawn here, and the cluster is told only a hash."""

import json
import time
from datetime import datetime, timedelta
from typing import Any

from reminder_runtime.api import labels
from reminder_runtime.api.base import GROUP
from reminder_runtime.cli.fetch.kubectl import Kubectl
from reminder_runtime.crypto.identity import utc_now
from reminder_runtime.errors import InputError
from reminder_runtime.protocol.enrollment import Invitation, Pass, Token

_KIND = f"edgeclients.{GROUP}"
_PATIENCE_SECONDS = 20


def issue_token(kubectl: Kubectl, name: str, lifetime: timedelta) -> tuple[Token, datetime]:
    site = _once_seen(kubectl, name)
    metadata, enrollment = site["metadata"], site["status"].get("enrollment", {})
    if "endpoint" not in enrollment:
        raise InputError("this cluster takes no external sites; set the chart's remoteSites.endpoint")
    entry = Pass(namespace=metadata["namespace"], site=metadata["name"])
    expiry = utc_now().replace(microsecond=0) + lifetime
    kept = Invitation(digest=entry.digest(metadata["uid"]), expires_at=expiry).to_bytes().decode()
    kubectl.run("annotate", "--overwrite", f"{_KIND}/{name}", f"{labels.INVITATION}={kept}")
    return Token(endpoint=enrollment["endpoint"], authority=enrollment["authority"], entry=entry), expiry


def _once_seen(kubectl: Kubectl, name: str) -> dict[str, Any]:
    """The EdgeClient, once the operator has answered its present spec."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        site: dict[str, Any] = json.loads(kubectl.run("get", f"{_KIND}/{name}", "--output=json"))
        if "external" not in site["spec"]:
            raise InputError(f"{name} runs in the cluster; for a site elsewhere, set spec.external to {{}}")
        if site["spec"].get("revoked"):
            raise InputError(f"{name} is revoked; remove spec.revoked first")
        if site.get("status", {}).get("observedGeneration") == site["metadata"]["generation"]:
            return site
        time.sleep(0.5)
    raise InputError(
        f"the operator has not answered for {name}; check that it runs, and serves this namespace"
    )
