"""Tests pagination, rate limits, outages and lost responses, which only a fake forge can stage."""

import asyncio
import logging
import threading
from email.utils import formatdate

import pytest

from tests.forges.loopback import LoopbackServer, Reply, html, now
from wakeful.forges import (
    ForgeError,
    ForgeUnavailableError,
    TokenError,
    connect,
    detect,
    http_client,
)
from wakeful.forges.etag_cache import CachedResponse, EtagCache
from wakeful.settings.forge_address import ForgeAddress
from wakeful_cli.launcher.port import Port


@pytest.fixture(params=["github", "gitlab"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def loopback():
    started = []
    yield lambda answer: started.append(LoopbackServer(answer)) or started[-1]
    for server in started:
        server.stop()


async def test_unchanged_pages_are_not_sent_again_and_changed_ones_are_seen(server, hosted, forge):
    async def listed():
        server.requests.clear()
        found = [issue.number for issue in await forge.issues("a")]
        return found, [each.status for each in server.requests if each.path.endswith("/issues")]

    made = [hosted.create_issue("One", labels=["a"]) for _ in range(200)]
    assert await listed() == (made, [200, 200])
    # The last page was full, so its ETag is unchanged although another page now follows it.
    made.append(hosted.create_issue("One more", labels=["a"]))
    assert await listed() == (made, [304, 200, 200])
    assert await listed() == (made, [304, 304, 304])
    hosted.close_issue(made.pop(150))
    assert await listed() == (made, [304, 200])


def test_etag_cache_evicts_the_least_recently_used():
    cache = EtagCache(capacity=25)
    for url in "abac":
        cache.put(url, CachedResponse("x" * 10))
    assert [url for url in "abc" if cache.get(url)] == ["a", "c"]
    cache.put("d", CachedResponse("x" * 100))
    assert cache.get("d") is None


async def test_rate_limit_reset_is_read_by_the_forges_clock(hosted, forge):
    number = hosted.create_issue("One")
    hosted.limit_rate(900)
    with pytest.raises(ForgeUnavailableError, match="rate limit") as raised:
        await forge.issue(number)
    assert raised.value.retry_after_seconds == pytest.approx(900, abs=30)
    hosted.recover()
    assert await forge.issue(number)


async def test_every_form_of_retry_header_is_understood(hosted, forge):
    moment = now()
    hour_left = {"x-ratelimit-remaining": 4000, "x-ratelimit-reset": moment + 3600}
    secondary = {"message": "You have exceeded a secondary rate limit."}
    for status, body, headers, seconds in [
        (403, secondary, hour_left | {"Retry-After": 7}, 7),
        (403, secondary, hour_left, 60),
        (429, b"", {"Retry-After": formatdate(moment + 90, usegmt=True)}, 90),
        (429, b"", {"RateLimit-Reset": 45}, 45),
        (429, b"", {"RateLimit-Reset": moment - 5}, 1),
        (429, b"", {"Retry-After": "nan", "RateLimit-Reset": "soon"}, 60),
        (429, b"", {"Retry-After": 10**12}, 24 * 3600),
        (503, b"", {"Retry-After": 30}, 30),
        (500, {"message": "Broken"}, hour_left, None),
    ]:
        reply = Reply(status, body, headers | {"Date": formatdate(moment, usegmt=True)})
        hosted.fail(lambda request, reply=reply: reply)
        with pytest.raises(ForgeUnavailableError) as raised:
            await forge.issue(1)
        assert raised.value.retry_after_seconds == seconds, headers


async def test_outage_in_any_form_is_never_taken_for_an_answer(hosted, forge):
    number = hosted.create_issue("One", labels=["a"])
    await forge.verify()
    login = Reply(302, b"", {"Location": "/login"})
    for reply in [None, *map(html, (200, 403, 404, 502)), Reply(200, {"ok": True}), login]:
        hosted.fail(lambda request, reply=reply: reply)
        for call in (forge.verify(), forge.issues("a"), forge.pull(1), forge.checks("0" * 40)):
            with pytest.raises(ForgeUnavailableError):
                await call
    hosted.recover()
    assert [issue.number for issue in await forge.issues("a")] == [number]


async def test_forge_that_never_answers_is_unavailable(hosted, forge, monkeypatch):
    monkeypatch.setattr(http_client, "DEADLINE_SECONDS", 0.05)
    over = threading.Event()
    hosted.fail(lambda request: over.wait() and None)
    try:
        with pytest.raises(ForgeUnavailableError, match="cannot be reached: TimeoutError"):
            await forge.issue(1)
    finally:
        over.set()


async def test_write_whose_answer_is_lost_is_not_made_twice(hosted, forge):
    commit = hosted.commit("one", {"a.txt": "a\n"})
    for write in (
        lambda: forge.open_pull(branch="one", base="main", title="One", body=""),
        lambda: forge.comment("pull", 1, "Once.", once="once"),
        lambda: forge.set_status(commit, "tests", "pending", ""),
    ):
        hosted.lose_answer()
        with pytest.raises(ForgeUnavailableError):
            await write()
        await write()
    assert (len(hosted.pulls()), len(hosted.comments("pull", 1))) == (1, 1)
    assert hosted.statuses(commit) == {"tests": ("pending", "")}


async def test_pull_request_opened_meanwhile_is_the_one_returned(server, hosted, forge):
    hosted.commit("one", {"a.txt": "a\n"})
    answer = hosted.answer

    def overtaken(request):
        if request.method == "POST":
            hosted.open_pull("one", title="First")
        return answer(request)

    hosted.answer = overtaken
    pull = await forge.open_pull(branch="one", base="main", title="Second", body="")
    assert (pull.title, len(hosted.pulls())) == ("First", 1)

    server.requests.clear()
    await forge.edit_pull(pull.number, base="main", title="First", body="")
    assert {request.method for request in server.requests} == {"GET"}


async def test_token_goes_to_no_other_origin(hosted, forge, loopback):
    other = loopback(lambda request: Reply(200, []))
    made = [hosted.create_issue("One", labels=["a"]) for _ in range(101)]
    answer = hosted.answer

    def misdirected(request):
        reply = answer(request)
        if link := reply.headers.get("Link"):
            reply.headers["Link"] = link.replace(hosted.address.root, other.root)
        return reply

    hosted.answer = misdirected
    assert [issue.number for issue in await forge.issues("a")] == made

    hosted.fail(lambda request: Reply(301, b"", {"Location": other.root + request.path}))
    with pytest.raises(ForgeError, match=f"redirects to {other.root}.*forge_url"):
        await forge.issue(1)
    assert other.requests == []


async def test_pagination_loop_is_an_error(hosted, forge):
    await forge.verify()
    hosted.fail(lambda request: Reply(200, [], {"Link": '</?page=2>; rel="next"'}))
    with pytest.raises(ForgeUnavailableError, match="in a loop"):
        await forge.issues("a")


async def test_token_is_redacted_from_results_errors_and_logs(
    server, hosted, forge, client, caplog
):
    caplog.set_level(logging.DEBUG)
    number = hosted.create_issue("Leak", f"It printed {hosted.token}.")
    assert (await forge.issue(number)).body == "It printed ***."

    hosted.fail(lambda request: Reply(400, {"message": request.headers["Authorization"]}))
    with pytest.raises(ForgeError, match=r"Bearer \*\*\*"):
        await forge.issue(number)
    for token, problem in (
        (f"{hosted.token}\nx", "characters"),
        ("é", "characters"),
        (" ", "not set"),
    ):
        with pytest.raises(TokenError, match=problem) as refused:
            await client(hosted, token).verify()
        assert hosted.token not in str(refused.value)

    hosted.recover()
    await client(hosted, f"{hosted.token}\n").verify()
    urls = [(request.path, request.query) for request in server.requests]
    assert hosted.token not in f"{caplog.text} {forge!r} {urls}"


async def test_known_hosts_are_detected_without_a_request(monkeypatch):
    monkeypatch.delattr(http_client, "new_client")
    hosts = ["github.com", "GitLab.com", "codeberg.org", "gitea.com"]
    kinds = await asyncio.gather(*(detect(f"https://{host}") for host in hosts))
    assert kinds == ["github", "gitlab", "gitea", "gitea"]


async def test_detect_distinguishes_an_unknown_server_from_an_outage(loopback):
    assert await detect(loopback(lambda request: html(200)).root) is None
    with pytest.raises(ForgeError, match="Invalid URL"):
        await detect("http://127.0.0.1:port")
    closed = Port()
    for root in (loopback(lambda request: html(503)).root, f"http://{closed.address}"):
        with pytest.raises(ForgeUnavailableError, match=root.removeprefix("http://")):
            await detect(root)
    forge = connect("gitea", ForgeAddress(f"http://{closed.address}", "a/b"), "a-token-for-tests")
    with pytest.raises(ForgeUnavailableError, match="cannot be reached"):
        await forge.verify()
    await forge.close()
