"""Setup and test commands are taken from the settings, or detected from a commit's files."""

import json
import re
import shutil
import zipfile

import pytest

from tests.unit.sandbox_support import FakeHost, output, write
from wakeful.foundation.errors import InvalidError
from wakeful.toolchain import find_project_folder


@pytest.fixture
def host(tmp_path, monkeypatch):
    return FakeHost(tmp_path, monkeypatch)


TESTS = {"tests/test_shop.py": "def test_shop(): pass\n"}
PROJECT = '[project]\nname = "shop"\nversion = "1"\n'
BUILT = {"pyproject.toml": f'[build-system]\nrequires = ["x"]\n{PROJECT}', "shop/__init__.py": ""}
NODE = {"package.json": json.dumps({"scripts": {"test": "ava"}, "devDependencies": {"ava": "*"}})}
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass\n"


def built(more):
    return BUILT | {"pyproject.toml": BUILT["pyproject.toml"] + more}


@pytest.mark.parametrize(
    ("files", "installs"),
    [
        ({}, "install -q pytest"),
        (BUILT, "install -q -e . pytest"),
        (built("[project.optional-dependencies]\ndev = []\ntests = []"), "-e '.[tests]' pytest"),
        (built("[dependency-groups]\ndev = []\ndocs = []"), "-e . --group dev pytest"),
        (built('[tool.pytest.ini_options]\naddopts = "--cov"'), "pytest pytest-cov"),
        (built('[tool.hatch.envs.default]\ndependencies = ["trio"]'), "-e . trio pytest"),
        (built("[dependency-groups]\ntest = []") | {"uv.lock": ""}, "uv sync -q --group test &&"),
        (BUILT | {"poetry.lock": ""}, "poetry install -n &&"),
        ({"Pipfile": "", "Pipfile.lock": ""}, "pipenv sync --dev"),
        ({"pyproject.toml": BUILT["pyproject.toml"], "a.py": ""}, "-r pyproject.toml pytest"),
        ({"pyproject.toml": "\ufeff[tool.ruff]\r\n"}, "install -q pytest"),
        ({"pyproject.toml": "project = 3\ntool = []"}, "pytest"),
        (
            {"requirements.txt": "", "requirements-dev.txt": "", "docs/requirements.txt": ""},
            "-q -r requirements.txt -r requirements-dev.txt pytest",
        ),
        ({"setup.py": "more = {'testing': X}\nsetup(extras_require=more)"}, "-e '.[testing]'"),
        ({"setup.py": "print 1", "setup.cfg": "[options.extras_require]\ntest = a"}, "'.[test]'"),
        (
            {"setup.py": "", "tox.ini": "[testenv]\ndeps =\n  a>=1; os_name\n  py27: b\n  {[c]d}"},
            "-e . 'a>=1; os_name' pytest",
        ),
        ({"shop.py": "import numpy"}, "python3 -c 'import pytest' 2>/dev/null ||"),
    ],
)
async def test_python_setup_installs_what_the_tests_need(host, files, installs):
    toolchain = await host.toolchain(TESTS | files)
    assert installs in toolchain.setup
    assert toolchain.test == "python3 -m pytest"


@pytest.mark.parametrize(
    ("envlist", "extras", "installed"),
    [
        ("", "Crypto, undeclared\n  {[qt]extras}", "crypto"),
        ("lint\n  py{ 39, 310 }-{nocrypto,crypto}", "crypto: crypto", "crypto"),
        ("py39{,-qt,-gtk}, docs", "qt: qt\n  gtk: gtk\n  docs: crypto, gtk", "qt"),
        ("3.9-qt", "{qt,tk}-!gtk: crypto  # why: speed\n  gtk,qt: qt", "crypto,qt"),
        ("py27, pypy3, py39-{win,linux}", "py27: gtk\n  win: qt\n  !pypy3: crypto", "crypto"),
    ],
)
async def test_the_extras_of_toxs_fullest_test_environment_are_installed_too(
    host, envlist, extras, installed
):
    files = built(
        "[dependency-groups]\ntests = []\n"
        "[project.optional-dependencies]\ncrypto = []\ngtk = []\nqt = []"
    )
    files["tox.ini"] = f"[tox]\nenvlist = {envlist}\n[testenv]\nextras =\n  {extras}\n"
    assert f"-e '.[{installed}]' --group tests " in (await host.toolchain(TESTS | files)).setup


