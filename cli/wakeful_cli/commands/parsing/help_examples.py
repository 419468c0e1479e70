"""The examples that end each command's help: a command line, and an optional comment on it."""

EXAMPLES: dict[str, dict[str, str]] = {
    "": {
        "demo": "see it work, with no API key",
        "run TODO.md": "in the evening",
        "report": "in the morning",
        "run --help": "a command's options and examples",
    },
    "demo": {"demo": "", "status --project demo": "look at it again afterwards"},
    "init": {"init": "", "init --coder claude --test 'make test'": ""},
    "doctor": {
        "doctor": "",
        "doctor --try-coder": "also have the coder make a tiny edit, which costs money",
        "doctor --coder codex": "try a setting before a run",
        "doctor --issues wakeful": "also check the forge, its token and the issues",
        "doctor --install": "",
    },
    "plan": {
        "plan 'Add a CSV export'": "writes PLAN.md",
        "plan docs/spec.md --output TODO.md --task-budget 2": "",
        "plan --review TODO.md": "ask what is unclear, before the night",
    },
    "run": {
        "run TODO.md": "",
        "run --goal 'Add a CSV export'": "plan, and go straight on",
        "run TODO.md --agents 3 --until 07:00 --daily-budget 20": "",
        "run TODO.md --coder-command ./agent.sh": "any program can be the coder",
        "run --issues wakeful --deliver pr": "issues in, pull requests out",
        "run --linear wakeful": "take the issues with this label from Linear",
        "run --retry-blocked": "try the blocked tasks again",
        "run TODO.md --detach": "then close the terminal",
    },
    "attach": {"attach": "", "attach --json": "wait for the end, and print the report"},
    "stop": {"stop": ""},
    "help": {"help run": "", "help task unblock": ""},
    "open": {"open": "", "open --no-browser": "for a browser elsewhere"},
    "status": {"status": "", "status --project shop --json": ""},
    "report": {"report": "", "report --markdown --all > report.md": ""},
    "events": {"events --task cache": "one task's history", "events --follow --json": ""},
    "review": {"review": "", "review --json": "only list the tasks that are left"},
    "merge": {"merge": ""},
    "sync": {"sync": "after your branch has moved", "sync --reset": "start again from base"},
    "task add": {
        "task add 'Parse the query once' --key parse": "",
        "task add 'Cache it' --after parse --check 'pytest tests/test_cache.py'": "",
    },
    "task import": {
        "task import TODO.md --dry-run": "",
        "task import specs/search/tasks.md --in-order": "",
    },
    "task list": {"task list --status blocked": "", "task list --module search --json": ""},
    "task show": {"task show cache": ""},
    "task diff": {"task diff cache": "", "task diff cache | git apply": "finish it yourself"},
    "task logs": {"task logs cache --follow": ""},
    "task unblock": {
        "task unblock cache --note 'Keep the last 1,000.'": "",
        "task unblock cache --fresh --budget 12": "",
    },
    "task revise": {
        "task revise cache --note 'Use functools.lru_cache.'": "",
        "task revise cache --note 'Drop the old API too.' --allow test-removal": "",
    },
    "task cancel": {"task cancel cache": ""},
    "task reopen": {"task reopen cache": ""},
    "task revert": {"task revert cache": "", "task revert parse --cascade": ""},
    "story list": {"story list": ""},
    "story promote": {"story promote 'Export to PDF'": ""},
    "story demote": {"story demote 'Export to PDF'": ""},
    "approval list": {"approval list": "", "approval list --all --json": ""},
    "approval approve": {"approval approve 3": "", "approval approve cache": "by the task's key"},
    "approval deny": {"approval deny 3 --note 'Keep the old name.'": ""},
    "agent list": {"agent list": ""},
    "agent rearm": {"agent rearm dev-main": ""},
    "agent parallelize": {"agent parallelize main": "adds dev-main-2"},
    "project add": {
        "project add": "the repository that you are in",
        "project add https://git.example.com/shop.git --project shop --deliver pr": "",
    },
    "project list": {"project list": ""},
    "project show": {"project show": "", "project show shop --json": ""},
    "project set": {
        "project set agents=2 task_budget=2.50": "",
        "project set protect=migrations/ 'protect=*.lock'": "repeat a setting to give a list",
        "project set --unset agents": "",
    },
    "project activate": {"project activate": "", "project activate shop --until 8h": ""},
    "project pause": {"project pause --reason 'Release day.'": ""},
    "project remove": {"project remove demo --yes": ""},
    "mcp": {
        "mcp": "the command for your agent to start",
        "mcp --read-only --project shop": "",
    },
    "up": {"up --detach": "", "up --detach --json | jq -r .api_url": ""},
    "down": {"down": ""},
    "bus": {"bus": "", "bus --json | jq .consumers": ""},
    "backup": {"backup wakeful.dump": "", "backup - | ssh vault 'cat > wakeful.dump'": ""},
    "restore": {
        "restore wakeful.dump": "into an empty database",
        "restore wakeful.dump --replace": "",
    },
    "token add": {"token add ci": "", "token add prometheus --read-only": ""},
    "token list": {"token list": ""},
    "token revoke": {"token revoke ci": ""},
    "serve": {"serve api": "", "serve engine": ""},
    "migrate": {"migrate": "before the services of another version start"},
}


def examples(command: str) -> list[str]:
    """Return a command's examples, ready to paste. A group shows one for each subcommand."""
    shown = EXAMPLES.get(command) or dict(
        next(iter(own.items())) for name, own in EXAMPLES.items() if name.startswith(f"{command} ")
    )
    width = max((len(line) for line, purpose in shown.items() if purpose), default=0)
    return [
        f"wakeful {line:{width}}  # {purpose}" if purpose else f"wakeful {line}"
        for line, purpose in shown.items()
    ]
