"""The content of the dashboard's pages, tested without a browser."""

import html
import re
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeful_api.dashboard.graph_layout import HEIGHT, WIDTH, lay_out
from wakeful_api.dashboard.patches import read_patch
from wakeful_api.dashboard.task_output import PAGE_BYTES


def fetch_page(project, path="", **query):
    url = f"{project.stack.api.url}/projects/{project.name}/{path}".rstrip("/")
    return project.stack.http.get(url, params=query).raise_for_status().text


@pytest.mark.extended
def test_a_page_says_which_services_are_not_running(stack, project):
    project.wait(lambda: "Nothing is running to act on changes" in fetch_page(project))
    stack.engine.start(WAKEFUL_ONLY_PROJECT="another")
    stack.gates.start(WAKEFUL_ONLY_PROJECT=project.name)
    project.wait(lambda: "No coder is running." in fetch_page(project))


def test_the_overview_shows_what_the_daily_budget_counts(stack, project):
    project.add("one")
    stack.sql(
        """INSERT INTO costs (id, project, task, micros, prepaid)
           SELECT gen_random_uuid(), project, id, micros, micros > 1e6
           FROM tasks, unnest(ARRAY[1e6, 60e6]) micros WHERE project = $1""",
        project.id,
    )
    assert re.search(r"\$1.00 <i>of \$50.*\$60.00 more was prepaid", fetch_page(project), re.DOTALL)
    project.set(daily_budget=70)
    assert "$61.00 <i>of $70" in fetch_page(project)
    # No engine runs to tell the agent that the budget is spent.
    project.activate(daily_budget=61)
    assert "1 stopping the project" in fetch_page(project)
    assert project.get("report")["waits"]["one"]["cause"] == "budget"


def test_an_approval_takes_any_body_and_loses_no_note_silently(stack, project):
    endings = {
        b'{"reason": "ok"}': "Approved.",
        b"reason=ok": "Approved.",
        b"\xff": "Approved.",
        b'{"note": "Read\\u0000", "by": "me"}': "Approved: Read\ufffd",
        b'{"note": "%b"}'
        % (b"x" * 70_000): "x… [The note was cut from 70,000 characters to 65,536.]",
        b'{"note": "%b"}' % (b"x" * 2**20): "so any note in it is lost.]",
    }
    for key, (body, ending) in zip(project.add_many(len(endings)), endings.items(), strict=True):
        ((approval,),) = stack.sql(
            """WITH passed AS (
                   UPDATE tasks SET status = 'approved', work_base = $3, work_commit = $3
                   WHERE project = $1 AND key = $2 RETURNING id)
               INSERT INTO approvals (project, task, commit) SELECT $1, id, $3 FROM passed
               RETURNING id""",
            *(project.id, key, "a" * 40),
        )
        project.request("POST", f"approvals/{approval}/approve", content=body).raise_for_status()
        assert project.get("events")[-1]["data"]["message"].endswith(ending)


@pytest.mark.extended
def test_pages_stay_small_with_many_tasks_and_every_task_can_be_reached(project):
    tasks = [
        {"key": f"t{n}", "title": f"Part {n}%", "after": [f"t{n // 3}"] if n else []}
        for n in range(2000)
    ]
    project.post("import", backlog={"source": "big.md", "tasks": tasks, "stories": []})
    for path in ("", "board", "graph", "timeline", "events", "tasks/t0"):
        assert len(fetch_page(project, path)) < 60_000, path

    def shown(kind, path, **query):
        return re.findall(rf'id="{kind}-(\w+)"', fetch_page(project, path, **query))

    listed = [key for n in range(34) for key in shown("card", "board", column="todo", page=n + 1)]
    assert listed == [task["key"] for task in tasks]
    assert "Page 34 of 34" in fetch_page(project, "board", column="todo", page=99)
    assert shown("card", "board", search="1919% RT") == ["t1919"]
    around = {"t22", "t66", "t200", "t600", "t1800", "t1801", "t1802"}
    assert set(shown("node", "graph", task="t600")) == around


def test_the_pages_of_a_log_and_of_a_diff_join_up_exactly(stack, project):
    project.add("big")
    # Short lines, and one of three-byte characters that is longer than a page.
    lines = [f"+line {n} <é>" for n in range(6000)]
    lines[3000] = "+" + "語" * PAGE_BYTES
    text = "".join(f"{line}\n" for line in lines)
    ((task,),) = stack.sql(
        """UPDATE tasks SET rounds = 1, work_base = 'a', work_commit = 'b' WHERE project = $1
           RETURNING id""",
        project.id,
    )
    for chunk in (text[:10], text[10:50_001], text[50_001:]):
        insert = "INSERT INTO logs (task, round, writer, part, text) VALUES ($1, 1, $2, 0, $3)"
        stack.sql(insert, task, uuid4(), chunk)
    stack.sql("INSERT INTO bundles VALUES ($1, 'b', 'a', '', $2)", project.id, text.encode())

    def parts(pattern, source):
        return html.unescape("".join(re.findall(pattern, source, re.DOTALL)))

    count = len(text.encode()) // PAGE_BYTES
    pages = [fetch_page(project, "tasks/big", log=n + 1, diff=n + 1) for n in range(count)]
    logs = [parts(r'aria-label="Log"[^>]*>(.*?)</pre>', one) for one in pages]
    assert count > 4
    assert "".join(logs) == f"── Round 1 ──\n{text}"
    shown = "".join(parts(r'data-new=""><span>(.*?)<', one) for one in pages)
    assert shown.replace("+語", "語") == "".join(lines).replace("+語", "語")
    assert parts(r"data-follow>(.*?)</pre>", fetch_page(project, "tasks/big")) == logs[-1]
    assert fetch_page(project, "tasks/big/log.txt") == f"\n── Round 1 ──\n{text}"


