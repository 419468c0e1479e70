"""Splits a setup command into the part that only installs packages, and the rest.

The first part leaves its whole result in files, so it need not run where those can be copied. The
rest may do anything, such as resetting a database, so it runs in every checkout.
"""

import re

from msgspec import Struct

from wakeful.toolchain.detection import Toolchain, in_folder

_IN_CHECKOUT = r"\w[\w./-]*|\.[\w/][\w./-]*"
_BIN = rf"(({_IN_CHECKOUT})/bin/)?"
_INSTALLS = re.compile(
    rf"""({_BIN}python[\d.]*\ -m\ (venv|pip\ install) | {_BIN}pip3?\ install | virtualenv
    | uv\ (venv|sync|pip\ (install|sync)) | (poetry|pipenv|pdm)\ (install|sync)
    | (corepack\ )?(npm|pnpm|yarn|bun)\ (ci|i|install) | yarn(?=$|\ -))(\ .*)?""",
    re.VERBOSE,
)
_INSTALLS_ELSEWHERE = re.compile(r"\ (-g|--(global|user|system)\b|['\"]?(/|~|\.\./))")
_MAKES_VIRTUALENV = re.compile(r"(uv|-m) venv|^(virtualenv|uv sync|poetry|pipenv|pdm)")
_CHANGES_SHELL = re.compile(rf"cd ({_IN_CHECKOUT}|\.\.)|(\.|source) {_BIN}activate")
_PLAIN_STEP = re.compile(r"""([^'"`$;&|()<>\\#\n]|'[^']*'|"[^"`$\\]*")+""")
_LIST_OPERATOR = re.compile(r"[;\n]|\|\||(?<![&>])&(?!&)")


class SetupSteps(Struct, frozen=True):
    """The commands that set up a checkout. Each starts at the repository's root."""

    whole: str
    install: str
    """The part whose files are kept. It is the whole command if none of it is recognised."""
    only_installs: bool
    """Whether `install` is known to do nothing but write files, and so may be skipped."""
    rest: str | None = None

    @property
    def update(self) -> str:
        """The whole command, in a form that keeps the packages that are installed already."""
        if not self.only_installs:
            return self.whole
        return re.sub(r"(?<![\w-])npm ci(?![\w-])", "npm install --no-save", self.whole)


def split_setup(toolchain: Toolchain) -> SetupSteps | None:
    """Return the steps of the toolchain's setup, or None if it has none."""
    if (setup := toolchain.setup) is None:
        return None
    whole = in_folder(setup, toolchain.folder)
    if toolchain.is_setup_detected:
        return SetupSteps(whole, whole, only_installs=True)
    # Only a plain chain can be cut: in `a && b || c`, the last step also depends on the first.
    steps = [] if _LIST_OPERATOR.search(setup) else [step.strip() for step in setup.split("&&")]
    others = (n for n, step in enumerate(steps) if not _is_install_step(step, steps[:n]))
    count = next(others, len(steps))
    install, rest = steps[:count], steps[count:]
    if not any(re.search(r"\b(install|sync|ci|i|yarn)\b", step) for step in install):
        return SetupSteps(whole, whole, only_installs=False)
    shell = [step for step in install if _CHANGES_SHELL.fullmatch(step)]
    first, second = (in_folder(" && ".join(s), toolchain.folder) for s in (install, shell + rest))
    return SetupSteps(whole, first, only_installs=True, rest=second if rest else None)


def _is_install_step(step: str, earlier: list[str]) -> bool:
    if not _PLAIN_STEP.fullmatch(step):
        return False
    if re.search(r"pip3? ", step) and not any(map(_MAKES_VIRTUALENV.search, earlier)):
        return False  # It installs outside the checkout.
    installs = _INSTALLS.fullmatch(step) and not _INSTALLS_ELSEWHERE.search(step)
    return bool(installs or _CHANGES_SHELL.fullmatch(step))