@pytest.mark.parametrize(
    ("recipe", "test"),
    [
        ("uv run --python 3.10 pytest\n\tuv run --python 3.11 pytest", "python3 -m pytest"),
        ('for v in 3.9 3.10; do uv run -p "$$v" pytest; done', "python3 -m pytest"),
        ("python3.9 -m pytest && uv run --python=3.10 pytest", "python3 -m pytest"),
        ("python3.11 -m pytest -m 'not live'  # 3.12 is slow", "make test"),
        ("pip install 'a==3.1' 'b>=3.2' && pytest", "make test"),
    ],
)
async def test_make_is_not_used_if_it_runs_several_pythons(host, recipe, test):
    assert (await host.toolchain(TESTS | {"Makefile": f"test:\n\t{recipe}\n"})).test == test


@pytest.mark.parametrize(
    ("files", "setup", "test"),
    [
        ({"tests.py": UNITTEST}, "uv", "python3 -m pytest -o 'python_files=test*.py *_test.py'"),
        (
            {"manage.py": "import django", "shop/tests.py": "", "requirements.txt": ""},
            "-r requirements.txt",
            "python3 manage.py test",
        ),
        (
            TESTS | {"Makefile": "RUN := pytest\ntest: unit\n\nunit:\n\t$(RUN) -q\n"},
            "install -q pytest",
            "make test",
        ),
        (TESTS | {"Makefile": "test:\n\tdocker run x pytest\n"}, "pytest", "python3 -m pytest"),
        ({"Makefile": ".PHONY: test\ntest: ; ./check\n"}, None, "make test"),
        (NODE, "npm install --no-package-lock", "npm test"),
        (NODE | {"package-lock.json": "{}", "tools/test_a.py": ""}, "npm ci", "npm test"),
        (NODE | {"pnpm-lock.yaml": ""}, "pnpm install --prefer-offline --frozen", "pnpm test"),
        (NODE | {"yarn.lock": ""}, "yarn install --prefer-offline --frozen", "yarn test"),
        (NODE | {"yarn.lock": "", ".yarnrc.yml": ""}, "yarn install --immutable", "yarn test"),
        ({"sum.test.js": ""}, None, "node --test"),
        ({"go.mod": "", "Makefile": "test:\n\tgo test\n"}, "go list", "go test ./..."),
        ({"go.work": "use (\n ./a // c\n ./b\n)"}, "go list", "go test ./a/... ./b/..."),
        ({"Cargo.toml": "[package]"}, "cargo fetch", "cargo test --no-fail-fast"),
        ({"Cargo.toml": "[workspace]"}, "cargo fetch", "cargo test --workspace --no-fail-fast"),
        (BUILT | TESTS | NODE, "pytest && npm install", "python3 -m pytest && npm test"),
    ],
)
async def test_each_kind_of_repository_gets_its_own_commands(host, files, setup, test):
    for program in ("pnpm", "yarn"):
        host.put_on_path(write(host.folder / "bin" / program, "", executable=True).parent)
    toolchain = await host.toolchain(files)
    assert toolchain.test == test
    assert setup in toolchain.setup if setup else toolchain.setup is None


async def test_a_package_manager_that_is_not_installed_is_fetched_at_its_version(host, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    package = {"packageManager": "pnpm@9.1.0+sha512.ab", "scripts": {"test": "ava"}}
    toolchain = await host.toolchain({"package.json": json.dumps(package)})
    assert toolchain.test == "npx --yes --prefer-offline pnpm@9.1.0 test"


@pytest.mark.parametrize(
    ("files", "test", "setup"),
    [
        (TESTS, "python3 -m unittest", None),
        (TESTS | {"check.sh": "# not pytest\ntest -e a"}, "sh check.sh", None),
        ({"package.json": "{}"}, "test -e a", None),
        (TESTS, "none", None),
        (TESTS, "pytest -q -n auto", "install -q pytest pytest-xdist"),
        (TESTS | {"check.sh": "pytest"}, "sh ./check.sh", "install -q pytest"),
        (BUILT | NODE, "python3 -m unittest", "install -q -e ."),
        (NODE | {"check": "#!/bin/sh\n./other"}, "./check", "--no-fund"),
    ],
)
async def test_a_given_test_command_gets_only_the_setup_that_it_needs(host, files, test, setup):
    toolchain = await host.toolchain(files, test=test)
    assert toolchain.setup.endswith(setup) if setup else toolchain.setup is None
    assert toolchain.test == (None if test == "none" else test)


@pytest.mark.parametrize(
    ("given", "runs"),
    [
        ("none", None),
        ("make deps", "make deps"),
        ("python3 -m venv .venv && pip install .", "python3 -m venv .venv && pip install ."),
        (
            "pip install .",
            "uv venv -q --allow-existing .venv --seed && uv pip install -q pytest && pip install .",
        ),
    ],
)
async def test_a_given_setup_is_kept_and_pip_gets_a_virtualenv(host, given, runs):
    toolchain = await host.toolchain(TESTS, setup=given)
    assert (toolchain.setup, toolchain.test) == (runs, "python3 -m pytest")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"latest.py": "", "node_modules/a/a.test.js": ""}, "No test command.*--test none"),
        (BUILT, "pyproject.toml, but no test"),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, "package.json, but"),
        ({"web/package.json": "{}"}, "holds web.*--folder web"),
        (TESTS | {"pyproject.toml": "[project"}, "pyproject.toml cannot be read"),
        ({"package.json": b"\xff{"}, "package.json cannot be read"),
    ],
)
async def test_finding_no_test_command_is_an_error_that_names_the_cause(host, files, cause):
    write(host.repository / "test_uncommitted.py")
    with pytest.raises(InvalidError, match=cause):
        await host.toolchain(files)


