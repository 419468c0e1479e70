"""What every step of a pull request works with."""

from collections.abc import Callable
from datetime import datetime

from msgspec.structs import replace

from wakeful.branching.pull_stacks import PullStack, StackBuilder
from wakeful.db import bundles, pulls, tasks
from wakeful.db.output_recorder import OutputRecorder
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Project, Sha, Snapshot, Task, TaskSpec
from wakeful.domain.pulls import Pull
from wakeful.domain.transitions import pull_requests as machine
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.transition import Event, Transition
from wakeful.forges import Forge
from wakeful.foundation.text import storable
from wakeful.git.mirror import Bundle, Mirror
from wakeful.git.workspace import base_of
from wakeful.runtime.job_context import JobContext
from wakeful_gates import checks
from wakeful_gates.review.check_runner import run_check


class PullContext:
    def __init__(self, job: JobContext, project: Project, forge: Forge) -> None:
        self.job = job
        self.read, self.write = job.database.read, job.database.write
        self.project = project
        self.forge = forge
        self.mirror: Mirror = job.mirror
        self.stack = PullStack([], {})
        self.heads: dict[str, Sha] = {}
        self.base_name = self.base = ""

    @property
    def builder(self) -> StackBuilder:
        return StackBuilder(self.job, self.stack)

    async def restore(self, *commits: Sha) -> None:
        for commit in commits:
            await self.job.restore(commit)

    async def fetch(self) -> None:
        self.heads = await self.mirror.fetch()
        self.base_name, self.base = base_of(self.project, self.project.settings, self.heads)

    async def read_stack(self, *also: int) -> None:
        self.stack = await self.read(lambda tx: PullStack.read(tx.db, self.project.id, *also))

    async def task(self, id: int) -> Task:
        return await self.read(lambda tx: tasks.load(tx.db, self.project.id, id))

    async def spec(self, id: int) -> TaskSpec:
        return await self.read(lambda tx: tasks.load_spec(tx.db, id))

    async def now(self) -> datetime:
        async def read(tx: UnitOfWork) -> datetime:
            return tx.now

        return await self.read(read)

    async def save(
        self, pull: Pull, transition: Callable[[Task, UnitOfWork], Transition] | None = None
    ) -> Pull:
        """Store the pull, and with it a transition of its task as that stands now."""

        async def write(tx: UnitOfWork) -> None:
            task = await tasks.lock(tx.db, tx.project.id, pull.task)
            change = transition(task, tx) if transition else Transition()
            await tx.apply(change)
            await store(tx, pull)
            if change.task:
                await tasks.withdraw_approval(tx.db, task.id)

        if transition or pull != self.stack.pulls.get(pull.task):
            await self.write(write, lock_project=True)
        return self.remember(pull)

    def remember(self, pull: Pull) -> Pull:
        if pull.state == "open":
            self.stack.pulls[pull.task] = pull
        else:
            self.stack.pulls.pop(pull.task, None)
        return pull

    async def announce(self, pull: Pull, kind: str, message: str) -> Pull:
        facts = {"number": pull.number, "url": pull.url, "branch": pull.branch}
        return await self.save(
            pull, lambda task, _: Transition(events=(Event(kind, message, None, task.key, facts),))
        )

    async def note_problem(self, pull: Pull, problem: str) -> Pull:
        """One pull request's trouble holds up no other. It is said once, and tried again later."""
        noted = replace(pull, problem=storable(problem), awaits_forge=False)
        if noted.problem == pull.problem:
            return await self.save(noted)
        return await self.announce(noted, "pr.problem", problem)

    async def send_back(
        self, pull: Pull, verdict: verdicts.SendBackVerdict, *, fails: str | None = None
    ) -> Pull:
        """The coder goes on from the branch as it stands. `fails` turns its QA status red."""
        revision = pull.revision
        assert revision
        if fails:
            red = GateResult(gate="qa", passed=False, summary=fails)
            results = [red, *(result for result in revision.results if result.gate != "qa")]
            pull = replace(pull, revision=replace(revision, results=results))
        work = Snapshot(revision.start_point.commit, revision.head)
        return await self.save(
            replace(pull, awaits_forge=False),
            lambda task, tx: machine.send_back(
                task, revision.round, work, verdict, tx.project.settings
            ),
        )

    async def retest(
        self, spec: TaskSpec, onto: Sha, commit: Sha, recorder: OutputRecorder | None = None
    ) -> GateResult:
        return await run_check(
            self.job,
            lambda bench: checks.retest(bench, spec, onto, commit),
            recorder=recorder,
        )

    async def keep(self, work: Snapshot, under: Sha | None = None) -> None:
        """Put a commit in Postgres, and what it stands on if that was made here on `under`."""
        kept: list[tuple[Bundle, bytes | None]] = []
        if under and under != work.base:
            kept.append((await self.mirror.bundle(work.base, under), None))
        if not await self.mirror.contains(work.base, work.commit):
            patch = await self.mirror.patch(work.base, work.commit)
            kept.append((await self.mirror.bundle(work.commit, work.base), patch))

        async def write(tx: UnitOfWork) -> None:
            for bundle, patch in kept:
                await bundles.save(tx.db, tx.project.id, bundle, patch)

        await self.write(write, lock_project=False)


async def store(tx: UnitOfWork, pull: Pull) -> None:
    """More follows from any change, so the forge is due until a whole look at it has ended."""
    await pulls.save(tx.db, tx.project.id, pull)
    await tx.db.execute("UPDATE projects SET forge_due = '-infinity' WHERE id = $1", tx.project.id)
    await tx.refresh_readiness(await tasks.dependents(tx.db, [pull.task]))


def awaits_person(task: Task, pull: Pull) -> bool:
    """Whether the branch holds the task's latest work, and nobody is working on it."""
    return task.status == "approved" and bool(pull.revision and pull.revision.round == task.rounds)
