"""What can and cannot be seen inside the sandbox. Every secret here is a decoy."""

import asyncio
import os
import sys

import pytest

from tests.unit.sandbox_support import FakeHost, fails, output, write
from wakeful.foundation.errors import InvalidError
from wakeful.sandbox import Grant, sandbox_problem

LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs namespaces")


@pytest.fixture
def host(backend, tmp_path, monkeypatch):
    return FakeHost(tmp_path, monkeypatch)


async def visible(sandbox, paths, **options):
    script = 'for file; do grep -qs decoy "$file" && echo "$file"; done; true'
    result = await sandbox.run(["sh", "-c", script, "sh", *map(str, paths)], timeout=60, **options)
    return result.output.splitlines()


async def decoys(host):
    other = await host.sandbox()
    return [
        write(host.wakeful / "token"),
        write(host.home / ".ssh/id_ed25519"),
        write(host.home / ".config/gh/hosts.yml"),
        write(host.repository / ".env"),
        write(other.tree / "work.py"),
        write(host.mirror.path / "description"),
    ]


@pytest.mark.parametrize("role", ["coder", "gate"])
async def test_credentials_other_worktrees_and_the_users_checkout_cannot_be_read(host, role):
    paths = [*await decoys(host), write(host.home / "notes"), write(host.folder / "beside")]
    assert await visible(await host.sandbox(role), paths) == []
    assert len(await visible(await host.sandbox(role, sandbox="off"), paths)) == len(paths)


async def test_mounting_a_folder_above_the_secrets_does_not_show_them(host):
    paths, wanted = await decoys(host), write(host.folder / "wanted")
    sandbox = await host.sandbox(mount=(str(host.folder),))
    assert await visible(sandbox, [*paths, wanted]) == [str(wanted)]


async def test_a_folder_on_path_does_not_open_the_folders_around_it(host):
    paths = [*await decoys(host), write(host.home / "notes"), write(host.repository / "lib/a.py")]
    paths.append(write(host.home / ".local/share/app/state"))
    for folder in (host.home, host.home / ".local", host.repository, host.folder):
        write(folder / "bin/tool", "#!/bin/sh\n", executable=True)
        host.put_on_path(folder / "bin")
    host.put_on_path(host.home)
    host.put_on_path(host.folder)
    assert await visible(await host.sandbox(), paths, grant=Grant(read=(host.home,))) == []


async def test_git_commit_works_and_the_mirror_cannot_be_written(host):
    sandbox = await host.sandbox()
    log = await output(
        sandbox, "echo a > a && git add a && git commit -qm Mine && git log --format=%s"
    )
    assert log == "Mine\nChange"
    assert await fails(sandbox, f"touch {host.mirror.path}/objects/planted")
    await sandbox.run(f"touch {host.mirror.path}/planted {sandbox.tree}/../planted", timeout=60)
    assert not (host.mirror.path / "planted").exists()
    assert not sandbox.tree.with_name("planted").exists()


@LINUX
async def test_the_system_is_read_only_and_a_command_has_no_capabilities(host):
    sandbox = await host.sandbox()
    assert await fails(sandbox, "test -w /usr || test -w /etc")
    assert (await output(sandbox, "grep CapEff /proc/self/status")).endswith("0" * 16)
    assert await fails(sandbox, f"test -e /proc/{os.getpid()}")


async def test_home_and_tmp_persist_in_one_sandbox_and_reach_no_other(host):
    sandbox = await host.sandbox()
    await output(sandbox, "echo a > ~/kept && echo b > ${TMPDIR:-/tmp}/kept")
    assert await output(sandbox, "cat ~/kept ${TMPDIR:-/tmp}/kept") == "a\nb"
    assert await fails(await host.sandbox(), "test -e ~/kept || test -e ${TMPDIR:-/tmp}/kept")
    assert not (host.home / "kept").exists()


async def test_a_link_left_in_home_does_not_steer_a_later_mount(host):
    login, elsewhere = write(host.home / ".coder/login/key"), host.folder / "elsewhere"
    elsewhere.mkdir()
    sandbox = await host.sandbox()
    await output(sandbox, f"ln -s {elsewhere} ~/.coder")
    assert await visible(sandbox, [login], grant=Grant(read=(login,))) == [str(login)]
    assert not list(elsewhere.iterdir())


async def test_a_grant_holds_for_its_command_alone(host, monkeypatch):
    monkeypatch.setenv("CODER_KEY", "made-up")
    login, rules = write(host.home / ".coder/login"), write(host.home / ".coder.json")
    grant = Grant(("CODER_*",), read=(rules, host.home / "missing"), write=(login.parent,))
    sandbox = await host.sandbox()
    await output(
        sandbox, "echo $CODER_KEY >> ~/.coder/login; grep decoy ~/.coder.json", grant=grant
    )
    assert login.read_text() == "decoy\nmade-up\n"
    assert await fails(sandbox, "echo >> ~/.coder.json", grant=grant)
    assert await visible(sandbox, [login, rules]) == []
    assert await output(sandbox, "echo $CODER_KEY") == ""


