import shutil
from pathlib import Path

import pytest

RELEASES = sorted((Path(__file__).parent / "samples").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def samples(request, tmp_path):
    """A copy of what one release stored, with today's times on its files."""
    return shutil.copytree(request.param, tmp_path / "samples", copy_function=shutil.copyfile)
