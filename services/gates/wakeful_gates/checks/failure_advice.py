"""Names the setting that would help, going by the text of a failure on base."""

import re

from wakeful.sandbox.network.rules import explain_refusals
from wakeful_gates.checks.context import CheckContext

_ADVICE = {
    r"ran out of time after": "To allow more time, raise --test-timeout.",
    r"\((memory|process|checkout)_limit\)": "If that is normal for this project, raise that limit.",
    r"No module named|Cannot find (module|package) '[^./]|could not import|not installed"
    r"|fixture '\S+' not found|unrecognized arguments|Unknown config option": (
        "A package seems to be missing. Give a command that installs it with --setup."
    ),
    r"(Cannot find module|Failed to resolve|Failed to load url)[^\n]*(\b(dist|build)/|entry for)"
    r"|\bbuild`? first|is not built": (
        "The tests seem to need a build. Give a --test command that builds first."
    ),
    r": (command )?not found$|spawn \S+ ENOENT|command not found: ": (
        "A program is missing. Install it with --setup, or if it is on this machine, put it on "
        "PATH or show its folder with --mount."
    ),
    r"EBADENGINE|Unsupported (engine|environment)|engine \"node\" is incompatible|bad option: "
    r"|requires? (at least )?(Python|Node)|No interpreter found": (
        "The project seems to need another version of Python or Node. Put that first on PATH."
    ),
    r"FileNotFoundError|ENOENT: no such file|No such file or directory": (
        "A file is missing. Checkouts hold only what is committed: name an ignored file with "
        "--copy, and one outside the repository with --mount."
    ),
    r"KeyError: '[A-Z][A-Z0-9_]+'|environment variable|unbound variable|parameter not set": (
        "A variable seems to be missing. Pass it with --env NAME."
    ),
    r"Connection refused|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|name resolution|Network is unreachable"
    r"|Name or service not known": (
        "A server cannot be reached. Start it and leave test_network on, or give a --test command "
        "that leaves those tests out."
    ),
}


def advise(context: CheckContext, failure: str) -> list[str]:
    """Return a sentence or two for each likely cause of the failure."""
    advice = [text for pattern, text in _ADVICE.items() if re.search(pattern, failure, re.M)]
    setup = context.toolchain.setup
    if any("--setup" in text for text in advice) and setup and setup not in failure:
        advice.append(f"Setup ran `{setup}`.")
    if context.refused_hosts and "allow_hosts" not in failure:
        advice.append(explain_refusals(context.refused_hosts, "Setup or the tests"))
    if context.toolchain.folder_advice:
        advice.append(context.toolchain.folder_advice)
    return advice
