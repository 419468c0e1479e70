"""Tests reading the results and logs of GitHub Actions and GitLab CI."""

import pytest

from tests.forges.loopback import Reply


@pytest.fixture(params=["github", "github without checks", "gitlab"])
def hosted(request, tmp_path):
    hosted = request.getfixturevalue(request.param.split()[0]).host(tmp_path / "owner")
    if request.param == "github without checks":
        hosted.token = hosted.new_token(lacks=["checks"])
    return hosted


async def states(forge, commit):
    return {check.name: check.state for check in await forge.checks(commit)}


async def test_only_a_job_that_fails_the_run_is_a_failure(hosted, forge):
    commit = hosted.tip()
    green = ["success", "skipped", "cancelled", "manual", "tolerated"]
    jobs = {state: state for state in [*green, "pending", "failure"]} | {"trigger": "failure"}
    hosted.run_ci(commit, jobs)
    hosted.run_ci("0" * 40, {"elsewhere": "failure"})
    assert await states(forge, commit) == jobs | dict.fromkeys(green, "success")


async def test_later_run_replaces_only_the_run_with_the_same_trigger(hosted, forge):
    commit = hosted.tip()
    hosted.run_ci(commit, {})
    assert list((await states(forge, commit)).values()) == ["failure"]
    hosted.run_ci(commit, {"test": "failure"})
    hosted.run_ci(commit, {"test": "success"}, trigger="schedule")
    assert await states(forge, commit) == {"test": "failure"}
    hosted.run_ci(commit, {"test": "success"})
    assert await states(forge, commit) == {"test": "success"}


async def test_log_is_trimmed_to_its_end_and_redacted(hosted, forge):
    commit, token = hosted.tip(), hosted.token
    end = f"\x1b[31mFAILED\x1b[0m with {token} and {token[:9]}\x1b[0m{token[9:]}"
    hosted.run_ci(commit, {"test": "failure"}, log="A line of output.\n" * 20_000 + end)
    hosted.run_ci(commit, {"expired": "failure"}, trigger="schedule")
    expired, test = await forge.checks(commit)

    log = await forge.log(test)
    assert 7000 < len(log) <= 8000
    assert log.removesuffix("\n##[error]Exit code 1.").endswith("output.\nFAILED with *** and ***")
    assert await forge.log(expired) == ""
    fetched = hosted.server.storage.requests
    assert bool(fetched) == (hosted.kind == "github")
    assert not any(request.headers["Authorization"] for request in fetched)

    hosted.fail(lambda request: Reply(302, b"", {"Location": f"{hosted.server.storage.root}/gone"}))
    assert await forge.log(test) == ""
