"""Git LFS files have their content in checkouts, and that content reaches the user."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.repositories.conftest import Host, shell
from wakeful.git import snapshot
from wakeful.git.command import RemoteError

pytestmark = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")


@pytest.fixture(autouse=True)
def _track(user, home):
    shell(user.path, "git lfs install --local; git lfs track '*.dat'")
    user.commit({"a.dat": "one\n"})


class _LfsHandler(BaseHTTPRequestHandler):
    """The batch API and basic transfers, over the server's `objects`."""

    def reply(self, body=b"", status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.git-lfs+json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def do_POST(self):
        request = json.loads(self.body())
        if self.server.is_full or not self.path.endswith("/batch"):
            return self.reply(b'{"message": "over quota"}', 403 if self.server.is_full else 404)
        for item in request["objects"]:
            item["actions"] = {request["operation"]: {"href": f"{self.server.url}/{item['oid']}"}}
        return self.reply(json.dumps({"objects": request["objects"]}).encode())

    def do_PUT(self):
        self.server.objects[self.path] = self.body()
        self.reply()

    def do_GET(self):
        self.reply(self.server.objects[self.path])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _LfsHandler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.objects, server.is_full = {}, False
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


async def test_content_survives_the_mirror_and_reaches_the_user(user, host, tmp_path):
    base = await host.base()
    script = "test -z $(git status -s); echo two >> a.dat; printf 'a\\0\\r\\n' > b.dat; : > c.dat"
    commit = await host.work(script)
    bundle = await host.mirror.bundle(commit, base)
    shutil.rmtree(host.folder)

    other = Host(tmp_path / "other", user.path)
    await other.base()
    await other.mirror.unbundle(bundle)
    assert (await other.check_out(commit) / "a.dat").read_text() == "one\ntwo\n"
    await other.deliver(commit)
    contents = [(user.path / name).read_bytes() for name in ("a.dat", "b.dat", "c.dat")]
    assert contents == [b"one\ntwo\n", b"a\0\r\n", b""]
    assert user.git("lfs", "fsck") == "Git LFS fsck OK"


async def test_content_goes_to_and_comes_from_a_server(user, server, tmp_path):
    user.commit({".lfsconfig": f"[lfs]\nurl = {server.url}\n"})
    shell(user.path, "git init -q --bare -b main ../forge; git push -q ../forge main")
    host = Host(tmp_path / "host", f"file://{tmp_path}/forge")
    commit = await host.work("echo two >> a.dat")
    server.is_full = True
    with pytest.raises(RemoteError, match="over quota"):
        await host.mirror.push("wakeful/integration", commit, None)
    assert list(await host.mirror.fetch()) == ["main"]
    server.is_full = False
    await host.mirror.push("wakeful/integration", commit, None)
    assert sorted(server.objects.values()) == [b"one\n", b"one\ntwo\n"]


async def test_content_that_the_clone_lacks_comes_from_its_origin(user, host):
    user.git("init", "--quiet", "--bare", "../origin")
    user.git("remote", "add", "origin", f"file://{user.path.parent}/origin")
    shell(user.path, "git push -q origin main; rm -r .git/lfs/objects")
    assert (await host.check_out() / "a.dat").read_text() == "one\n"
    assert not (user.path / ".git/lfs/objects").exists()


async def test_missing_content_is_refused_unless_the_user_skips_it(user, host):
    shutil.rmtree(user.path / ".git/lfs/objects")
    refusal = (await host.problems()).refusal
    assert "Git LFS has no content for a.dat" in refusal
    shell(user.path, refusal.split("run there: ")[1].splitlines()[0])
    assert (await host.problems()).refusal is None
    user.git("config", "--unset", "lfs.skipDownloadErrors")
    user.git("lfs", "install", "--local", "--skip-smudge")
    assert (await host.problems()).refusal is None
    commit = await host.work("grep -q sha256 a.dat; mv a.dat b.dat")
    assert (await host.changed(commit), host.corrections) == (["a.dat", "b.dat"], [])


async def test_a_pointer_to_nothing_goes_back_to_the_coder(host):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'1' * 64}\nsize 3"
    assert await host.changed(await host.work(f"echo '{pointer}' > b.dat")) == []
    assert "b.dat" in host.corrections[0]


async def test_a_clone_without_git_lfs_has_pointers_that_no_task_changes(user, host):
    shell(user.path, "git lfs uninstall --local; rm -r .git/lfs")
    problems = await host.problems()
    assert problems.refusal is None
    assert "git lfs install" in problems.warnings[0]
    commit = await host.work("grep -q sha256 a.dat; echo x | tee b.dat c.txt")
    assert await host.changed(commit) == ["c.txt"]


@pytest.mark.parametrize("script", ["rm -r art", "mv art images"])
async def test_a_folder_is_moved_or_deleted_with_its_rules(user, host, script, monkeypatch):
    user.commit({"art/.gitattributes": "*.png filter=lfs -text\n", "art/a.png": "pixels\n" * 99})
    monkeypatch.setattr(snapshot, "MAX_CHANGE_BYTES", 100)
    base, commit = await host.base(), await host.work(script)
    assert host.corrections == []
    assert not (await host.mirror.bundle(commit, base)).data.startswith(b"lfs")
    await host.deliver(commit)
    assert not (user.path / "art").exists()
    assert (user.path / "images/a.png").exists() == script.startswith("mv")


async def test_a_file_that_is_moved_out_of_lfs_counts_towards_the_limit(user, host, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_CHANGE_BYTES", 3)
    with pytest.raises(snapshot.ChangeTooLargeError):
        await host.work("mv a.dat a.txt")


@pytest.mark.parametrize("rounds", [1, 2])
async def test_a_task_may_track_its_own_new_files(user, host, rounds):
    write, track = r"printf 'a\r\n' > new.bin", "git lfs track '*.bin'"
    if rounds == 1:
        commit = await host.work(f"{track}; {write}")
    else:
        commit = await host.work(track, await host.work(write))
    assert host.corrections == []
    assert (await host.mirror.read(commit, "new.bin")).startswith(b"version https://git-lfs")
    await host.deliver(commit)
    assert (user.path / "new.bin").read_bytes() == b"a\r\n"


@pytest.mark.parametrize(
    ("rule", "script"),
    [
        ("", "git lfs track '*.txt'"),
        ("", "git lfs track '*.bin'; git lfs untrack '*.dat'"),
        ("", "echo '*.bin filter=lfs' >> .gitattributes; echo 'a.dat -filter' >> .gitattributes"),
        ("", "mkdir new; echo '* filter=lfs' > new/.gitattributes"),
        ("private/** filter=git-crypt", "git lfs track '*.bin'"),
    ],
)
@pytest.mark.sampled
async def test_a_new_rule_changes_no_old_file_and_overrides_no_filter(user, host, rule, script):
    user.commit({".gitattributes": f"*.dat filter=lfs -text\n{rule}\n", "old.txt": "old\n"})
    assert await host.changed(await host.work(script)) == []
    assert "only a person may change" in host.corrections[0]
