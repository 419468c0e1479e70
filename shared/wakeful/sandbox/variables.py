"""Decides which of the service's environment variables a command inherits."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from wakeful.foundation.secrets import known_secrets
from wakeful.settings.forge_address import forge_token
from wakeful.settings.trackers import tracker_tokens

_PATH_VARIABLES = re.compile(
    r"""SSL_CERT_(FILE|DIR) | \w+_CA_BUNDLE | NODE_EXTRA_CA_CERTS | NIX_SSL_CERT_FILE
    | GIT_SSL_CA(INFO|PATH) | CARGO_HTTP_CAINFO | (?i:npm_config_cafile)
    | PIP_(CERT|CONFIG_FILE|CONSTRAINT|FIND_LINKS) | UV_(CONFIG_FILE|CONSTRAINT|FIND_LINKS)
    | UV_PYTHON_INSTALL_DIR | (PYENV|RBENV|DOTNET)_ROOT | (RUSTUP|JAVA|VOLTA|PNPM)_HOME | GOROOT
    | (ASDF|MISE)_DATA_DIR | ASDF_DIR | LOCALE_ARCHIVE | LD_LIBRARY_PATH""",
    re.VERBOSE,
)
"""Variables that name certificates, configuration or toolchains. A sandbox shows those paths."""
_ALLOWED = re.compile(
    r"""USER | LOGNAME | SHELL | TERM | TZ | LANG | LANGUAGE | LC_\w+ | NO_COLOR | CI
    | (?i:(https?|all|no)_proxy | npm_config_\w+)
    | (PIP|UV|POETRY|PYENV|YARN|COREPACK|CARGO|RUSTUP|RUST|CGO|ASDF|MISE)_\w+
    | PYTHON(UNBUFFERED|DONTWRITEBYTECODE|UTF8|IOENCODING) | NODE_OPTIONS
    | GO(PROXY|NOPROXY|PRIVATE|SUMDB|NOSUMDB|INSECURE|FLAGS|TOOLCHAIN|EXPERIMENT)
    | RUSTFLAGS | CC | CXX | (C|CXX|CPP|LD)FLAGS | PKG_CONFIG_PATH""",
    re.VERBOSE,
)
"""The other variables that a confined command inherits, unless `_NOT_ALLOWED` matches."""
_NOT_ALLOWED = re.compile(
    r"(?!UV_INDEX_).*(TOKEN|PASSWORD|SECRET|AUTH|CACHE|_DIR$|_FOLDER$|_PREFIX$|CONFIG$)",
    re.IGNORECASE,
)
"""Credentials for publishing, and folders of which a sandbox has its own."""
_CHECKOUT_SPECIFIC = re.compile(
    r"""GIT_(?!SSL_|SSH|EXEC_PATH)\w+ | VIRTUAL_ENV | PYTHON(PATH|HOME) | NODE_PATH | (OLD)?PWD
    | UV_(PROJECT|PROJECT_ENVIRONMENT|WORKING_DIR\w*|SYSTEM_PYTHON|PYTHON|NO_SYNC)
    | (POETRY|PIPENV)_ACTIVE | PIPENV_PIPFILE | CARGO_(BUILD_)?TARGET_DIR | GOWORK
    | CONDA_PREFIX | PYTEST_(CURRENT_TEST|XDIST_\w+)""",
    re.VERBOSE,
)
"""Variables that would point a command at the user's checkout, or make checkouts share builds."""
_FORGE_TOKEN = re.compile(r"(GH|GITHUB|GITLAB|GITEA)(_ENTERPRISE)?_TOKEN")
_PER_PROCESS = {"_", "SHLVL", "HOSTNAME", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID"}
"""Variables in which the services of one host differ, although they are set up alike."""

FIXED_VARIABLES = {
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
    "GIT_TERMINAL_PROMPT": "0",
}


def inherited_variables(requested: Iterable[str], *, confined: bool) -> dict[str, str]:
    """Return the variables that a command inherits from the service.

    A confined command gets only those known to be harmless, and an unconfined one gets most.
    `requested` adds more, as names, patterns such as AWS_*, or NAME=value. Wakeful's own variables
    and the tokens of its forge and trackers are never inherited. The requested secrets are hidden
    from now on.
    """
    entries = list(requested)
    patterns = [entry.strip() for entry in entries if "=" not in entry]
    tokens = {forge_token(), *tracker_tokens()} - {""}

    def is_inherited(name: str) -> bool:
        if name.startswith("WAKEFUL_") or os.environ[name].strip() in tokens:
            return False
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            return True
        if _CHECKOUT_SPECIFIC.fullmatch(name) or _FORGE_TOKEN.fullmatch(name):
            return False
        allowed = _ALLOWED.fullmatch(name) and not _NOT_ALLOWED.match(name)
        return bool(not confined or allowed or _PATH_VARIABLES.fullmatch(name))

    variables = {name: os.environ[name] for name in filter(is_inherited, os.environ)}
    assigned = assigned_variables(entries)
    named = {name: variables[name] for name in patterns if name in variables}
    known_secrets.add_variables(named | assigned, chosen=True)
    return variables | assigned


def assigned_variables(requested: Iterable[str]) -> dict[str, str]:
    """Return the entries that are written NAME=value."""
    entries = (entry.partition("=") for entry in requested)
    return {name.strip(): value for name, equals, value in entries if equals}


def variables_that_matter(requested: Iterable[str], *, confined: bool) -> list[tuple[str, str]]:
    """Return the inherited variables on which a stored result depends, in order."""
    variables = inherited_variables(requested, confined=confined)
    return sorted(item for item in variables.items() if item[0] not in _PER_PROCESS)


def paths_from_variables() -> list[Path]:
    """Return the certificates, configuration and toolchains that variables point to."""
    values = [value for name, value in os.environ.items() if _PATH_VARIABLES.fullmatch(name)]
    words = [word for value in values for word in (value, *re.split(r"[\s:,]+", value))]
    return [Path(word) for word in words if word.startswith("/") and not word.startswith("//")]
