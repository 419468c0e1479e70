"""A pytest plugin that sorts the tests into two tiers, and schedules them over the workers.

A test is in the stack tier if it uses Postgres, NATS, Gitea, a browser or a service. It is marked
`stack` automatically when it uses one of `_STACK_FIXTURES`, and otherwise by its author. Every
other test is in the quick tier, which `--fast` runs, and fails if it starts one of those programs.

A test that is marked `extended` runs only with `--all`, which keeps `.ci/run` within 20 minutes.
The mark is for a slow test whose main path another test covers. Of the remaining cases of a test
that is marked `sampled`, the first and then every third runs, and the others are extended.
"""

import itertools
import os
import re
import subprocess
from collections import Counter

import pytest

_STACK_FIXTURES = {"stack", "system_stack", "contract_stack", "gitea", "browser"}
_STARTS_A_SERVER = re.compile(
    r"/initdb --|/postgres -D|/nats-server --config|/gitea web|/cli\.js run-driver"
    r"|-m wakeful_(api|drain|engine|gates|cli\.launcher\.supervisor)( |$)"
)

# The tests that share one of these fixtures run on one worker, so it is set up only once.
_COSTLY_FIXTURES = (
    *("gitea", "browser", "contract_stack", "offline_variables", "subscriptions"),
    *("journey_home", "launcher_home", "closed_folder"),
)
# So do the tests of these files, which import the model libraries or parse the whole source.
_COSTLY_FILES = {
    "test_builtin": "models",
    "test_reviewer": "models",
    **dict.fromkeys(("test_compatibility", "test_examples", "test_reference"), "source"),
    **dict.fromkeys(("test_architecture", "test_state_diagrams"), "source"),
}
# Crash tests mostly wait for leases to expire. They run on this many workers, while the others
# keep the cores busy.
_CRASH_WORKERS = 3
# These files hold a long test each, which would keep one worker going alone if it started late.
_START_FIRST = ("test_fuzzing", "test_stored_database")


def extended(*values):
    """Return these values of a parameter, marked to run only with `--all`."""
    return [pytest.param(value, marks=pytest.mark.extended) for value in values]


def pytest_addoption(parser):
    parser.addoption("--fast", action="store_true", help="run only the tests that need no stack")
    parser.addoption("--all", action="store_true", help="also run the extended tests")


def pytest_xdist_auto_num_workers(config):
    """Use more workers than cores, because a test often waits, and a stack test most of all."""
    cores = os.cpu_count() or 1
    return min(cores + 1 if config.getoption("fast") else 3 * cores, 12)


# It runs first, because `-m` and xdist read the marks in hooks of their own.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    cases = Counter()
    for item in items:
        if item.get_closest_marker("sampled") and not item.get_closest_marker("extended"):
            cases[item.function] += 1
            if cases[item.function] % 3 != 1:
                item.add_marker(pytest.mark.extended)
        if _STACK_FIXTURES & _fixtures(item):
            item.add_marker(pytest.mark.stack)
        if item.get_closest_marker("extended") and not config.getoption("all"):
            item.add_marker(pytest.mark.skip(reason="It is an extended test, so pass --all."))
    if config.getoption("fast"):
        config.hook.pytest_deselected(items=[item for item in items if _needs_stack(item)])
        items[:] = [item for item in items if not _needs_stack(item)]
    _assign_groups(items)
    # xdist hands out the groups first. The quick tests come last, so the workers end together.
    items.sort(key=lambda item: (item.path.stem not in _START_FIRST, not _needs_stack(item)))


def _assign_groups(items):
    crash_groups = itertools.cycle(range(_CRASH_WORKERS))
    for item in items:
        used = _fixtures(item)
        if costly := next((name for name in _COSTLY_FIXTURES if name in used), None):
            # Gitea's tests take too long for one worker, so each folder starts a Gitea of its own.
            group = f"gitea-{item.path.parent.name}" if costly == "gitea" else costly
            item.add_marker(pytest.mark.xdist_group(group))
        elif item.get_closest_marker("crash"):
            item.add_marker(pytest.mark.xdist_group(f"crash-{next(crash_groups)}"))
        elif item.path.stem in _COSTLY_FILES:
            item.add_marker(pytest.mark.xdist_group(_COSTLY_FILES[item.path.stem]))
        elif getattr(item.obj, "is_hypothesis_test", False):
            # Before its first example, Hypothesis reads every imported module of the project.
            item.add_marker(pytest.mark.xdist_group("hypothesis"))


def _fixtures(item):
    """Return the names of the test's fixtures, with that of the forge behind its `server`."""
    names = set(item.fixturenames)
    if "server" in names:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        names.add(str(parameters.get("server") or getattr(item.module, "FORGE", None)))
    return names


def _needs_stack(item):
    return item.get_closest_marker("stack") is not None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Fail a quick test as soon as it, or a fixture of any scope, starts a server."""
    if _needs_stack(item):
        return (yield)
    start_process = subprocess.Popen.__init__

    def start_unless_server(self, args, *more, **options):
        line = " ".join(map(str, args)) if isinstance(args, list | tuple) else str(args)
        if _STARTS_A_SERVER.search(line):
            _fail_unmarked(f"starts `{line}`")
        start_process(self, args, *more, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess.Popen, "__init__", start_unless_server)
        return (yield)


@pytest.fixture(autouse=True)
def _check_tier(request):
    """Fail a quick test that used a running server, or ran a command that started a stack."""
    yield
    if _needs_stack(request.node):
        return
    # By now these include the fixtures that the test asked for with `getfixturevalue`.
    for name in _STACK_FIXTURES.intersection(request.fixturenames):
        _fail_unmarked(f"uses the fixture `{name}`")
    if folder := request.node.funcargs.get("tmp_path"):
        for log in (*folder.glob("*/logs/postgres.log"), *folder.glob("*/*/logs/postgres.log")):
            _fail_unmarked(f"started a stack in {log.parents[1]}")


def _fail_unmarked(what):
    pytest.fail(f"This test {what}, so it must be marked with @pytest.mark.stack.", pytrace=False)
