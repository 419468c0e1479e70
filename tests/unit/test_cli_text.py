"""Tests of what the command line prints without a stack: help, suggestions and Markdown."""

import subprocess
import sys
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from tests.support.repository import Repository
from wakeful.domain.model import Block
from wakeful_cli.client import preflight
from wakeful_cli.client.repository import locate
from wakeful_cli.main import wakeful
from wakeful_cli.output.document import Document, as_markdown
from wakeful_cli.output.next_steps import steps_for
from wakeful_cli.output.settings import as_flags


def output_of(line):
    return CliRunner().invoke(wakeful, line.split()).output


@pytest.mark.parametrize("command", ["", "run", "task unblock"])
def test_the_help_command_prints_the_same_as_the_help_flag(command):
    assert "Examples:" in output_of(f"help {command}")
    assert output_of(f"help {command}") == output_of(f"{command} --help")


def test_the_help_says_what_each_setting_takes_and_its_default():
    options = " ".join(output_of("run --help").partition("Options:")[2].split())
    for fragment in (
        "--task-budget DOLLARS",
        "Default: 30m.",
        "--deliver [branch|pr]",
        "claude, codex",
    ):
        assert fragment in options
    assert "[BACKLOG]" not in options
    assert "[]" not in options


@pytest.mark.parametrize(
    ("line", "suggestion"),
    [
        ("unblock cache", '"task unblock"?'),
        ("show", '"task show" or "project show"?'),
        ("help reprot", '"report"?'),
        ("task unblok", '"unblock"?'),
    ],
)
def test_a_command_in_the_wrong_place_or_misspelt_gets_a_suggestion(line, suggestion):
    assert f"Did you mean {suggestion}" in output_of(line)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("qa: `npm test > *.log` passed, as `<b>` did", ["npm test > *.log", "<b>"]),
        ("`<b> and no end", []),
        ("`a``<b>` ``<b>``", []),
        ("\\ `a\\` <b> `", ["a\\"]),
        ("https://example.com/`<b>`", []),
    ],
)
def test_markdown_keeps_commands_as_code_and_all_else_as_text(text, code):
    *_, line = as_markdown(Document("Title", [text], []))
    tokens = MarkdownIt().parseInline(line)[0].children
    assert [token.content for token in tokens if token.type != "text"] == code
    assert "".join(t.content if t.type == "text" else f"`{t.content}`" for t in tokens) == text


@pytest.mark.parametrize(
    ("reason", "offered"),
    [
        ("The task's budget is used up. `wakeful task unblock a --budget DOLLARS` helps.", True),
        ("The $0.02 left of the daily budget is too little for the coder.", False),
        ("Denied: keep the budget page as it is.", False),
    ],
)
def test_a_larger_budget_is_offered_only_if_the_tasks_own_budget_ran_out(reason, offered):
    task = SimpleNamespace(key="a", question=None, blocked=Block("policy", reason), cost_micros=0)
    with click.Context(wakeful):
        retry, _ = steps_for(task)
    assert ("--budget" in retry.command) == offered


@pytest.mark.parametrize(("key", "offered"), [("cache", "approve cache"), ("3", "approve 7")])
def test_a_task_is_approved_before_its_earlier_pull_request_is_merged(key, offered):
    pull = SimpleNamespace(url="https://forge.test/pull/1")
    task = SimpleNamespace(
        key=key, status="approved", question=None, blocked=None, pull_request=pull
    )
    with click.Context(wakeful):
        assert steps_for(task, SimpleNamespace(id=7))[-1].command.endswith(offered)
        assert [step.command for step in steps_for(task)] == [pull.url]


def test_the_login_of_a_model_server_is_not_printed():
    flags = as_flags({"model_url": "https://me:hush@models.example.com/v1"})
    assert flags == ["--model-url 'https://…@models.example.com/v1'"]


def test_uncommitted_files_with_spaces_and_accents_are_named_correctly(tmp_path):
    repository, names = Repository(tmp_path / "shop"), ("my tasks.md", "café.py")
    repository.commit(dict.fromkeys(names, "Before"), "Add two files")
    for name in names:
        (repository.path / name).write_text("After")
    backlog = repository.path / names[0]
    (warning,) = preflight.check_checkout(locate(str(repository.path)), "main", backlog)
    assert warning.endswith("uncommitted changes: café.py")


@pytest.mark.parametrize("line", ["init --project other", "--project other init"])
def test_init_for_a_named_project_writes_nothing_in_the_current_one(line, tmp_path, monkeypatch):
    monkeypatch.chdir(Repository(tmp_path / "shop").path)
    assert CliRunner().invoke(wakeful, line.split()).exit_code == 2
    assert not (tmp_path / "shop/wakeful.toml").exists()


def test_a_command_that_concerns_no_project_offers_no_way_to_name_one():
    assert "--project" in output_of("task --help")
    assert "--project" not in output_of("token --help")


@pytest.mark.parametrize(
    "line", ["--project", "status --repo", "project remove --yes", "project add"]
)
def test_an_empty_name_is_refused_and_never_means_the_current_project(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(wakeful, [*line.split(), ""])
    assert (result.exit_code, "is empty" in result.output) == (2, True)


def test_a_command_for_the_whole_home_says_that_it_ignores_a_project(tmp_path, monkeypatch):
    monkeypatch.setenv("WAKEFUL_HOME", str(tmp_path))
    result = CliRunner().invoke(wakeful, ["--project", "shop", "down"])
    assert (result.exit_code, "not limited to the project" in result.stderr) == (0, True)


def test_commands_that_only_ask_the_api_import_nothing_of_the_services():
    program = "import sys, wakeful_cli.commands.task, wakeful_cli.commands.project; "
    program += "print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "wakeful_cli.client.api" in imported
    assert not {"structlog", "asyncpg", "wakeful.coders", "wakeful.backlogs"} & set(imported)
