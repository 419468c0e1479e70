import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.coders.harness import CoderHarness
from tests.coders.real_programs import blank_variables, use_only
from tests.support.repository import Repository
from wakeful.git.checkout import check_out
from wakeful.git.mirror import Mirror


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, in an environment without this machine's API keys or coders."""
    use_only(monkeypatch, blank_variables(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A mirror with one commit, and that commit. Copying a mirror is cheaper than cloning one."""
    folder = tmp_path_factory.mktemp("coders")
    origin = Repository(folder / "origin")
    commit = origin.commit({"greeting.txt": "hello\n"})
    mirror = Mirror(folder / "mirror.git", str(origin.path))
    with ThreadPoolExecutor() as thread:
        # In a thread, because `asyncio.run` would unset the event loop of the current test.
        thread.submit(asyncio.run, mirror.ensure()).result()
    return mirror, commit


@pytest.fixture
async def harness(tmp_path, home, template):
    original, commit = template
    mirror = Mirror(tmp_path / "project/mirror.git", original.remote)
    shutil.copytree(original.path, mirror.path)
    await check_out(mirror, commit, tmp_path / "project/task/tree")
    return CoderHarness(mirror, tmp_path / "project/task", home)
