"""The CLI warns of a setting that cannot work, and its report says why a task cannot start."""


def test_a_setting_that_cannot_work_is_accepted_with_a_warning(project, cli):
    assert 'no such branch. Did you mean "main"?' in cli("project set base=mian")
    assert project.get()["base"] == "mian"
    assert "Warning" not in cli("project set base=main")
    (warning,) = [
        warning
        for warning in project.ask_gates("check", notify="not a url")["warnings"]
        if "notify" in warning
    ]
    assert "not an Apprise URL" in warning


def test_the_report_lists_no_task_as_ready_that_cannot_start(project, cli):
    project.post("stories", key="later", title="Later", ready=True)
    project.add("free")
    project.add("draft", story="later")
    project.add("far", after=["free"])
    project.add("near", after=["draft"])
    project.add("gone")
    project.add("direct", after=["gone"])
    project.post("tasks/gone/cancel")
    assert "later is a draft" in cli("story demote Later")
    report = cli("report")
    assert "Ready to start" not in report
    assert "Cannot start (1)\n  The project is paused.\n    free\n" in report
    assert "near  It waits on draft. The story later is a draft." in report
    assert report.index("direct  It waits on gone. gone is cancelled.") < report.index("far  It")
