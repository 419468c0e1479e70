"""Tests what the clients of all three forges do alike. Gitea is real, and the others are fakes."""

import pytest

from tests.forges.hosted import BOT, COLLABORATOR, OUTSIDER, OWNER
from tests.support.tiers import extended
from tests.support.waiting import until
from wakeful.forges import (
    CiResult,
    ForgeError,
    ForgeUnavailableError,
    Issue,
    TokenError,
    connect,
    detect,
)
from wakeful.settings.forge_address import ForgeAddress

BRANCH = "wakeful/task/one"


async def open_pull(forge, branch=BRANCH, base="main", title="One", body="Text."):
    return await forge.open_pull(branch=branch, base=base, title=title, body=body)


async def numbers(listing):
    return [item.number for item in await listing]


async def test_kind_of_forge_is_detected(server):
    assert await detect(server.root) == server.kind


async def test_only_a_token_that_may_write_is_verified(hosted, forge, client):
    await forge.verify()
    for token in (hosted.new_token(read_only=True), hosted.new_token(OUTSIDER), "not-a-token"):
        with pytest.raises(TokenError, match="WAKEFUL_FORGE_TOKEN") as refused:
            await client(hosted, token).verify()
        assert token not in str(refused.value)
    misnamed = connect(hosted.kind, ForgeAddress(hosted.address.root, "owner/none"), hosted.token)
    with pytest.raises(TokenError, match="no repository owner/none"):
        await misnamed.verify()
    await misnamed.close()

    logins = [OWNER, BOT, COLLABORATOR, OUTSIDER, "nobody", "", "..", "a/b"]
    assert [login for login in logins if await forge.may_write(login)] == logins[:3]

    # Lost access and a revoked token must not look like a deleted issue or pull request.
    hosted.grant(BOT, None)
    with pytest.raises(TokenError, match="no repository"):
        await forge.pull(1)
    hosted.revoke()
    with pytest.raises(TokenError, match=r"expired\. Set WAKEFUL_FORGE_TOKEN"):
        await forge.issue(1)


async def test_issues_are_the_open_ones_with_exactly_that_label(hosted, forge):
    labels = ["a", "b", "a,b", "good first & easy", "夜間", "None"]
    by_label = {label: hosted.create_issue(label, None, [label]) for label in labels}
    more = [hosted.create_issue("More", "Zürich\n/close", ["a"], by=COLLABORATOR) for _ in range(3)]
    hosted.create_issue("Unlabelled")
    hosted.close_issue(more.pop())

    assert await numbers(forge.issues("a")) == [by_label.pop("a"), *more]
    for label, number in by_label.items():
        expected = Issue(number=number, title=label, body="", author=OWNER, open=True)
        assert await forge.issues(label) == [expected]
    assert await forge.issues("unknown") == []
    assert await forge.issue(999) is None

    for _ in range(2):
        await forge.close_issue(more[0])
    assert not hosted.is_open(more[0])
    assert await forge.issue(more[0]) == Issue(
        number=more[0], title="More", body="Zürich\n/close", author=COLLABORATOR, open=False
    )


async def test_comment_is_made_once_also_after_a_rename(hosted, forge, client):
    number = hosted.create_issue("One", labels=["a"])
    for _ in range(3):
        hosted.comment("issue", number, "Chatter.")
    hosted.rename()

    await forge.comment("issue", number, "Blocked.\0\ud800", once="blocked --> 1")
    await client(hosted).comment("issue", number, "Again.", once="blocked --> 1")
    await forge.comment("issue", number, "x" * 70_000, once="blocked")

    first, second = hosted.comments("issue", number)[3:]
    assert first.partition("-->")[2] == "\n\nBlocked."
    assert second.endswith("xxx")
    read = await forge.issue_comments(number)
    assert [it.text for it in read] == [*["Chatter."] * 3, first, second]
    assert read[0].author == COLLABORATOR != read[-1].author
    await forge.verify()
    assert await numbers(forge.issues("a")) == [number]


async def test_branch_gets_one_pull_request_which_can_be_edited_and_closed(hosted, forge):
    head = hosted.commit(BRANCH, {"a.txt": "a\n"})
    hosted.git("push", "--quiet", hosted.url, "origin/main:refs/heads/other")
    hosted.open_pull_from_fork(BRANCH)
    assert await forge.pulls(BRANCH) == []

    body = "/merge\n\n```\n/usr/bin/env\n  /tmp\n```"
    pull = await open_pull(forge, title="WIP: Zürich", body=body)
    assert (pull.state, pull.base, pull.head, pull.merged_as) == ("open", "main", head, None)
    assert (pull.title, pull.body) == ("WIP: Zürich", body)
    assert pull.url.startswith(hosted.address.root) and pull.url.endswith(f"/{pull.number}")
    assert not hosted.pull(pull.number).title.startswith("WIP")
    assert await open_pull(forge) == await open_pull(forge, base="other") == pull
    assert await forge.pull(999) is None

    await forge.edit_pull(pull.number, base="other", title="é" * 300, body="y" * 70_000 + "\nEnd.")
    edited = await forge.pull(pull.number)
    assert (edited.base, edited.title[-2:], edited.body[-4:]) == ("other", "é…", "End.")

    hosted.retitle(pull.number, "WIP: not yet")
    await forge.edit_pull(pull.number, base="other", title="Two", body="")
    assert hosted.pull(pull.number)[-2:] == ("WIP: Two", "")

    await forge.comment("pull", pull.number, "Closing.", once="closing")
    assert hosted.comments("pull", pull.number)[0].endswith("Closing.")
    for _ in range(2):
        await forge.close_pull(pull.number)
    second = await open_pull(forge)
    found = [(each.number, each.state) for each in await forge.pulls(BRANCH)]
    assert found == [(second.number, "open"), (pull.number, "closed")]

    with pytest.raises(ForgeError) as refused:
        await open_pull(forge, branch="absent")
    assert not isinstance(refused.value, ForgeUnavailableError | TokenError)


