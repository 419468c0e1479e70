"""With `allow_hosts`, a sandbox reaches only the listed hosts. All of them here are on loopback."""

import asyncio
import socket
import sys
from base64 import b64encode
from contextlib import suppress

import pytest

from tests.unit.sandbox_support import FakeHost, fails, output, write
from wakeful.foundation.errors import InvalidError
from wakeful.sandbox import Grant, Sandbox
from wakeful.sandbox.network import proxy
from wakeful.sandbox.network.index_hosts import find_index_hosts
from wakeful.settings import Settings, parse

LINUX = pytest.mark.skipif(sys.platform != "linux", reason="macOS shares its loopback interface")
CURL = "curl --silent --show-error --fail --max-time 30"


class EchoServer:
    """Answers each request with its own text, and keeps all that it is sent."""

    def __init__(self):
        self.received = b""

    async def handle(self, reader, writer):
        with suppress(OSError, EOFError):
            head = await reader.readuntil(b"\r\n\r\n")
            if head.startswith(b"CONNECT"):
                self.received += head
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                head = await reader.readuntil(b"\r\n\r\n")
            length = head.lower().partition(b"content-length: ")[2].partition(b"\r")[0]
            text = head + await reader.readexactly(int(length or 0))
            self.received += text
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(text), text))
            writer.write_eof()
            rest = await reader.read()
            self.received += rest
        writer.close()


@pytest.fixture
async def echo(monkeypatch):
    """A server to which every name under .test leads. No other name can be looked up."""
    look_up = socket.getaddrinfo

    def look_up_here(name, *rest, **options):
        assert name.endswith(".test") or name in ("localhost", "127.0.0.1"), name
        return look_up("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up_here)
    for name in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name}_proxy".upper(), raising=False)
    echo = EchoServer()
    async with await asyncio.start_server(echo.handle, "127.0.0.1") as server:
        echo.port = server.sockets[0].getsockname()[1]
        yield echo


@pytest.fixture
def host(backend, tmp_path, monkeypatch):
    return FakeHost(tmp_path, monkeypatch)


@pytest.mark.parametrize("how", ["", "--proxytunnel"])
async def test_a_listed_host_is_reached_and_another_is_refused_by_name(host, echo, how):
    sandbox = await host.sandbox(allow_hosts=("shop.test", f"one-port.test:{echo.port + 1}"))
    answer = await output(sandbox, f"{CURL} {how} -d sent http://shop.test:{echo.port}/a?b")
    assert answer.startswith("POST /a?b ")
    assert answer.endswith("sent")
    echo.received = b""
    urls = f"http://one-port.test:{echo.port} https://a.shop.test"
    ended = await sandbox.run(f"{CURL} {how} {urls}", timeout=60)
    assert ended.output.endswith(f"does not list: a.shop.test, one-port.test:{echo.port}.")
    assert sandbox.refused_hosts == {"a.shop.test", f"one-port.test:{echo.port}"}
    assert not echo.received


async def test_a_pattern_allows_other_machines_but_no_name_that_leads_here(host, echo, monkeypatch):
    sandbox = await host.sandbox(allow_hosts=("*.shop.test",))
    fetch = f"{CURL} http://cdn.shop.test:{echo.port}"
    assert await fails(sandbox, fetch)
    monkeypatch.setattr(proxy, "_is_local", lambda address: False)
    await output(sandbox, fetch)
    assert await fails(sandbox, f"{CURL} http://cdn.shop.test.other.test:{echo.port}")


@LINUX
async def test_of_this_machines_ports_only_a_listed_one_is_reached(host, echo):
    direct = f"{CURL} --noproxy '*' http://localhost:{echo.port}"
    closed = await host.sandbox(allow_hosts=("*",))
    assert await fails(closed, f"{direct} || {CURL} --noproxy '' http://127.0.0.1:{echo.port}")
    assert await output(closed, "tail -n +3 /proc/net/dev | cut -d: -f1 | grep -cw lo") == "1"
    assert await output(closed, "tail -n +2 /proc/net/route") == ""
    assert not echo.received
    listed = await host.sandbox(allow_hosts=(f"localhost:{echo.port}",))
    assert (await output(listed, direct)).startswith("GET / ")
    assert await fails(listed, direct, network=False)


async def test_a_coders_provider_is_reached_by_that_coder_alone(host, echo):
    sandbox, url = await host.sandbox(allow_hosts=("none",)), f"http://model.test:{echo.port}/v1"
    await output(sandbox, f"{CURL} {url}", grant=Grant(hosts=(url,)))
    assert await fails(sandbox, f"{CURL} {url}")


