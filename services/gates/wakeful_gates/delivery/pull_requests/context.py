"""The snapshot that every step which reads or moves a task's branch works from."""

from dataclasses import dataclass

from wakeful.branching.pull_stacks import StackBuilder
from wakeful.db import bundles
from wakeful.db.output_recorder import OutputRecorder
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Snapshot, TaskSpec
from wakeful.git.mirror import Bundle
from wakeful.git.workspace import resolve_base
from wakeful_gates import checks
from wakeful_gates.delivery.pull_requests.store import PullStore
from wakeful_gates.review.check_runner import run_check


@dataclass
class PullContext(PullStore):
    """The stored pull requests, together with the forge's branches as of one fetch."""

    heads: dict[str, Sha]
    """The tip of each branch on the forge."""
    base_name: str
    base: Sha
    signs_again: bool = False
    """Whether to restack each branch whose commit is unsigned, because the key works now."""

    @classmethod
    async def fetch(cls, store: PullStore) -> "PullContext":
        """Fetch the branches. Look pull requests up first, so that base has each merged one."""
        job = store.job
        heads = await job.mirror.fetch()
        base_name, base = resolve_base(job.project, job.project.settings, heads)
        return cls(job, store.forge, store.stack, heads, base_name, base)

    @property
    def builder(self) -> StackBuilder:
        return StackBuilder(self.job, self.stack)

    async def refetch(self) -> None:
        self.heads = await self.job.mirror.fetch()
        self.base_name, self.base = resolve_base(
            self.job.project, self.job.project.settings, self.heads
        )

    async def retest(
        self, spec: TaskSpec, onto: Sha, commit: Sha, recorder: OutputRecorder | None = None
    ) -> GateResult:
        """Run the tests on a commit whose parts have each been reviewed."""
        return await run_check(
            self.job, lambda context: checks.retest(context, spec, onto, commit), recorder=recorder
        )

    async def save_commits(self, work: Snapshot, known_commit: Sha | None) -> None:
        """Store the work in Postgres. Its base is stored too, if we made it on `known_commit`."""
        mirror, made = self.job.mirror, list[tuple[Bundle, bytes | None]]()
        if known_commit and known_commit != work.base:
            made.append((await mirror.bundle(work.base, known_commit), None))
        if not await mirror.contains(work.base, work.commit):
            patch = await mirror.patch(work.base, work.commit)
            made.append((await mirror.bundle(work.commit, work.base), patch))

        async def store(tx: UnitOfWork) -> None:
            for bundle, patch in made:
                await bundles.save(tx.db, tx.project.id, bundle, patch)

        await self.job.database.write(store, lock_project=False)