def test_the_timeline_leads_back_through_every_attempt(stack, project):
    project.add("one")
    stack.sql(
        """INSERT INTO attempts (id, task, agent, partial, started_at, ended_at, outcome, reason,
                                 counts)
           SELECT gen_random_uuid(), id, 'dev-' || n % 2, false, at, at + '50s', 'done', '', false
           FROM tasks, generate_series(1, 1100) n, LATERAL (
               SELECT now() - (n + n / 900 * 5000) * interval '1 min' AS at) t
           WHERE project = $1""",
        project.id,
    )
    seen, before = set(), [0]
    while before:
        shown = fetch_page(project, "timeline", before=before[0])
        bars = re.findall(r'id="attempt-(.*?)"', shown)
        assert len(bars) <= 500 and re.findall(r'id="lane-(.*?)"', shown)
        seen |= set(bars)
        before = re.findall(r'before=(\d+)">Earlier', shown)
    assert len(seen) == 1100


def test_a_pull_request_is_a_link_only_if_its_address_is_on_the_web(stack, project):
    project.add("one")
    stack.sql(
        """WITH passed AS (
               UPDATE tasks SET status = 'approved', work_base = 'a', work_commit = 'b'
               WHERE project = $1 RETURNING id)
           INSERT INTO pulls (task, project, branch, state, marker, also_after, revision, heard,
                              must_change, unsettled)
           SELECT id, $1, 'one', 'open', $1, '{}', '{}', '{}', false, false FROM passed""",
        project.id,
    )
    try:
        for url, is_link in (("https://example.com/pulls/7", True), ("javascript:f()", False)):
            stack.sql("UPDATE pulls SET number = 7, url = $2 WHERE project = $1", project.id, url)
            for shown in (fetch_page(project), fetch_page(project, "tasks/one")):
                assert "Pull request #7" in shown
                assert (f'href="{url}"' in shown) == is_link
    finally:
        stack.sql("DELETE FROM pulls WHERE project = $1", project.id)


@pytest.mark.extended
def test_odd_addresses_get_a_page_and_never_a_server_error(stack, project):
    project.add("one")
    url = f"{stack.api.url}/projects/{project.name}"
    parameters = {
        "board": "search module story column page column=todo&page",
        "stories": "page",
        "graph": "task page",
        "timeline": "before hours",
        "events": "task agent before",
        "review": "task step task=one&diff",
        "tasks/one": "log diff",
        "tasks/%00": "log",
    }
    for path, names in parameters.items():
        for value in ("%00", "%ff", "-1", "1000000", "9" * 30):
            for name in names.split():
                response = stack.http.get(f"{url}/{path}?{name}={value}", follow_redirects=True)
                assert response.status_code < 500 and "<main" in response.text, response.url


def test_questions_come_first_and_a_long_reason_keeps_its_start_and_its_end(stack, project):
    project.add_many(2)
    reason = "It failed: " + "some noise\n" * 200 + "the cause"
    stack.sql(
        """UPDATE tasks SET status = 'blocked', block_origin = 'code', question = key = 't1',
                  block_reason = CASE key WHEN 't0' THEN $2 ELSE 'Why?' END WHERE project = $1""",
        *(project.id, reason),
    )
    stack.sql(
        """INSERT INTO events (project, type, actor, task, data)
           SELECT $1, type, 'gates', 't0', jsonb_build_object('message', $2::text)
           FROM unnest(ARRAY['pr.gate_changed', 'task.blocked']) type""",
        *(project.id, reason),
    )
    assert re.findall(r'id="card-(\w+)"', fetch_page(project, "board")) == ["t1", "t0"]
    # The overview has it under "Needs you" and, once, under "Latest".
    for path, times in (("", 2), ("board", 1), ("events", 2), ("tasks/t0", 1)):
        excerpts = re.findall(
            r"It failed: some noise …\n([\w\s]*)the cause", fetch_page(project, path)
        )
        assert len(excerpts) == times and all(
            excerpt.count("noise") < 10 for excerpt in excerpts
        ), path
    assert reason in fetch_page(project, "tasks/t0")