async def test_the_indexes_of_base_are_reached_and_those_that_a_task_adds_are_not(host, echo):
    host.commit({"web/.npmrc": f"@shop:registry=http://base.test:{echo.port}/npm/\n"})
    changed = host.commit({".npmrc": f"registry=http://task.test:{echo.port}\n"})
    tree = (await host.sandbox(commit=changed)).tree
    sandbox = Sandbox(
        settings=Settings(allow_hosts=("none",)),
        role="gate",
        mirror=host.mirror,
        tree=tree,
        scratch=tree.with_name("scratch"),
        base=host.base,
    )
    await output(sandbox, f"{CURL} http://base.test:{echo.port}")
    assert await fails(sandbox, f"{CURL} http://task.test:{echo.port}")


async def test_indexes_are_found_as_each_package_manager_writes_them(tmp_path, monkeypatch):
    host = FakeHost(tmp_path, monkeypatch)
    write(
        host.home / ".pip/pip.conf", "extra-index-url =\n  https://me:pw@a.test/x\n  https://b.test"
    )
    base = host.commit(
        {
            "requirements-dev.txt": "--extra-index-url https://c.test/whl\r\n# -i https://no.test",
            "pyproject.toml": 'Homepage = "https://no.test"\n[[tool.uv.index]]\nurl = "https://d.test"',
            "api/pyproject.toml": '[tool.poetry.dependencies.a]\nurl = "https://no.test"\n'
            '[project.urls]\nsource = "https://no.test"',
            "tests/fixtures/.npmrc": "registry=https://no.test",
            ".yarnrc.yml": 'npmRegistryServer: "https://e.test:8443" # https://no.test',
            ".cargo/config.toml": 'index = "sparse+https://f.test/"',
        }
    )
    variables = {"GOPROXY": "https://g.test,direct", "SEARCH_INDEX_URL": "https://no.test"}
    found = await find_index_hosts(host.mirror, base, variables)
    assert sorted(url.removeprefix("https://") for url in found if ".test" in url) == [
        *("b.test", "c.test", "d.test", "e.test:8443", "f.test", "g.test", "me:pw@a.test")
    ]


async def test_the_machines_own_proxy_gets_only_the_request_that_was_checked(
    host, echo, monkeypatch
):
    for scheme in ("http", "https"):
        monkeypatch.setenv(f"{scheme}_proxy", f"http://me:made-up@127.0.0.1:{echo.port}")
    two = b"".join(
        b"GET http://%s.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n" % n for n in (b"shop", b"other")
    )
    script = f"""import os, socket
with socket.create_connection(("127.0.0.1", os.environ["http_proxy"].split(":")[2])) as proxy:
    proxy.sendall({two})
    proxy.makefile().read()"""
    sandbox = await host.sandbox(allow_hosts=("shop.test",))
    await output(sandbox, ["python3", "-c", script])
    await output(sandbox, f"{CURL} --proxytunnel http://shop.test:81/")
    assert echo.received.startswith(b"GET http://shop.test/ HTTP/1.1\r\nHost: shop.test\r\n")
    assert b"CONNECT shop.test:81 " in echo.received
    assert echo.received.count(b64encode(b"me:made-up")) == 2
    assert b"other" not in echo.received
    assert "made-up" not in await output(sandbox, "env")


async def test_more_connections_than_are_served_at_once_wait_their_turn(host, echo, monkeypatch):
    monkeypatch.setattr(proxy, "_MAX_CONNECTIONS", 2)
    sandbox = await host.sandbox(allow_hosts=("shop.test",))
    await output(
        sandbox, f"{CURL} --parallel --parallel-immediate 'http://shop.test:{echo.port}/[1-20]'"
    )
    assert echo.received.count(b"GET /") == 20


async def test_a_client_is_told_that_its_connection_takes_no_second_request(host, echo):
    sandbox = await host.sandbox(allow_hosts=("shop.test",))
    answer = await output(sandbox, f"{CURL} -o /dev/null -D - http://shop.test:{echo.port}")
    assert "Connection: close" in answer


async def test_without_a_sandbox_allow_hosts_refuses_to_run(host, monkeypatch):
    sandbox = await host.sandbox(sandbox="auto", allow_hosts=("none",))
    monkeypatch.setenv("PATH", str(host.folder / "nothing"))
    with pytest.raises(InvalidError, match="allow_hosts needs a sandbox"):
        await output(sandbox, "echo ran")


def test_hosts_are_read_as_people_write_them():
    typed = ["Example.COM.", "*.a.test, b.test:8443", "https://c.test/path", "[::1]:5432"]
    stored = ["example.com", "*.a.test", "b.test:8443", "c.test:443", "[::1]:5432"]
    assert parse({"allow_hosts": typed}) == {"allow_hosts": stored}


@pytest.mark.parametrize(
    "typed", ["localhost", "127.0.0.1", "a.test:0", "a.test/b", "10.0.0.0/8", ","]
)
def test_an_entry_that_would_not_do_what_it_says_is_refused(typed):
    with pytest.raises(InvalidError, match="localhost:5432"):
        parse({"allow_hosts": [typed]})
