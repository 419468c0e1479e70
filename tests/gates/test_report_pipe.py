"""pytest's report arrives through a named pipe, for which macOS's event loop gives no event."""

import asyncio
import os
import stat

from tests.unit.sandbox_support import FakeHost
from wakeful.settings import Settings
from wakeful_gates.checks.run_with_reports import RunPlan, run_with_reports

WRITER = """
import os, shlex, sys
pipe = shlex.split(os.environ["PYTEST_ADDOPTS"])[0].removeprefix("--junitxml=")
cases = "".join(f'<testcase classname="{sys.argv[1]}" name="test_{n}"/>' for n in range(4000))
with open(pipe, "w") as report:
    report.write(f'<?xml version="1.0"?><testsuites><testsuite>{cases}</testsuite></testsuites>')
"""
"""Writes about 180 kB. A pipe holds 64 KiB on Linux, and 8 KiB on macOS."""


async def test_large_reports_are_read_without_an_event_for_the_pipe(tmp_path, monkeypatch):
    def add_reader_unless_named_pipe(descriptor, *arguments):
        info = os.fstat(descriptor)
        if not (stat.S_ISFIFO(info.st_mode) and info.st_dev == tmp_path.stat().st_dev):
            add_reader(descriptor, *arguments)

    loop, host = asyncio.get_running_loop(), FakeHost(tmp_path, monkeypatch)
    add_reader = loop.add_reader
    monkeypatch.setattr(loop, "add_reader", add_reader_unless_named_pipe)
    host.commit({"writer.py": WRITER})
    sandbox = await host.sandbox("gate", sandbox="off")
    plan = RunPlan("python3 -S writer.py first && python3 -S writer.py second")

    ended, results = await run_with_reports(sandbox, plan, Settings(test_timeout=20), print)

    assert ended.status == 0, ended.output
    assert len(results) == 8000
