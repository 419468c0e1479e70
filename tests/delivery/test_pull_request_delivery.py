"""Delivery as pull requests, in process."""

import pytest

from wakeful.domain.gate_results import Finding, Flag
from wakeful.forges import ChangeRequest, ForgeError, ForgeUnavailableError, Issue, TokenError
from wakeful.forges.errors import RejectedError
from wakeful_gates.delivery import worker
from wakeful_gates.delivery.pull_requests.feedback import is_ignored

DELIVER = "pr"
A, B = "wakeful/task/a", "wakeful/task/b"


def pull_of(gates, branch):
    return gates.forge.stored[gates.forge.number_of(branch)]


def merge(gates, branch):
    number = gates.forge.number_of(branch)
    gates.forge.set(number, state="merged", merged_as=gates.squash(branch))


@pytest.fixture
def published(gates):
    """The task `a` has an open pull request."""
    gates.passes("a")
    assert gates.deliver() == {"a": "approved"}
    return gates.forge.number_of(A)


def test_a_task_gets_a_branch_and_a_pull_request_and_is_done_once_merged(gates, published):
    assert (gates.subjects(A), pull_of(gates, A).base) == (["Do a"], "main")
    assert gates.forge.statuses[gates.tip(A)] == {"wakeful/qa": "success"}
    assert not gates.get()["busy"]
    merge(gates, A)
    assert gates.poll() == {"a": "done"}
    assert gates.task("a")["commit"] == gates.tip("main")


def test_a_dependent_is_stacked_and_is_restacked_on_base_after_a_squash(gates, published):
    assert gates.add("b", after=["a"])["waiting_on"] == []
    gates.passes("b", on=A)
    gates.deliver()
    assert (gates.subjects(B), pull_of(gates, B).base) == (["Do a", "Do b"], A)
    merge(gates, A)
    assert gates.poll() == {"a": "done", "b": "approved"}
    assert (gates.subjects(B), pull_of(gates, B).base) == (["Do b"], "main")


def test_closing_cancels_the_task_and_holds_its_dependents_until_it_is_reopened(gates, published):
    gates.add("b", after=["a"])
    gates.forge.set(published, state="closed")
    assert gates.poll()["a"] == "cancelled"
    assert gates.task("b")["waiting_on"] == ["a"]
    gates.forge.set(published, state="open")
    assert gates.poll()["a"] == "approved"
    assert gates.task("b")["waiting_on"] == []


def test_cancelling_a_task_closes_its_pull_request_without_waiting_for_a_poll(gates, published):
    gates.post("tasks/a/cancel")
    assert gates.get()["busy"]
    gates.deliver()
    assert (pull_of(gates, A).state, gates.get()["busy"]) == ("closed", False)


def test_a_review_sends_the_task_back_once_and_the_same_work_is_rejected(gates, published):
    gates.forge.requests[published] = [ChangeRequest(id="1", author="owner", text="Rename it.")]
    assert gates.poll() == {"a": "todo"}
    assert "Rename it." in gates.task("a")["feedback"]
    gates.passes("a")
    assert gates.deliver() == {"a": "todo"}
    gates.passes("a", {"renamed.txt": "a"})
    gates.deliver()
    assert (gates.poll(), gates.files(A)) == ({"a": "approved"}, {"renamed.txt"})


def test_a_run_waits_for_ci_and_a_failure_of_its_own_sends_the_task_back(gates, published):
    gates.forge.ci[gates.tip(A)] = "pending"
    gates.poll()
    assert gates.get()["busy"]
    gates.forge.ci |= {gates.tip(A): "failure", gates.tip("main"): "failure"}
    assert gates.poll() == {"a": "approved"}
    gates.forge.ci[gates.tip("main")] = "success"
    assert gates.poll() == {"a": "todo"}
    assert "The log of the job." in gates.task("a")["feedback"]


@pytest.mark.extended
def test_a_check_that_stays_red_after_a_round_without_changes_is_left_to_a_person(gates, published):
    def fail_and_poll():
        gates.forge.ci[gates.tip(A)] = "failure"
        return gates.poll()["a"]

    assert fail_and_poll() == "todo"
    gates.push("main", {"other.txt": "Base has moved meanwhile."})
    gates.passes("a")
    gates.deliver()
    assert fail_and_poll() == fail_and_poll() == "approved"
    (event,) = gates.events("pr.problem")
    assert "not sent back again: ci." in event["data"]["message"]
    assert f"The pull request of a: {event['data']['message']}" in gates.get("report")["warnings"]
    assert not gates.get()["busy"]

    gates.push(A, {"a.txt": "Another change."})
    gates.poll()
    assert fail_and_poll() == "todo"


def test_a_failure_that_the_first_release_acted_on_sends_nothing_back_again(gates, published):
    gates.stack.sql("UPDATE pulls SET heard = $2 WHERE project = $1", gates.id, [gates.tip(A)])
    gates.forge.ci[gates.tip(A)] = "failure"
    assert gates.poll() == {"a": "approved"}