async def test_a_test_command_may_name_a_submodule(host):
    host.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},engine")
    toolchain = await host.toolchain(TESTS, test="pytest --ignore engine")
    assert toolchain.setup.endswith("install -q pytest")


async def test_a_link_is_read_as_the_file_that_it_names_in_the_commit(host):
    (host.repository / "package.json").symlink_to("web/package.json")
    (host.repository / "pyproject.toml").symlink_to(write(host.folder / "outside.toml", "["))
    host.git("add", ".")
    assert (await host.toolchain({"web/package.json": NODE["package.json"]})).test == "npm test"


async def test_no_manifest_is_read_when_setup_and_test_are_both_given(host):
    toolchain = await host.toolchain({"pyproject.toml": "["}, setup="a", test="b")
    assert (toolchain.setup, toolchain.test) == ("a", "b")


async def test_detected_setup_installs_dependencies_and_the_checkouts_own_code(host, monkeypatch):
    wheels = host.home / "wheels"
    wheels.mkdir()
    with zipfile.ZipFile(wheels / "tax-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tax.py", "RATE = 20")
        wheel.writestr("tax-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tax\nVersion: 1")
        wheel.writestr("tax-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tax-1.dist-info/RECORD", "")
    monkeypatch.setenv("UV_FIND_LINKS", str(wheels))
    monkeypatch.setenv("UV_OFFLINE", "1")
    files = {"pyproject.toml": f'{PROJECT}dependencies = ["tax"]', "src/shop.py": "import tax"}
    files["test_shop.py"] = f"import shop\nassert shop.tax.RATE == 20\n{UNITTEST}"
    toolchain = await host.toolchain(files, test="python3 -m unittest")
    sandbox = await host.sandbox("gate", sandbox="auto")
    result = await sandbox.set_up(toolchain)
    assert result.status == 0, result.output
    assert "Ran 1 test" in await output(sandbox, toolchain.test)


@pytest.mark.parametrize(
    ("deps", "installed"),
    [
        (".[crypto]", "crypto"),
        ("-e .[crypto, qt]  # both", "crypto,qt"),
        ("pytest\n  qt: {toxinidir}[qt]\n  docs: .[crypto]", "qt"),
    ],
)
async def test_extras_in_toxs_deps_are_installed(host, deps, installed):
    files = built("[project.optional-dependencies]\ncrypto = []\nqt = []")
    files["tox.ini"] = f"[tox]\nenvlist = py39-qt, docs\n[testenv]\ndeps =\n  {deps}\n"
    assert f"-e '.[{installed}]' " in (await host.toolchain(TESTS | files)).setup


async def test_toxs_settings_may_stand_in_pyproject(host):
    embedded = '[tool.tox]\nlegacy_tox_ini = """\n[testenv]\ndeps =\n  .[crypto]\n"""\n'
    files = built(f"[project.optional-dependencies]\ncrypto = []\nqt = []\n{embedded}")
    assert "-e '.[crypto]' " in (await host.toolchain(TESTS | files)).setup


