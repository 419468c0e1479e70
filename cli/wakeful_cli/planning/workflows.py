"""The two things that a planner is asked for: a plan for a goal, and a review of a backlog."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wakeful.coders import choose_coder
from wakeful.domain.budget import Allowance
from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful.schemas.backlog import Backlog
from wakeful.settings import Settings
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import Repository
from wakeful_cli.output import terminal
from wakeful_cli.planning import prompts
from wakeful_cli.planning.budget import most_for_tasks
from wakeful_cli.planning.goal import MAX_BYTES, Goal
from wakeful_cli.planning.plan_file import PlanFile
from wakeful_cli.planning.planner import Planner
from wakeful_cli.planning.plans import Plan, check_plan
from wakeful_cli.planning.reviews import Review, check_review
from wakeful_cli.planning.spending import describe_cost


@dataclass(frozen=True)
class SavedPlan:
    plan: Plan
    path: Path
    warnings: list[str]
    cost_micros: int | None
    other_tasks: int
    """How many tasks the project has already, which the same run would do."""
    most: Allowance
    """The most that the run can cost."""
    prepaid: bool
    """Whether the project's coder runs on a subscription."""
    found_no_tests: bool


def make_plan(
    project: ProjectClient,
    repository: Repository,
    settings: Settings,
    goal: Goal,
    file: PlanFile | None = None,
    *,
    unread: bool = False,
) -> SavedPlan:
    """Have the coder plan the goal, and save the plan. An `unread` one is to be run at once."""
    if file is None:
        backlogs = set(project.api.each(project.path("backlogs"), str))
        file = PlanFile.in_folder(repository.checkout or Path(), backlogs)
    planner = Planner(project, repository, settings)
    try:
        plan, warnings = planner.ask(
            partial(prompts.ask_for_plan, goal, unread=unread),
            partial(check_plan, name=file.path.name, in_order=settings.in_order, unread=unread),
            file.save_draft,
            suffix=".md",
        )
        path = file.finish(plan.text)
    except (WakefulError, KeyboardInterrupt):
        kept = f" What the coder wrote is in {file.draft}." if file.draft else ""
        terminal.echo(f"There is no plan. {describe_cost('It', planner.spending.micros)}{kept}")
        raise
    others = sum(task.ready for task in project.tasks("todo"))
    count = others + sum(map(len, plan.waves()))
    most, prepaid = most_for_tasks(settings, count), choose_coder(settings).prepaid
    cost = planner.spending.micros
    return SavedPlan(plan, path, warnings, cost, others, most, prepaid, planner.found_no_tests)


def describe_for_review(backlog: Backlog, path: Path) -> str:
    """Return the backlog as the coder is shown it, or raise if it cannot be reviewed."""
    if not backlog.tasks:
        raise InvalidError(f"{path} has no open tasks to review.")
    if len((text := prompts.describe_backlog(backlog)).encode()) > MAX_BYTES:
        raise InvalidError(
            f"The open tasks of {path} hold more than {MAX_BYTES >> 10} KiB, the limit for a "
            "review. Put those for one night in a file of their own."
        )
    return text


def review_backlog(
    project: ProjectClient, repository: Repository, settings: Settings, backlog: Backlog, shown: str
) -> tuple[Review, int | None]:
    """Return what the coder says about a backlog, and the cost. It is `shown` that text."""
    planner, answers = Planner(project, repository, settings), list[str]()
    try:
        review, _ = planner.ask(
            partial(prompts.ask_for_review, shown),
            lambda text: (check_review(text, backlog), []),
            answers.append,
            suffix=".json",
            titles={task.title for task in backlog.tasks},
        )
    except (WakefulError, KeyboardInterrupt):
        if answers:
            terminal.echo("The coder wrote:", *terminal.indent(answers[-1], "  | "))
        terminal.echo(f"There is no review. {describe_cost('It', planner.spending.micros)}")
        raise
    return review, planner.spending.micros
