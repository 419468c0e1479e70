"""A release's home and its backup open in this version, and their work can be finished."""

import pytest

from tests.release.compatibility import lost
from tests.release.upgrade.unfinished_night import SHOP, TEAM, UnfinishedNight, read_everything

pytestmark = pytest.mark.stack


@pytest.fixture
def night(new_user, release, gitea, tmp_path):
    hosted = gitea.host(tmp_path / "owner")
    return UnfinishedNight(new_user("shop", release), new_user("team", release), hosted)


def test_the_work_in_a_releases_home_is_finished(night, today):
    night.shop.python = night.team.python = today.python

    check_nothing_is_lost(night)
    finish_the_shop(night.shop)
    finish_the_pull_requests(night.team, night.hosted)

    # The power cut came in round 2, whose files were still in the home's worktree.
    assert night.shop.repository.git("show", "main:slow.txt").split() == ["1", "2", "3"]


def test_the_work_in_a_releases_backup_is_finished_in_a_new_home(night, today, tmp_path):
    for user in (night.shop, night.team):
        user.python = today.python
        user.move_to(tmp_path / "new")
    assert len(night.shop.run_json("restore", str(night.backup))["projects"]) == 2

    check_nothing_is_lost(night)
    finish_the_shop(night.shop)
    finish_the_pull_requests(night.team, night.hosted)

    # A backup has the rounds that had ended, and round 2 had not.
    assert night.shop.repository.git("show", "main:slow.txt").split() == ["1", "3"]


def check_nothing_is_lost(night):
    with night.shop.api() as http:
        assert list(lost("GET", night.answers, read_everything(http))) == []
        rights = {
            name: [
                http.get(route, headers={"Authorization": f"Bearer {token}"}).status_code
                for route in ("/v1/projects", "/v1/tokens")
            ]
            for name, token in night.tokens.items()
        }
        assert rights == {"ci": [200, 200], "wall": [200, 403], "revoked": [401, 401]}
        for route in night.answers:
            if route.startswith("projects/") and route.count("/") in (1, 3):
                assert "</html>" in http.get(f"/{route}").raise_for_status().text
        for user, tasks in ((night.shop, SHOP), (night.team, TEAM)):
            assert user.statuses() == tasks
            report = user.run("report", "--all")
            assert [key for key in tasks if key not in report and tasks[key] != "cancelled"] == []


def finish_the_shop(shop):
    earlier_rounds = len(shop.scripts.rounds())
    landed = shop.repository.tip()
    resumed = shop.run_backlog("TODO.md", status=1)
    assert resumed == SHOP | {"slow": "blocked", "sort": "approved"}
    assert (len(shop.scripts.rounds()), shop.repository.tip()) == (earlier_rounds, landed)

    shop.scripts.write("cache", "echo whole >> cache.txt")
    shop.scripts.write("parse", "echo revised >> parse.txt")
    with shop.api():
        for approval in shop.run_json("approval", "list"):
            shop.run("approval", "approve", str(approval["id"]))
        shop.run("project", "set", "autonomy=auto")
        shop.run("task", "unblock", "cache")
        shop.run("task", "unblock", "slow")
        shop.run("task", "unblock", "rank", "--note", "By score.")
        shop.scripts.write("rank", "work")
        shop.run("task", "reopen", "colour")
        shop.run("task", "reopen", "undo")
        shop.run("task", "revise", "parse", "--note", "Say that it is revised.")
        shop.run("story", "promote", shop.run_json("task", "show", "export")["story"])
        assert shop.run_backlog() == dict.fromkeys(SHOP, "done")
        assert sorted(shop.repository.landed()) == sorted(SHOP)
        shop.run("merge")

    assert (shop.repository.path / "cache.txt").read_text() == "half\nwhole\n"
    assert (shop.repository.path / "parse.txt").read_text() == "parse\nrevised\n"
    assert "By date, or by score?\nThe answer: By score." in shop.scripts.prompt("rank", 2)
    coded = sorted(key for key, *_ in shop.scripts.rounds()[earlier_rounds:])
    assert coded == sorted(SHOP.keys() - {"rename", "sort"})


def finish_the_pull_requests(team, hosted):
    first, second = hosted.pulls()
    heads = [hosted.tip(pull.branch) for pull in (first, second)]
    with team.api():
        assert team.run_backlog() == dict.fromkeys(TEAM, "approved")
        assert [hosted.tip(pull.branch) for pull in (first, second)] == heads

        team.scripts.write("issue-1", "echo reviewed >> issue-1.txt")
        hosted.request_changes(first.number, "Say that it is reviewed.")
        team.run("sync")
        assert team.run_backlog() == dict.fromkeys(TEAM, "approved")
        for pull in hosted.pulls():
            hosted.merge(pull.number)
            team.run("sync")
        assert team.statuses() == dict.fromkeys(TEAM, "done")

    assert [(pull.state, pull.base) for pull in hosted.pulls()] == [("merged", "main")] * 3
    assert [number for number in (1, 2, 3) if hosted.is_open(number)] == []
    hosted.fetch()
    texts = [hosted.git("show", f"origin/main:{key}.txt") for key in TEAM]
    assert texts == ["issue-1\nreviewed", "issue-2", "1\n2"]
