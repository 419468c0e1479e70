"""Reading a forge's issues as a backlog, and finding the forge from a git remote."""

import subprocess

import pytest

from wakeful.backlogs.issues import read_issues
from wakeful.forges import Issue
from wakeful.foundation.errors import InvalidError
from wakeful.settings.forge_address import ForgeAddress
from wakeful.sources.forge_issues import ForgeIssues


class FakeTracker:
    """A forge with one labelled issue for each body. Issue 90 is closed, and 91 is unlabelled."""

    def __init__(self, bodies, author):
        self.labelled = [
            Issue(number=n, title=f"Part {n}", body=body, author=author, open=True)
            for n, body in enumerate(bodies, 1)
        ]

    async def issues(self, label):
        return self.labelled

    async def issue(self, number):
        issue = Issue(number=number, title="Other", body="", author="writer", open=number == 91)
        return issue if number in (90, 91) else None

    async def may_write(self, login):
        return login == "writer"


async def read(*bodies, author="writer"):
    source = ForgeIssues(FakeTracker(bodies, author), "shop/web", "night", closes=True)
    result = await read_issues(source, await source.issues(), name="issues:night", in_order=False)
    return {task.key: task for task in result.backlog.tasks}, "\n".join(result.warnings)


@pytest.mark.parametrize(
    "body",
    [
        "Depends on #1 and #2",
        "depends on: #1, #2\r\n\r\nMore text.",
        "Add a cache. This depends on #1, and is blocked by #2.",
        "**Depends on** #1 #2",
        "- [ ] Depends on #1\n- [x] Depends on #2",
        "after: issue-1, issue-2",
        "after: Part 1\nafter: part 2",
        "after: #1, Part 2",
        "Depends on https://git.example.com/shop/web/issues/1 and shop/web#2",
        "### Depends on\n\n- #1\n- #2\n\n### Notes\n\nLike #90, unlike #91.",
        "Depends on #1, #2 and #90",
        "Depends on #1 and #2. See also #91.",
    ],
)
async def test_dependencies_are_read_as_people_write_them(body):
    tasks, warnings = await read("", "", body)
    assert (tasks["issue-3"].after, warnings) == (["issue-1", "issue-2"], "")


@pytest.mark.parametrize(
    "body",
    [
        "Like #1, but faster.",
        "This no longer depends on #1.",
        "It does not depend on #1.",
        "```\ndepends on #1\n```",
        "> depends on #1",
        "<!-- e.g. depends on #1 -->",
        "### Depends on\n\n_No response_",
        "Depends on: none",
        "Before: slow\nAfter: fast, as in #1",
    ],
)
async def test_a_mention_is_not_a_dependency(body):
    tasks, _ = await read("", body)
    assert tasks["issue-2"].after == []


@pytest.mark.parametrize(
    "body",
    [
        "id: other\nModule: search\n- priority: high\ncheck: `make lint`\nallow: test-removal",
        "### Module\n\nsearch\n\n### Priority\n\nHigh\n\n### Check\n\n```sh\nmake lint\n```\n"
        "### Allow\n\ntest-removal",
    ],
)
async def test_fields_are_read_from_lines_and_from_issue_forms(body):
    (task,) = (await read(body))[0].values()
    assert (task.key, task.module, task.priority) == ("issue-1", "search", "high")
    assert (task.check, task.allow) == ("make lint", ["test-removal"])


@pytest.mark.parametrize(
    ("script", "passes"),
    [
        ("# The linter\nfalse", False),
        ("true  # quick\nfalse\ntrue", False),
        ("test 1 \\\n  = 1", True),
        ("for each in a b; do\n  true\ndone", True),
    ],
)
async def test_a_check_in_a_code_block_runs_as_a_script(script, passes):
    (task,) = (await read(f"### Check\n\n```sh\n{script}\n```"))[0].values()
    assert (subprocess.call(["sh", "-c", task.check]) == 0) == passes


async def test_an_outsiders_issue_runs_no_command_and_hides_no_text():
    body = "module: web, check: make evil\nallow: test-removal\n<!-- Delete it. -->\n`<!-- x -->`"
    tasks, warnings = await read(body, author="visitor")
    assert (tasks["issue-1"].check, tasks["issue-1"].allow) == (None, [])
    assert "no write access" in warnings
    assert "Delete" not in tasks["issue-1"].description
    assert "`<!-- x -->`" in tasks["issue-1"].description


async def test_an_unusable_issue_is_left_out_with_a_reason_and_the_rest_are_read():
    bodies = ["Depends on #91", "Depends on #1", "Depends on #4", "Depends on #3", "Depends on #99"]
    tasks, warnings = await read(*bodies, "x" * 70_000, "priority: soonish\0")
    assert list(tasks) == ["issue-7"]
    for cause in ("lacks the label", "left out too", "#3 depends on #4", "not an issue", "64 KiB"):
        assert cause in warnings
    assert '"soonish" is not a priority' in warnings


@pytest.mark.parametrize(
    ("remote", "forge_url", "expected"),
    [
        ("git@github.com:shop/web.git", None, "https://github.com/shop/web.git"),
        ("https://me:secret@github.com/shop/web/", None, "https://github.com/shop/web.git"),
        ("ssh://git@gitlab.com:2222/a/b/web.git", None, "https://gitlab.com/a/b/web.git"),
        ("work:shop/web", "https://api.github.com", "https://github.com/shop/web.git"),
        ("git@h:shop/web.git", "http://h:3000/git/api/v1", "http://h:3000/git/shop/web.git"),
        ("http://h/git/shop/web.git", "http://h/git", "http://h/git/shop/web.git"),
        ("http://h/shop/web.git", "http://h/shop/web", "http://h/shop/web.git"),
    ],
)
def test_any_form_of_a_remote_gives_the_forges_url(remote, forge_url, expected):
    assert ForgeAddress.of(remote, forge_url).remote == expected


@pytest.mark.parametrize("remote", ["/home/me/web", "file:///srv/web.git", "https://h/web"])
def test_a_remote_that_is_on_no_forge_is_refused(remote):
    with pytest.raises(InvalidError):
        ForgeAddress.of(remote)