def test_an_ignored_check_sends_nothing_back_and_is_not_waited_for(gates, published):
    gates.set(ignore_checks=["C*"])
    for gates.forge.ci[gates.tip(A)] in ("pending", "failure"):
        assert gates.poll() == {"a": "approved"}
        assert not gates.get()["busy"]
    assert is_ignored("test [3.12] (pull_request)", ["test [3.12]"])
    assert not is_ignored("clang", ["cla"])


def test_the_merge_queues_commit_gets_the_statuses_of_its_pull_request(gates, published):
    commits = {}
    for number in (published, f"{published}1"):
        commits[number] = gates.repository.commit({"queue.txt": str(number)})
        branch = f"gh-readonly-queue/main/pr-{number}-{gates.tip('main')}"
        gates.git("push", "--quiet", "origin", f"HEAD:refs/heads/{branch}")
    gates.poll()
    assert gates.forge.statuses.pop(commits[published]) == {"wakeful/qa": "success"}
    gates.poll()
    assert gates.forge.statuses.keys().isdisjoint(commits.values())


def test_a_refused_change_of_base_is_retried_without_repeating_statuses(gates, published):
    async def refuse(number, **fields):
        raise RejectedError("Choose Unstack on its page.", 422)

    gates.passes("b", on=A, after=["a"])
    gates.deliver()
    merge(gates, A)
    gates.forge.edit_pull = refuse
    gates.poll()
    assert gates.forge.statuses.pop(gates.tip(B)) == {"wakeful/qa": "pending"}
    gates.poll()
    assert gates.tip(B) not in gates.forge.statuses
    assert len(gates.events("pr.problem")) == 1
    del gates.forge.edit_pull
    gates.poll()
    assert pull_of(gates, B).base == "main"
    assert "Unstack" not in str(gates.get("report")["warnings"])


def test_a_persons_commit_is_checked_and_stays_on_the_branch(gates, published):
    theirs = gates.push(A, {"theirs.bad": "The tests fail on this."})
    gates.poll()
    assert (gates.tip(A), gates.task("a")["saved_commit"]) == (theirs, theirs)
    assert gates.forge.statuses[theirs]["wakeful/qa"] == "failure"


def test_a_change_that_conflicts_with_an_open_pull_request_is_stacked_on_it(gates, published):
    gates.passes("b", {"a.txt": "b"})
    assert gates.deliver() == {"a": "approved", "b": "todo"}
    gates.passes("b", {"a.txt": "a and b"}, on=A)
    gates.deliver()
    assert pull_of(gates, B).base == A


def test_a_change_that_reaches_base_in_another_way_closes_its_pull_request(gates, published):
    gates.push("main", {"a.txt": "a"})
    assert gates.poll() == {"a": "done"}
    assert pull_of(gates, A).state == "closed"


def test_a_push_that_was_made_and_not_recorded_is_not_built_again(gates, crash_after_push):
    gates.passes("a")
    with pytest.raises(crash_after_push):
        gates.deliver()
    pushed = gates.tip(A)
    assert gates.deliver() == {"a": "approved"}
    assert (gates.tip(A), len(gates.forge.stored)) == (pushed, 1)


def test_a_pull_request_that_was_opened_and_not_recorded_is_found_again(gates, monkeypatch):
    async def open_and_lose_the_answer(**fields):
        await open_pull(**fields)
        raise ForgeUnavailableError("The answer was lost.")

    open_pull = gates.forge.open_pull
    monkeypatch.setattr(gates.forge, "open_pull", open_and_lose_the_answer)
    gates.passes("a")
    gates.deliver()
    assert gates.task("a")["pull_request"] is None
    gates.poll()
    assert list(gates.forge.stored) == [gates.task("a")["pull_request"]["number"]]


def test_a_merge_is_recorded_although_a_later_lookup_meets_an_outage(gates, published):
    gates.passes("b")
    gates.deliver()
    merge(gates, A)
    gates.forge.errors_by_number[gates.forge.number_of(B)] = ForgeUnavailableError("Slow down.")
    assert gates.poll() == {"a": "done", "b": "approved"}
    assert gates.events("forge.waiting")


def test_a_cancelled_tasks_pull_request_is_closed_although_base_is_gone(gates, published):
    gates.git("-C", str(gates.origin), "branch", "--move", "main", "renamed")
    gates.post("tasks/a/cancel")
    assert gates.command("sync")["status"] == "done"
    assert pull_of(gates, A).state == "closed"


def test_an_error_about_one_pull_request_is_announced_and_holds_up_no_other(gates, published):
    gates.passes("b")
    gates.deliver()
    gates.forge.errors_by_number[published] = ForgeError("It is locked.")
    merge(gates, B)
    assert gates.poll() == gates.poll() == {"a": "approved", "b": "done"}
    assert [event["task"] for event in gates.events("pr.problem")] == ["a"]


