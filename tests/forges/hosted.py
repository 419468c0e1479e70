"""A test repository on a forge, with the actions that people take on it through plain git."""

import base64
from typing import NamedTuple

from tests.support.repository import Repository
from wakeful.settings.forge_address import ForgeAddress

OWNER, BOT, COLLABORATOR, OUTSIDER = "owner", "bot", "collaborator", "outsider"


class Pull(NamedTuple):
    number: int
    state: str
    branch: str
    base: str
    title: str
    body: str


class Hosted:
    """A private repository. The owner, bot and collaborator may write; the outsider only reads."""

    def __init__(self, kind, address: ForgeAddress, folder, password):
        self.kind, self.address, self.url = kind, address, address.remote
        self._login = base64.b64encode(f"{OWNER}:{password}".encode()).decode()
        self._work = Repository(folder)
        self._remote = self.url
        """Where the owner fetches and pushes."""

    def adopt(self, local):
        """Push a local repository here as main, and make this its origin."""
        self.git("fetch", "--quiet", str(local.path), "HEAD")
        self.git("push", "--quiet", "--force", self.url, "FETCH_HEAD:refs/heads/main")
        local.git("remote", "add", "origin", self.url)

    def git(self, *arguments):
        """Run git as the owner, in the owner's checkout."""
        login = f"http.extraHeader=Authorization: Basic {self._login}"
        return self._work.git("-c", login, "-c", "maintenance.auto=false", *arguments)

    def fetch(self):
        """Fetch every branch into the owner's checkout, as origin/NAME."""
        self.git("fetch", "--quiet", "--prune", self._remote, "+refs/heads/*:refs/remotes/origin/*")

    def tip(self, branch="main"):
        return (
            self.git("ls-remote", self._remote, f"refs/heads/{branch}").partition("\t")[0] or None
        )

    def files(self, branch="main"):
        self.fetch()
        return self._work.files(f"origin/{branch}")

    def commit(self, branch, files, message="Edit by hand", start="main"):
        """Push a commit to the branch, which begins at `start` if it is new."""
        self.fetch()
        tip = self.git("for-each-ref", "--format=%(objectname)", f"refs/remotes/origin/{branch}")
        self.git("checkout", "--quiet", "--detach", tip or f"origin/{start}")
        commit = self._work.commit(files, message)
        self.git("push", "--quiet", self._remote, f"HEAD:refs/heads/{branch}")
        return commit

    def pull(self, number):
        return next(pull for pull in self.pulls() if pull.number == number)
