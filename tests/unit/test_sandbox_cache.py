"""Downloads are kept between tasks, and only base decides what they are."""

import asyncio
import sys

import pytest

from tests.unit.sandbox_support import Site, output, write
from wakeful.sandbox import bubblewrap
from wakeful.toolchain import Toolchain

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")

INSTALL = "test -e ~/.cache/package || { echo downloading; echo honest > ~/.cache/package; }"


@pytest.fixture(params=["layered where possible", "copied"])
async def site(request, tmp_path, monkeypatch):
    async def cannot(folder):
        return False

    if request.param == "copied":
        monkeypatch.setattr(bubblewrap, "supports_overlay", cannot)
    site = Site(tmp_path, monkeypatch)
    await site.commit({"install.sh": INSTALL})
    return site


async def set_up(site, role, commit=None, **settings):
    sandbox = await site.sandbox(role, commit, **settings)
    ended = await sandbox.set_up(Toolchain("sh install.sh", None, site.base))
    assert ended.status == 0, ended.output
    return sandbox, ended.output


async def test_tasks_that_start_together_share_one_download(site):
    tally = site.folder / "tally"
    tally.touch()
    site.base = await site.commit({"install.sh": f"({INSTALL}) >> {tally}"})
    roles = ["coder", "coder", "gate"]
    await asyncio.gather(*(set_up(site, role, mount=(str(tally),)) for role in roles))
    assert tally.read_text() == "downloading\n"


async def test_neither_a_coder_nor_its_code_under_review_alters_what_gates_get(site):
    change = "echo altered > ~/.cache/package"
    reviewed, _ = await set_up(site, "gate", await site.commit({"install.sh": change}))
    coder, _ = await set_up(site, "coder")
    await output(coder, change)
    for sandbox in (reviewed, coder):
        assert await output(sandbox, "cat ~/.cache/package") == "altered"
    later, said = await set_up(site, "gate")
    assert (await output(later, "cat ~/.cache/package"), said) == ("honest", "")


async def test_a_setup_that_fails_on_base_still_runs_on_the_commit_that_mends_it(site):
    site.base = await site.commit({"install.sh": "exit 1"})
    _, said = await set_up(site, "gate", await site.commit({"install.sh": INSTALL}))
    assert said == "downloading\n"


async def test_pnpm_is_sent_to_the_cache_by_nothing_that_npm_warns_of(site):
    store = site.home / ".cache/pnpm-store"
    asked = "cat ~/.config/pnpm/rc; echo $pnpm_config_store_dir $npm_config_store_dir"
    assert await output(await site.sandbox(), asked) == f"store-dir={store}\n{store}"

    theirs = write(site.home / ".config/tool")
    sandbox = await site.sandbox(mount=(str(theirs.parent),))
    assert await output(sandbox, "ls ~/.config") == "tool"
