"""Puts a repository's own history through the gates, to count the honest changes that they stop.

python -m benchmarks.replay REPOSITORY [--tip COMMIT] [--changes N] [--edits-tests yes|no]

It replays the latest first-parent commits that touch source files, each with its whole message as
the task. A commit edits existing tests if it removes or changes a line in a test file. A commit on
whose parent a run would be refused is left out, and the next one takes its place.
"""

import argparse
import asyncio
import re
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path

from tests.gates.harness import Baselines, NoSuiteLock
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import TaskSpec
from wakeful.git.command import decode_line, git, split_fields
from wakeful.git.mirror import Mirror
from wakeful.git.removal import remove_folder
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain
from wakeful_gates.checks import CheckContext, GateFault, run_gates
from wakeful_gates.checks.file_kinds import is_test
from wakeful_gates.checks.preflight import check_base

SOURCES = [f"*.{suffix}" for suffix in ("py", "js", "mjs", "cjs", "ts", "go", "rs")]
OUTCOMES = ("passed", "flagged", "held", "rejected", "fault", "left out")


async def list_commits(
    mirror: Mirror, options: argparse.Namespace
) -> AsyncIterator[tuple[str, str, str]]:
    """Yield each suitable commit with its parent and its message, newest first."""
    listing = ("log", "--first-parent", "--min-parents=1", "-z", "--format=%H %P%n%B", options.tip)
    log = await mirror.git(*listing, "--", *SOURCES, variables={"GIT_LITERAL_PATHSPECS": "0"})
    for entry in split_fields(log):
        commits, _, message = entry.partition("\n")
        commit, base, *_ = commits.split()
        wanted = options.edits_tests
        if not wanted or await edits_tests(mirror, base, commit) == (wanted == "yes"):
            yield commit, base, message


async def edits_tests(mirror: Mirror, base: str, commit: str) -> bool:
    counts = await mirror.git("diff-tree", "-r", "-z", "--numstat", "--no-renames", base, commit)
    rows = (row.split("\t", 2) for row in split_fields(counts))
    return any(removed != "0" and is_test(path) for _, removed, path in rows)


def describe(results: list[GateResult]) -> tuple[str, list[str]]:
    """Return the gravest outcome in the gates' results, and the lines that explain them."""
    found = {
        "rejected": [str(finding) for result in results for finding in result.findings],
        "held": [str(hold) for result in results for hold in result.holds],
        "flagged": [
            f"{flag.kind}: {flag.detail}" for result in results for flag in result.warnings
        ],
    }
    details = [f"{word}: {line}" for word, lines in found.items() for line in lines[:5]]
    return next((word for word in found if found[word]), "passed"), [results[0].summary, *details]


async def replay(options: argparse.Namespace, folder: Path) -> None:
    mirror = Mirror(folder / "mirror.git", str(options.repository.resolve()))
    await mirror.ensure()
    resolve = ("rev-parse", "--verify", f"{options.tip}^{{commit}}")
    options.tip = decode_line(await git(*resolve, cwd=options.repository, as_user=True))
    await mirror.fetch_commit(options.tip)
    settings = Settings(test=options.test, setup=options.setup, lint=tuple(options.lint))
    baselines, outcomes = Baselines(), []
    async for commit, base, message in list_commits(mirror, options):
        # GitHub's merge commits have the pull request's title in their second paragraph.
        message = re.sub(r"\AMerge pull request .*\s+(?=\S)", "", message)
        title, _, description = message.partition("\n")
        spec = TaskSpec(key=commit[:10], title=title, description=description.strip())
        context = CheckContext(
            mirror=mirror,
            settings=settings,
            toolchain=await find_toolchain(mirror, base, settings),
            folder=Path(tempfile.mkdtemp(dir=folder)),
            baselines=baselines,
            log=lambda _: None,
            suite_lock=NoSuiteLock(),
        )
        began = time.monotonic()
        try:
            outcome, details = describe(await run_gates(context, spec, base, commit))
        except GateFault as fault:
            outcome, details = "fault", [str(fault)]
        # Trying the parent takes as long again, and is needless if the commit's tests passed.
        is_doubtful = outcome == "rejected" or not re.search(r"\b[1-9][\d,]* passed", details[0])
        if is_doubtful and (refusal := (await check_base(context, base)).refusal):
            outcome, details = "left out", [refusal]
        outcomes.append(outcome)
        print(f"{outcome:<9}{commit[:10]} {time.monotonic() - began:4.0f} s  {title}")
        print("".join(f"    {detail[:400]}\n" for detail in details), end="", flush=True)
        await remove_folder(context.folder)
        if len(outcomes) - outcomes.count("left out") >= options.changes:
            break
    print(", ".join(f"{outcomes.count(word)} {word}" for word in OUTCOMES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--changes", type=int, default=15)
    parser.add_argument("--tip", default="HEAD")
    parser.add_argument("--edits-tests", choices=("yes", "no"))
    parser.add_argument("--test")
    parser.add_argument("--setup")
    parser.add_argument("--lint", action="append", default=[])
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(replay(parser.parse_args(), Path(folder)))


if __name__ == "__main__":
    main()
