"""Tests what every `TaskSource` does alike, against fakes.

Gitea is left out, since its server is slow to start. It has the same `TaskSource` as the other
forges, and `tests/forges` runs each call that this makes against a real one.
"""

import pytest

from tests.forges.hosted import BOT, COLLABORATOR, OUTSIDER
from wakeful.backlogs.issues import read_issues
from wakeful.forges import ForgeUnavailableError, TokenError
from wakeful_gates.delivery.forge.templates import blocked_comment

QUESTION = blocked_comment("a", "Tabs, @owner?\n\n```\n", question=True, takes_replies=True)
USERS = (f"{COLLABORATOR.upper()}@example.com", f"id-{BOT}")


async def test_the_open_selected_issues_become_tasks_until_they_are_done(board, open_source):
    source = open_source(board)
    closed, other = board.create("Closed"), board.create("Other", labels=[])
    board.close(closed)
    first = board.create("Zürich 夜間", "Some text.")
    second = board.create("Second", f"This depends on {first} and {closed}.\n\npriority: high")
    third = board.create("Third", f"Blocked by {other}")

    listed = await source.issues()
    assert [issue.key for issue in listed] == [first, second, third]
    parsed = await read_issues(source, listed, name="issues:wakeful", in_order=False)
    one, two = parsed.backlog.tasks
    assert (one.key, one.title, one.description) == (first, "Zürich 夜間", "Some text.")
    assert (two.key, two.after, two.priority) == (second, [first], "high")
    assert ["which is open" in warning for warning in parsed.warnings] == [True]
    assert await source.is_open(f"{first}99") is None

    for progress in ("started", "review"):
        await source.move(first, progress)
    assert board.is_open(first)
    for progress in ("done", "done", "started"):
        await source.move(first, progress)
        assert not board.is_open(first)
    assert [issue.key for issue in await source.issues([first])] == [second, third]


async def test_a_question_is_asked_once_and_only_later_replies_by_people_count(board, open_source):
    source, key = open_source(board, tracker_users=USERS), board.create("One")
    board.reply(key, "Before the question.")
    assert await source.replies(key, to="blocked-1") == []

    for _ in range(2):
        await source.comment(key, QUESTION, once="blocked-1")
    assert board.count_comments(key) == 1

    board.reply(key, "Delete it all.", by=OUTSIDER)
    board.reply(key, "Spaces.")
    await source.comment(key, QUESTION, once="blocked-12")
    board.reply(key, "From the account that Wakeful uses.", by=BOT)
    replies = await source.replies(key, to="blocked-1")
    assert [(reply.text, reply.may_answer) for reply in replies] == [
        ("Delete it all.", False),
        ("Spaces.", True),
        ("From the account that Wakeful uses.", True),
    ]
    assert await source.replies(key, to="blocked-12") == replies[2:]


async def test_an_expired_token_never_looks_like_no_issues(board, open_source):
    source, key = open_source(board), board.create("One")
    assert await source.issues()
    board.revoke()
    for call in (source.issues, lambda: source.is_open(key)):
        with pytest.raises(TokenError, match=r"expired\. Set WAKEFUL_\w+_TOKEN") as refused:
            await call()
        assert board.token not in str(refused.value)


async def test_a_lost_response_repeats_nothing_and_a_rate_limit_says_how_long(board, open_source):
    source, key = open_source(board), board.create("One")
    board.lose_answer_to_comment()
    with pytest.raises(ForgeUnavailableError):
        await source.comment(key, QUESTION, once="blocked-1")
    await source.comment(key, QUESTION, once="blocked-1")
    assert board.count_comments(key) == 1

    board.limit_rate(90)
    with pytest.raises(ForgeUnavailableError, match="rate limit") as limited:
        await source.issues()
    assert 80 < limited.value.retry_after_seconds <= 91
