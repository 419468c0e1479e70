"""Runs the delivery worker in the test's process, on real Postgres and git, with a fake Forge.

The api sets the scene. There is no engine and no review: a test says what each task wrote.
"""

from uuid import uuid4

import pytest
from msgspec.structs import replace

from tests.delivery.fake_forge import FakeForge
from tests.delivery.signing_keys import GitUser, run
from tests.support.project import Project
from tests.support.repository import Repository
from wakeful import forges
from wakeful.db import bundles, leases, pending_work, projects, tasks
from wakeful.db.leases import Lease
from wakeful.domain.delivery import keeps_run_going
from wakeful.domain.doubts import Doubts
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Snapshot
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.transition import Transition
from wakeful.git.mirror import Mirror
from wakeful.runtime.service_context import ServiceContext
from wakeful.settings.environment import Environment
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.delivery.worker import DeliveryWorker
from wakeful_gates.submissions import apply_verdict, load_submitted

_HOLD = """
    WITH task AS (
        UPDATE tasks SET agent = key, attempt = gen_random_uuid() WHERE project = $1 AND key = $2
        RETURNING id, key, attempt
    ), attempt AS (
        INSERT INTO attempts (id, task, agent, partial) SELECT attempt, id, key, false FROM task
    )
    INSERT INTO agents (project, name, module, ordinal, by_hand, state, task, attempt, looking)
    SELECT $1, key, key, 1, true, 'awaiting_gate', id, attempt, NULL FROM task"""


class DeliveryHarness(Project):
    """`repository` is a person's clone, and `origin` is the bare repository on the forge."""

    def __init__(self, stack, service, folder, deliver):
        self.service, self.origin = service, folder / "owner/shop.git"
        settings = {"forge": "gitea", "deliver": deliver}
        super().__init__(stack, folder, remote=f"file://localhost{self.origin}", settings=settings)
        self.git = self.repository.git
        self.git("clone", "--quiet", "--bare", ".", str(self.origin))
        self.git("remote", "add", "origin", str(self.origin))
        self.forge = FakeForge(self.tip)
        self._coder = Repository(folder / "coder")

    def tip(self, branch):
        return self.git("ls-remote", "origin", f"refs/heads/{branch}").partition("\t")[0] or None

    def subjects(self, branch):
        """List the commits that the branch has and main lacks, oldest first."""
        self.git("fetch", "--quiet", "--prune", "origin")
        span = f"origin/main..origin/{branch}"
        return self.git("log", "--reverse", "--format=%s", span).splitlines()

    def log(self, branch, format):
        """Describe the same commits as the user's git does. %G? is G for a good signature."""
        listing = run(
            "git", "log", "--reverse", f"--format={format}", f"main..{branch}", cwd=self.origin
        )
        return listing.strip().splitlines()

    def files(self, branch):
        self.git("fetch", "--quiet", "--prune", "origin")
        return self.repository.files(f"origin/{branch}")

    def push(self, branch, files):
        """Commit to a branch of the forge, as a person would."""
        self.git("fetch", "--quiet", "origin")
        self.git("checkout", "--quiet", "--detach", f"origin/{branch}")
        commit = self.repository.commit(files)
        self.git("push", "--quiet", "origin", f"HEAD:refs/heads/{branch}")
        return commit

    def squash(self, branch, message="Squashed"):
        """Squash a branch into main, and return the new commit."""
        self.git("fetch", "--quiet", "origin")
        self.git("checkout", "--quiet", "--detach", "origin/main")
        self.git("merge", "--quiet", "--squash", f"origin/{branch}")
        commit = self.repository.commit({}, message)
        self.git("push", "--quiet", "origin", "HEAD:main")
        return commit

    def passes(self, key, files=None, on="main", warnings=(), holds=(), message=None, **fields):
        """Queue a task whose coder wrote these files, on top of a branch, and passed the gates."""
        if key not in self.statuses():
            self.add(key, **fields)
        self._coder.git("fetch", "--quiet", str(self.origin), on)
        self._coder.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
        work = Snapshot(self.tip(on), self._coder.commit(files or {f"{key}.txt": key}))

        async def submit():
            async with self.service.transaction(self.id, lock_project=True) as tx:
                mirror = self.service.workspace.mirror(tx.project)
                await mirror.fetch()
                await mirror.git("fetch", "--quiet", str(self._coder.path), work.commit)
                await bundles.save(tx.db, self.id, await mirror.bundle(work.commit, work.base))
                task = await tasks.lock(tx.db, self.id, key)
                task = replace(task, status="in_review", stage="review", rounds=task.rounds + 1)
                await tx.apply(Transition(task=replace(task, work=work)))
                doubts = {"warnings": warnings, "holds": holds}
                results = [GateResult(gate="qa", passed=True, summary="The tests pass.", **doubts)]
                results = [replace(results[0], commit_message=message)]
                verdict = verdicts.Passed(Doubts(**doubts), can_afford_round=False)
                await apply_verdict(tx, await load_submitted(tx, task.id), verdict, results)

        self.stack.wait_on(submit())

    def hold(self, *keys):
        """Give each task an agent that waits for it, as it has in a run."""
        for key in keys:
            self.stack.sql(_HOLD, self.id, key)

    def deliver(self):
        """Run the worker until it stops, and return each task's status."""

        async def run():
            lease = Lease(self.id, "landing", 0, uuid4())
            async with self.service.database.connection() as db:
                assert await self.service.leases.take(db, lease)
                try:
                    database = self.service.under_lease(lease)
                    await DeliveryWorker(self.service, database, ForgeClients()).run()
                finally:
                    await leases.release(db, lease.token)

        self.stack.wait_on(run())
        return self.statuses()

    def poll(self):
        """Make the next poll of the forge due, and run the worker."""
        self.stack.sql("UPDATE projects SET forge_due = now() WHERE id = $1", self.id)
        return self.deliver()

    async def keeps_run_going(self):
        """Return the gates' part of `busy`. With no engine here, an agent is always busy."""
        async with self.service.database.connection() as db:
            project, _ = await projects.load(db, self.id, lock=False)
            pending = await pending_work.load(db, self.id)
        return keeps_run_going(project, pending)

    def command(self, route, **body):
        """Have the worker carry out a user's command, and return the answer."""
        id = self.post(route, **body)["id"]
        self.deliver()
        return self.get(f"requests/{id}")


