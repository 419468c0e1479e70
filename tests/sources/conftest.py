import pytest

from tests.forges.github_server import github  # noqa: F401
from tests.forges.gitlab_server import gitlab  # noqa: F401
from tests.forges.hosted import COLLABORATOR
from tests.sources.fixtures import jira, linear  # noqa: F401
from wakeful.domain.issues import issue_key
from wakeful.forges import connect
from wakeful.settings import Settings
from wakeful.sources.forge_issues import ForgeIssues
from wakeful.sources.jira import Jira
from wakeful.sources.linear import Linear


class ForgeBoard:
    """A repository's issues, with the same actions as a `FakeTracker`."""

    def __init__(self, hosted):
        self.hosted, self.token, self.revoke = hosted, hosted.token, hosted.revoke

    def create(self, title, body="", labels=("wakeful",)):
        return issue_key(self.hosted.create_issue(title, body, labels))

    def close(self, key):
        self.hosted.close_issue(int(key[6:]))

    def is_open(self, key):
        return self.hosted.is_open(int(key[6:]))

    def reply(self, key, text, by=COLLABORATOR):
        self.hosted.comment("issue", int(key[6:]), text, by)

    def count_comments(self, key):
        return sum(text.startswith("<!--") for text in self.hosted.comments("issue", int(key[6:])))

    def limit_rate(self, seconds):
        self.hosted.limit_rate(seconds)

    def lose_answer_to_comment(self):
        self.hosted.lose_answer("POST", "comments|notes")


@pytest.fixture(params=["github", "gitlab", "linear", "jira"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def board(server, tmp_path):
    return ForgeBoard(server.host(tmp_path / "owner")) if hasattr(server, "host") else server


@pytest.fixture(params=["linear", "jira"])
def tracker(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
async def open_source():
    """A function that creates the source for a board. They are closed after the test."""
    clients = []

    def make(board, query=None, **settings):
        if isinstance(board, ForgeBoard):
            hosted = board.hosted
            clients.append(connect(hosted.kind, hosted.address, hosted.token))
            return ForgeIssues(clients[-1], hosted.address.repository, "wakeful", closes=True)
        kind, _, usual = board.source.partition(":")
        client = {"linear": Linear, "jira": Jira}[kind]
        clients.append(client(query or usual, Settings(**settings)))
        return clients[-1]

    yield make
    for client in clients:
        await client.close()