@pytest.mark.parametrize("server", [*extended("gitea"), "github", "gitlab"], indirect=True)
async def test_stacked_pull_requests_are_seen_as_merged_by_every_merge_method(
    hosted, forge, client
):
    issue = hosted.create_issue("One")
    heads = {"a": hosted.commit("a", {"a.txt": "a\n"})}
    heads["b"] = hosted.commit("b", {"b.txt": "b\n"}, start="a")
    heads["c"] = hosted.commit("c", {"c.txt": "c\n"})
    a = await open_pull(forge, "a", body=f"Closes #{issue}")
    b = await open_pull(forge, "b", base="a")
    c = await open_pull(forge, "c")
    hosted.protect()

    tips = {"a": hosted.merge(a.number, "merge", delete_branch=True)}
    until(lambda: hosted.pull(b.number).base == "main", 20)
    tips["b"] = hosted.merge(b.number, "squash")
    tips["c"] = hosted.merge(c.number, "rebase")
    hosted.commit("b", {"late.txt": "After the merge.\n"})
    await forge.close_pull(c.number)

    assert hosted.tip() == tips["c"] and hosted.files() == {"a.txt", "b.txt", "c.txt"}
    assert not hosted.is_open(issue)
    if hosted.kind == "gitlab":
        tips["c"] = None
    for each in (forge, client(hosted)):
        for branch, head in heads.items():
            [pull] = await each.pulls(branch)
            assert (pull.state, pull.head, pull.merged_as) == ("merged", head, tips[branch])
            assert await each.pull(pull.number) == pull


@pytest.mark.sampled
async def test_change_requests_are_the_active_ones_of_people_who_may_write(hosted, forge):
    hosted.commit(BRANCH, {"a.txt": "1\n2\n3\n"})
    number = (await open_pull(forge)).number
    hosted.request_changes(number, "OUTSIDE", [("a.txt", 1, "OUTSIDE")], by=OUTSIDER)
    hosted.remark(number, "a.txt", 3, "Said before.")
    assert await forge.change_requests(number) == []

    hosted.request_changes(number, "Not so.", [("a.txt", 1, "Rename it.")])
    hosted.remark(number, "a.txt", 1, "OUTSIDE", by=OUTSIDER)
    hosted.comment("pull", number, "OUTSIDE", by=OUTSIDER)
    [first] = await forge.change_requests(number)
    assert first.author == COLLABORATOR
    expected = ["Not so.", "a.txt:1: Rename it.", "a.txt:3: Said before."]
    assert sorted(first.text.split("\n\n")) == expected

    hosted.commit(BRANCH, {"b.txt": "b\n"})
    hosted.approve(number, by=OWNER)
    assert await forge.change_requests(number) == [first]

    hosted.request_changes(number, "Still not.")
    [second] = await forge.change_requests(number)
    assert second.id != first.id and "Still not." in second.text

    hosted.approve(number)
    assert await forge.change_requests(number) == []

    review = hosted.request_changes(number, "On second thoughts.")
    assert [each.text.split("\n")[0] for each in await forge.change_requests(number)] == [
        "On second thoughts."
    ]
    hosted.dismiss(number, review)
    assert await forge.change_requests(number) == []

    demoted, deleted = hosted.add_user(), hosted.add_user()
    for login in (demoted, deleted):
        hosted.request_changes(number, "No.", by=login)
    assert {each.author for each in await forge.change_requests(number)} == {demoted, deleted}
    hosted.grant(demoted, "read")
    hosted.delete_user(deleted)
    assert await forge.change_requests(number) == []


async def test_checks_are_the_latest_status_of_each_name(hosted, forge):
    commit = hosted.tip()
    assert await forge.checks(commit) == []
    for state in ("pending", "pending", "failure", "success", "success"):
        await forge.set_status(commit, "wakeful/tests", state, "🎉 passed\n" + "x" * 300)
    state, summary = hosted.statuses(commit)["wakeful/tests"]
    assert (state, len(summary)) == ("success", 140)

    hosted.set_status(commit, "lint", "success")
    hosted.set_status(commit, "lint", "failure", "3 errors", "https://ci.example.com/1")
    hosted.set_status(commit, "build", "pending")
    build, lint, own = await forge.checks(commit)
    assert build == CiResult(name="build", state="pending")
    assert lint == CiResult(
        name="lint", state="failure", summary="3 errors", url="https://ci.example.com/1"
    )
    assert (own.name, own.state) == ("wakeful/tests", "success")
    assert await forge.log(lint) == ""
