"""Setup installs once on base, and each checkout still gets what a new install would give it."""

import asyncio
import os
import sys
import time

import pytest

from tests.unit.sandbox_support import FakeHost, fails, output, wait_until, write
from wakeful.git import checkout_pool, folder_copies
from wakeful.git.checkout_pool import keep_as_spare, remove_old_spares
from wakeful.sandbox import setup_inputs
from wakeful.sandbox.backends import bubblewrap
from wakeful.toolchain import Toolchain
from wakeful.toolchain.setup_steps import split_setup

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")

# Like a real package manager, this one leaves in place what is no longer asked for.
NPM = r"""#!/bin/sh
echo "$1" >> "$TALLY"
. ./package.json
mkdir -p node_modules/.bin
for name in $packages; do
    mkdir -p node_modules/$name; cat package-lock.json > node_modules/$name/version
done
for patch in patches/*.patch; do [ -e $patch ] && cp $patch node_modules; done
[ -d local ] && [ ! -d node_modules/local ] && cp -r local node_modules
[ -e .npmrc ] && cp .npmrc node_modules/npmrc
printf '#!/bin/sh\ncat "%s/src/app.js"\n' "$PWD" > node_modules/.bin/app
chmod +x node_modules/.bin/app
ln -sfn "$PWD/src" node_modules/self
printf '\0%s/src\0' "$PWD" > node_modules/binary
"""
FILES = {
    "package.json": "packages='left right'",
    "package-lock.json": "1\n",
    "patches/old.patch": "old\n",
    "local/index.js": "base\n",
    "src/app.js": "base\n",
}
CONTENT = "cd node_modules; find . -type f ! -name app ! -name binary | sort | xargs grep -H ''"


class Project(FakeHost):
    def __init__(self, folder, monkeypatch):
        super().__init__(folder, monkeypatch)
        self.put_on_path(write(folder / "tools/npm", NPM, executable=True).parent)
        self.tally = write(folder / "tally", "")
        self.settings = {"mount": (str(self.tally),), "env": (f"TALLY={self.tally}",)}
        self.folder_of_project = self.mirror.path.parent

    async def set_up(self, commit=None, setup="npm ci", role="gate", status=0, **settings):
        sandbox = await self.sandbox(role, commit, **self.settings | settings)
        toolchain = Toolchain(setup, None, self.base, settings.get("folder", "."))
        result = await sandbox.set_up(toolchain)
        assert result.status == status, result.output
        return sandbox

    def runs(self):
        """Return the verbs with which the package manager has run since the last call."""
        verbs = self.tally.read_text().split()
        self.tally.write_text("")
        return verbs


@pytest.fixture
def project(tmp_path, monkeypatch):
    return Project(tmp_path, monkeypatch)


@pytest.mark.parametrize("settings", [{}, {"sandbox": "off"}, {"folder": "web app"}])
async def test_checkouts_share_one_install_and_each_runs_its_own_code(project, settings):
    folder = settings.get("folder", ".")
    project.commit({f"{folder}/{name}": text for name, text in FILES.items()})
    change = project.commit({f"{folder}/src/app.js": "changed\n", f"{folder}/src/new.js": ""})
    both = await asyncio.gather(*(project.set_up(c, **settings) for c in (None, change)))
    assert project.runs() == ["ci"]
    named = "cd node_modules; app; cat self/app.js \"$(tr -d '\\0' < binary)/app.js\""
    for sandbox, code in zip(both, ("base", "changed"), strict=True):
        assert (await output(sandbox, f"cd '{folder}'; {named}")).split() == [code] * 3


@pytest.mark.parametrize("overlays", [True, False])
async def test_nothing_written_to_a_copy_reaches_a_later_checkout(project, monkeypatch, overlays):
    async def cannot(folder):
        return False

    if not overlays:
        monkeypatch.setattr(bubblewrap, "supports_overlay", cannot)
    saves = "packages='a b c d e f'; echo ok | tee ~/.cache/download > ~/tool"
    project.commit(FILES | {"package.json": saves})
    show = f"cat ~/tool ~/.cache/download; ls -A ~/.cache; {CONTENT}; stat -c %a f/version"
    coder = await project.set_up(role="coder")
    honest, inode = await output(coder, show), (coder.tree / "node_modules").stat()
    await output(
        coder,
        """echo no | tee ~/tool ~/.cache/download ~/.cache/new; cd node_modules
        cp -p a/version ~/time; echo 2 > a/version; touch -r ~/time a/version
        ln b/version ../linked; echo 2 > ../linked
        rm -r c d; ln -s a c; touch e/added; chmod 0 e f/version""",
    )
    beside = await project.set_up()
    keep_as_spare(project.mirror, coder.tree)
    later = await project.set_up()
    assert (later.tree / "node_modules").stat().st_ino == inode.st_ino
    assert [await output(sandbox, show) for sandbox in (beside, later)] == [honest, honest]
    assert project.runs() == ["ci"]


