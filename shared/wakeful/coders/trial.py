"""Gives a coder one tiny edit, to show that its login, its tools and its hooks work together."""

import asyncio
import secrets
from contextlib import suppress

from wakeful.coders.protocol import Coder, new_job
from wakeful.coders.result_file import read_report
from wakeful.coders.safe_open import open_regular
from wakeful.domain.model import TaskSpec
from wakeful.domain.round_results import Asked, CoderResult, Finished, OutOfBudget
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.secrets import redacted
from wakeful.foundation.text import dollars, duration, tail
from wakeful.sandbox import Sandbox
from wakeful.settings import Settings

BUDGET_MICROS = 1_000_000
LONGEST_SECONDS = 300
FILE = "wakeful-trial.txt"


async def try_coder(coder: Coder, sandbox: Sandbox, settings: Settings) -> str:
    """Return what the edit cost, as a sentence, or raise InvalidError if it was not made."""
    word = f"ready-{secrets.token_hex(3)}"
    spec = TaskSpec(key="trial", title=f"Create {FILE}")
    prompt = (
        f"# {spec.title}\n\nThis only checks that your tools work. Create the file {FILE} in the "
        f"current folder, with this one line in it: {word}\n\nDo nothing else, and run no tests."
        f"\n\n{coder.how_to_report}\n"
    )
    output: list[str] = []
    costs: list[int] = []
    job = new_job(
        spec,
        prompt,
        sandbox,
        variables={"WAKEFUL_AGENT": "doctor", "WAKEFUL_ROUND": "1"},
        settings=settings,
        budget_micros=BUDGET_MICROS,
        log=output.append,
        spent=costs.append,
    )
    seconds = min(settings.round_timeout or LONGEST_SECONDS, LONGEST_SECONDS)
    try:
        async with asyncio.timeout(seconds):
            problem = _explain(await coder.run(job))
    except TimeoutError:
        problem = f"It did not finish in {duration(seconds)}."
    if problem is None and not _has_word(sandbox, word):
        problem = f"It ended without writing {FILE} as it was asked to."
    if problem is None and not read_report(job).complete:
        problem = "It said that it did not finish."
    if problem:
        said = tail("".join(output), 1200)
        ending = f"\nIts output ended with:\n{said}" if said else ""
        raise InvalidError(redacted(f"{coder.name} failed a tiny edit. {problem}{ending}"))
    if not costs:
        return "It made a tiny edit, and reported no cost."
    covered = " at list prices, on its subscription" if coder.prepaid else ""
    return f"It made a tiny edit, for {dollars(costs[-1])}{covered}."


def _explain(result: CoderResult) -> str | None:
    match result:
        case Finished():
            return None
        case Asked(question):
            return f"It asked a question: {question}"
        case OutOfBudget():
            return f"It needed more than {dollars(BUDGET_MICROS)}, the most that this may cost."
        case _:
            return result.reason


def _has_word(sandbox: Sandbox, word: str) -> bool:
    with suppress(OSError), open_regular(sandbox.tree / FILE) as file:
        return word.encode() in file.read(4096)
    return False
