"""Tests what Linear and Jira do that forges do not: links, priorities, workflows and documents."""

from itertools import pairwise

import httpx
import pytest

from tests.forges.loopback import Reply, html
from tests.sources.jira_server import document_validator
from wakeful.backlogs.issues import read_issues
from wakeful.forges import ForgeError, ForgeUnavailableError, TokenError
from wakeful.foundation.errors import InvalidError
from wakeful.sandbox.variables import inherited_variables
from wakeful.sources import jira_documents
from wakeful.sources import tracker as tracker_module
from wakeful.sources.jira import open_issues_query


async def read(source, begun=()):
    listed = await source.issues(begun)
    parsed = await read_issues(source, listed, name="linear:wakeful", in_order=False)
    return {task.key: task for task in parsed.backlog.tasks}, "\n".join(parsed.warnings)


async def test_order_priority_blocking_links_and_sub_issues_are_read(tracker, open_source):
    done = [tracker.create("Done", status=status) for status in ("Done", "Won't Do")]
    parent = tracker.create("Parent", priority="Low", rank=9)
    first = tracker.create("First", priority="Urgent", rank=-1)
    second = tracker.create("Second", blockers=[*done, first], related=[parent], parent=parent)
    stuck = tracker.create("Stuck", blockers=[tracker.create("Not ours", labels=[])])
    tasks, warnings = await read(open_source(tracker))
    assert [(key, task.priority, task.after) for key, task in tasks.items()] == [
        (first, "critical", []),
        (second, "normal", [first]),
        (parent, "low", [second]),
    ]
    assert warnings.startswith(
        f"issue {stuck}: left out, because it depends on ENG-6, which is open"
    )


@pytest.mark.parametrize(
    ("body", "after"),
    [
        ("It depends on [ENG-1](https://linear.app/shop/issue/ENG-1/redo-eng-2).", ["ENG-1"]),
        ("It is blocked by https://shop.atlassian.net/browse/ENG-1 and eng-2", ["ENG-1", "ENG-2"]),
        ("after: ENG-2, One", ["ENG-2", "ENG-1"]),
        ("It depends on UTF-8 and #1, like ENG-2.", []),
    ],
)
async def test_a_description_names_dependencies_by_key(linear, open_source, body, after):
    *_, key = linear.create("One"), linear.create("Two"), linear.create("Three", body)
    tasks, warnings = await read(open_source(linear))
    assert (tasks[key].after, warnings) == (after, "")


async def test_a_trackers_text_gives_no_command_unless_the_user_opts_in(tracker, open_source):
    body = "module: web, coder: codex, check: `make lint`\nallow: test-removal\ncoder: codex"
    key = tracker.create("One", body)
    tasks, warnings = await read(open_source(tracker, tracker_users=("owner@example.com",)))
    assert (tasks[key].module, tasks[key].check, tasks[key].allow) == ("web", None, [])
    assert tasks[key].coder is None
    assert 'trust_tracker is not set, so "allow" is ignored' in warnings
    tasks, _ = await read(open_source(tracker, trust_tracker=True))
    assert (tasks[key].check, tasks[key].allow) == ("make lint", ["test-removal"])
    assert tasks[key].coder == "codex"


async def test_nobody_may_answer_unless_listed_and_no_integration_counts(tracker, open_source):
    source, key = open_source(tracker), tracker.create("One")
    await source.comment(key, "Why?", once="blocked-1")
    tracker.reply(key, "Linked to a pull request.", by=None)
    tracker.reply(key, "Because.")
    assert [reply.may_answer for reply in await source.replies(key, to="blocked-1")] == [False]


async def test_an_issue_moves_through_the_usual_statuses_once_each(tracker, open_source):
    source, key = open_source(tracker), tracker.create("One")
    for progress in ("started", "started", "review", "review", "started", "done"):
        await source.move(key, progress)
    assert tracker.issues[key].history == ["In Progress", "In Review", "In Progress", "Done"]


