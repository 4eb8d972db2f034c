import secrets

import pytest

from tests.cluster.kube import CommandError, Kubectl, image, require_disposable_cluster
from tests.cluster.nodes import spare_volumes
from tests.cluster.release import Release

pytest.register_assert_rewrite("tests.cluster.study")


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    try:
        require_disposable_cluster()
        image("operator"), image("runtime")
    except CommandError as error:
        pytest.exit(str(error), returncode=1)
    release = Release(tmp_path_factory.mktemp("chart"))
    release.install()
    yield release
    release.uninstall()


@pytest.fixture(scope="session")
def volumes(release):
    with spare_volumes():
        yield


@pytest.fixture
def namespace(release):
    """The name of a new namespace that enforces restricted Pod Security."""
    kubectl = Kubectl(f"reminder-test-{secrets.token_hex(3)}")
    kubectl.create_namespace()
    yield kubectl.namespace
    kubectl.delete_namespace()


@pytest.fixture
def kubectl(namespace, volumes):
    kubectl = Kubectl(namespace)
    yield kubectl
    # A namespace takes its time to go, and a job left running would slow the next test.
    kubectl("delete", "federatedjobs", "--all", "--wait=false")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    from tests.cluster.study import post_mortem

    report = yield
    if report.when == "call" and report.failed and "kubectl" in item.funcargs:
        for kubectl in (item.funcargs["kubectl"], item.funcargs["release"].kubectl):
            report.sections += [
                (f"{kubectl.namespace}: {title}", text) for title, text in post_mortem(kubectl)
            ]
    return report