async def test_a_stand_in_takes_the_place_of_a_folder_beside_its_read_only_files(host, monkeypatch):
    login, rules = write(host.home / ".coder/login"), write(host.home / ".coder/rules")
    monkeypatch.setenv("CODER_HOME", str(login.parent))
    sandbox = await host.sandbox()
    await output(sandbox, "mkdir ~/.coder")
    with sandbox.hidden_folder() as folder:
        write(folder / "login", "copy\n")
        grant = Grant(("CODER_HOME",), (rules,), (folder,), {login.parent: folder})
        script = "cat ~/.coder/login $CODER_HOME/rules; echo new > $CODER_HOME/login"
        assert await output(sandbox, script, grant=grant) == "copy\ndecoy"
        assert await fails(sandbox, "echo planted >> ~/.coder/rules", grant=grant)
        assert await visible(sandbox, [login], grant=grant) == []
        assert (folder / "login").read_text() == "new\n"
    assert login.read_text() == rules.read_text() == "decoy\n"


async def test_a_link_to_a_mounted_folder_does_not_show_what_is_hidden_in_it(host):
    write(host.repository / ".env"), write(host.folder / "wanted")
    (link := host.home / "code").symlink_to(host.folder)
    sandbox = await host.sandbox(mount=(f"{link}:ro",))
    assert await visible(sandbox, [link / "my shop/.env"]) == []
    assert await fails(sandbox, "cat ~/code/my*/.env")
    assert await output(sandbox, "cat ~/code/wanted") == "decoy"


async def test_a_task_may_edit_any_file_of_its_checkout(host):
    sandbox = await host.sandbox()
    script = "ls -A; mkdir .vscode && touch .vscode/a .mcp.json .gitmodules && git config a.b c"
    assert (await output(sandbox, script)).split() == [".git", "README"]


async def test_mounts_are_writable_unless_they_end_in_ro(host):
    data, notes = write(host.home / "data/a").parent, write(host.folder / "my notes/b").parent
    fixture = write(host.repository / "fixtures/c")
    sandbox = await host.sandbox(mount=("~/data", f"{notes}:ro", "fixtures:ro"))
    assert len(await visible(sandbox, [data / "a", notes / "b", fixture])) == 3
    await output(sandbox, "touch ~/data/new")
    assert (data / "new").exists()
    assert await fails(sandbox, f"touch '{notes}/new'")


@pytest.mark.parametrize(
    ("path", "cause"),
    [("{0}/missing", "does not exist"), ("{0}/wakeful", "Wakeful's own"), ("/", "whole machine")],
)
async def test_a_mount_that_cannot_be_given_is_refused(host, path, cause):
    with pytest.raises(InvalidError, match=cause):
        await output(await host.sandbox(mount=(path.format(host.folder),)), "true")


async def test_only_ordinary_and_listed_variables_get_in(host, monkeypatch):
    names = ["CLOUD_SECRET", "SSH_AUTH_SOCK", "UV_PUBLISH_TOKEN", "CARGO_REGISTRY_TOKEN"]
    wanted = ["SHOP_URL", "DB_HOST", "PIP_INDEX_URL", "https_proxy"]
    for name in names + wanted:
        monkeypatch.setenv(name, "decoy")
    sandbox = await host.sandbox(env=("SHOP_URL", "DB_*", "MODE=a=b"))
    found = dict(line.split("=", 1) for line in (await output(sandbox, "env")).splitlines())
    assert [name for name in names + wanted if name in found] == wanted
    assert found["MODE"] == "a=b"


@pytest.mark.parametrize("mode", ["required", "off"])
async def test_wakefuls_variables_and_the_forge_token_never_get_in(host, monkeypatch, mode):
    for name in ("WAKEFUL_TOKEN", "WAKEFUL_DATABASE_URL", "WAKEFUL_FORGE_TOKEN", "SAME_TOKEN"):
        monkeypatch.setenv(name, "decoy")
    sandbox = await host.sandbox(sandbox=mode, env=("WAKEFUL_*", "SAME_TOKEN"))
    given = {"WAKEFUL_ROUND": "2"}
    assert (
        await output(sandbox, "env | grep -e ^WAKEFUL -e =decoy", variables=given)
        == "WAKEFUL_ROUND=2"
    )


@LINUX
async def test_without_network_a_command_has_only_a_loopback_of_its_own(host):
    connect = "import socket; socket.create_connection(('127.0.0.1', {}))"
    own = "import socket; s = socket.create_server(('127.0.0.1', 0)); "
    own += connect.format("s.getsockname()[1]")
    sandbox = await host.sandbox("gate")
    async with await asyncio.start_server(lambda _, peer: peer.close(), "127.0.0.1") as server:
        outside = f'python3 -c "{connect.format(server.sockets[0].getsockname()[1])}"'
        await output(sandbox, outside)
        assert await fails(sandbox, outside, network=False)
    await output(sandbox, f'python3 -c "{own}"', network=False)


async def test_without_its_program_auto_runs_and_required_refuses(host, monkeypatch):
    auto, required = await host.sandbox(sandbox="auto"), await host.sandbox(sandbox="required")
    monkeypatch.setenv("PATH", str(host.folder / "nothing"))
    assert "not installed" in await sandbox_problem()
    assert await output(auto, "echo ran") == "ran"
    with pytest.raises(InvalidError, match=r"required.*not installed"):
        await output(required, "echo ran")


@LINUX
async def test_a_bubblewrap_that_cannot_start_is_reported_in_its_own_words(host, monkeypatch):
    monkeypatch.setenv("WAKEFUL_SANDBOX_BACKEND", "bubblewrap")
    refusal = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1"
    host.put_on_path(write(host.folder / "bin/bwrap", refusal, executable=True).parent)
    assert "No permissions to create new namespace" in await sandbox_problem()
