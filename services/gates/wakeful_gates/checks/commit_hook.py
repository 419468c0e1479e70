"""Finds the repository's commit-msg hook, and runs it on a message.

The hook runs in a sandbox, in a checkout of base. What git tracks comes from that commit and the
rest from the user's clone, so no task's change can alter the hook or its rules.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.text import normalize_text, tail
from wakeful.git.command import NoFileError, git, split_fields
from wakeful.git.committer import CommitConfig
from wakeful.sandbox import Sandbox
from wakeful.sandbox.process import describe_ending
from wakeful_gates.checks import suite_runs
from wakeful_gates.checks.context import CheckContext

BROKEN_ADVICE = (
    "It runs in the sandbox, in a checkout of base. Have `setup` install what it needs, or pass "
    "that with --mount and --env. To do without it, set commit_hook = false, or give "
    "--no-commit-hook."
)

_HOOK = ".git/hooks/commit-msg"
_HUSKY = ".husky/commit-msg"
_MESSAGE_FILE = ".git/COMMIT_EDITMSG"
_MAX_BYTES = 100_000
_USES_INSTALLED_TOOLS = re.compile(
    rb"\b(npx|npm|pnpm|yarn|bunx?|node_modules|venv|uv|poetry|husky|lefthook|pre.commit|\w+lint)\b"
)
_CANNOT_RUN = re.compile(
    r"""command\ not\ found | :\ not\ found | `pre-commit`\ not\ found | No\ such\ file
    | No\ module\ named | Cannot\ find\ (module|package) | Can't\ find\ lefthook
    | missing\ packages | could\ not\ determine\ executable | An\ unexpected\ error\ has
    | Executable\ `.*`\ not\ found | Please\ add\ rules\ to\ your | is\ not\ a\ git\ command""",
    re.VERBOSE,
)
"""What shells, interpreters and hook managers print when a part of the hook is missing."""


class Hook(Struct, frozen=True):
    command: str
    """A shell command, which is given the path of the message's file."""
    files: dict[str, Path] = {}
    """The user's untracked files to copy, by their path in the checkout."""
    needs_setup: bool = True
    installed: bool = True
    """False if base only declares it, and the user's own git would not run it."""


class HookRun(Struct, frozen=True):
    message: str | None
    """The message as the hook left it, or None if the hook did not accept it."""
    output: str
    broken: bool = False
    """Whether the hook could not run, which says nothing about the message."""

    @property
    def problem(self) -> str:
        """What to tell the user if the hook is broken."""
        return f"The repository's commit-msg hook cannot run. {BROKEN_ADVICE}\n{self.output}"


async def open_hook(context: CheckContext, config: CommitConfig) -> "HookRunner | None":
    """Return a runner for base's hook, or None if there is none or the settings turn it off."""
    base = context.toolchain.commit
    assert base
    hook = await _find_hook(context, config, base) if context.settings.commit_hook else None
    return HookRunner(context, config, hook, base) if hook else None


async def _find_hook(context: CheckContext, config: CommitConfig, base: Sha) -> Hook | None:
    """Return the hook that the user's git would run, or else the one that base declares."""
    if config.user.get("core.hookspath") == os.devnull:
        return None
    if hook := await _installed_hook(context, config, base):
        return hook
    top = split_fields(await context.mirror.git("ls-tree", "-z", "--name-only", base))
    if ".husky" in top and await _read(context, base, _HUSKY):
        return Hook(f"sh -e {_HUSKY}", installed=False)
    for name in top:
        if re.fullmatch(r"\.?lefthook\.(ya?ml|toml|json)", name):
            command, wanted = "lefthook run commit-msg", b"commit-msg"
        elif name == ".pre-commit-config.yaml":
            command = "pre-commit run --hook-stage commit-msg --commit-msg-filename"
            wanted = b"commit-msg"
        elif re.fullmatch(r"\.commitlintrc(\.\w+)?|commitlint\.config\.\w+", name):
            command, wanted = "commitlint --edit", b""
        elif name == "package.json":
            command, wanted = "commitlint --edit", rb'"commitlint"\s*:\s*\{'
        else:
            continue
        if re.search(wanted, await _read(context, base, name)):
            return Hook(command, installed=False)
    return None


