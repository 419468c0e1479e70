import pytest

pytest.register_assert_rewrite("tests.rig")


def _stack(tmp_path_factory, **options):
    from tests.rig.stack import Stack

    stack = Stack(tmp_path_factory.mktemp("stack"), **options)
    try:
        stack.start([])
        yield stack
    finally:
        stack.close()


@pytest.fixture(scope="session")
def system_stack(tmp_path_factory):
    yield from _stack(tmp_path_factory)


@pytest.fixture(scope="session")
def contract_stack(tmp_path_factory):
    yield from _stack(tmp_path_factory, killable=False)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Gitea and Chromium are slow to start, so the tests of each run in one process."""
    for item in items:
        named = item.callspec.params.get("server") if hasattr(item, "callspec") else None
        if "gitea" in (named or getattr(item.module, "FORGE", None), *item.fixturenames):
            item.add_marker(pytest.mark.xdist_group("gitea"))
        elif item.path.name == "test_browser.py":
            item.add_marker(pytest.mark.xdist_group("chromium"))
