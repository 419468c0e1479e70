"""What happens when a release's stack is still running at the upgrade, and when one goes back."""

import pytest

from tests.release.upgrade.shopkeeper import COUNT_ROUNDS

pytestmark = pytest.mark.stack

TARGET = "wakeful/integration"


def test_a_stack_that_runs_through_the_upgrade_is_left_alone_until_it_is_stopped(
    new_user, release, today, tmp_path
):
    user = new_user("shop", release)
    user.python = release.install(tmp_path / "environment")
    user.write("TODO.md", "- [ ] Slow\n")
    user.scripts.write("slow", COUNT_ROUNDS)
    user.scripts.hold("slow")
    run = user.start("run", "TODO.md")
    user.until_reached("slow")

    today.install(tmp_path / "environment")

    for line, status in (("status", 1), ("task add Two", 1), ("up --detach", 1), ("run", 2)):
        assert "Run `wakeful down`" in user.run(*line.split(), status=status)
    assert "Run `wakeful down`" in user.run("doctor", status=1)
    user.run("backup", str(tmp_path / "before.dump"))
    assert run.poll() is None
    assert user.run_json("down") == {"stopped": True}
    assert "Traceback" not in run.communicate(timeout=200)[1]
    assert not user.processes()

    # The release can still open the home, so none of those commands has migrated it.
    user.python = release.python
    assert user.statuses() == {"slow": "todo"}
    user.python = today.python
    user.scripts.release()
    assert user.run_backlog() == {"slow": "done"}
    assert user.repository.git("show", f"{TARGET}:slow.txt") == "1\n2"


def test_a_release_refuses_a_migrated_home_and_works_again_from_its_backup(
    new_user, release, today, tmp_path
):
    user = new_user("shop", release)
    before, after = str(tmp_path / "before.dump"), str(tmp_path / "after.dump")
    user.write("TODO.md", "- [ ] One\n- [ ] Slow\n")
    user.interrupt("slow", "TODO.md")
    user.python = today.python
    user.run("backup", before)
    user.run("task", "add", "Later")
    assert set(user.run_backlog().values()) == {"done"}
    user.run("backup", after)

    user.python = release.python
    for line, status in (("status", 1), ("up --detach", 1), ("run", 2)):
        assert "A newer Wakeful" in user.run(*line.split(), status=status)
    assert "A newer Wakeful" in user.run("restore", after, "--replace", status=2)
    assert not user.processes()
    user.run("restore", before, "--replace")

    assert user.statuses() == {"one": "done", "slow": "todo"}
    user.run("task", "cancel", "slow")
    user.run("task", "add", "Again")
    assert user.run_backlog() == {"one": "done", "slow": "cancelled", "again": "done"}
    assert user.repository.landed() == ["one", "slow", "later", "again"]
