"""What differs on Ubuntu and on macOS. Scripts and files stand in for those systems' own."""

import asyncio
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from tests.support.repository import Repository
from tests.unit.sandbox_support import write
from wakeful.git import letter_case
from wakeful.runtime.main_loop import allow_enough_open_files
from wakeful.sandbox import sandbox_problem
from wakeful.sandbox.backends import apparmor
from wakeful.settings import Settings, environment
from wakeful_cli.client.repository import locate
from wakeful_cli.client.snaps import warn_of_snaps
from wakeful_cli.commands import doctor
from wakeful_cli.launcher import lid, programs
from wakeful_cli.main import wakeful

SCRIPTS = Path(__file__).parents[2] / "scripts"
MACOS = SimpleNamespace(platform="darwin")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("WAKEFUL_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return tmp_path / "home"


@pytest.fixture
def add_program(tmp_path):
    return lambda name, text: write(
        tmp_path / "bin" / name, f"#!/bin/sh\n{text}\n", executable=True
    )


@pytest.fixture
def ubuntu(tmp_path, monkeypatch, add_program):
    """Ubuntu 24.04, whose bubblewrap works once the profile is loaded. Returns that copy's path."""
    shipped, installed, loaded = (tmp_path / name for name in ("shipped", "installed", "loaded"))
    refuse = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    real = shutil.which("bwrap")
    bwrap = add_program("bwrap", f'[ -e {loaded} ] || {{ {refuse}; }}; exec {real} "$@"')
    add_program("sudo", 'exec "$@"')
    add_program("apt-get", f'case "$*" in install*apparmor-profiles) echo new >{shipped};; esac')
    add_program("apparmor_parser", f'cp "$2" {loaded}')
    monkeypatch.setattr(apparmor, "_RESTRICTION", write(tmp_path / "restriction", "1\n"))
    monkeypatch.setattr(apparmor, "_INTERFACE", tmp_path)
    monkeypatch.setattr(apparmor, "_SHIPPED", shipped)
    monkeypatch.setattr(apparmor, "_INSTALLED", installed)
    monkeypatch.setattr(apparmor, "_COVERED_PROGRAM", bwrap)
    return loaded


@pytest.fixture
def doctor_install(monkeypatch):
    monkeypatch.setattr(programs, "missing", list)
    monkeypatch.setattr(doctor, "_start_stack", lambda *_: None)
    return lambda *flags: CliRunner().invoke(wakeful, ["doctor", "--install", *flags]).output


@linux_only
def test_the_printed_commands_let_bubblewrap_start(ubuntu):
    subprocess.run(asyncio.run(sandbox_problem()).split("`")[-2], shell=True, check=True)

    assert asyncio.run(sandbox_problem()) is None
    assert apparmor._INSTALLED.read_text() == "new\n"


@linux_only
def test_doctor_loads_a_profile_that_is_there_unchanged_and_tries_again(ubuntu, doctor_install):
    apparmor._INSTALLED.write_text("edited\n")
    doctor_install("--sandbox", "off")
    assert not ubuntu.exists()

    assert "bubblewrap works." in doctor_install()
    assert ubuntu.read_text() == "edited\n"

    ubuntu.write_text("loaded once\n")
    doctor_install()
    assert ubuntu.read_text() == "loaded once\n"


@linux_only
def test_doctor_says_so_if_the_profile_did_not_help(ubuntu, doctor_install, add_program):
    add_program("apparmor_parser", "exit 1")
    assert "There is no sandbox." in doctor_install()


@linux_only
@pytest.mark.parametrize(
    ("missing", "said"),
    [
        ("_RESTRICTION", "a container's profile"),
        ("_INTERFACE", "a container's profile"),
        ("_COVERED_PROGRAM", "bin/bwrap off PATH"),
    ],
)
async def test_the_profile_is_not_offered_where_it_cannot_help(ubuntu, monkeypatch, missing, said):
    monkeypatch.setattr(apparmor, missing, ubuntu.with_name("missing"))
    assert said in await sandbox_problem()
    assert apparmor.remedy_steps() == []


@pytest.mark.parametrize(
    ("files", "test", "named"),
    [
        ({"go.mod": "module shop\n", "a_test.go": "package shop\n"}, None, ["go"]),
        ({"Makefile": "test:\n\t./ci\nother:\n\tgo vet\n", "ci": "#!/bin/sh\ncargo test # go\n"},
         "make test", ["cargo"]),
        ({"notes": "go"}, "yarn test notes && dotnet test", ["node"]),
        ({"notes": "go"}, "wrapper", ["go"]),
        ({"notes": "go"}, "true", []),
    ],
    ids=["detected", "through make and a script", "as an interpreter", "wrapped", "unused"],
)  # fmt: skip
def test_only_the_snaps_that_would_run_are_named(
    tmp_path, monkeypatch, add_program, files, test, named
):
    snap, launchers = add_program("snap", ""), tmp_path / "snap/bin"
    launchers.mkdir(parents=True)
    for name in ("go", "node", "rustup.cargo", "dotnet"):
        (launchers / name).symlink_to(snap)
    (launchers / "cargo").symlink_to("rustup.cargo")
    add_program("dotnet", "")
    add_program("wrapper", f'exec {launchers}/go "$@"')
    write(tmp_path / "bin/yarn", "#!/usr/bin/env node\n", executable=True)
    monkeypatch.setenv("PATH", f"{snap.parent}:{launchers}:{os.environ['PATH']}")
    repository = Repository(tmp_path / "shop")
    repository.commit(files)

    settings = Settings(coder="noop", test=test)
    warning = warn_of_snaps(locate(str(repository.path)), "main", settings) or ""

    assert [word.strip(".,") for word in warning.split() if "/" in word] == [
        str(launchers / name) for name in named
    ]


@pytest.mark.parametrize(
    ("candidate", "expected"),
    [
        ("156.0", "apt-get install -qq --no-install-recommends firefox-esr fonts-dejavu-core"),
        ("(none)", "playwright install --with-deps firefox"),
        (None, "playwright install firefox"),
    ],
    ids=["Debian", "Ubuntu", "macOS"],
)
def test_a_browser_is_installed_once(tmp_path, add_program, monkeypatch, candidate, expected):
    calls = tmp_path / "calls"
    record = f'case $1 in install) echo "${{0##*/}}" "$@" >>{calls};; *) echo 1.0;; esac'
    write(tmp_path / ".venv/bin/playwright", f"#!/bin/sh\n{record}\n", executable=True)
    add_program("sudo", 'exec "$@"')
    add_program("firefox", "echo 'This needs the firefox snap.'; exit 1")
    if candidate:
        provide = f'[ "$1" != install ] || cp "$0" {tmp_path}/bin/firefox-esr'
        add_program("apt-get", f"{record}; {provide}")
        add_program("apt-cache", f"echo '  Candidate: {candidate}'")
    for name in ("cat", "cp", "dirname", "env", "grep", "id", "mkdir", "readlink", "rm"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    text = (SCRIPTS / "install-test-browser").read_text()
    script = write(tmp_path / "scripts/install-test-browser", text, executable=True)

    for _ in range(2):
        subprocess.run([script, "firefox"], check=True)

    assert calls.read_text().splitlines() == [expected]


def test_a_new_home_on_macos_has_no_space(user_home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert environment.workspace() == user_home / ".local/share/wakeful/workspace"


def test_an_earlier_home_is_kept_and_its_checkouts_leave_once_none_holds_work(
    user_home, monkeypatch
):
    monkeypatch.setattr(environment, "sys", MACOS)
    earlier = user_home / "Library/Application Support/wakeful"
    (worktree := earlier / "workspace/project/worktrees/task").mkdir(parents=True)
    assert (environment.home(), environment.workspace()) == (earlier, earlier / "workspace")

    worktree.rmdir()
    outside = user_home / ".local/share/wakeful-workspace"
    assert (environment.home(), environment.workspace()) == (earlier, outside)
    assert environment.workspace({"WAKEFUL_HOME": str(earlier)}) == outside

    other = user_home / "other"
    hidden = {other, other / "workspace", earlier, outside, user_home / ".local/share/wakeful"}
    assert set(environment.private_folders({"WAKEFUL_HOME": str(other)})) == hidden


def test_doctor_warns_of_a_space_in_the_path_of_checkouts(user_home, monkeypatch, doctor_install):
    monkeypatch.setenv("WAKEFUL_HOME", str(user_home / "my home"))
    assert "Set WAKEFUL_WORKSPACE" in doctor_install("--sandbox", "off")
    monkeypatch.setenv("WAKEFUL_WORKSPACE", str(user_home / "checkouts"))
    assert "Set WAKEFUL_WORKSPACE" not in doctor_install("--sandbox", "off")


def test_only_a_new_spelling_is_a_rename(tmp_path):
    for name in ("README", "a.txt", "Docs/two", "cafe\N{COMBINING ACUTE ACCENT}"):
        write(tmp_path / "tree" / name)
    committed = ["readme", "A.txt", "a.txt", "Docs/one", "docs/gone", "café"]

    respelled = letter_case.find_respelled(tmp_path / "tree", committed)

    assert letter_case.explain_respelled(respelled, committed) == ({"readme"}, {"A.txt"})


@pytest.mark.parametrize(
    ("flags", "sleeps"),
    [
        ({"AppleClamshellCausesSleep": "Yes", "SleepDisabled": "No"}, True),
        ({"AppleClamshellCausesSleep": "No", "SleepDisabled": "No"}, False),
        ({"AppleClamshellCausesSleep": "Yes", "SleepDisabled": "Yes"}, False),
        ({"SleepDisabled": "No"}, False),
    ],
    ids=["laptop", "external display", "sleep disabled", "desktop"],
)
def test_a_macs_lid_stops_work_unless_it_is_set_not_to(monkeypatch, add_program, flags, sleeps):
    monkeypatch.setattr(lid, "sys", MACOS)
    add_program("ioreg", "\n".join(f"""echo '  |   "{k}" = {v}'""" for k, v in flags.items()))
    assert lid.closing_stops_work() == sleeps


@pytest.mark.parametrize(
    ("changes", "sleeps"),
    [
        ({}, True),
        ({"Docked": "b true"}, False),
        ({"HandleLidSwitch": 's "lock"'}, False),
        ({"HandleLidSwitchExternalPower": 's "ignore"'}, False),
        ({"HandleLidSwitchExternalPower": 's "ignore"', "OnExternalPower": "b false"}, True),
    ],
)
def test_a_linux_lid_does_what_logind_says(tmp_path, monkeypatch, add_program, changes, sleeps):
    answers = {
        "Docked": "b false",
        "OnExternalPower": "b true",
        "HandleLidSwitch": 's "suspend"',
        "HandleLidSwitchDocked": 's "ignore"',
        "HandleLidSwitchExternalPower": 's ""',
    }
    cases = " ".join(f"{name}) echo '{value}';;" for name, value in (answers | changes).items())
    add_program("busctl", f"for name; do case $name in {cases} esac; done")
    monkeypatch.setattr(lid, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(lid, "_LINUX_LIDS", tmp_path / "lids")
    assert not lid.closing_stops_work()

    (tmp_path / "lids/LID0").mkdir(parents=True)
    assert lid.closing_stops_work() == sleeps


def test_a_service_may_open_more_files_than_macos_allows_at_first():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        allow_enough_open_files()
        assert resource.getrlimit(resource.RLIMIT_NOFILE) == (
            min(10240, limits[1] % 2**63),
            limits[1],
        )
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
