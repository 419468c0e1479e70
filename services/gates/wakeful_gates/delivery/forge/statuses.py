"""Shows the gates' results on the forge, as commit statuses."""

from collections.abc import Sequence

from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha
from wakeful.forges import Forge
from wakeful.foundation.text import one_line

STATUS_PREFIX = "wakeful/"


async def set_statuses(forge: Forge, commit: Sha, results: Sequence[GateResult]) -> None:
    for result in results:
        name, summary = f"{STATUS_PREFIX}{result.gate.lower()}", one_line(result.summary)
        await forge.set_status(commit, name, "success" if result.passed else "failure", summary)