async def test_a_link_in_place_of_a_folder_does_not_give_the_users_files_away(project):
    project.commit({f"web/{name}": text for name, text in FILES.items()})
    theirs = write(project.repository / "web/node_modules/theirs")
    coder = await project.set_up(folder="web", role="coder")
    await output(coder, f"rm -r web; ln -s '{project.repository}/web' web")
    keep_as_spare(project.mirror, coder.tree)
    assert theirs.exists()
    assert await output(await project.set_up(folder="web"), "app") == "base"


CHANGES = {
    "a dependency is dropped": ({"package.json": "packages=left"}, "ci"),
    "the lock file changes": ({"package-lock.json": "2\n"}, "ci"),
    "a patch changes": ({"patches/old.patch": "new\n"}, "ci"),
    "a patch is added": ({"patches/new.patch": "new\n"}, "ci"),
    "a patch is removed": ({"patches/old.patch": None}, "ci"),
    "a local package changes": ({"local/index.js": "changed\n"}, "ci"),
    "a local package gains a file": ({"local/more.js": "more\n"}, "ci"),
    "a config file is added": ({".npmrc": "strict\n"}, "ci"),
    "packages are committed": ({"node_modules/own/version": "0\n"}, "ci"),
}


async def test_a_change_to_anything_that_setup_uses_is_really_installed(project):
    project.commit(FILES)
    on_base = await output(await project.set_up(sandbox="off"), CONTENT)
    for name, (files, verb) in CHANGES.items():
        project.runs()
        project.git("reset", "-q", "--hard", project.base)
        if None in files.values():
            project.git("rm", "-q", *files)
        change = project.commit({k: v for k, v in files.items() if v} or {"src/app.js": ""})
        installed = await output(await project.set_up(change, sandbox="off"), CONTENT)
        assert project.runs() == [verb], name
        fresh = await project.sandbox("gate", change, sandbox="off", **project.settings)
        assert installed == await output(fresh, f"npm ci; {CONTENT}") != on_base, name


@pytest.mark.parametrize("overlays", [True, False])
async def test_a_job_installs_once_for_a_commit_and_its_tests_cannot_alter_that(
    project, monkeypatch, overlays
):
    async def cannot(folder):
        return False

    async def set_up(commit, job="worktrees"):
        sandbox = await project.sandbox("gate", commit, **project.settings)
        sandbox.commit, sandbox.job_folder = commit, job and project.folder_of_project / job
        assert (await sandbox.set_up(Toolchain("npm ci", None, project.base, "."))).status == 0
        return sandbox

    if not overlays:
        monkeypatch.setattr(bubblewrap, "supports_overlay", cannot)
    project.commit(FILES)
    saves = "packages=new; echo ok | tee ~/.cache/download > ~/tool"
    change = project.commit({"package.json": saves, "src/app.js": "changed\n"})
    show = f"cat ~/tool ~/.cache/download; app; {CONTENT}"
    first = await set_up(change)
    honest = await output(first, show)
    await output(
        first, "echo no | tee ~/tool ~/.cache/download node_modules/new/version src/app.js"
    )
    assert project.runs() == ["ci", "ci"]

    assert await output(await set_up(change), show) == honest
    assert project.runs() == []

    await set_up(project.commit({"src/app.js": "another commit\n"}))
    await set_up(change, job=None)
    assert project.runs() == ["ci", "ci"]


async def test_a_local_package_counts_as_read_if_copying_it_leaves_no_trace(project):
    clones = (
        "mkdir -p node_modules/own; for f in own/*; do dd iflag=noatime if=$f of=node_modules/$f"
    )
    project.commit(FILES | {"package.json": f"{clones}; done", "own/a.js": "a", "own/b.js": ""})
    await project.set_up()
    changed = await project.set_up(project.commit({"own/b.js": "changed"}))
    assert await output(changed, "cat node_modules/own/b.js") == "changed"


async def test_a_new_config_file_above_the_projects_folder_is_used(project):
    project.commit({f"web/{name}": text for name, text in FILES.items()})
    await project.set_up(project.commit({".npmrc": "strict\n"}), folder="web")
    assert project.runs() == ["ci", "ci"]


async def test_unconfined_setup_depends_on_every_variable_that_it_inherits(project, monkeypatch):
    project.commit(FILES)
    for name, runs in (("HOSTNAME", ["ci"]), ("SHLVL", []), ("NODE_ENV", ["ci"])):
        monkeypatch.setenv(name, "7")
        await project.set_up(sandbox="off")
        assert project.runs() == runs


async def test_without_access_times_every_file_counts_as_read(project, monkeypatch):
    monkeypatch.setattr(setup_inputs, "_records_reads", lambda tree: False)
    project.commit(FILES)
    await project.set_up()
    await project.set_up(project.commit({"src/app.js": "changed\n"}))
    assert project.runs() == ["ci", "ci"]


async def test_a_version_that_setup_takes_from_git_is_the_checkouts_own(project):
    project.commit(FILES | {"package.json": "git describe --always --dirty > version"})
    change = project.commit({"src/app.js": "changed\n"})
    assert change.startswith(await output(await project.set_up(change), "cat version"))
    assert project.runs() == ["ci", "install"]


