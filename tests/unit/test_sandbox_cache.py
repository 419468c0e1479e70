"""Downloads are kept between tasks, and only base decides what they are."""

import asyncio

import pytest

from tests.unit.sandbox_support import FakeHost, output, write
from wakeful.sandbox.backends import bubblewrap
from wakeful.toolchain import Toolchain

INSTALL = "test -e ~/.cache/package || { echo downloading; echo honest > ~/.cache/package; }"


@pytest.fixture(params=["layered where possible", "copied"])
def host(request, backend, tmp_path, monkeypatch):
    async def cannot(folder):
        return False

    if request.param == "copied":
        monkeypatch.setattr(bubblewrap, "supports_overlay", cannot)
    host = FakeHost(tmp_path, monkeypatch)
    host.commit({"install.sh": INSTALL})
    return host


async def set_up(host, role, commit=None, **settings):
    sandbox = await host.sandbox(role, commit, **settings)
    result = await sandbox.set_up(Toolchain("sh install.sh", None, host.base))
    assert result.status == 0, result.output
    return sandbox, result.output


async def test_tasks_that_start_together_share_one_download(host):
    tally = host.folder / "tally"
    tally.touch()
    host.base = host.commit({"install.sh": f"({INSTALL}) >> {tally}"})
    roles = ["coder", "coder", "gate"]
    await asyncio.gather(*(set_up(host, role, mount=(str(tally),)) for role in roles))
    assert tally.read_text() == "downloading\n"


async def test_neither_a_coder_nor_its_code_under_review_alters_what_gates_get(host):
    change = "echo altered > ~/.cache/package"
    reviewed, _ = await set_up(host, "gate", host.commit({"install.sh": change}))
    coder, _ = await set_up(host, "coder")
    await output(coder, change)
    for sandbox in (reviewed, coder):
        assert await output(sandbox, "cat ~/.cache/package") == "altered"
    later, printed = await set_up(host, "gate")
    assert (await output(later, "cat ~/.cache/package"), printed) == ("honest", "")


async def test_a_setup_that_fails_on_base_still_runs_on_the_commit_that_fixes_it(host):
    host.base = host.commit({"install.sh": "exit 1"})
    _, printed = await set_up(host, "gate", host.commit({"install.sh": INSTALL}))
    assert printed == "downloading\n"


async def test_pnpm_uses_the_cache_without_a_variable_that_npm_warns_about(host):
    asked = 'cat ~/.config/pnpm/rc; touch "$pnpm_config_store_dir"; ls ~/.cache/'
    printed = await output(await host.sandbox(), f"{asked}; echo $npm_config_store_dir")
    assert printed == "store-dir=~/.cache/pnpm-store\npnpm-store"

    theirs = write(host.home / ".config/tool")
    sandbox = await host.sandbox(mount=(str(theirs.parent),))
    assert await output(sandbox, "ls ~/.config/") == "tool"