@pytest.fixture
def gates(request, contract_stack, tmp_path, monkeypatch):
    """A project on a fake forge, with the `deliver` setting that the test's module names."""
    stack = contract_stack
    stack.run_only(["api"])

    async def connect():
        urls = {"database_url": stack.postgres.url, "nats_url": stack.nats.url}
        environment = Environment(**urls, workspace=tmp_path / "host", lease_seconds=600)
        return ServiceContext("gates", environment)

    harness = DeliveryHarness(stack, stack.wait_on(connect()), tmp_path, request.module.DELIVER)
    monkeypatch.setenv("WAKEFUL_FORGE_TOKEN", "a-token-for-the-fake-forge")
    monkeypatch.setenv("WAKEFUL_FORGE_POLL_SECONDS", "3600")
    monkeypatch.setattr(forges, "connect", lambda *_: harness.forge)
    yield harness
    stack.wait_on(harness.service.close())
    # The services of a later test would take up what is left half done.
    stack.sql("DELETE FROM projects WHERE id = $1", harness.id)


@pytest.fixture
def ada(tmp_path, monkeypatch):
    """The user, whose git signs with an SSH key."""
    user = GitUser(tmp_path, monkeypatch)
    user.sign_with_ssh()
    return user


@pytest.fixture
def crash_after_push(monkeypatch):
    """Make the worker die once, between its next push and the transaction that records it."""

    class Crash(BaseException): ...

    async def push_and_die(mirror, *arguments):
        monkeypatch.setattr(Mirror, "push", push)
        await push(mirror, *arguments)
        raise Crash

    push = Mirror.push
    monkeypatch.setattr(Mirror, "push", push_and_die)
    return Crash
