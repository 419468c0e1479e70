import pytest

from tests.forges.gitea_server import gitea  # noqa: F401
from tests.pulls.team import Team
from tests.system.conftest import stack  # noqa: F401


@pytest.fixture
def server(request):
    """Gitea, unless a test names another by indirect parametrisation."""
    return request.getfixturevalue(getattr(request, "param", "gitea"))


@pytest.fixture
def team(stack, server, tmp_path):  # noqa: F811
    team = Team(stack, server.host(tmp_path / "owner"), tmp_path)
    yield team
    team.leave()
