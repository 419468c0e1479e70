"""Detects a Node project's package manager and test command."""

import re
import shutil

from wakeful.toolchain.commit_files import CommitFiles, DetectedCommands

_TEST_FILES = r"(.*/)?([^/]*[.\-_]test|test|test-[^/]*|test/.*)\.[cm]?js"
_PNPM_FOR_LOCKFILE = {"5": "7", "6": "8", "9": "10"}


async def detect(source: CommitFiles) -> DetectedCommands:
    """Return the commands for Node. Without a test script, test files run with `node --test`."""
    package = await source.json("package.json")
    script = package["scripts"]["test"].text().strip()
    built_in = "node --test" if source.matching(_TEST_FILES) else None
    if "package.json" not in source:
        return DetectedCommands(None, built_in, declared=False)
    program, install = await _detect_package_manager(source, package["packageManager"].text())
    test = f"{program} run test" if program == "bun" else f"{program} test"
    if re.search(r"\b(react-scripts|craco) test", script):
        # Unless CI is set, these runners keep running and watch for changes.
        test = f"CI=true {test}"
    has_script = script and "no test specified" not in script
    declared = any(package[key] for key in ("dependencies", "devDependencies", "workspaces"))
    return DetectedCommands(f"{program} {install}", test if has_script else built_in, declared)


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
    return "npm", f"{verb} --prefer-offline --no-audit --no-fund"


def _installed_or_npx(name: str, version: str) -> str:
    return name if shutil.which(name) else f"npx --yes --prefer-offline {name}@{version}"
