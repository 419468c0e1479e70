"""Runs the real engine, with a simulation in place of each round's checkout and coder."""

import asyncio
import random
import time

from wakeful.domain.round_results import RoundResult, Stopped
from wakeful.runtime.suite_lock import StoredSuiteLock
from wakeful_engine.__main__ import main
from wakeful_engine.rounds.runner import Round

LINE_SECONDS, COST_SECONDS, ROUND_SECONDS = 2, 20, 600


async def _simulate(round: Round, _locks: object) -> RoundResult:
    """Print lines that begin with the time, and spend money. The task is then claimed again."""
    recorder = round._recorder

    async def work() -> RoundResult:
        await asyncio.sleep(random.uniform(0, LINE_SECONDS))
        while random.random() > LINE_SECONDS / ROUND_SECONDS:
            recorder.write(f"{time.time():.3f} {'The coder reads a file and edits it. ' * 5}\n")
            if random.random() < LINE_SECONDS / COST_SECONDS:
                recorder.spent((recorder.cost_micros or 0) + 1000)
            await asyncio.sleep(LINE_SECONDS)
        return Stopped("The simulated round is over.")

    result, _ = await StoredSuiteLock(round._job.database, recorder.write).run("coder", work)
    return result


if __name__ == "__main__":
    assert hasattr(Round, "_prepare_and_run")
    Round._prepare_and_run = _simulate
    main()
