"""Tasks from a tracker, through the whole stack."""

import json

import pytest

from tests.forges.hosted import OUTSIDER
from tests.sources.fixtures import jira  # noqa: F401


@pytest.mark.extended
def test_a_jira_issue_is_taken_asked_about_answered_and_closed(project, stack, cli, jira):  # noqa: F811
    variables = jira.variables | {"WAKEFUL_FORGE_POLL_SECONDS": "0.5"}
    for service in (stack.engine, stack.gates):
        service.process.stdin.write(json.dumps(variables).encode() + b"\n")
        service.process.stdin.flush()
        assert service.is_ready()
    first = jira.create("Serve it")
    second = jira.create("Describe it", blockers=[first])
    asks = """env > "$C/env"; [ "$R" = 2 ] || result '{"question": "Which port?"}'; work"""
    project.scripts.write(first, asks)

    try:
        assert "Error in the JQL" in cli("run --jira 'labels =='", status=2)
        query = 'labels = wakeful AND status = "To Do"'
        said = cli(f"run --jira '{query}' --tracker-users collaborator@example.com", status=1)
        assert "in Jira: 2 open issues, 2 new." in said
        assert (jira.issues[first].status, jira.count_comments(first)) == ("In Progress", 1)
        assert jira.token not in (project.scripts.folder / "env").read_text()

        # The command has ended, and the services go on.
        jira.reply(first, "Port 666.", by=OUTSIDER)
        jira.reply(first, "Port 8080.")
        third = jira.create("Another")
        for key in (second, third):
            project.until(key, "done")
        prompt = project.scripts.prompt(first, 2)
        assert "The answer: Port 8080." in prompt and "666" not in prompt
        (ignored,) = project.events("source.warning")
        assert "outsider@example.com is not in tracker_users" in ignored["data"]["message"]

        project.settle()
        assert {issue.status for issue in jira.issues.values()} == {"In Review"}
        cli("merge")
        assert {issue.status for issue in jira.issues.values()} == {"Done"}

        # The token expires between the check and the import, so the run has no issues to work on.
        jira.searches_left["other"] = 1
        said = cli("run --jira 'labels = other'", status=2)
        assert "0 open issues" in said and "Jira refuses the token" in said
    finally:
        stack.sql("DELETE FROM task_sources WHERE project = $1", project.id)