def within(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


WORKSPACE = {"package.json": '{"workspaces": ["packages/*"]}'} | within("packages/a", NODE)
PNPM_WORKSPACE = WORKSPACE | {
    "package.json": '{"packageManager": "pnpm@9.1.0"}',
    "pnpm-workspace.yaml": "packages:\n  # All of ours.\n  - 'packages/**'\n\ncatalog:\n  a: 1\n",
}


@pytest.mark.parametrize(
    ("files", "test"),
    [
        (WORKSPACE, "npm test --workspaces --if-present"),
        ({"package.json": '{"scripts": {"test": "jest"}}'}, "CI=true npm test"),
        (WORKSPACE | {"yarn.lock": ""}, "npm test --workspaces --if-present"),
        (WORKSPACE | {"yarn.lock": "", ".yarnrc.yml": ""}, "workspaces foreach --all run test"),
        (PNPM_WORKSPACE, " --recursive --no-bail run test"),
    ],
)
async def test_workspace_without_a_test_script_runs_those_of_its_packages(host, files, test):
    assert (await host.toolchain(files)).test.endswith(test)


async def test_member_of_a_workspace_is_installed_from_its_root_and_tested_alone(host):
    toolchain = await host.toolchain(PNPM_WORKSPACE, folder="packages/a")
    assert re.fullmatch(r"\(cd \.\./\.\. && .*pnpm.* install .*\)", toolchain.setup)
    assert re.search(r"pnpm\S* test$", toolchain.test)


API = within("services/api", BUILT | TESTS)


@pytest.mark.parametrize(
    ("root", "place", "found"),
    [
        ({}, "services/api/tests", "services/api"),
        ({}, "services", None),
        ({"pyproject.toml": "[tool.ruff]"}, "services/api", "services/api"),
        ({"package.json": '{"devDependencies": {"husky": "*"}}'}, "services/api", "services/api"),
        ({"pyproject.toml": "[tool.uv.workspace]\nmembers = []"}, "services/api", "."),
        ({"Makefile": "test:\n\ttrue\n"}, "services/api", "."),
        (WORKSPACE, "packages/a", "."),
    ],
)
async def test_user_is_in_the_outermost_project_around_them(host, root, place, found):
    assert await find_project_folder(host.mirror, host.commit(API | root), place) == found


async def test_folder_that_base_lacks_is_an_error(host):
    with pytest.raises(InvalidError, match="base has no such folder"):
        await host.toolchain(API, folder="services/ap")


@pytest.mark.parametrize(
    ("recipe", "test"),
    [
        (". venv/bin/activate; pytest", "python3 -m pytest"),
        ("env/bin/python -m pytest", "python3 -m pytest"),
        (".venv/bin/pytest", "make test"),
        ("/usr/bin/python3 -m pytest", "make test"),
    ],
)
async def test_make_is_passed_over_if_it_needs_a_virtualenv_of_its_own(host, recipe, test):
    assert (await host.toolchain(TESTS | {"Makefile": f"test:\n\t{recipe}\n"})).test == test


@pytest.mark.parametrize(("members", "is_locked"), [('["a*"]', True), ('["web"]', False)])
async def test_a_member_of_a_uv_workspace_gets_the_locked_versions(host, members, is_locked):
    files = {f"api/{name}": text for name, text in (BUILT | TESTS).items()}
    files |= {"pyproject.toml": f"[tool.uv.workspace]\nmembers = {members}\n", "uv.lock": ""}
    setup = (await host.toolchain(files, folder="api")).setup
    assert setup.startswith("uv sync") == is_locked


async def test_a_workspace_member_that_cannot_be_built_is_imported_from_its_folder(host):
    files = {"api/pyproject.toml": '[project]\nname = "api"\n', "api/test_a.py": "", "uv.lock": ""}
    files["pyproject.toml"] = '[tool.uv.workspace]\nmembers = ["api"]\n'
    assert "echo ../.venv/lib/" in (await host.toolchain(files, folder="api")).setup


async def test_a_broken_manifest_among_a_workspaces_fixtures_stops_nothing(host):
    package = json.dumps({"workspaces": ["packages/**"], "scripts": {"test": "ava"}})
    files = {"package.json": package, "packages/a/broken/package.json": "{"}
    assert (await host.toolchain(files)).test == "npm test"


async def test_development_packages_that_tests_import_are_installed(host):
    files = built(
        '[project.optional-dependencies]\ntest = ["tornado>=6"]\n'
        '[dependency-groups]\ndev = ["ruff", "tornado", "trio>=0.2", "Typing.Extensions"]'
    )
    files["tests/test_loops.py"] = (
        "try:\n    import tornado\nfinally:\n    importlib.util.find_spec('trio')\n"
        "    pytest.importorskip('typing_extensions')\n"
    )
    setup = (await host.toolchain(files)).setup
    assert setup.endswith("-e '.[test]' 'trio>=0.2' Typing.Extensions pytest")


@pytest.mark.parametrize(
    ("step", "legacy"),
    [("npm ci --legacy-peer-deps", True), ("npm i --legacy-peer-deps react@16", False)],
)
async def test_npm_gets_past_conflicting_peers_as_the_projects_ci_does(host, step, legacy):
    toolchain = await host.toolchain(NODE | {".github/workflows/ci.yml": f"- run: {step}\n"})
    assert ("--legacy-peer-deps" in toolchain.setup) == legacy
