"""What a forge gets to see of a coder's closing message."""

from uuid import uuid4

from wakeful.domain.gate_results import Flag
from wakeful.domain.model import CoderReport, Concerns, Task, TaskSpec
from wakeful.domain.pulls import Revision, StartPoint, StoredPull
from wakeful_gates.delivery.forge import templates

TOKEN = "ghp_" + uuid4().hex + "Ab1c"
SUMMARY = f"I took {TOKEN} out of the code. {'So it is. ' * 100}The retry is untried."


def test_pull_requests_hide_a_secret_in_the_summary_and_keep_its_end():
    revision = Revision(head="a", start_point=StartPoint("b"), round=2, results=[], summary=SUMMARY)
    pull = StoredPull(task=1, branch="a", revision=revision)
    flagged = Concerns(flags=(Flag("stub", "It is empty."),))
    task = Task(id=1, key="a", module="main", report=CoderReport(summary=SUMMARY), concerns=flagged)

    for body in (
        templates.task_body(TaskSpec(key="a", title="Retry"), pull, None, [], "main"),
        templates.target_body([], "Passed.", [task]),
    ):
        assert "I took [secret] out of the code." in body
        assert "The retry is untried." in body