async def test_statuses_that_cannot_be_told_apart_are_asked_for(tracker, open_source):
    tracker.statuses = {"Neu": "new", "Test": "started", "Läuft": "started", "Fertig": "done"}
    key = tracker.create("One", status="Neu")
    with pytest.raises(ForgeError, match=r'"Läuft".*--tracker-statuses started=NAME'):
        await open_source(tracker).move(key, "started")
    source = open_source(tracker, tracker_statuses=("started=läuft",))
    for progress in ("review", "done"):
        await source.move(key, progress)
    assert tracker.issues[key].history == ["Läuft", "Fertig"]


async def test_jira_workflow_that_allows_no_skipping_is_walked_step_by_step(jira, open_source):
    steps = ["To Do", "In Progress", "In Review", "Done"]
    jira.workflow = {old: ["Won't Do", new] for old, new in pairwise(steps)}
    key = jira.create("One")
    await open_source(jira).move(key, "done")
    assert jira.issues[key].history == steps[1:]


async def test_jira_issue_stays_when_our_own_move_takes_it_out_of_the_query(jira, open_source):
    source = open_source(jira, 'labels = wakeful AND status = "To Do"')
    first = jira.create("First")
    second = jira.create("Second", blockers=[first])
    jira.create("Everything", epic=True)
    await source.move(first, "started")
    tasks, warnings = await read(source, begun=[first, "ENG-99"])
    assert {key: task.after for key, task in tasks.items()} == {first: [], second: [first]}
    assert "it is an epic" in warnings

    jira.unfetchable = {first}
    with pytest.raises(ForgeUnavailableError, match="only some of the issues"):
        await source.issues([first])


async def test_jira_that_silently_treats_us_as_a_stranger_is_noticed(jira, open_source):
    source, key = open_source(jira), jira.create("One")
    with pytest.raises(ForgeError, match="404: Issue does not exist"):
        await source.move("ENG-99", "started")
    jira.admits_refusal = False
    jira.revoke()
    for call in (source.issues(), source.move(key, "done"), source.comment(key, "Why?", once="1")):
        with pytest.raises(TokenError):
            await call


async def test_jira_query_keeps_its_order_and_its_mistakes_are_quoted(jira, open_source):
    assert open_issues_query('a = 1 OR b ~ "order by" order by key') == (
        '(a = 1 OR b ~ "order by") AND statusCategory != Done order by key'
    )
    with pytest.raises(InvalidError, match="selects no issues"):
        open_issues_query("ORDER BY key")
    with pytest.raises(ForgeError, match="400: Error in the JQL Query"):
        await open_source(jira, "labels ==").issues()


async def test_a_proxy_a_redirect_or_too_many_issues_give_an_error(
    tracker, open_source, monkeypatch
):
    source, key = open_source(tracker), tracker.create("One")
    redirect = Reply(307, b"", {"Location": f"{tracker.server.root}/elsewhere"})
    for tracker.fault in (html(200), html(404), html(502), Reply(200, {}), redirect):
        with pytest.raises(ForgeUnavailableError):
            await source.is_open(key)
    assert "/elsewhere" not in [request.path for request in tracker.server.requests]

    tracker.fault = Reply(400, {"errors": [{"message": f"Bad header {tracker.token}"}]})
    with pytest.raises(ForgeError, match=r"Bad header \*\*\*"):
        await source.issues()

    tracker.fault = None
    monkeypatch.setattr(tracker_module, "MAX_ISSUES", 0)
    with pytest.raises(InvalidError, match="Select fewer"):
        await source.issues()


