"""Puts a keyholder's requests to a real Worker, without the network or the encryption between them."""

import numpy as np

from reminder_runtime.api.edge_client import EdgeClientSpec
from reminder_runtime.api.job import JobSpec
from reminder_runtime.client.worker import Request, Worker
from reminder_runtime.protocol.messages import Announcement, Brief, Step
from reminder_runtime.protocol.parcel import Parcel
from reminder_runtime.tasks import site_task


def job(table=None, training=None, **differential):
    return JobSpec.model_validate(
        {
            "clients": {"selector": {}},
            "dataset": "data",
            "task": {"table": {"target": "y", **(table or {})}},
            "training": training or {},
            "privacy": {"encryption": "none", "differential": differential},
        }
    )


class Caller:
    def __init__(self, home, spec, make_task=site_task, uid="0123abcd", serial=0, **dataset):
        site = {"datasets": [{"name": "data", "path": "x", **dataset}], "policy": {"allowUnencrypted": True}}
        self.spec, self.uid, self.serial = spec, uid, serial
        self.worker = Worker(EdgeClientSpec.model_validate(site), uid, home, make_task)

    def ask(self, question):
        return self._call(Step.SURVEY, 0, None, question=question).report

    def train(self, round, weights, plan=None):
        """The report, and the update as it is in the chunks."""
        response = self._call(Step.TRAIN, round, weights, plan=plan, clip=self.spec.privacy.differential.clip)
        content = b"".join(response.chunks)
        is_packed = self.spec.training.compression.kind != "none"
        layout = "u1" if is_packed else f"<f{len(content) // weights.size}"
        update = np.frombuffer(content, layout) if content else None
        return response.report, update

    def finish(self, weights, plan=None):
        return self._call(Step.FINISH, 0, weights, plan=plan).report

    def _call(self, step, round, weights, **brief):
        self.serial += 1
        announcement = Announcement(
            job=self.uid,
            serial=self.serial,
            step=step,
            round=round,
            nonce=b"",
            timeout=60,
            size=weights.size if step == Step.TRAIN else 0,
            whole=False,
            unit=1,
            retired=0,
            parcel_bytes=0,
            parcel_digest="0" * 64,
        )
        parcel = Parcel(Brief(spec=self.spec, **brief), model=weights)
        return self.worker.respond(Request(announcement, parcel, summed=self.serial - 1))