def test_an_unknown_address_gets_html_for_a_browser_and_json_otherwise(stranger):
    for accept, kind in (("text/html,*/*", "text/html"), ("*/*", "application/problem+json")):
        response = stranger.get("/nowhere", headers={"Accept": accept})
        assert (response.status_code, response.headers["Content-Type"].split(";")[0]) == (404, kind)


def test_a_patch_is_numbered_and_hides_nothing():
    first, second = read_patch(
        "diff --git a/x b/y.sql b/x b/y.sql\nindex 1..2\n--- a/x b/y.sql\n+++ b/x b/y.sql\n"
        "@@ -7,2 +9,2 @@\n same\n--- a comment\n+if \u202eadmin\n"
        'diff --git "a/caf\\303\\251.png" "b/caf\\303\\251.png"\n'
        "GIT binary patch\nliteral 3\nKcmZ\n"
    )
    assert (first.name, second.name) == ("x b/y.sql", "café.png")
    assert [(line.kind, line.old, line.new, line.text) for line in first.lines[1:]] == [
        ("same", 7, 9, " same"),
        ("removed", 8, None, "--- a comment"),
        ("added", None, 10, "+if <U+202E>admin"),
    ]
    assert [line.text for line in second.lines] == ["binary file"]


def test_a_page_that_begins_inside_a_hunk_has_its_file_and_its_line_numbers():
    before = "diff --git a/x b/x\n@@ -0,0 +1 @@\n+x\ndiff --git a/y b/y\n@@ -0,0 +5,3 @@\n+one\n+tw"
    (file,) = read_patch("o\n+three\n", before)
    assert (file.name, file.is_continued) == ("y", True)
    assert [(line.new, line.text) for line in file.lines] == [(6, "+o"), (7, "+three")]


def test_events_are_filtered_by_key_and_agent_and_an_empty_result_says_why(stack, project):
    project.add("Über-1")
    stack.sql(
        """INSERT INTO events (project, type, actor, agent, task, data)
           SELECT $1, 'dev.working', 'engine', agent, 'Über-1', '{}'
           FROM unnest($2::text[]) agent""",
        *(project.id, ["dev-a", "dev-b"]),
    )
    shown = fetch_page(project, "events", task="über-1 ", agent="dev-b")
    assert re.findall(r"· (dev-\w)", shown) == ["dev-b"]
    assert "No event matches" in fetch_page(project, "events", agent="dev-c")
    assert "No task has that key" in fetch_page(project, "events", task="other")


def test_a_story_counts_no_cancelled_task_and_one_that_is_deleted_cannot_be_promoted(project):
    def import_tasks(*keys):
        tasks = [{"key": key, "title": key, "story": key[0]} for key in keys]
        stories = [{"key": key, "title": key, "ready": key == "r"} for key in {k[0] for k in keys}]
        project.post("import", backlog={"source": "a.md", "tasks": tasks, "stories": stories})

    import_tasks("a1", "a2", "b1", "r1")
    import_tasks("a1", "r1")
    shown = fetch_page(project, "stories")
    assert "0 of 1 done, 1 dropped" in shown
    for page in (shown, fetch_page(project)):
        assert re.findall(r"stories/(\w+)/promote", page) == ["a"]

    assert "Mark it as a draft there" in project.refuses("stories/r/demote")
    project.post("stories/a/promote")
    project.post("stories/a/demote")
    import_tasks("a1", "r1")
    assert not project.task("a1")["ready"]


def test_the_api_accepts_a_setting_that_cannot_work_and_warns(project):
    wrong = {"deliver": "pr", "notify": "hush", "until": "2020-01-01T07:00", "coder": "claude"}
    view = project.set(**wrong)
    assert view["settings"]["deliver"] == "pr"
    assert len(view["setting_warnings"]) == 4 and "hush" not in str(view["setting_warnings"])
    assert project.set(notify="ntfy://topic")["setting_warnings"] == []


@given(st.sets(st.tuples(st.integers(0, 14), st.integers(0, 14)).filter(lambda e: e[0] < e[1])))
def test_in_any_graph_boxes_lie_apart_and_a_task_is_right_of_what_it_comes_after(edges):
    drawing = lay_out(range(15), sorted(edges))
    assert all(drawing.places[a][0] < drawing.places[b][0] for a, b in edges)
    for node, (x, y) in drawing.places.items():
        assert x + WIDTH <= drawing.width and y + HEIGHT <= drawing.height
        others = [place for other, place in drawing.places.items() if other != node]
        assert all(abs(x - left) >= WIDTH or abs(y - top) >= HEIGHT for left, top in others)


def test_a_page_names_its_scripts_by_their_version(stranger):
    """Otherwise a browser would use its cached script with the pages of a newer release."""
    scripts = re.findall(r'"(/static/[^"]+\.js)"', stranger.get("/sign-in").text)
    assert scripts and all(re.match(r"/static/[0-9a-f]{12}/", path) for path in scripts)
    assert {stranger.get(path).status_code for path in scripts} == {200}