async def test_variables_are_checked_and_no_command_inherits_a_token(
    tracker, open_source, monkeypatch
):
    url, *_, token = tracker.variables
    monkeypatch.setenv("ITS_COPY", tracker.token)
    assert tracker.token not in inherited_variables(["*"], confined=False).values()
    monkeypatch.setenv("JIRA_API_TOKEN", "one-that-the-tests-need")
    assert "JIRA_API_TOKEN" in inherited_variables([], confined=False)

    monkeypatch.setenv(url, tracker.server.root.replace("http:", "ftp:"))
    with pytest.raises(InvalidError, match=f"Set {url} to an https address"):
        open_source(tracker)
    monkeypatch.setenv(url, tracker.server.root)
    for value, problem in (("", "is not set"), ("two\nlines", "contains invalid")):
        monkeypatch.setenv(token, value)
        with pytest.raises(TokenError, match=f"{token} {problem}"):
            open_source(tracker)


def test_the_servers_refuse_what_the_schemas_do_not_allow(linear, jira):
    body = {"query": "{ issues(first: 1) { nodes { rank } } }", "variables": {}}
    httpx.post(f"{linear.server.root}/graphql", json=body, headers={"Authorization": linear.token})
    issue = f"/issue/{jira.create('One')}"
    with httpx.Client(base_url=f"{jira.server.root}/rest/api/3") as client:
        client.auth = ("bot@example.com", jira.token)
        client.get("/search")
        client.get("/search/jql", params={"startAt": 0})
        client.post(f"{issue}/transitions", json={"transition": {"id": 3}})
        client.post(f"{issue}/comment", json={"body": "Not a document."})
    assert (len(linear.violations), len(jira.violations)) == (1, 4)
    linear.violations, jira.violations = [], []


def node(kind, *content, **attrs):
    children = [{"type": "text", "text": it} if isinstance(it, str) else it for it in content]
    parts = {"content": children, "attrs": attrs}
    return {"type": kind} | {name: part for name, part in parts.items() if part}


def marked(text, kind, **attrs):
    return {"type": "text", "text": text, "marks": [node(kind, **attrs)]}


def test_a_jira_document_becomes_markdown():
    def item(text, *more):
        return node("listItem", node("paragraph", text), *more)

    def row(kind, *texts):
        return node("tableRow", *(node(kind, node("paragraph", text)) for text in texts))

    inlines = [
        marked("Note: ", "strong"),
        marked("a`b", "code"),
        node("hardBreak"),
        node("mention", id="1", text="@Owner"),
        marked(" docs", "link", href="https://example.com"),
        " by ",
        node("date", timestamp="1767225600000"),
        " ",
        node("inlineCard", url="https://example.com/browse/ENG-1"),
    ]
    subtasks = node("taskList", node("taskItem", "Sub", localId="3", state="DONE"), localId="2")
    document = node(
        "doc",
        node("heading", "Goal", level=2),
        node("paragraph", *inlines),
        node("orderedList", item("One", node("bulletList", item("Inner"))), item("Two"), order=3),
        node("taskList", node("taskItem", "Do", localId="1", state="TODO"), subtasks, localId="0"),
        node("codeBlock", "```\nx", language="sh"),
        node("blockquote", node("paragraph", "Said"), node("paragraph", "twice")),
        node("panel", node("paragraph", "Careful"), panelType="warning"),
        node("table", row("tableHeader", "In", "Out"), row("tableCell", "a|b", "c")),
        node("mediaSingle", node("media", type="file", id="1", collection="", alt="shot.png")),
    ) | {"version": 1}
    document_validator().validate(document)
    document["content"].append(node("fromTheFuture", node("paragraph", "Kept")))
    assert jira_documents.to_markdown(document).split("\n\n") == [
        "## Goal",
        "**Note:** `` a`b ``\n@Owner [docs](https://example.com) by 2026-01-01 "
        "https://example.com/browse/ENG-1",
        "3. One",
        "   - Inner\n4. Two",
        "- [ ] Do\n  - [x] Sub",
        "````sh\n```\nx\n````",
        "> Said\n> \n> twice",
        "Careful",
        "| In | Out |\n| --- | --- |\n| a\\|b | c |",
        "[attachment: shot.png]",
        "Kept",
    ]
