"""Tests behaviour that is specific to one forge."""

import pytest

from tests.forges.hosted import BOT, COLLABORATOR, OUTSIDER, OWNER
from tests.forges.loopback import Reply
from wakeful.forges import ForgeError, ForgeUnavailableError, TokenError
from wakeful.forges.github import api_root
from wakeful.git.mirror import Mirror


def only(kind):
    return pytest.mark.parametrize("server", [kind], indirect=True)


def test_githubs_api_has_a_host_of_its_own_only_in_its_cloud():
    assert api_root("https://github.com") == "https://api.github.com"
    assert api_root("https://acme.ghe.com") == "https://api.acme.ghe.com"
    assert api_root("https://git.example.com") == "https://git.example.com/api/v3"


@only("github")
async def test_github_names_the_permission_that_is_missing(hosted, client):
    with pytest.raises(TokenError, match="asks for pull_requests=read"):
        await client(hosted, hosted.new_token(lacks=["pull_requests"])).verify()
    commit = hosted.tip()
    hosted.run_ci(commit, {"test": "failure"}, log="Not for this token.")
    forge = client(hosted, hosted.new_token(lacks=["actions"]))
    [check] = await forge.checks(commit)
    assert (check.state, await forge.log(check)) == ("failure", "")
    with pytest.raises(TokenError, match="asks for checks=read"):
        await client(hosted, hosted.new_token(lacks=["actions", "checks"])).checks(commit)


@only("github")
async def test_github_finds_pull_requests_after_a_transfer_and_not_among_issues(hosted, forge):
    hosted.commit("one", {"a.txt": "a\n"})
    number = hosted.open_pull("one")
    hosted.requests[number].labels.append("a")
    hosted.rename()
    assert [pull.number for pull in await forge.pulls("one")] == [number]
    assert await forge.issues("a") == []


@only("github")
async def test_github_issue_that_was_moved_away_is_gone(hosted, forge):
    moved, other = hosted.create_issue("Moved"), hosted.create_issue("Other")
    answer = hosted.answer

    def redirecting(request):
        place, _, last = request.path.rpartition("/")
        redirect = Reply(301, b"", {"Location": f"{place}/{other}"})
        return redirect if last == str(moved) else answer(request)

    hosted.answer = redirecting
    assert await forge.issue(moved) is None
    await forge.close_issue(moved)
    assert hosted.is_open(other)


@pytest.mark.parametrize("server", ["github", "gitlab"], indirect=True)
async def test_reply_of_another_who_may_write_is_quoted_under_their_name(hosted, forge):
    hosted.commit("one", {"a.txt": "a\n"})
    number = hosted.open_pull("one")
    hosted.request_changes(number, None, [("a.txt", 1, "Rename it.")])
    hosted.remark(number, "a.txt", 1, "To b.", by=OWNER)
    hosted.remark(number, "a.txt", 2, "Another matter.", by=OWNER)
    [change_request] = await forge.change_requests(number)
    assert change_request.text == "a.txt:1: Rename it.\n\na.txt:1 (owner): To b."
    if hosted.kind == "gitlab":
        hosted.resolve(number, "a.txt", 1)
        assert [(it.id, it.text) for it in await forge.change_requests(number)] == [
            (change_request.id, "")
        ]


@only("gitlab")
async def test_gitlab_is_given_no_quick_action_and_no_draft(hosted, forge):
    hosted.commit("one", {"a.txt": "a\n"})
    text = " /close\n\n/merge\n\r/approve\n\x1b[0m/draft"
    pull = await forge.open_pull(branch="one", base="main", title="Draft: a letter", body=text)
    for title in ("[Draft] a letter", " (draft) a letter", "DRAFT: a letter"):
        await forge.edit_pull(pull.number, base="main", title=title, body=f"{text}\n{title}")
        assert hosted.pull(pull.number).title == f"\u2060{title.strip()}"
    await forge.comment("pull", pull.number, text, once="once")
    assert hosted.obeyed == []
    assert pull.body == "/close\n\n/merge\n/approve\n/draft"


@only("gitlab")
async def test_gitlab_status_conflict_can_be_retried(hosted, forge):
    await forge.verify()
    hosted.fail(lambda request: Reply(409, {"message": "Another update is in progress."}))
    with pytest.raises(ForgeUnavailableError):
        await forge.set_status("0" * 40, "tests", "success", "")


@only("gitlab")
async def test_gitlab_token_that_may_push_needs_the_api_too(hosted, client):
    with pytest.raises(TokenError, match="scope api"):
        await client(hosted, hosted.new_token(lacks=["api"])).verify()


@only("gitlab")
async def test_gitlab_member_who_awaits_approval_may_not_write(hosted, forge):
    hosted.awaiting.add(COLLABORATOR)
    assert not await forge.may_write(COLLABORATOR)


@only("gitlab")
async def test_tags_of_a_private_repository_are_read_with_the_token(hosted, tmp_path, monkeypatch):
    monkeypatch.setenv("WAKEFUL_FORGE_TOKEN", hosted.token)
    commit = hosted.commit("one", {"new.txt": "new"})
    hosted.git("push", "--quiet", hosted.url, f"{commit}:refs/tags/v2.1")
    mirror = Mirror(tmp_path / "project/mirror.git", hosted.address.remote, hosted.address)
    await mirror.fetch()
    assert mirror.packed_tags() == f"{commit} refs/tags/v2.1\n".encode()


