"""Tests of the launcher that start no server."""

import os
import pty
import subprocess
import sys

import pytest

from wakeful.foundation.errors import InvalidError, WakefulError
from wakeful_cli.launcher import attach, down, log, programs
from wakeful_cli.launcher.provision import provision

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="apt and bubblewrap need Linux")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("WAKEFUL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("WAKEFUL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


class FakeSystem:
    """A fake system, whose only programs are the shell scripts in one folder."""

    def __init__(self, folder):
        self.folder = folder
        self.calls = folder / "calls"

    def add(self, *names, script=""):
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / name).chmod(0o755)

    def add_installer(self, name, *, provides):
        copies = "".join(f'\n/bin/cp "$0" "{self.folder}/{program}"' for program in provides)
        self.add(name, script=f'echo {name} "$@" | /usr/bin/tee -a "{self.calls}"{copies}')


@pytest.fixture
def system(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(programs, "_OFF_PATH", ())
    monkeypatch.setattr(programs, "_POSTGRES_FOLDERS", (f"{folder}/postgresql/*",))
    system = FakeSystem(folder)
    system.add("sudo", script='exec "$@"')
    return system


def test_remote_api_starts_nothing(home, monkeypatch):
    monkeypatch.setenv("WAKEFUL_API_URL", "http://127.0.0.1:8321/")
    monkeypatch.setenv("WAKEFUL_TOKEN", "secret\n")
    with attach("bus") as stack:
        stack.start_worker("engine", "shop")
        assert (stack.api_url, stack.token, stack.pids) == ("http://127.0.0.1:8321", "secret", {})
        assert stack.shared
        assert stack.alive()
    assert not home.exists()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("WAKEFUL_API_URL", "http://127.0.0.1:8321", "WAKEFUL_TOKEN"),
        ("WAKEFUL_API_URL", "127.0.0.1:8321", "must look like http://"),
        ("WAKEFUL_LEASE_SECONDS", "soon", "WAKEFUL_LEASE_SECONDS must be a number"),
    ],
)
def test_bad_variable_is_refused_before_anything_starts(home, monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    with pytest.raises(InvalidError, match=message), attach("api"):
        pass
    assert not home.exists()


def test_home_that_is_a_file_is_explained(home):
    home.write_text("notes")
    with pytest.raises(WakefulError, match="WAKEFUL_HOME"), attach("api"):
        pass
    assert home.read_text() == "notes"


def test_down_makes_no_home(home):
    assert not down()
    assert not home.exists()


def test_rotation_keeps_the_end_of_the_log_and_open_writers_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 8)
    path = tmp_path / "api.log"
    with path.open("ab", buffering=0) as writer:
        writer.write(b"lost\nkept\nit\n")
        log.Log(path).rotate()
        writer.write(b"after\n")
        log.Log(path).rotate()
    assert (tmp_path / "api.log.1").read_text() == "kept\nit\n"
    assert path.read_text() == "after\n"


def test_new_data_gets_the_newest_postgres_and_old_data_its_own(system):
    for version in ("9.6", "14", "16"):
        names = [f"postgresql/{version}/{name}" for name in ("initdb", "postgres")]
        system.add(*names, script=f"echo 'postgres (PostgreSQL) {version}.2'")
    system.add("postgresql/17/psql")
    assert programs.postgres_folder().name == "16"
    assert programs.postgres_folder("14").name == "14"


def test_server_named_by_a_variable_is_not_missing(system, monkeypatch):
    monkeypatch.setenv("WAKEFUL_DATABASE_URL", "postgresql://127.0.0.1/wakeful")
    assert [p for p in programs.missing() if not p.optional] == [programs.NATS, programs.GIT]


@linux_only
@pytest.mark.parametrize(("uid", "sudo"), [(0, ""), (1000, "sudo ")])
def test_without_a_terminal_the_error_holds_the_exact_command(system, monkeypatch, uid, sudo):
    system.add("apt-get", "git")
    monkeypatch.setattr(os, "geteuid", lambda: uid)
    monkeypatch.setattr(os, "isatty", lambda _: False)
    with pytest.raises(WakefulError) as error:
        programs.ensure_installed()
    assert str(error.value).splitlines()[-1].strip() == (
        f"{sudo}apt-get update && "
        f"{sudo}apt-get install -y --no-install-recommends postgresql nats-server"
    )


def test_homebrew_installs_without_sudo_and_prints_nothing_on_standard_output(system, capfd):
    system.add_installer("brew", provides=["nats-server"])
    programs.install([programs.NATS])
    assert system.calls.read_text() == "brew install nats-server\n"
    assert capfd.readouterr().out == ""


def test_installation_that_provides_nothing_is_an_error(system):
    system.add_installer("brew", provides=[])
    with pytest.raises(WakefulError, match=r"installation failed.*nats-server"):
        programs.install([programs.NATS])


@linux_only
def test_only_a_server_that_the_installation_started_is_turned_off(system, monkeypatch):
    monkeypatch.setattr(programs, "_has_unit", lambda s: s == "postgresql" or system.calls.exists())
    system.add_installer("apt-get", provides=["nats-server", "initdb", "postgres"])
    system.add_installer("systemctl", provides=[])
    programs.install([programs.POSTGRES, programs.NATS])
    assert system.calls.read_text().splitlines()[-1] == "systemctl disable --now nats-server"


@pytest.mark.parametrize(("answer", "installs"), [(b"\n", True), (b"n\n", False), (b"\x04", False)])
def test_at_a_terminal_installing_is_offered(system, answer, installs):
    system.add_installer("brew", provides=["git", "bwrap"])
    program = """if True:
        from wakeful_cli.launcher import programs
        programs._OFF_PATH = ()
        programs.ensure_installed()
    """
    servers = {"WAKEFUL_DATABASE_URL": "elsewhere", "WAKEFUL_NATS_URL": "elsewhere"}
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    result = subprocess.run(
        [sys.executable, "-c", program], stdin=terminal, stderr=terminal, env=os.environ | servers
    )
    os.close(terminal)
    os.close(keyboard)
    assert (result.returncode == 0, system.calls.exists()) == (installs, installs)


@linux_only
def test_scripts_try_an_optional_program_once_and_insist_on_the_others(system, tmp_path):
    system.add("initdb", "postgres", "nats-server", "git")
    system.add_installer("apt-get", provides=[])
    assert [provision(tmp_path / "tried") for _ in range(2)] == [0, 0]
    assert system.calls.read_text().count("bubblewrap") == 1
    (system.folder / "git").unlink()
    assert provision(tmp_path / "tried") == 2
