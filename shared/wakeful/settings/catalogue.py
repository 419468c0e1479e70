"""The list of all project settings, with the default, the parser and the help text of each."""

from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct

from wakeful.settings import values
from wakeful.settings.coder_names import WORKING_CODERS, read_coder, read_coders
from wakeful.settings.forge_address import ForgeKind
from wakeful.settings.hosts import read_hosts
from wakeful.settings.sizes import read_size
from wakeful.settings.values import Reader, Value, boolean, choice, command, count, limit, text

Stored = dict[str, Value]
"""Settings as JSON, the form used in the database and over HTTP.

Durations are in seconds, money is in millionths of a dollar, and no limit is "unlimited".
"""

CODERS = (*WORKING_CODERS, "noop")
CHOICES_OF_CODER = ("coder", "coder_command", "acp_command")


class Settings(Struct, frozen=True, kw_only=True):
    """The effective value of every setting. A limit of None means unlimited."""

    coder: str | None = None
    coder_command: str | None = None
    acp_command: str | None = None
    model: str | None = None
    model_url: str | None = None
    fallback: tuple[str, ...] = ()
    escalate: str | None = None
    """For `fallback` and `escalate`, a coder is `NAME`, `NAME:MODEL` or `command:SHELL`."""
    setup: str | None = None
    """For `setup` and `test`, None means detect the command, and "none" means run nothing."""
    test: str | None = None
    junit: str | None = None
    folder: str | None = None
    """None means detect it, and "." means the repository's root."""
    lint: tuple[str, ...] = ()
    """Empty means detect the checks, and "none" means run nothing."""
    agents: int = 1
    base: str | None = None
    target: str = "wakeful/integration"
    max_consecutive_blocked: int | None = 3
    max_gate_corrections: int | None = 3
    task_budget_micros: int | None = 5_000_000
    daily_budget_micros: int | None = 50_000_000
    in_order: bool = False
    review: str = "off"
    notify: tuple[str, ...] = ()
    round_timeout: float | None = 1800.0
    test_timeout: float | None = 900.0
    until: datetime | None = None
    on_interrupt: Literal["block", "retry"] = "block"
    sandbox: Literal["auto", "required", "off"] = "auto"
    test_network: bool = True
    allow_hosts: tuple[str, ...] = ()
    """Empty leaves the network open. "none" allows only the provider and the package indexes."""
    memory_limit: str | None = "75%"
    process_limit: int | None = 8192
    checkout_limit: str | None = "75%"
    mount: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()
    author: str | None = None
    sign_off: bool = False
    sign: bool | None = None
    """None means do as the user's git does."""
    commit_hook: bool = True
    autonomy: Literal["auto", "manual"] = "auto"
    deliver: Literal["branch", "pr"] = "branch"
    forge: ForgeKind | None = None
    forge_url: str | None = None
    ignore_checks: tuple[str, ...] = ()
    issues: str | None = None
    linear: str | None = None
    jira: str | None = None
    follow_issues: bool = True
    tracker_users: tuple[str, ...] = ()
    tracker_statuses: tuple[str, ...] = ()
    trust_tracker: bool = False
    protect: tuple[str, ...] = ()
    require_new_tests: bool = False
    semgrep: str | None = None
    scanner: str | None = None
    allow_red_base: bool = False
    shares_keys: bool = False
    """Whether another of the project's coders runs on API keys. It is derived, and never set."""
    given: frozenset[str] = frozenset()
    """The names of the settings that were set explicitly. The others have their defaults."""

    @property
    def needs_forge(self) -> bool:
        return bool(self.forge or self.forge_url or self.issues or self.opens_pull_requests)

    @property
    def opens_pull_requests(self) -> bool:
        """Whether each task gets a pull request of its own, in place of a commit on the target."""
        return self.deliver == "pr"


class Setting(Struct, frozen=True):
    name: str
    read: Reader
    meaning: str

    @property
    def stored_as(self) -> str:
        return f"{self.name}_micros" if self.name.endswith("_budget") else self.name

    @property
    def is_list(self) -> bool:
        return isinstance(getattr(Settings(), self.stored_as), tuple)

    @property
    def choices(self) -> tuple[str, ...]:
        """The allowed values if they are a fixed set of words, or else an empty tuple."""
        if self.name == "coder":
            return CODERS
        if self.read is boolean:
            return ("true", "false")
        hint = Settings.__annotations__[self.stored_as]
        literals = (hint, *get_args(hint))
        return tuple(word for each in literals for word in get_args(each) if isinstance(word, str))


_budget = limit(values.micros_of_dollars)
_streak = limit(count(1, 1_000_000))
_retries = limit(count(0, 1_000_000))
_timeout = limit(values.seconds)
_size = limit(read_size)
_processes = limit(count(16, 1_000_000))
_reviewer = values.reviewer("coder", "model", *CODERS)

