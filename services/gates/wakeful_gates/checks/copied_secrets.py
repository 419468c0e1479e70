"""Finds where a change gives away a copied file's secret, or takes the place of such a file."""

import re

from wakeful.domain.gate_results import Finding
from wakeful.foundation.secrets import secret_label
from wakeful.git.copied_files import CopiedFiles
from wakeful_gates.checks.diff import Diff

_ADVICE = "from a file that is copied from the user's checkout. Remove it."
_GIVE_ANOTHER = "Give another as commit_message in the result file."
_ANY_LABEL = re.compile(r"\[secret( [\w.-]+)?\]")


def check_copied_files(copied: CopiedFiles, diff: Diff, message: str) -> list[Finding]:
    """Return the findings about a change and its commit message. None quotes a secret."""
    findings = []
    for file in diff.files:
        for value, name in copied.secrets.items():
            if value in file.path and file.old is None:
                findings.append(Finding(f"A new file's name has the secret {name}, {_ADVICE}"))
            if value in (file.new or "") and value not in (file.old or ""):
                line = next((number for number, text in file.added if value in text), None)
                advice = f"{_ADVICE} Read it from that file or the environment instead."
                findings.append(Finding(f"This has the secret {name}, {advice}", file.path, line))
        for path in copied.paths if file.old is None else ():
            if f"{path}/".startswith(f"{file.path}/") or file.path.startswith(f"{path}/"):
                problem = (
                    f"This takes the place of {path}, which is copied from the user's checkout."
                )
                findings.append(Finding(f"{problem} Remove it.", file.path))
    for value, name in copied.secrets.items():
        # A coder's message has been stored, so by now a label stands where the secret was.
        if value in message or secret_label(name) in message:
            findings.append(Finding(f"The commit message has the secret {name}, {_ADVICE}"))
    if not findings and _ANY_LABEL.search(message):
        findings.append(Finding(f"The commit message has a secret. {_GIVE_ANOTHER}"))
    return list(dict.fromkeys(findings))
