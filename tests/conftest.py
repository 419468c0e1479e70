"""The fixtures that tests in any folder can use. tests/support/tiers.py sorts them into tiers.

Fsync is off unless a test is marked `crash`. The support code is imported inside the fixtures,
so that the process which only hands tests to the workers does not load it.
"""

import gc
import os
import sys

import pytest

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.tiers", "tests.support.backends"]
# With the default threshold, an eighth of a worker's time goes on garbage collection.
gc.set_threshold(200_000)
# Many containers forbid bytecode files, and each worker would then compile every test again.
sys.dont_write_bytecode = False
# Wakeful signs as the user's git does, and no test may use a developer's own key.
os.environ.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="commit.gpgSign", GIT_CONFIG_VALUE_0="no")


def pytest_collection_finish():
    # What has been imported lives for the whole run, so no garbage collection need visit it.
    gc.freeze()


def _is_crash_test(request):
    return request.node.get_closest_marker("crash") is not None


@pytest.fixture(autouse=True)
def _git_fsync(request):
    from tests.support.fsync import turn_git_fsync_off

    with pytest.MonkeyPatch.context() as patch:
        if not _is_crash_test(request):
            turn_git_fsync_off(patch.setattr)
        yield


def _run_servers(tmp_path_factory, **options):
    from tests.support.stack import Stack

    with Stack(tmp_path_factory.mktemp("stack"), fork=True, fsync=False, **options) as stack:
        stack.start([])
        yield stack


@pytest.fixture(scope="session")
def system_stack(tmp_path_factory):
    """The stack that one worker's tests share when they need all four services."""
    yield from _run_servers(tmp_path_factory)


@pytest.fixture(scope="session")
def contract_stack(tmp_path_factory):
    """The stack for tests of one service at a time. They never kill Postgres or NATS."""
    yield from _run_servers(tmp_path_factory, killable=False)


@pytest.fixture
def stack(system_stack, request):
    """All four services, running. Whatever an earlier test stopped or changed is restarted."""
    system_stack.set_fsync(_is_crash_test(request))
    system_stack.start()
    return system_stack


@pytest.fixture
def project(stack, tmp_path):
    """A new project on the stack, with a repository and a scripted coder of its own."""
    from tests.support.project import Project

    project = Project(stack, tmp_path)
    yield project
    project.clean_up()