CATALOGUE = (
    Setting("coder", choice(*CODERS), "The coding agent. Default: the first one found installed."),
    Setting("coder_command", text, "A shell command to use as the coder."),
    Setting("acp_command", text, "An Agent Client Protocol agent to use as the coder."),
    Setting("model", text, "The model, for builtin and for coders that take one."),
    Setting("model_url", values.server_address, "The address of the model's server."),
    Setting("fallback", read_coders, "Coders that take over while a provider is out, in order."),
    Setting("escalate", read_coder, "A stronger coder for a task that would otherwise be blocked."),
    Setting("setup", command, "Installs dependencies in a checkout, or none. Default: detected."),
    Setting("test", command, "The command that runs the tests, or none. Default: detected."),
    Setting("junit", text, "Where the test command writes per-test results."),
    Setting("folder", values.subfolder, "Where setup and the tests run. Default: detected."),
    Setting("lint", values.commands, "Lint and type check commands, or none. Default: detected."),
    Setting("agents", count(1, 1000), "Agents per module."),
    Setting("base", values.branch, "Your branch. Default: the repository's default branch."),
    Setting("target", values.own_branch, "The branch on which work lands."),
    Setting("max_consecutive_blocked", _streak, "Blocked tasks in a row that stop an agent."),
    Setting("max_gate_corrections", _retries, "Retries after a rejection before a task blocks."),
    Setting("task_budget", _budget, "Dollars for one task, over all its rounds and reviews."),
    Setting("daily_budget", _budget, "Dollars for the project in any 24 hours."),
    Setting("in_order", boolean, "Each task comes after the one before it."),
    Setting("review", _reviewer, "A model or a coder that reviews each change, or off."),
    Setting("notify", values.texts, "Apprise URLs to notify when a person is needed."),
    Setting("round_timeout", _timeout, "How long one run of the coder may take."),
    Setting("test_timeout", _timeout, "How long setup, and then the tests, may take."),
    Setting("until", values.moment, "Start no new task after this time."),
    Setting("on_interrupt", choice("block", "retry"), "After a crash: block, or retry once."),
    Setting("sandbox", choice("auto", "required", "off"), "auto, required or off."),
    Setting("test_network", boolean, "Whether sandboxed tests can reach the network."),
    Setting(
        "allow_hosts", read_hosts, "The only hosts to reach, besides the provider and indexes."
    ),
    Setting("memory_limit", _size, "The memory that one command may use, such as 4GB."),
    Setting("process_limit", _processes, "The processes and threads that one command may run."),
    Setting("checkout_limit", _size, "How large a checkout may grow, such as 20GB."),
    Setting("mount", values.texts, "Extra paths that the coder and the tests may see."),
    Setting("env", values.variables, "Extra variables that the coder and the tests may see."),
    Setting("copy", values.patterns, "Git-ignored files to copy into each checkout."),
    Setting("author", values.identity, "Who commits, as Name <email>. Default: your git identity."),
    Setting("sign_off", boolean, "Add a Signed-off-by line to each commit."),
    Setting("sign", boolean, "Sign each commit. Default: as your git does."),
    Setting("commit_hook", boolean, "Run the repository's commit-msg hook on each message."),
    Setting("autonomy", choice("auto", "manual"), "manual: a person approves each commit."),
    Setting("deliver", choice("branch", "pr"), "pr: a pull request on the forge for each task."),
    Setting("forge", choice(*get_args(ForgeKind)), "github, gitlab or gitea. Default: detected."),
    Setting("forge_url", values.web_address, "The forge's front page. Default: from the remote."),
    Setting("ignore_checks", values.texts, "CI checks that never send a task back, such as a CLA."),
    Setting("issues", values.query, "Take tasks from the forge's issues with this label."),
    Setting("linear", values.query, "Take tasks from Linear's issues with this label."),
    Setting("jira", values.query, "Take tasks from the Jira issues that this query finds."),
    Setting("follow_issues", boolean, "Keep reading the issues after a run has started."),
    Setting("tracker_users", values.accounts, "Who may answer a question in Linear or Jira."),
    Setting(
        "tracker_statuses", values.statuses, "The tracker's status for started, review or done."
    ),
    Setting("trust_tracker", boolean, "Let a tracker's issues give a check, an allow or a coder."),
    Setting("protect", values.patterns, "Paths or patterns that no task may change."),
    Setting("require_new_tests", boolean, "A change must add a test that fails without it."),
    Setting("semgrep", text, "Rules for semgrep to scan each change with."),
    Setting("scanner", text, "A command that scans a checkout and prints SARIF."),
    Setting("allow_red_base", boolean, "Start even though the tests fail on base."),
)
