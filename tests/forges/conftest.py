import pytest

from tests.forges.gitea_server import gitea  # noqa: F401
from tests.forges.github_server import github  # noqa: F401
from tests.forges.gitlab_server import gitlab  # noqa: F401
from wakeful.forges import connect


@pytest.fixture(params=["gitea", "github", "gitlab"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def hosted(server, tmp_path):
    return server.host(tmp_path / "owner")


@pytest.fixture
async def client():
    """A function that creates clients, which are closed after the test."""
    made = []

    def make(hosted, token=None):
        made.append(connect(hosted.kind, hosted.address, hosted.token if token is None else token))
        return made[-1]

    yield make
    for forge in made:
        await forge.close()


@pytest.fixture
def forge(client, hosted):
    return client(hosted)
