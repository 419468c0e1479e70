"""Fixtures for tests of pull requests: a forge, and a project that delivers to it."""

import os

import pytest

from tests.forges.gitea_server import gitea  # noqa: F401
from tests.forges.github_server import github  # noqa: F401
from tests.forges.gitlab_server import gitlab  # noqa: F401
from tests.pulls.forge_project import ForgeProject


@pytest.fixture
def server(request):
    """The forge that the test names, or else WAKEFUL_TEST_FORGE, or else the module's FORGE."""
    usual = os.environ.get("WAKEFUL_TEST_FORGE") or request.module.FORGE
    return request.getfixturevalue(getattr(request, "param", usual))


@pytest.fixture
def project(stack, server, tmp_path):
    project = ForgeProject(stack, server.host(tmp_path / "owner"), tmp_path)
    yield project
    project.clean_up()
