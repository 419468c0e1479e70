import os

import pytest

from tests.forges.gitea_server import gitea  # noqa: F401
from tests.release import ROOT
from tests.release.upgrade.installation import Version, export_commit
from tests.release.upgrade.shopkeeper import Shopkeeper


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    source = export_commit(os.environ["WAKEFUL_TEST_RELEASE"], tmp_path_factory.mktemp("source"))
    return Version(source, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="session")
def today(tmp_path_factory):
    return Version(ROOT, tmp_path_factory.mktemp("today"))


@pytest.fixture
def new_user(tmp_path):
    """A function that makes a user with a repository. Their stacks are stopped after the test."""
    made = []

    def make(name, version, home="home"):
        made.append(Shopkeeper(tmp_path / name, tmp_path / home, version.python))
        return made[-1]

    yield make
    for user in made:
        user.clean_up()
        user.run("down")
