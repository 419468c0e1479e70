"""The launcher, with the real servers and services."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil
import pytest

from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher import attach, database, down, log, pin
from wakeful_cli.launcher.child_process import wait_for
from wakeful_cli.launcher.home import Home

BUS = {"postgres", "nats", "api", "drain"}

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def launcher_home(tmp_path_factory):
    """One home for most tests, with a path too long for a socket."""
    return tmp_path_factory.mktemp("launcher") / ("a home with a long name " * 5).strip()


@pytest.fixture(autouse=True)
def home(launcher_home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("WAKEFUL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("WAKEFUL_HOME", str(launcher_home))
    yield Home(launcher_home)
    monkeypatch.setenv("WAKEFUL_HOME", str(launcher_home))
    down()


def until(condition):
    assert wait_for(condition, 60)


def running(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def stack_processes(home):
    """Return the supervisor and its children, which are the components and the watchdog."""
    supervisor = psutil.Process(home.child("supervisor").pid)
    return [supervisor, *supervisor.children()]


def answers(stack):
    headers = {"Authorization": f"Bearer {stack.token}"}
    with suppress(httpx.TransportError):
        return httpx.get(
            f"{stack.api_url}/v1/projects", headers=headers, trust_env=False
        ).is_success
    return False


def variables(stack, name):
    return psutil.Process(stack.pids[name]).environ()


@contextmanager
def client_process():
    """Run another client, which ignores Ctrl-C and stays attached until its stdin ends."""
    program = """if True:
        import signal, sys
        from wakeful_cli.launcher import attach
        signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
        with attach("api"):
            print("attached", flush=True)
            sys.stdin.read()
    """
    with subprocess.Popen(
        [sys.executable, "-c", program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as client:
        assert client.stdout.readline() == b"attached\n"
        yield client


def test_commands_racing_for_a_new_home_share_one_stack_that_ends_with_the_last(
    home, tmp_path, monkeypatch
):
    shutil.rmtree(home.path, ignore_errors=True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "asyncpg.py").write_text("raise SystemExit('imported from the current folder')")
    with ExitStack() as held, ThreadPoolExecutor() as threads:
        stacks = list(threads.map(lambda _: held.enter_context(attach("api")), range(4)))
        assert set(stacks[0].pids) == {"postgres", "api"}
        assert all(stack.pids == stacks[0].pids and answers(stack) for stack in stacks)
        assert stat.S_IMODE((home.path / "token").stat().st_mode) == 0o600
        processes = stack_processes(home)
    assert running(processes) == []
    assert not stacks[0].alive()
    assert not down()


@pytest.mark.extended
def test_stack_of_another_version_starts_nothing_for_us_but_can_be_backed_up(home, monkeypatch):
    with attach("api") as earlier:
        monkeypatch.setattr("wakeful_cli.launcher.client.installed_version", lambda: "later")
        with pytest.raises(WakefulError, match=r"Another version .* Run `wakeful down`"):
            pin()
        assert set(earlier.pids) == {"postgres", "api"}
        with database.open_for_backup() as url:
            assert url.startswith(earlier.database_url)
    assert not home.anything_runs()


def test_what_ran_for_one_client_stops_when_it_leaves(monkeypatch):
    with attach("api") as stays:
        monkeypatch.setenv("WAKEFUL_LEASE_SECONDS", "7")
        with attach("bus") as leaves:
            assert set(leaves.pids) == BUS
            assert not leaves.shared
            monkeypatch.setitem(os.environb, b"CODER_KEY", b"not UTF-8: \xff")
            leaves.start_worker("engine", "shop")
            engine = variables(leaves, "engine")
            assert engine["WAKEFUL_ONLY_PROJECT"] == "shop"
            assert engine["WAKEFUL_LEASE_SECONDS"] == "7"
            assert engine["CODER_KEY"] == os.environ["CODER_KEY"]
            own = [psutil.Process(leaves.pids[name]) for name in ("engine", "drain", "nats")]
        assert running(own) == []
        assert set(stays.pids) == {"postgres", "api"}
        assert answers(stays)


def test_project_gets_its_own_worker_only_once_the_shared_ones_have_gone():
    with attach("bus") as run:
        with attach("workers") as up:
            assert run.shared
            assert not up.shared
            run.start_worker("gates", "shop")
            assert run.pids == up.pids
            assert not variables(run, "gates")["WAKEFUL_ONLY_PROJECT"]
        assert not run.shared
        until(lambda: set(run.pids) == BUS | {"gates"})
        assert variables(run, "gates")["WAKEFUL_ONLY_PROJECT"] == "shop"


def test_the_latest_forge_token_reaches_running_workers_and_nothing_else(home, monkeypatch):
    def count_variable_changes(name):
        return (home.logs / f"{name}.log").read_text().count('"names": "WAKEFUL_FORGE_TOKEN"')

    monkeypatch.setenv("WAKEFUL_FORGE_TOKEN", "the-first-forge-token")
    with attach("workers") as up:
        workers = {name: psutil.Process(up.pids[name]) for name in ("engine", "gates")}
        holders = [p for p in stack_processes(home) if "WAKEFUL_FORGE_TOKEN" in p.environ()]
        assert set(holders) == set(workers.values())

        for token in ("the-second-forge-token", ""):
            monkeypatch.setenv("WAKEFUL_FORGE_TOKEN", token)
            with attach("bus") as merge:
                merge.start_worker("gates", "shop", "requests")
        until(lambda: count_variable_changes("engine") == count_variable_changes("gates") == 1)
        assert running(workers.values()) == list(workers.values())

        workers["gates"].kill()
        until(lambda: up.pids.get("gates") not in (None, workers["gates"].pid))
        assert variables(up, "gates")["WAKEFUL_FORGE_TOKEN"] == "the-second-forge-token"
        headers = {"Authorization": f"Bearer {up.token}"}
        scraped = httpx.get(up.metrics_urls["engine"], headers=headers, trust_env=False)
        assert 'service="engine"' in scraped.text
    files = [*home.logs.iterdir(), *home.run.iterdir()]
    assert not [file for file in files if file.is_file() and b"forge-token" in file.read_bytes()]


def test_pinned_stack_restarts_whatever_dies_and_stops_in_order_on_down(home):
    program = "from wakeful_cli.launcher import pin; print(pin().api_url)"
    # This returns only if the stack keeps neither of the caller's pipes open.
    first = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    stack = pin()
    assert stack.api_url == first.stdout.decode().strip()
    before = stack.pids
    assert set(before) == BUS | {"engine", "gates"}

    for pid in before.values():
        os.kill(pid, signal.SIGKILL)
    until(lambda: len(stack.pids.items() - before.items()) == len(before) and answers(stack))
    with attach("workers") as other:
        assert other.shared
        assert (other.database_url, other.nats_url) == (stack.database_url, stack.nats_url)
        processes = stack_processes(home)
        assert down()
        assert running(processes) == []
        assert not other.alive()
    lines = (home.logs / "supervisor.log").read_text().splitlines()
    stopped = [line.split()[2] for line in lines if line.endswith("has stopped.")][-7:-1]
    assert [set(stopped[n : n + 2]) for n in (0, 2, 4)] == [
        {"engine", "gates"},
        {"api", "drain"},
        {"nats", "postgres"},
    ]


def test_stack_outlives_ctrl_c_in_its_clients_terminal_but_not_the_client(home):
    with client_process() as client:
        processes = stack_processes(home)
        assert client.pid not in {os.getsid(process.pid) for process in processes}
        os.killpg(client.pid, signal.SIGINT)
        assert client.stdout.readline() == b"interrupted\n"
        assert running(processes) == processes
        client.kill()
    until(lambda: not running(processes))


def test_nothing_outlives_a_killed_supervisor(home):
    with attach("bus") as stack:
        processes = stack_processes(home)
        processes[0].kill()
        until(lambda: not running(processes))
        assert not stack.alive()


@pytest.mark.parametrize("recovery", ["attach", "down"])
@pytest.mark.extended
def test_leftovers_of_a_supervisor_killed_with_its_watchdog_are_stopped(home, recovery):
    with client_process():
        token, processes = home.token(), stack_processes(home)
        processes[0].suspend()
        home.child("watchdog").kill()
        home.child("supervisor").kill()
        assert home.postgres.pid
        if recovery == "down":
            assert down()
        else:
            with attach("api") as stack:
                assert stack.token == token
                assert answers(stack)
        assert running(processes) == []


def test_attaching_during_a_shutdown_waits_and_starts_a_new_stack(home):
    with client_process() as client:
        processes = stack_processes(home)
        client.kill()
        until(lambda: not (channel := home.connect()) or channel.close())
    with attach("api") as stack:
        assert running(processes[1:]) == []
        assert answers(stack)


def test_service_that_cannot_start_is_reported_with_its_log(home, tmp_path, monkeypatch):
    (tmp_path / "wakeful_api.py").write_text("raise SystemExit('a broken \\x1b[2Jinstallation')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(WakefulError, match=r"(?s)api exited .*api\.log.*a broken installation"):
        pin()
    assert not home.anything_runs()


@pytest.mark.extended
def test_servers_named_by_variables_replace_the_private_ones(home, tmp_path, monkeypatch):
    home.postgres.start()
    home.nats.start()
    monkeypatch.setenv("WAKEFUL_HOME", str(tmp_path))
    monkeypatch.setenv("WAKEFUL_DATABASE_URL", home.postgres.url)
    monkeypatch.setenv("WAKEFUL_NATS_URL", home.nats.url)
    with attach("bus") as stack:
        assert set(stack.pids) == {"api", "drain"}
        assert answers(stack)
        monkeypatch.setenv("WAKEFUL_DATABASE_URL", home.postgres.url + "_2")
        with pytest.raises(WakefulError, match="a different server"), attach("api"):
            pass
    assert not (tmp_path / "postgres").exists()
    with pytest.raises(WakefulError, match=r"WAKEFUL_DATABASE_URL.*not exist"), attach("api"):
        pass
    monkeypatch.setenv("WAKEFUL_DATABASE_URL", home.postgres.url)
    monkeypatch.setenv("WAKEFUL_NATS_URL", home.nats.url.replace("wakeful:", "stranger:"))
    with pytest.raises(WakefulError, match=r"WAKEFUL_NATS_URL.*its login"), attach("bus"):
        pass


def test_supervisor_bounds_the_logs_and_ends_with_its_home(home):
    with attach("api") as stack:
        with (home.logs / "api.log").open("ab") as file:
            file.write(b"x" * (log.MAX_BYTES + 1))
        until((home.logs / "api.log.1").exists)
        processes = stack_processes(home)
        shutil.rmtree(home.path, ignore_errors=True)
        until(lambda: not running(processes))
        assert not stack.alive()
