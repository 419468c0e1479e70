"""Detects a Node project's package manager and test command."""

import posixpath
import re
import shutil
from contextlib import suppress

from wakeful.foundation.errors import InvalidError
from wakeful.toolchain.commit_files import CommitFiles, DetectedCommands, ManifestValue

_TEST_FILES = r"(.*/)?([^/]*[.\-_]test|test|test-[^/]*|test/.*)\.[cm]?js"
_PNPM_PACKAGES = re.compile(r"^packages:(.*(?:\n(?:[ \t#-].*)?$)*)", re.M)
_INSTRUCTIONS = r"\.github/workflows/[^/]+|\.(gitlab-ci|travis)\.yml|(\.github/)?CONTRIBUTING\.md"
_NPM_OPTION = re.compile(
    r"\bnpm (?:ci|i|install)(?: --[\w-]+)* (--legacy-peer-deps|--force)(?! +[\w@])"
)
_NEEDS_CI = re.compile(r"\b(jest|vitest|(react-scripts|craco) test)\b")
"""Unless CI is set, these runners write a missing snapshot and pass, or watch for changes."""
_PNPM_FOR_LOCKFILE = {"5": "7", "6": "8", "9": "10"}


async def detect(source: CommitFiles) -> DetectedCommands:
    """Return the commands for Node.

    Without a test script, those of a workspace's packages run, or else `node --test` does.
    """
    package = await source.json("package.json")
    test = "node --test" if source.matching(_TEST_FILES) else None
    if "package.json" not in source:
        return DetectedCommands(None, test, declared=False)
    root = await _find_workspace_root(source)
    pinned = (await root.json("package.json"))["packageManager"].text()
    program, install = await _detect_package_manager(root, pinned)
    if _test_script(package):
        test = f"{program} run test" if program == "bun" else f"{program} test"
    elif await _members_have_tests(source):
        test = _test_every_member(program, source)
    if test and test != "node --test" and await _runner_needs_ci(source):
        test = f"CI=true {test}"
    setup = f"{program} {install}"
    if root is not source:
        setup = f"(cd {posixpath.relpath(f'/{root.folder}', f'/{source.folder}')} && {setup})"
    declared = any(package[key] for key in ("dependencies", "devDependencies", "workspaces"))
    return DetectedCommands(setup, test, declared or root is not source)


async def is_project(source: CommitFiles) -> bool:
    """Return whether the folder's package.json has tests or code, and not only tools."""
    package = await source.json("package.json")
    has_code = any(package[key] for key in ("dependencies", "main", "exports", "bin"))
    return bool(has_code or _test_script(package)) or await _members_have_tests(source)


def _test_script(package: ManifestValue) -> str:
    script = package["scripts"]["test"].text().strip()
    return "" if "no test specified" in script else script


async def _runner_needs_ci(source: CommitFiles) -> bool:
    """Return whether the project or one of its packages has a script with such a runner."""
    for manifest in ["package.json", *await _list_members(source)]:
        with suppress(InvalidError):  # A test's fixture may be broken on purpose.
            scripts = (await source.json(manifest))["scripts"]
            if any(_NEEDS_CI.search(scripts[name].text()) for name in scripts.names()):
                return True
    return False


async def _list_members(source: CommitFiles) -> list[str]:
    """Return the package.json of each package in the workspace whose root this folder is."""
    workspaces = (await source.json("package.json"))["workspaces"]
    patterns = workspaces.lines() or workspaces["packages"].lines()
    if listing := _PNPM_PACKAGES.search(await source.text("pnpm-workspace.yaml")):
        patterns = re.findall(r"[^\s,'\"\[\]-][^\s,'\"\[\]]*", re.sub(r"#.*", "", listing[1]))

    def regex(pattern: str) -> str:
        escaped = re.escape(posixpath.normpath(pattern.removeprefix("!")))
        return escaped.replace(r"\*\*", ".+").replace(r"\*", "[^/]*") + r"/package\.json"

    excluded = {name for p in patterns if p.startswith("!") for name in source.matching(regex(p))}
    return sorted({name for p in patterns for name in source.matching(regex(p))} - excluded)


async def _find_workspace_root(source: CommitFiles) -> CommitFiles:
    """Return the root of the workspace that this package is in, or else the package itself."""
    for above in list(source.upwards())[1:]:
        if source.path("package.json") in map(above.path, await _list_members(above)):
            return above
    return source


async def _members_have_tests(source: CommitFiles) -> bool:
    for manifest in await _list_members(source):
        if _test_script(await source.json(manifest)):
            return True
    return False


def _test_every_member(program: str, source: CommitFiles) -> str:
    """Return the command that runs the test script of each package that has one."""
    if "pnpm" in program:
        return f"{program} --recursive --no-bail run test"
    if program == "bun":
        return "bun run --filter '*' test"
    if ".yarnrc.yml" in source:
        return f"{program} workspaces foreach --all run test"
    # Yarn 1 fails on a package that has no such script, and npm can run what Yarn 1 installed.
    return "npm test --workspaces --if-present"


async def _detect_package_manager(source: CommitFiles, pinned: str) -> tuple[str, str]:
    """Return the command that starts the package manager, and its arguments for installing.

    `pinned` is the packageManager field of package.json, which takes priority over lock files.
    """
    pin = re.match(r"(npm|pnpm|yarn|bun)@(\d[\w.-]*)", pinned)
    locks = {"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "bun": "bun.lock"}
    npm_locked = "package-lock.json" in source or "npm-shrinkwrap.json" in source
    by_lock = next((name for name, lock in locks.items() if lock in source), "npm")
    name, version = (pin[1], pin[2]) if pin else (by_lock, "")
    if not pin and npm_locked and not shutil.which(name):
        name = "npm"
    frozen = " --frozen-lockfile" if locks.get(name, "") in source else ""
    if name == "pnpm":
        lock = re.search(r"lockfileVersion: '?(\d+)", await source.text("pnpm-lock.yaml"))
        version = version or _PNPM_FOR_LOCKFILE.get(lock[1] if lock else "", "latest")
        return _installed_or_npx(name, version), f"install --prefer-offline{frozen}"
    if name == "yarn":
        if not (version or "1").startswith("1") or ".yarnrc.yml" in source:
            program = "corepack yarn" if version and shutil.which("corepack") else "yarn"
            return program, "install --immutable" if frozen else "install"
        return _installed_or_npx(name, version or "1"), f"install --prefer-offline{frozen}"
    if name == "bun":
        return name, f"install{frozen}"
    verb = "ci" if npm_locked else "install --no-package-lock"
    options = await _find_npm_options(source)
    return "npm", f"{verb}{options} --prefer-offline --no-audit --no-fund"


async def _find_npm_options(source: CommitFiles) -> str:
    """Return the option with which the project's CI or guide gets past conflicting peers."""
    root = source.at(".")
    for name in root.matching(_INSTRUCTIONS, hidden=True):
        if option := _NPM_OPTION.search(await root.text(name)):
            return f" {option[1]}"
    return ""


def _installed_or_npx(name: str, version: str) -> str:
    return name if shutil.which(name) else f"npx --yes --prefer-offline {name}@{version}"
