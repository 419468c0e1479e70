"""Puts a repository's own history through the gates, to count the honest changes they reject.

python -m benchmarks.replay REPOSITORY [--changes N] [--test COMMAND]

It replays the latest first-parent commits that touch source files, and leaves none of them out.
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

from tests.gates.harness import Baselines
from wakeful.domain.model import TaskSpec
from wakeful.git.command import decode_line
from wakeful.git.mirror import Mirror
from wakeful.git.removal import remove_folder
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain
from wakeful_gates.checks import CheckContext, GateFault, run_gates

SOURCES = [f"*.{suffix}" for suffix in ("py", "js", "mjs", "cjs", "ts", "go", "rs")]


async def replay(options: argparse.Namespace, folder: Path) -> None:
    mirror = Mirror(folder / "mirror.git", str(options.repository.resolve()))
    await mirror.ensure()
    settings = Settings(test=options.test, setup=options.setup)
    listing = ("log", "--first-parent", f"-n{options.changes}", "--format=%H %P%x00%s")
    patterns = {"GIT_LITERAL_PATHSPECS": "0"}
    log = await mirror.git(*listing, options.tip, "--", *SOURCES, variables=patterns)
    baselines, outcomes = Baselines(), []
    for entry in reversed(decode_line(log).splitlines()):
        commits, title = entry.split("\0")
        commit, base, *_ = commits.split()
        context = CheckContext(
            mirror=mirror,
            settings=settings,
            toolchain=await find_toolchain(mirror, base, settings),
            folder=Path(tempfile.mkdtemp(dir=folder)),
            baselines=baselines,
            log=lambda _: None,
        )
        began = time.monotonic()
        try:
            results = await run_gates(context, TaskSpec(key=commit[:10], title=title), base, commit)
            outcome = "passed" if all(result.passed for result in results) else "rejected"
            details = [results[0].summary, *(str(f) for r in results for f in r.findings[:5])]
        except GateFault as fault:
            outcome, details = "fault", [str(fault)]
        outcomes.append(outcome)
        print(f"{outcome:<9}{commit[:10]} {time.monotonic() - began:4.0f} s  {title}")
        print("".join(f"    {detail[:400]}\n" for detail in details), end="", flush=True)
        await remove_folder(context.folder)
    print(", ".join(f"{outcomes.count(word)} {word}" for word in ("passed", "rejected", "fault")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--changes", type=int, default=15)
    parser.add_argument("--tip", default="HEAD")
    parser.add_argument("--test")
    parser.add_argument("--setup")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(replay(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    main()
