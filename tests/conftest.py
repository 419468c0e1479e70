import gc

import pytest

pytest.register_assert_rewrite("tests.support")
# By default, an eighth of a worker's time goes on looking for cycles.
gc.set_threshold(50_000)

_SLOW_TO_SET_UP = ("gitea", "browser", "contract_stack", "surroundings", "used_home")
_STACK_FOLDERS = ("contract", "dashboard", "pulls", "system")


def _stack(tmp_path_factory, **options):
    from tests.support.forking import Fork
    from tests.support.stack import Stack

    with Stack(tmp_path_factory.mktemp("stack"), spawn=Fork, **options) as stack:
        stack.start([])
        yield stack


@pytest.fixture(scope="session")
def system_stack(tmp_path_factory):
    yield from _stack(tmp_path_factory)


@pytest.fixture(scope="session")
def contract_stack(tmp_path_factory):
    yield from _stack(tmp_path_factory, killable=False)


@pytest.fixture
def stack(system_stack):
    """All four services, shared by the tests of one process and mended before each."""
    system_stack.start()
    return system_stack


@pytest.fixture
def project(stack, tmp_path):
    from tests.support.project import Project

    project = Project(stack, tmp_path)
    yield project
    project.wind_up()


def pytest_collection_finish():
    # What has been imported stays, and each full collection would walk it in vain.
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that need a stack, and group those that share a slow fixture."""
    for item in items:
        if item.path.parent.name in _STACK_FOLDERS or item.path.stem == "test_stored_database":
            item.add_marker(pytest.mark.stack)
        named = item.callspec.params.get("server") if hasattr(item, "callspec") else None
        used = (named or getattr(item.module, "FORGE", None), *item.fixturenames)
        if slow := next((name for name in _SLOW_TO_SET_UP if name in used), None):
            item.add_marker(pytest.mark.xdist_group(slow))
