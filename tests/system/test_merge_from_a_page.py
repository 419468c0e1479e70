"""Base moves for a page's Merge button only with the offered work, at once, and by a person."""

import re

import httpx
import pytest

from tests.dashboard.test_access import sign_in
from tests.support.stack import TOKEN


@pytest.fixture
def page(stack, project):
    """A signed-in client whose address is the project's page. One task has landed."""
    project.add("one")
    project.run(base="main")
    with httpx.Client(base_url=stack.api.url, timeout=60, trust_env=False) as client:
        client.headers.update(sign_in(client, token=TOKEN))
        client.base_url = f"{stack.api.url}/projects/{project.name}/"
        yield client


def read_offer(page):
    shown = page.get("review?step=merge").text
    return dict(re.findall(r'name="(base|offered)" value="(.*?)"', shown))


def await_answer(project, response):
    route = f"requests/{response.raise_for_status().json()['id']}"
    project.wait(lambda: project.get(route)["status"] != "pending")
    return project.get(route)["message"]


def test_nothing_is_merged_but_the_offered_work_into_a_clean_checkout(stack, project, page):
    base, offer = project.repository.tip("main"), read_offer(page)
    assert stack.http.post(f"{page.base_url}merge", json=offer).status_code == 403
    project.add("two")
    project.settle()
    assert "has changed since" in await_answer(project, page.post("merge", json=offer))

    (project.repository.path / "README.md").write_text("An edit.")
    assert "uncommitted" in await_answer(project, page.post("merge", json=read_offer(page)))
    assert project.repository.tip("main") == base

    # A rebuild on a newer base is the same work.
    offer = read_offer(page)
    project.repository.git("commit", "-am", "Edit")
    assert await_answer(project, page.post("merge", json=offer)) == "Merged 2 commits into main."
    assert all(task["merged"] for task in project.get("tasks"))


def test_a_merge_that_has_waited_for_the_gates_is_dropped(stack, project, page):
    base, offer = project.repository.tip("main"), read_offer(page)
    ((id,),) = stack.sql(
        """INSERT INTO requests (project, kind, arguments, at) VALUES ($1, 'merge',
               jsonb_build_object('base', 'main', 'offered', $2::text), now() - interval '1 hour')
           RETURNING id""",
        *(project.id, offer["offered"]),
    )
    project.ask_gates("sync")
    assert "dropped" in project.get(f"requests/{id}")["message"]
    assert project.repository.tip("main") == base


def test_no_merge_goes_ahead_of_a_revert_or_takes_a_commit_of_no_task(project, page):
    repository = project.repository
    project.scripts.write("tests", "[ -e one.txt ] || exit 1")
    project.add("two")
    project.settle()
    offer = read_offer(page)
    project.scripts.hold("tests")
    revert = page.post(f"{project.stack.api.url}/v1/projects/{project.name}/tasks/one/revert")
    assert "still waits: one" in page.post("merge", json=offer).json()["detail"]
    assert not read_offer(page)
    project.scripts.release()
    await_answer(project, revert)

    repository.git("switch", "wakeful/integration")
    repository.commit({"mine.txt": "Mine."}, "By hand")
    repository.git("switch", "main")
    assert 'belong to no task: "By hand"' in await_answer(project, page.post("merge", json=offer))
    assert "one.txt" not in repository.files("main")
