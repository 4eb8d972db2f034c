from contextlib import closing

import pytest

from reminder_runtime.remote.home import SiteHome
from tests.remote.cluster import Cluster


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def stopped():
    with closing(Cluster()) as cluster:
        yield cluster


@pytest.fixture
async def cluster(stopped):
    async with stopped.operator():
        yield stopped


@pytest.fixture
async def home(cluster, tmp_path):
    """Of a site that has enrolled."""
    home = SiteHome(tmp_path)
    await home.enrol(await cluster.invite())
    await cluster.reconcile(2)
    return home
