"""How goals, plans, reviews and proposals are read, and what planning may spend."""

import json
import re
from types import SimpleNamespace

import pytest

from wakeful.coders.statement import tidy_follow_ups
from wakeful.domain.budget import Allowance
from wakeful.domain.model import FollowUp
from wakeful.foundation.errors import InvalidError
from wakeful.settings import Layers, parse
from wakeful_cli.planning import budget, prompts
from wakeful_cli.planning.goal import MAX_BYTES, Goal, read_goal
from wakeful_cli.planning.plan_file import PlanFile
from wakeful_cli.planning.plans import check_plan
from wakeful_cli.planning.reviews import Remark, check_review
from wakeful_cli.planning.spending import Spending


def task(key, *lines):
    return "\n  ".join([f"- [ ] Do {key}", "It works.", f"id: {key}", *lines]) + "\n"


def check(text, *, unread=False, in_order=False):
    return check_plan(text, "PLAN.md", in_order=in_order, unread=unread)


def test_example_in_the_prompt_is_a_plan_with_no_warnings():
    prompt = prompts.ask_for_plan(Goal("Export"), "", unread=True)
    plan, warnings = check(re.search(r"```markdown\n(.*?)```", prompt, re.S)[1], unread=True)
    assert (plan.waves(), warnings) == ([["rows"], ["command"]], [])
    assert plan.questions == ["Should the export include archived orders? Assumed: no."]
    assert plan.backlog.tasks[0].check == "pytest tests/test_export.py"
    assert "archived" not in prompts.describe_backlog(plan.backlog)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            "I would start with the parser.\n\n- It is small.\n- It is old.\n",
            "PLAN.md has no tasks",
        ),
        ("## Questions\n- Which format?\n", "PLAN.md has no tasks"),
        (f"```markdown\n{task('a')}```\n", "starts with a code block"),
        (task("a", "after: b") + task("b", "after: a"), r"PLAN.md:\d+: .*cycle"),
        (task("a", "after: z"), "PLAN.md:4: .*not a task"),
        (task("a") + task("a"), "PLAN.md:4"),
        (f"## Done\n{task('a')}", "no task that is still to do"),
        (f"## Questions\n- [ ] Which format?\n## Work\n{task('a')}", 'checkbox under "Questions"'),
        ("".join(task(f"t{n}") for n in range(101)), "101 tasks, and a plan may have 100"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_plan_is_refused_with_its_cause(text, error):
    with pytest.raises(InvalidError, match=error):
        check(text)


def test_only_a_plan_that_a_person_will_read_may_allow_test_removal():
    text = task("a", "allow: test-removal")
    assert check(text)[0].backlog.tasks[0].allow == ["test-removal"]
    with pytest.raises(InvalidError, match=r'PLAN\.md:1: the task "a" cannot have "allow"'):
        check(text, unread=True)


def test_plan_is_warned_of_bare_tasks_and_late_questions():
    plan, warnings = check("## Work\n- [ ] Bare\n\n## Open questions:\n1. One\n   more?\n2. Two?\n")
    assert plan.questions == ["One more?", "Two?"]
    assert ["no acceptance criteria: bare" in warnings[0], "at the top" in warnings[1]] == [
        True
    ] * 2
    assert check(f"## Questions\nNone.\n## Work\n{task('a')}")[0].questions == []


def test_waves_leave_out_drafts_and_what_comes_after_them():
    text = f"## Now\n{task('a')}{task('b')}{task('c', 'after: a, b')}{task('e', 'after: d')}"
    assert check(f"{text}## Unsure (draft)\n{task('d')}")[0].waves() == [["a", "b"], ["c"]]
    assert check(task("a") + task("b"), in_order=True)[0].waves() == [["a"], ["b"]]


def test_goal_is_a_sentence_or_a_file_as_editors_save_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my spec").write_bytes("\ufeffOne\r\nTwo\r\n".encode())
    assert read_goal("my spec").text == "One\nTwo"
    for sentence in ("Speed up src/a.py", "Refactor", "Long " * 2000 + "goal"):
        assert read_goal(sentence) == Goal(sentence)
    files = {"wide.md": "Goal".encode("utf-16"), "big.md": b"x" * (MAX_BYTES + 1), "no.md": b"\n"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    errors = {"wide.md": "not UTF-8", "big.md": "larger than 256", "no.md": "is empty"}
    errors |= {"spce.md": "No such file", ".": "is a folder", " ": "is empty"}
    for argument, error in errors.items():
        with pytest.raises(InvalidError, match=error):
            read_goal(argument)


def test_plan_file_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("PLAN.md", "PLAN-3.draft.md"):
        (tmp_path / name).write_text("mine")
    for name, error in {"PLAN.md": "exists", "a.csv": "Markdown", "no/a.md": "folder"}.items():
        with pytest.raises(InvalidError, match=error):
            PlanFile(tmp_path / name)
    file = PlanFile.in_folder(tmp_path, backlogs={"PLAN-2.md"})
    file.save_draft("a longer draft")
    (tmp_path / "PLAN-3.md").write_text("mine")
    assert file.finish("plan").name == "PLAN-3-2.md"
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == [*["mine"] * 3, "plan"]


def test_review_is_in_the_backlogs_order_and_names_only_real_tasks():
    backlog = check(task("a") + task("b", "allow: test-removal"))[0].backlog
    questions = [{"task": "b", "question": "Why\x1b[2J\nnow?"}, {"question": "All?"}]
    answer = {"questions": questions, "test_removal": [{"task": "b"}, {"task": "a", "reason": "X"}]}
    review = check_review(f"```json\n{json.dumps(answer)}\n```\n", backlog)
    assert review.questions == [Remark(None, None, "All?"), Remark("b", 4, "Why now?")]
    assert review.test_removal == [Remark("a", 1, "X")]
    unknown = json.dumps({"questions": [], "test_removal": [{"task": "z"}]})
    for text, error in {"Fine.": "not the JSON", "{}": "questions", unknown: 'no task "z"'}.items():
        with pytest.raises(InvalidError, match=error):
            check_review(text, backlog)


@pytest.mark.parametrize(
    ("given", "prepaid", "planning", "night"),
    [
        ({}, False, Allowance(4_500_000), Allowance(20_000_000)),
        ({}, True, Allowance(None), Allowance(20_000_000)),
        ({"task_budget": "3"}, True, Allowance(2_000_000), Allowance(12_000_000)),
        ({"task_budget": "20"}, False, Allowance(9_500_000, True), Allowance(50_000_000, True)),
        ({"daily_budget": "50"}, True, Allowance(1_000_000, True), Allowance(20_000_000)),
        ({"daily_budget": "10"}, False, Allowance(0, True), Allowance(10_000_000, True)),
    ],
)
def test_budgets_count_prepaid_costs_only_if_they_were_given(given, prepaid, planning, night):
    settings = Layers(activation=parse(given)).resolve()
    day, so_far = budget.Spent(48_000_000, 8_000_000), budget.Spent(1_000_000, 500_000)
    assert budget.planning_allowance(settings, day, so_far, prepaid=prepaid) == planning
    assert budget.most_for_tasks(settings, 4) == night


async def test_extra_usage_of_a_subscription_is_a_paid_cost_with_a_limit():
    view = SimpleNamespace(day_cost_micros=None, day_prepaid_micros=0)
    project = SimpleNamespace(view=view, api=SimpleNamespace(retry_seconds=0))
    spending = Spending(project, Layers().resolve())
    first = spending.begin_run(prepaid=True)
    first.set_total(9_000_000)
    first.add(3_000_000)
    assert (first.allowance.micros, await first.find_exceeded()) == (None, None)
    second = spending.begin_run(prepaid=True)
    second.set_total(2_500_000)
    second.add(2_500_000)
    assert (await second.find_exceeded(), spending.micros) == (Allowance(2_000_000), 11_500_000)


def test_proposals_become_storable_titles_and_descriptions():
    token = "ghp_" + "a1B2" * 9
    proposed = ["One\r\nMore\0", " ", FollowUp("Two\nlines", f"Use {token}"), "One", "x" * 300]
    one, two, long = tidy_follow_ups(proposed)
    assert (one, two) == (FollowUp("One", "More"), FollowUp("Two lines", "Use [secret]"))
    assert (len(long.title), long.description) == (200, "x" * 300)
