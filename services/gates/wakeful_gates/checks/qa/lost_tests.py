"""Decides what follows when a change loses, skips or weakens tests."""

import asyncio
import re
from collections.abc import Iterable

from wakeful_gates.checks.diff import list_regular_files, read_files
from wakeful_gates.checks.qa.context import QaContext, reject_if_any
from wakeful_gates.checks.qa.edited_tests import LostTest, SuiteEdits
from wakeful_gates.checks.qa.test_parsers import find_tests, may_hold_tests


def record_lost_tests(qa: QaContext, losses: Iterable[LostTest]) -> None:
    """Hold the change for a person, unless its task allows the losses.

    In a merged tree nobody has seen them and the merge caused them, so they reject it.
    """
    lost = list(losses)
    if qa.may_remove_tests:
        qa.note("Removed, skipped or weakened, as the task allows", [loss.test for loss in lost])
    elif qa.check_integrity:
        qa.holds.extend(loss.finding for loss in lost)
    else:
        reject_if_any("Tests were removed or skipped", (loss.finding for loss in lost))


async def read_edits(qa: QaContext) -> SuiteEdits:
    """Compare the tests' source, and look in the unchanged files for copies of deleted tests."""
    edits = await asyncio.to_thread(SuiteEdits, qa.diff)
    if deleted := [test for test, successors in edits.successors.items() if not successors]:
        mirror, changed = qa.context.mirror, {file.path for file in qa.diff.files}
        blobs = await list_regular_files(mirror, qa.diff.commit)
        blobs = {p: blob for p, blob in blobs.items() if may_hold_tests(p) and p not in changed}
        texts = await read_files(mirror, blobs)
        names = re.compile("|".join(re.escape(test.name) for test in deleted))
        others = await asyncio.to_thread(
            lambda: find_tests({path: text for path, text in texts.items() if names.search(text)})
        )
        copies = {(test.owner, test.name, test.text) for test in others}
        edits.copied = {test for test in deleted if (test.owner, test.name, test.text) in copies}
    return edits
