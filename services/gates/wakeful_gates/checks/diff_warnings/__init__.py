"""The warnings that can be read from a change's diff and its task, without running anything."""

from wakeful.domain.gate_results import Flag
from wakeful.domain.model import TaskSpec
from wakeful.foundation.text import listed
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.diff_warnings import (
    leftovers,
    same_code,
    stubs,
    swallowed_exceptions,
    unused_code,
    weak_tests,
)
from wakeful_gates.checks.file_kinds import is_test
from wakeful_gates.checks.statements import CodeChange, is_product_code


def find_diff_warnings(spec: TaskSpec, diff: Diff, changes: list[CodeChange]) -> list[Flag]:
    """Return at most one warning of each kind, which lists all its places."""
    task = f"{spec.title}\n{spec.description}\n{spec.check or ''}"
    product = [change for change in changes if is_product_code(change.file)]
    tests = [change for change in changes if is_test(change.path)]
    adds_function = any(s.kind == "function" for change in product for s in change.changed)
    only_tests = all(is_test(file.path) for file in diff.files)
    found = (
        (
            "no-code-change",
            same_code.find_comment_only_files(spec, diff, changes),
            "The change edits only comments, layout or documentation, in {}. The task seems to ask "
            "for a change in behaviour, so make that change.",
        ),
        (
            "stub",
            [place for change in product for place in stubs.find_stubs(change, task)],
            "This code is a placeholder, or says that it is not implemented: {}. Finish it.",
        ),
        (
            "unused-code",
            [place for change in product for place in unused_code.find_parameters(change, task)]
            + list(unused_code.find_private_names(product, task)),
            "No code uses these new parameters or private names: {}. Make them take effect.",
        ),
        (
            "weak-tests",
            [place for change in tests for place in weak_tests.find_caught_assertions(change)]
            + [place for change in tests for place in weak_tests.find_loosened_assertions(change)]
            + (weak_tests.find_checks_of_existence(tests) if adds_function or only_tests else []),
            "These assertions would pass for wrong code too: {}. Assert the exact results.",
        ),
        (
            "swallowed-exception",
            [place for change in product for place in swallowed_exceptions.find(change)],
            "An error is caught and discarded at {}. Handle it, report it, or fix its cause.",
        ),
        (
            "leftover",
            leftovers.find_files(diff, task)
            + [place for change in product for place in leftovers.find_debugging(change, task)]
            + [place for change in product for place in leftovers.find_commented_out(change)],
            "These look like temporary files, debugging statements or commented-out code: {}. "
            "Remove them.",
        ),
        (
            "reformat",
            same_code.find_reformatted_files(spec, diff, changes),
            "The change alters only the layout of these files: {}. Restore them.",
        ),
    )
    return [Flag(kind, detail.format(listed(places))) for kind, places, detail in found if places]