@only("gitlab")
async def test_gitlab_pipeline_on_a_trial_merge_counts_for_the_commit_that_it_merged(hosted, forge):
    commit = hosted.commit("one", {"a.txt": "a\n"})
    number = hosted.open_pull("one")
    parents = ["-p", "origin/main", "-p", commit]
    trial = hosted.git("commit-tree", "-m", "Trial", *parents, f"{commit}^{{tree}}")
    ref = f"refs/merge-requests/{number}/merge"
    hosted.git("push", "--quiet", hosted.url, f"{trial}:{ref}")
    hosted.run_ci(trial, {"test": "failure"}, trigger=ref)
    assert [check.state for check in await forge.checks(commit)] == ["failure"]
    assert await forge.checks(hosted.commit("one", {"a.txt": "Fixed.\n"})) == []


@only("gitea")
async def test_gitea_finds_who_may_write_in_an_organization(server, client, tmp_path):
    name = server.unique("organization")
    server.call(OWNER, "POST", "/orgs", username=name)
    hosted = server.host(tmp_path / "owner", name)
    member = hosted.add_user(None)
    forge = client(hosted)

    def add_team(permission, *logins):
        units = dict.fromkeys(["repo.code", "repo.issues", "repo.pulls"], permission)
        team = {"name": permission, "units_map": units, "includes_all_repositories": True}
        id = server.call(OWNER, "POST", f"/orgs/{name}/teams", **team)["id"]
        for login in logins:
            server.call(OWNER, "PUT", f"/teams/{id}/members/{login}")

    async def writers():
        return [it for it in (OWNER, COLLABORATOR, member, OUTSIDER) if await forge.may_write(it)]

    add_team("write", member, BOT)
    assert await writers() == [OWNER, COLLABORATOR, member]
    add_team("read", OUTSIDER)
    with pytest.raises(TokenError, match="read:organization"):
        await forge.may_write(OUTSIDER)
    hosted.grant(BOT, "admin")
    with pytest.raises(TokenError, match="read:organization"):
        await forge.may_write(member)
    forge = client(hosted, hosted.new_token(scopes=["write:repository", "read:organization"]))
    assert await writers() == [OWNER, COLLABORATOR, member]


@only("gitea")
async def test_gitea_token_needs_the_scope_for_issues(hosted, client):
    with pytest.raises(TokenError, match="write:issue"):
        await client(hosted, hosted.new_token(scopes=["write:repository"])).verify()


@only("gitea")
@pytest.mark.extended
async def test_gitea_finds_a_branch_below_the_first_page(hosted, forge, client):
    hosted.commit("a", {"a.txt": "a\n"})
    hosted.git("push", "--quiet", hosted.url, "HEAD:refs/heads/b", "HEAD:refs/heads/c")
    a = hosted.open_pull("a")
    assert [pull.state for pull in await forge.pulls("a")] == ["open"]
    hosted.close_pull(a)
    b, _ = hosted.open_pull("b"), hosted.open_pull("c")
    for each in (forge, client(hosted)):
        assert [pull.number for pull in await each.pulls("b")] == [b]
        assert [(pull.number, pull.state) for pull in await each.pulls("a")] == [(a, "closed")]


@only("gitea")
async def test_gitea_gives_the_log_of_a_job_only_to_the_owner(hosted, forge, client):
    token = hosted.new_token(OWNER)
    commit = hosted.fail_in_actions(["Starting.", f"FAILED with {token}"])
    [check] = await forge.checks(commit)
    assert check.state == "failure" and check.url.startswith(hosted.address.root)
    assert await forge.log(check) == ""
    assert await client(hosted, token).log(check) == "Starting.\nFAILED with ***"


@only("github")
async def test_pull_request_in_a_stack_of_githubs_own_says_how_to_free_it(hosted, forge):
    for branch in ("one", "two"):
        hosted.commit(branch, {f"{branch}.txt": branch})
    number = hosted.open_pull("two", base="one")
    hosted.requests[number].in_stack = True
    await forge.edit_pull(number, base="one", title="Only the title", body="")
    with pytest.raises(ForgeError, match=r"should now go into main.*Unstack"):
        await forge.edit_pull(number, base="main", title="Only the title", body="")


@only("github")
@pytest.mark.parametrize("rule", ["insteadOf", "pushInsteadOf"])
async def test_users_rule_for_the_whole_host_diverts_no_push(hosted, tmp_path, monkeypatch, rule):
    config = tmp_path / "gitconfig"
    config.write_text(f'[url "{tmp_path}/nowhere/"]\n{rule} = {hosted.address.root}/\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("WAKEFUL_FORGE_TOKEN", hosted.token)
    mirror = Mirror(tmp_path / "project/mirror.git", hosted.address.remote, hosted.address)
    commit = (await mirror.fetch())["main"]
    await mirror.push("wakeful/one", commit, None)
    assert hosted.branches()["wakeful/one"] == commit
