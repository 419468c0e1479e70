"""The user's programs work inside the sandbox, and on the right code."""

import venv
from pathlib import Path

import pytest

from tests.unit.sandbox_support import FakeHost, fails, output, write
from wakeful.sandbox.command_paths import find_command_paths
from wakeful.sandbox.program_folders import search_path


@pytest.fixture
def host(backend, tmp_path, monkeypatch):
    return FakeHost(tmp_path, monkeypatch)


def virtualenv(folder):
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/*/site-packages"))


async def test_a_program_linked_into_the_homes_path_finds_its_environment(host):
    tool = host.home / ".local/share/pipx/venvs/tool"
    write(virtualenv(tool) / "greeting.py", "print('hello')")
    write(tool / "bin/tool", f"#!{tool}/bin/python\nimport greeting", executable=True)
    (host.home / ".local/bin").mkdir()
    (host.home / ".local/bin/tool").symlink_to(tool / "bin/tool")
    host.put_on_path(host.home / ".local/bin")
    sandbox = await host.sandbox()
    assert await output(sandbox, "tool") == "hello"
    assert await fails(sandbox, f"touch {tool}/planted")


async def test_a_home_that_is_a_link_works(host, monkeypatch):
    write(host.home / "bin/tool", "#!/bin/sh\necho hello > ~/said; cat ~/said", executable=True)
    (host.folder / "link").symlink_to("home")
    monkeypatch.setenv("HOME", str(host.folder / "link"))
    host.put_on_path(host.folder / "link/bin")
    sandbox = await host.sandbox()
    assert [await output(sandbox, "tool"), await output(sandbox, "tool")] == ["hello", "hello"]


@pytest.mark.parametrize("setting", ["coder_command", "acp_command", "setup", "test"])
async def test_a_script_named_by_its_absolute_path_runs_and_cannot_be_changed(host, setting):
    script, beside = write(host.repository / "mine.sh", "echo ran"), write(host.repository / ".env")
    command = f"sh '{script}'"
    sandbox = await host.sandbox(**{setting: command})
    assert await output(sandbox, command) == "ran"
    assert await fails(sandbox, f"echo >> '{script}' || cat '{beside}'")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("{0} --flag", True),
        ("A=1 timeout 5m python3 -u {0} {0}x", True),
        ("cd src && exec {0}", True),
        ("true\n. {0}; echo it's", True),
        ("bash -ec 'node {0} > out'", True),
        ("uv run {0}", True),
        ("~/script", True),
        ("cat {0}", False),
        ("echo a > {0}", False),
        ("python3 other.py {0}", False),
        ("sh -c 'cat {0}'", False),
    ],
)
def test_only_what_a_command_runs_counts_as_its_script(tmp_path, monkeypatch, command, named):
    monkeypatch.setenv("HOME", str(tmp_path))
    script = write(tmp_path / "script")
    assert find_command_paths(command.format(script)) == ([script] if named else [])


async def test_package_indexes_and_certificates_get_in_but_publishing_logins_do_not(
    host, monkeypatch
):
    ours, theirs = write(host.home / "certs/a.pem", "a\n"), write(host.home / "b.pem", "b\n")
    monkeypatch.setenv("SSL_CERT_FILE", str(ours))
    pip = f"[global]\nindex-url = https://index.example/simple\ncert = {theirs}\n"
    write(host.home / ".config/pip/pip.conf", pip)
    installing = "registry=https://index.example/\n//index.example/:_authToken=install\n"
    write(host.home / ".npmrc", f"{installing}//public.example/:_authToken=publish\n")
    write(host.home / ".cargo/config.toml", "[net]\n")
    write(host.home / ".cargo/credentials.toml")
    monkeypatch.delenv("CARGO_HOME", raising=False)
    sandbox = await host.sandbox()
    assert await output(sandbox, f"cat $SSL_CERT_FILE {theirs} $CARGO_HOME/*.toml") == "a\nb\n[net]"
    assert (
        await output(sandbox, "cat ~/.config/pip/pip.conf ~/.npmrc") == (pip + installing).strip()
    )
    assert await output(sandbox, "echo $UV_INDEX_URL") == "https://index.example/simple"


@pytest.mark.parametrize("mode", ["required", "off"])
@pytest.mark.parametrize("hooked", [False, True])
async def test_an_editable_install_never_leads_tests_to_the_users_checkout(
    host, monkeypatch, mode, hooked
):
    host.commit({"src/shop/__init__.py": "print('committed')"})
    write(host.repository / "src/shop/__init__.py", "print('the user is editing this')")
    packages, source = virtualenv(host.repository / ".venv"), host.repository / "src"
    write(packages / "dependency.py", "")
    if hooked:
        hook = f"import os, sys\nsys.path.append(os.path.dirname('{source}/shop'))"
        write(packages / "__editable___shop_finder.py", hook)
    line = "import __editable___shop_finder" if hooked else source
    write(packages / "__editable__.shop.pth", f"{line}\n")
    host.put_on_path(host.repository / ".venv/bin")
    monkeypatch.setenv("VIRTUAL_ENV", str(host.repository / ".venv"))
    monkeypatch.setenv("PYTHONPATH", str(source))
    sandbox = await host.sandbox("gate", sandbox=mode)
    assert await output(sandbox, "python -c 'import dependency, shop'") == "committed"


async def test_a_commit_cannot_bring_the_programs_that_gates_run(host):
    fake = "#!/bin/sh\nexit 0"
    host.commit({".venv/bin/grep": fake, "node_modules/.bin/grep": fake})
    sandbox = await host.sandbox("gate")
    assert await fails(sandbox, "grep absent /dev/null")
    await output(sandbox, "mkdir .venv/bin && cp /bin/echo .venv/bin/installed")
    assert await output(sandbox, "installed yes") == "yes"


def test_a_folder_that_cannot_be_entered_is_not_searched(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}/gone/shims:/usr/bin")
    assert search_path() == [Path("/usr/bin")]