@pytest.mark.parametrize("call", ["open_pull", "verify"])
def test_an_activation_during_a_delivery_or_a_poll_gets_its_own_poll(gates, monkeypatch, call):
    async def activate_first(**arguments):
        monkeypatch.setattr(gates.forge, call, original)
        gates.post("activate")
        return await original(**arguments)

    async def count_poll(*arguments):
        polls.append(1)
        await poll_forge(*arguments)

    gates.poll()
    original, polls, poll_forge = getattr(gates.forge, call), [], worker.poll_forge
    monkeypatch.setattr(gates.forge, call, activate_first)
    monkeypatch.setattr(worker, "poll_forge", count_poll)
    if call == "open_pull":
        gates.passes("a")
        gates.deliver()
    else:
        gates.poll()
    assert len(polls) == (1 if call == "open_pull" else 2)


def test_nothing_is_delivered_during_an_outage_until_the_next_poll_is_due(gates):
    gates.passes("a")
    gates.forge.error = ForgeUnavailableError("Down.")
    gates.deliver()
    gates.forge.error = None
    assert (gates.deliver(), gates.get()["busy"]) == ({"a": "in_review"}, True)
    assert gates.poll() == {"a": "approved"}
    assert len(gates.events("forge.waiting", "forge.back")) == 2


def test_a_refused_token_ends_the_run_with_the_reason(gates):
    gates.activate()
    gates.passes("a")
    gates.forge.error = TokenError("The token has expired.")
    gates.deliver()
    project = gates.get()
    assert project["reason"] == project["landing_waits"] == "The token has expired."
    assert not gates.stack.wait_on(gates.keeps_run_going())


def test_an_issue_is_told_of_a_block_and_is_closed_after_the_merge(gates):
    gates.forge.open_issues[7] = Issue(number=7, title="", body="", author="owner", open=True)
    task = {"key": "issue-7", "title": "Fix it"}
    gates.post("import", backlog={"source": "issues:wakeful", "tasks": [task]})
    gates.set(max_gate_corrections=0)
    gates.passes("issue-7")
    gates.deliver()
    branch = "wakeful/task/issue-7"
    assert "Closes #7" in pull_of(gates, branch).body

    gates.forge.ci[gates.tip(branch)] = "failure"
    assert gates.poll() == gates.poll() == {"issue-7": "blocked"}
    (comment,) = gates.forge.comments[7].values()
    assert "wakeful task unblock issue-7" in comment
    merge(gates, branch)
    assert (gates.poll(), gates.forge.open_issues) == ({"issue-7": "done"}, {})


def test_flags_lead_the_pull_request_as_quoted_text(gates):
    gates.passes("a", warnings=(Flag("untested-lines", "No test runs @all.py:4."),))
    gates.deliver()
    lead, quoted, *_ = pull_of(gates, A).body.split("\n\n")
    assert lead.startswith("**Flagged.**")
    assert quoted == "```text\nuntested-lines: No test runs @all.py:4.\n```"


def test_a_held_commit_reaches_the_forge_only_once_it_is_approved(gates):
    gates.passes("a", holds=(Finding("test_total was deleted."),))
    assert gates.add("b", after=["a"])["waiting_on"] == ["a"]
    gates.deliver()
    assert gates.tip(A) is None
    (approval,) = gates.get("approvals")
    assert "test_total was deleted." in approval["reason"]
    gates.post(f"approvals/{approval['id']}/approve")
    gates.deliver()
    assert "test_total was deleted." in pull_of(gates, A).body


@pytest.mark.extended
def test_sync_signs_a_stack_that_a_locked_key_left_unsigned(gates, ada):
    ada.lock_key()
    gates.passes("a", message="feat: add a\n\nWakeful-Task: a\n")
    gates.deliver()
    gates.passes("b", on=A, after=["a"])
    gates.deliver()
    before = gates.log(B, "%an %ad %s")
    assert gates.log(B, "%G? %an %s") == ["N Ada Byron feat: add a", "N Ada Byron Do b"]
    assert "`wakeful sync`" in gates.get("report")["warnings"][0]

    ada.unlock_key()
    gates.set(author="Night Bot <bot@example.com>")
    gates.command("sync")
    assert (gates.log(B, "%G?"), gates.log(B, "%an %ad %s")) == (["G", "G"], before)
    signed = gates.tip(B)
    gates.command("sync")
    assert gates.tip(B) == signed
    assert "pr.adopted" not in {event["type"] for event in gates.events()}


@pytest.mark.extended
def test_the_commit_that_joins_two_parents_is_the_users_too(gates, ada):
    gates.set(sign_off=True)
    for key in "ab":
        gates.passes(key)
    gates.deliver()
    gates.passes("c", on=B, after=["a", "b"])
    gates.deliver()
    facts = gates.log(
        "wakeful/task/c", "%G? %an %(trailers:key=Signed-off-by,valueonly,separator=+)"
    )
    assert facts == ["G Ada Byron Ada Byron <ada@example.com>"] * 3