async def test_a_checkers_settings_and_a_new_python_module_need_no_setup(project):
    manifest = "[project]\ndependencies = []\n"
    builds = "packages=left; cat pyproject.toml; ls shop"
    project.commit(FILES | {"package.json": builds, "pyproject.toml": manifest, "shop/a.py": ""})
    settings = f"{manifest}[tool.ruff]\nline-length = 90\n"
    await project.set_up(project.commit({"pyproject.toml": settings, "shop/b.py": ""}))
    assert project.runs() == ["ci"]
    await project.set_up(project.commit({"pyproject.toml": f"{settings}[tool.uv]\n"}))
    assert project.runs() == ["ci"]


async def test_a_file_that_setup_edits_is_edited_in_every_checkout(project):
    project.commit(FILES | {"package.json": "echo 2 >> package-lock.json"})
    assert await output(await project.set_up(), "cat package-lock.json") == "1\n2"
    assert project.runs() == ["ci"]


async def test_base_is_installed_again_only_when_its_dependencies_move(project):
    project.commit(FILES)
    await project.set_up()
    for files, runs in (({"src/app.js": "2"}, ["ci"]), ({"package-lock.json": "2"}, ["ci"])):
        project.base = project.commit(files)
        await project.set_up()
        await project.set_up()
        assert project.runs() == runs
    assert len(list(project.folder_of_project.glob("installations/*"))) == 1


async def test_what_follows_the_install_runs_in_every_checkout(project):
    project.commit(FILES)
    change = project.commit({"src/app.js": "changed\n"})
    sandbox = await project.set_up(change, "npm ci && app >> built", sandbox="off")
    assert (await output(sandbox, "cat built"), project.runs()) == ("changed", ["ci"])


async def test_a_script_runs_on_a_copy_unless_it_cannot_run_twice(project):
    project.commit(FILES | {"twice.sh": "[ -d node_modules ] && npm kept || npm ci"})
    await project.set_up(setup="sh twice.sh")
    assert project.runs() == ["ci", "kept"]
    once = "npm ci; mkdir out"
    await project.set_up(setup=once)
    project.runs()
    await project.set_up(setup=once)
    assert project.runs() == ["ci"]


async def test_a_setup_that_fails_runs_once(project):
    project.commit(FILES | {"package.json": "exit 3"})
    await project.set_up(status=3)
    assert project.runs() == ["ci"]


async def test_an_install_that_was_cut_short_is_never_used(project):
    waits = 'packages=left; mkdir node_modules; touch node_modules/half; grep -q go "$TALLY" || '
    project.commit(FILES | {"package.json": waits + "sleep 600; rm node_modules/half"})
    first = asyncio.create_task(project.set_up())
    await wait_until(lambda: any(project.folder_of_project.glob("caches/filling/*/tree/*/half")))
    first.cancel()
    await asyncio.wait([first])
    write(project.folder_of_project / "caches/filling/left by a crash/tree/file")
    project.tally.write_text("go\n")
    assert await fails(await project.set_up(), "test -e node_modules/half")
    assert project.runs() == ["go", "ci"]
    assert not (project.folder_of_project / "caches/filling").exists()


async def test_installations_and_copies_are_bounded_in_number_and_age(project, monkeypatch):
    monkeypatch.setattr(folder_copies, "MAX_SPARE_COPIES", 1)
    project.commit(FILES)
    for option in "abc":
        for sandbox in [
            await project.set_up(setup=f"npm ci -{option}", sandbox="off") for _ in "12"
        ]:
            keep_as_spare(project.mirror, sandbox.tree)
    folder = project.folder_of_project
    kept = [*folder.glob("installations/*"), *folder.glob("copies/*/*")]
    assert len(kept) == 4
    for old in kept:
        os.utime(old, (0, time.time() - checkout_pool.INSTALLATION_SECONDS - 1))
    await remove_old_spares(folder)
    assert not any(old.exists() for old in kept)
    assert not any(folder.glob("trash/*"))


@pytest.mark.parametrize(
    ("setup", "install", "rest"),
    [
        ("yarn", "yarn", None),
        ("npm ci && npm run build", "npm ci", "npm run build"),
        ("cd web && pnpm i && make", "cd web && pnpm i", "cd web && make"),
        (
            "python3 -m venv env && . env/bin/activate && pip install -e '.[test]' && ./migrate",
            "python3 -m venv env && . env/bin/activate && pip install -e '.[test]'",
            ". env/bin/activate && ./migrate",
        ),
        ("npm ci && make || true", None, None),
        ("createdb shop && npm ci", None, None),
        ("npm install -g tool", None, None),
        ("uv venv && pip install /srv/wheels/ours.whl", None, None),
        ("uv venv && pip install $(cat list)", None, None),
        ("uv venv && pip install 'a && b'", None, None),
        ("pip install -e .", None, None),
        ("yarn build", None, None),
    ],
)
def test_only_steps_that_are_known_to_install_are_ever_skipped(setup, install, rest):
    steps = split_setup(Toolchain(setup, None))
    assert (steps.install if steps.only_installs else None, steps.rest) == (install, rest)