async def _installed_hook(context: CheckContext, config: CommitConfig, base: Sha) -> Hook | None:
    # Without a clone, only a global core.hooksPath can name a hook.
    root = (config.user.repository or context.mirror.path).resolve()
    git_directory = (config.user.common_directory or root).resolve()
    configured = config.user.get("core.hookspath")
    folder = root / os.path.expanduser(configured) if configured else git_directory / "hooks"  # noqa: PTH111
    script = (folder / "commit-msg").resolve()

    if script.is_relative_to(root) and not script.is_relative_to(git_directory):
        # The hook is among the project's files, or is a link to one of them.
        path = script.relative_to(root)
        is_husky = path.parent.name == "_"
        if is_husky and not script.exists():
            return None
        home = path.parent.parent if is_husky else path.parent
        others = ("ls-files", "-z", "--others", "--", str(home if home.name else path))
        names = split_fields(await git(*others, cwd=root, as_user=True))
        files = {name: root / name for name in names}
        # Husky installs every hook, and each does nothing unless the project has a script for it.
        own = str(home / path.name)
        text = await _read(context, base, own) or (own in files and files[own].read_bytes())
        if not text or (script.exists() and not os.access(script, os.X_OK)):
            return None
        needs_setup = is_husky or bool(_USES_INSTALLED_TOOLS.search(text))
        return Hook(shlex.quote(f"./{path}"), files, needs_setup)

    if not script.is_file() or not os.access(script, os.X_OK):
        return None
    siblings = (file for file in folder.rglob("*") if file.suffix != ".sample")
    files = {f".git/hooks/{file.relative_to(folder)}": file for file in siblings}
    return Hook(_HOOK, files, bool(_USES_INSTALLED_TOOLS.search(script.read_bytes())))


async def _read(context: CheckContext, commit: Sha, path: str) -> bytes:
    try:
        return await context.mirror.read(commit, path)
    except NoFileError:
        return b""


class HookRunner:
    """Runs a hook on any number of messages, in one checkout."""

    def __init__(self, context: CheckContext, config: CommitConfig, hook: Hook, base: Sha) -> None:
        self.hook = hook
        self._context = context
        self._config = config
        self._base = base
        self._sandbox: Sandbox | None = None
        self._needs_setup = hook.needs_setup

    async def run(self, message: str) -> HookRun:
        """Run the hook. If it fails in a checkout without setup, it is tried again with setup."""
        run = await self._run_once(message)
        if run.message is None and not self._needs_setup and self._context.toolchain.setup:
            self._sandbox, self._needs_setup = None, True
            return await self._run_once(message)
        return run

    async def _run_once(self, message: str) -> HookRun:
        context = self._context
        if self._sandbox is None:
            sandbox = await context.clean_checkout(self._base)
            quiet = suite_runs.without_log(context)
            if self._needs_setup and (failed := await suite_runs.run_setup(quiet, sandbox)):
                return HookRun(None, f"Setup fails on base: {failed.details}", broken=True)
            await self._install(sandbox.tree)
            self._sandbox = sandbox

        # The file is written and read inside the sandbox, where a link can lead nowhere else.
        file, pieces = _MESSAGE_FILE, list[str]()
        ended = await self._sandbox.run(
            f"cat >{file} && {self.hook.command} {file} >&2 </dev/null"
            f" && head -c {_MAX_BYTES} {file}",
            timeout=context.settings.test_timeout,
            stdin=message.encode(),
            stdout=pieces.append,
            variables=self._config.variables | {"GIT_EDITOR": ":"},
        )
        output = tail(ended.output)
        ending = describe_ending(ended.status, ended.limit, context.settings.test_timeout)
        if ended.status is None:
            return HookRun(None, f"It {ending}. {output}", broken=True)
        # A hook often quotes the message, whose words say nothing about the hook.
        signs = [found for found in _CANNOT_RUN.finditer(output) if found[0] not in message]
        # Lefthook's script exits with 0 if lefthook is missing.
        is_missing = any(ended.status or "lefthook" in found[0] for found in signs)
        if is_missing or ended.status in (126, 127):
            return HookRun(None, output, broken=True)
        left = normalize_text("".join(pieces)).strip() if ended.status == 0 else ""
        return HookRun(left or None, output or f"It {ending}.")

    async def _install(self, tree: Path) -> None:
        """Copy the user's files in, and give git the identity that hooks ask it for."""
        for name, source in self.hook.files.items():
            copy = tree / name
            is_tracked = copy.exists() and not name.startswith(".git/")
            if (
                source.is_file()
                and not is_tracked
                and copy.resolve().is_relative_to(tree.resolve())
            ):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, copy)
        author = self._config.author
        for name, value in (("user.name", author.name), ("user.email", author.email)):
            await git("config", "--file", str(tree / ".git/config"), name, value, cwd=Path("/"))
