"""The private Postgres and NATS, as real processes."""

import shutil
import socket
import stat
import subprocess
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import asyncpg
import nats
import psutil
import pytest

from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher.nats import Nats
from wakeful_cli.launcher.postgres import Postgres

AWKWARD = "a \"long\" name, with 'quotes', {braces}, $signs and é " * 3


@pytest.fixture(scope="module")
def closed_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("closed")
    folder.chmod(0o700)
    return folder


@pytest.fixture
def postgres(closed_folder):
    server = Postgres(closed_folder / AWKWARD)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def bus(tmp_path):
    server = Nats(tmp_path / AWKWARD)
    server.start()
    yield server
    server.stop()


@asynccontextmanager
async def connected(url):
    connection = await asyncpg.connect(url)
    try:
        yield connection
    finally:
        connection.terminate()


def wrong_password(url):
    return url.replace(urlsplit(url).password, "wrong")


@pytest.mark.stack
async def test_postgres_is_durable_utf8_and_for_its_owner_alone(postgres, closed_folder):
    async with connected(postgres.url) as database:
        settings = dict(await database.fetch("SELECT name, setting FROM pg_settings"))
    assert (settings["server_encoding"], settings["fsync"]) == ("UTF8", "on")
    assert settings["listen_addresses"] == "127.0.0.1"
    assert int(settings["max_connections"]) >= 300
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(wrong_password(postgres.url))
    assert psutil.Process(postgres.pid).uids().effective != 0
    for path in [closed_folder, postgres.folder, *postgres.folder.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) in (0o600, 0o700), path


@pytest.mark.stack
async def test_killed_postgres_returns_at_the_same_address_with_its_data(postgres):
    url = postgres.url
    async with connected(url) as database:
        await database.execute("CREATE TABLE kept AS SELECT 'żółw' AS word")
        postgres.kill()
        assert postgres.pid is None
        successor = Postgres(postgres.folder)
        successor.start()
    assert successor.url == url
    async with connected(url) as database:
        assert await database.fetchval("SELECT word FROM kept") == "żółw"


@pytest.mark.stack
def test_pid_reused_after_a_reboot_is_neither_signalled_nor_in_the_way(postgres):
    old_pid, owner = postgres.pid, postgres.data.stat().st_uid
    postgres.kill()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=owner) as bystander:
        for file in (postgres.folder / "pid", postgres.data / "postmaster.pid"):
            file.write_text(file.read_text().replace(str(old_pid), str(bystander.pid), 1))
        postgres.start()
        assert postgres.pid not in (None, bystander.pid)
        assert bystander.poll() is None


def test_data_of_another_major_version_is_refused_and_left_alone(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/PG_VERSION").write_text("7\n")
    with pytest.raises(WakefulError, match=r"made by Postgres 7.*Install postgresql-7"):
        Postgres(tmp_path).start()
    assert [file.name for file in (tmp_path / "data").iterdir()] == ["PG_VERSION"]


@pytest.mark.stack
def test_interrupted_initdb_is_done_again(tmp_path):
    (tmp_path / "draft/data").mkdir(parents=True)
    (tmp_path / "draft/data/PG_VERSION").write_text("7\n")
    server = Postgres(tmp_path)
    server.start()
    server.stop()
    assert (server.data / "global/pg_control").exists()
    assert not (tmp_path / "draft").exists()


@pytest.mark.stack
def test_failure_to_start_quotes_the_log(postgres):
    postgres.stop()
    settings = postgres.data / "postgresql.auto.conf"
    settings.write_text("no_such_setting = 1\n")
    try:
        with pytest.raises(WakefulError, match=r"(?s)status 1.*postgres\.log.*no_such_setting"):
            postgres.start()
    finally:
        settings.write_text("")


@pytest.mark.stack
async def test_killed_nats_returns_at_the_same_address_with_its_streams(bus):
    url = bus.url
    async with await nats.connect(url) as client:
        await client.jetstream().add_stream(name="kept", subjects=["kept"])
    bus.kill()
    bus.start()
    async with await nats.connect(url) as client:
        assert await client.jetstream().find_stream_name_by_subject("kept") == "kept"
    assert any(bus.store.rglob("kept"))


@pytest.mark.stack
async def test_nats_refuses_a_wrong_password(bus):
    client = nats.NATS()
    with pytest.raises(nats.errors.Error, match="Authorization"):
        await client.connect(wrong_password(bus.url), allow_reconnect=False)
    await client.close()


@pytest.mark.stack
async def test_server_moves_when_its_port_has_been_taken(bus):
    bus.stop()
    with socket.create_server(("127.0.0.1", urlsplit(bus.url).port)):
        successor = Nats(bus.folder)
        successor.start()
    assert successor.url != bus.url
    async with await nats.connect(successor.url) as client:
        assert client.is_connected


@pytest.mark.stack
def test_copy_of_a_folder_leaves_the_original_server_running(bus, tmp_path):
    copy = Nats(shutil.copytree(bus.folder, tmp_path / "copy"))
    copy.start()
    copy.stop()
    assert bus.pid
