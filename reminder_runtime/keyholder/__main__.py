"""python -m reminder_runtime.keyholder SETTINGS"""

import asyncio

from reminder_runtime.keyholder.app import build_app
from reminder_runtime.keyholder.job import Job
from reminder_runtime.keyholder.metrics import JobMetrics
from reminder_runtime.program import run_program, serve_metrics
from reminder_runtime.protocol.https.replicas import AnyReplica
from reminder_runtime.protocol.https.server import serve
from reminder_runtime.protocol.settings import Assignment, KeyholderSettings
from reminder_runtime.storage import locked


async def main(settings: KeyholderSettings) -> None:
    credentials = settings.credentials()
    link = AnyReplica(settings.aggregators, settings.job, credentials)
    opened = asyncio.Future[Job]()
    serve_metrics(settings, JobMetrics(opened).add_to)

    def open_job(assignment: Assignment) -> Job:
        return Job(settings.uid, assignment, credentials, link, settings.folder, patient=settings.patient)

    # A predecessor may still be on its way out.
    with locked(settings.folder / "state" / "keyholder.lock"):
        async with asyncio.TaskGroup() as tasks:
            # The server outlives the job, so that its last status can be read.
            app = build_app(credentials, open_job, opened)
            tasks.create_task(serve(app, credentials, settings.listener.listen()))
            await (await opened).run()


if __name__ == "__main__":
    run_program(KeyholderSettings, main)
