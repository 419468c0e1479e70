"""Times the dashboard's pages on a project of 10,000 tasks, with a 10 MB log and a 50 MB diff.

Run it with `.venv/bin/python benchmarks/dashboard.py [TASKS]`, with chromium on PATH. It starts an
api of its own and runs no coder: the history of the first half of the tasks is written with SQL.
Times are medians. Server CPU, of the api and Postgres, is a mean, and depends less on other load.
"""

import asyncio
import shutil
import statistics
import sys
import time

import asyncpg
import httpx
from api_only import server_cpu, start_api_only
from playwright.sync_api import sync_playwright

from wakeful_cli.launcher import LocalStack

REQUESTS = 15
PAGES = (
    *("", "board", "board?search=part+77", "board?column=todo&page=80", "stories", "graph"),
    *("graph?task=p5050", "timeline", "events", "events?task=p7", "settings", "tasks/p0"),
    *("tasks/p0?log=150&diff=1500", "review?task=p7"),
)
HISTORY = """
UPDATE tasks SET status = 'done', landed = md5(key), rounds = 2, ready = true
WHERE id <= (SELECT count(*) / 2 FROM tasks);
UPDATE tasks SET status = 'blocked', block_origin = 'code', block_reason = 'The tests fail.'
WHERE status = 'todo' AND id % 100 = 30;
INSERT INTO attempts (id, task, agent, partial, started_at, ended_at, outcome, reason, counts)
SELECT gen_random_uuid(), id, 'dev-' || module, false, began, began + '50s', 'done', '', false
FROM tasks, LATERAL (SELECT now() - (id % 100 * 600 + id / 100 * 9 + 60) * interval '1s' began) t
WHERE status = 'done';
INSERT INTO rounds (id, attempt, task, number, host, worktree, started_at, ended_at, ending)
SELECT gen_random_uuid(), id, task, n, '', '', started_at + (n - 1) * interval '25s',
       started_at + n * interval '20s', 'finished'
FROM attempts, generate_series(1, 2) n;
INSERT INTO costs SELECT r.id, project, task, r.attempt, 3000, ended_at
FROM rounds r JOIN tasks t ON t.id = r.task;
INSERT INTO events (project, type, actor, task, data)
SELECT project, 'dev.working', 'engine', key, '{"message": "Round 1 began."}'
FROM tasks, generate_series(1, 14) WHERE status = 'done';

UPDATE tasks SET work_base = 'a', work_commit = 'b' WHERE key = 'p0';
INSERT INTO logs (task, round, writer, part, text)
SELECT t.id, 1, gen_random_uuid(), 0, string_agg(md5(n::text) || E' was seen to pass\\n', '')
FROM tasks t, generate_series(0, 199999) n WHERE key = 'p0'
GROUP BY t.id, least(n / 100, 1000) ORDER BY min(n);
INSERT INTO bundles SELECT id, 'b', 'a', '', convert_to(
    E'diff --git a/big b/big\\n@@ -0,0 +1,1000000 @@\\n' || (
        SELECT string_agg('+' || md5(n::text) || E' is a long value\\n', '')
        FROM generate_series(1, 1000000) n), 'UTF8')
FROM projects;
ANALYZE;
"""


def fill(stack: LocalStack, api: httpx.Client, count: int) -> None:
    """Import stories of 100 dependent tasks in 8 modules, and write a history for half of them."""
    tasks = [
        {
            "key": f"p{n}",
            "title": f"Rework part {n}",
            "module": f"m{n // 100 % 8}",
            "story": f"s{n // 100}",
            "after": [f"p{n - n % 100 + (n % 100 - 1) // 2}"] if n % 100 else [],
        }
        for n in range(count)
    ]
    stories = [{"key": f"s{n}", "title": f"Area {n}"} for n in range(-(-count // 100))]
    backlog = {"source": "backlog.md", "tasks": tasks, "stories": stories}
    api.post("/v1/projects", json={"repo": "/shop"}).raise_for_status()
    body = {"backlog": backlog, "activate": {}}
    api.post("/v1/projects/shop/import", json=body).raise_for_status()

    async def write_history() -> None:
        db = await asyncpg.connect(stack.database_url)
        await db.execute(HISTORY)
        await db.close()

    asyncio.run(write_history())


def measure(stack: LocalStack, api: httpx.Client) -> None:
    print(f"{'page':<30}{'kB':>6}{'api ms':>8}{'server CPU ms':>15}{'Chromium ms':>13}")
    with sync_playwright() as playwright:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program).new_page()
        browser.request.post(f"{stack.api_url}/sign-in", data={"token": stack.token})
        for page in PAGES:
            url, served, loaded = f"{stack.api_url}/projects/shop/{page}", [], []
            cpu = server_cpu(stack)
            for _ in range(REQUESTS):
                start = time.perf_counter()
                size = len(api.get(url).raise_for_status().content)
                served.append(1000 * (time.perf_counter() - start))
            cpu = 1000 * (server_cpu(stack) - cpu) / REQUESTS
            for _ in range(5):
                start = time.perf_counter()
                response = browser.goto(url)
                assert response and response.ok
                browser.evaluate("new Promise(requestAnimationFrame)")
                loaded.append(1000 * (time.perf_counter() - start))
            print(
                f"{page or 'overview':<30}{size / 1000:>6.0f}{statistics.median(served):>8.0f}"
                f"{cpu:>15.0f}{statistics.median(loaded):>13.0f}",
                flush=True,
            )


def main(count: int = 10_000) -> None:
    with start_api_only() as (stack, _), httpx.Client(timeout=300, trust_env=False) as api:
        api.base_url = httpx.URL(stack.api_url)
        api.headers["Authorization"] = f"Bearer {stack.token}"
        fill(stack, api, count)
        measure(stack, api)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
