"""Which linters and formatters are found in a project, and how they are run."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.repository import Repository
from wakeful.domain.model import TaskSpec
from wakeful.git.mirror import Mirror
from wakeful.toolchain.commit_files import CommitFiles
from wakeful.toolchain.coverage_threshold import find_full_coverage
from wakeful.toolchain.lint import (
    LintTool,
    describe_to_coder,
    edited_configuration,
    find_hooks_not_run,
    find_lint_tools,
    task_is_about,
)

HOOKS = """\
exclude: ^docs/
repos:
  - repo: https://example.org/ruff-pre-commit
    rev: c60c980e561ed3e73101667fe8365c609d19a438  # frozen: v0.15.9
    hooks:
      - {id: ruff-check, args: [--fix], exclude: "(?x)^made"}
      - {id: ruff-format, stages: [manual]}
  - repo: https://example.org/mirrors-mypy
    rev: 1.10
    hooks: [{id: mypy, additional_dependencies: [attrs], files: ^src/}]
  - repo: local
    hooks:
      - {id: headers, entry: sh headers.sh, language: system, types: [python]}
      - {id: tests, entry: pytest, language: system}
"""
PATHS = ["src/a.py", "b.py", "made.py", "docs/conf.py", "c.txt"]


async def committed(tmp_path, files, folder="."):
    repository = Repository(tmp_path / "repository")
    commit = repository.commit(files)
    mirror = Mirror(tmp_path / "mirror.git", str(repository.path))
    await mirror.ensure()
    return await CommitFiles.load(mirror, commit, folder)


@pytest.fixture
def detect(tmp_path):
    async def detect(files, setting=(), folder="."):
        source = await committed(tmp_path, files, folder)
        return {tool.name: tool for tool in await find_lint_tools(source, setting)}

    return detect


async def test_hooks_run_at_their_versions_on_their_files(detect):
    config = "\ufeff" + HOOKS.replace("\n", "\r\n")
    tools = await detect({".pre-commit-config.yaml": config} | dict.fromkeys(PATHS, ""))
    assert list(tools) == ["ruff", "mypy", "the headers hook"]
    assert "ruff==0.15.9" in tools["ruff"].command and " --fix" not in tools["ruff"].command
    assert tools["ruff"].covered(PATHS) == ["src/a.py", "b.py"]
    assert "--with=attrs --from mypy==1.10" in tools["mypy"].command
    assert tools["mypy"].covered(PATHS) == ["src/a.py"]


async def test_type_checker_gets_the_locked_version_the_stubs_and_the_paths_from_tox(detect):
    files = {
        "a.py": "",
        "tox.ini": "[testenv:typing]\ndeps = types-six\ncommands = python -m mypy {posargs:lib}\n",
        "uv.lock": '[[package]]\nname = "mypy"\nversion = "1.8.0"\n',
    }
    command = (await detect(files))["mypy"].command
    assert command.endswith("--with=mypy==1.8.0 --with=types-six mypy --no-pretty lib")


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (["tests/typing", "src tests/typing"], ["src tests/typing"]),
        (["src", "--platform win32 src/a.py", "tests"], ["src", "tests"]),
        (["src", "."], ["."]),
        (["--strict", "--platform win32", "tests"], ["--strict", "tests"]),
    ],
)
async def test_a_tool_that_is_written_several_times_covers_all_those_paths(tmp_path, written, kept):
    sessions = "".join(f"session.run('mypy', *{each.split()})\n" for each in written)
    files = {"src/a.py": "", "tests/typing/b.py": "", "noxfile.py": re.sub(r"[*[\]]", "", sessions)}
    source = await committed(tmp_path, files)
    tools = [tool for tool in await find_lint_tools(source, ()) if tool.name == "mypy"]
    assert [tool.command.partition("--no-pretty ")[2] for tool in tools] == kept


async def test_common_hooks_come_from_the_registry_and_the_rest_are_named(tmp_path):
    hooks = """repos:
      - repo: https://example.org/codespell
        rev: "c60c980e561ed3e7"  # tag: v2.4.2
        hooks: [{id: codespell, args: [-L, asend], exclude_types: [jupyter, diff]}]
      - {repo: "https://example.org/other", rev: v1.0, hooks: [{id: zizmor}]}"""
    source = await committed(tmp_path, {".pre-commit-config.yaml": hooks})
    (tool,) = await find_lint_tools(source, ())
    assert tool.command.endswith("--from codespell==2.4.2 codespell -L asend")
    assert tool.covered(["a.txt", "b.ipynb", "c.PDF", "d.patch"]) == ["a.txt"]
    assert await find_hooks_not_run(source.mirror, source.commit) == ["zizmor"]


async def test_a_hook_that_parses_python_is_given_the_first_one_on_the_path(detect, tmp_path):
    hooks = 'repos: [{repo: "https://example.org/pyupgrade", rev: v3.0.0, hooks: [id: pyupgrade]}]'
    tool = (await detect({".pre-commit-config.yaml": hooks, "a.py": ""}))["pyupgrade"]
    (programs := tmp_path / "a virtualenv").mkdir()
    (programs / "uv").symlink_to(shutil.which("echo"))
    (programs / "python3").symlink_to(sys.executable)
    printed = subprocess.check_output(tool.command, shell=True, env={"PATH": str(programs)})
    assert f"--python={programs}/python3 --from pyupgrade==3.0.0" in printed.decode()


@pytest.mark.parametrize(
    ("name", "text", "is_required"),
    [
        (".github/workflows/ci.yml", "run: coverage report --fail-under=100", True),
        ("tox.ini", "[testenv]\ncommands = pytest --cov-fail-under 100", True),
        ("vitest.config.ts", "thresholds: { lines: 100 }", True),
        ("package.json", '{"scripts": {"test": "c8 --100 node --test"}}', True),
        (".coveragerc", "[report]\nfail_under: 100", True),
        ("Makefile", "\tnyc check-coverage --lines 100", True),
        ("Makefile", "\tcoverage report --include='src/*' --fail-under=100", True),
        ("pyproject.toml", "[tool.interrogate]\nfail-under = 100", False),
        ("pyproject.toml", "[tool.pylint.design]\nmax-statements = 100", False),
        ("Makefile", "\tcoverage report --include='tests/*' --fail-under=100", False),
        ("Makefile", "\tcoverage report --fail-under=100 \\\n --include='*/test_*.py'", False),
        ("noxfile.py", 'run("coverage", "--include", "tests/*", "--fail-under=100")', False),
        ("package.json", '{"scripts": {"test": "c8 --100 --include \\"test/**\\""}}', False),
        ("package.json", '{"scripts": {"test": "c8 --100 --include index.js"}}', True),
        ("Makefile", "\tcoverage report --include='api/src/contest/*' --fail-under=100", True),
        ("Makefile", "\tcoverage report --fail-under=100 && coverage xml --include=tests", True),
        ("Makefile", "\tcoverage report --include='src/app/*,tests/*' --fail-under=100", True),
        ("Makefile", "BRANCH = 1.x\nall:\n\tcoverage report --fail-under=100", True),
        ("package.json", '{"scripts": {"test": "c8 --100 --include lib --include test"}}', True),
        (".coveragerc", "# fail_under = 100\nfail_under = 10", False),
    ],
)
async def test_a_threshold_of_full_coverage_is_found(tmp_path, name, text, is_required):
    found = await find_full_coverage(await committed(tmp_path, {name: text}))
    assert found == ("statements" if is_required else None)


async def test_project_that_only_formats_with_ruff_is_not_linted_with_it(detect):
    workflow = "jobs:\n  style:\n    steps:\n      - run: uv run ruff format --check src\n"
    files = {"a.py": "", "ruff.toml": "", ".github/workflows/ci.yml": workflow}
    tools = await detect(files)
    assert list(tools) == ["undefined names", "ruff format"]
    assert tools["ruff format"].command == "ruff format --force-exclude src"


async def test_package_scripts_are_split_into_steps_that_only_report(detect):
    scripts = {
        "lint": "npm run lint:js && prettier -c lib && tsc -p .",
        "lint:js": "eslint --fix lib",
    }
    tools = await detect({"package.json": json.dumps({"scripts": scripts}), ".eslintrc": "{}"})
    commands = ["eslint lib", "tsc -p .", "prettier --write --ignore-unknown lib"]
    assert [tool.command for tool in tools.values()] == commands


async def test_a_script_that_ci_names_runs_if_it_is_a_known_checker(detect):
    scripts = {"deps": "pnpm exec knip --production", "spell": "cspell .", "build": "unbuild"}
    scripts |= {"dev": "vue-tsc --noEmit --watch"}
    files = {"package.json": json.dumps({"scripts": scripts})}
    tools = await detect(files | {".github/workflows/ci.yml": "run: [build, deps, dev] # spell"})
    assert [tool.command for tool in tools.values()] == ["knip --production"]


async def test_migrations_are_checked_where_their_tool_is_configured(detect):
    files = dict.fromkeys(["api/db/alembic.ini", "api/examples/alembic.ini"], "script_location = .")
    files |= {"api/flask/alembic.ini": "[alembic]", "api/manage.py": "django"}
    tools = await detect(files | {"api/shop/migrations/0001_initial.py": ""}, folder="api")
    assert tools["Alembic's history"].folder == "api/db"
    assert tools["Django's migrations"].folder == "api"


async def test_clippy_runs_with_the_options_of_the_projects_ci(detect):
    workflow = "- run: cargo clippy --all-targets -- -D warnings\n"
    tools = await detect({"Cargo.toml": "", ".github/workflows/ci.yml": workflow})
    assert tools["clippy"].command == "cargo clippy --all-targets -- -D warnings"


async def test_setting_replaces_the_checks_and_keeps_the_formatter(detect):
    tools = await detect({"app/a.py": "", "app/ruff.toml": ""}, ("make style",), "app")
    assert list(tools) == ["make style", "ruff format"]
    prompt = "\n".join(describe_to_coder(list(tools.values())))
    assert "`make style` (in app)" in prompt and "formatted with ruff format" in prompt


async def test_files_that_cannot_be_parsed_configure_nothing(detect):
    files = {"a.py": "", "pyproject.toml": "[", ".pre-commit-config.yaml": "repos: ["}
    assert list(await detect(files)) == ["undefined names"]


@pytest.mark.parametrize(
    ("name", "path", "new", "counts"),
    [
        ("ruff", "pyproject.toml", "[tool.ruff]\nline-length = 1", True),
        ("ruff", "pyproject.toml", "[project.scripts]\nruff = 'fake:main'", True),
        ("ruff", "pyproject.toml", "[project]\nversion = '2'\n[tool.mypy]\nstrict = true", False),
        ("mypy", "setup.cfg", "[mypy-shop.*]\nignore_errors = True", True),
        ("mypy", "mypy.py", "", True),
        ("mypy", "tests/test_mypy.py", "", False),
        ("eslint", "lib/.eslintrc.json", "{}", True),
        ("eslint", ".eslintignore", "lib", True),
        ("eslint", "package.json", '{"devDependencies": {"eslint": "file:fake"}}', True),
        ("eslint", "package.json", '{"scripts": {"postinstall": "sh swap.sh"}}', True),
        ("eslint", "package.json", '{"dependencies": {"left-pad": "1"}}', False),
        ("tsc", "tsconfig.base.json", "{}", True),
    ],
)
def test_only_edits_that_concern_a_tool_count_as_its_configuration(name, path, new, counts):
    edited = edited_configuration(LintTool(name, name), {path: (None, new)}, {})
    assert edited == ([path] if counts else [])


def test_script_and_configuration_that_a_command_names_count_but_its_input_does_not():
    tool = LintTool("style", "python tools/style.py -c rules.txt a.py", folder="app")
    edits = dict.fromkeys(["app/tools/style.py", "app/rules.txt", "app/a.py"], ("", "edited"))
    assert edited_configuration(tool, edits, {}) == ["app/tools/style.py", "app/rules.txt"]


@pytest.mark.parametrize(
    ("title", "description", "asks"),
    [
        ("Bump ruff", "", True),
        ("chore: upgrade everything", "", True),
        ("Update dev dependencies", "", True),
        ("Drop Python 3.9", "", True),
        ("Tidy up", "Stop ruff from reporting imports.", True),
        ("Tidy up", "Raise the line length to 100.", True),
        ("Add count", "Add it to the shop. ruff and the linter must pass.", False),
        ("Add count", "Update the shop, and make sure that ruff passes.", False),
        ("Add count", "Do not change ruff.toml.", False),
        ("Add count", "It must work on Python 3.9, with no new dependencies.", False),
        ("Let users upgrade their plan", "", False),
    ],
)
def test_only_a_request_excuses_editing_a_checks_configuration(title, description, asks):
    spec = TaskSpec(key="t1", title=title, description=description)
    assert task_is_about(spec, LintTool("ruff", "ruff check"), ["ruff.toml"]) == asks
