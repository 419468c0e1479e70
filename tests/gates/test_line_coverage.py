"""Coverage is measured with real interpreters, which run a small script in place of a suite."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.gates.harness import COLD_PYTEST, GROWN
from wakeful.domain.gate_results import GateResult, storable_copy
from wakeful.domain.model import TaskSpec
from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines, read_diff
from wakeful_gates.checks.line_coverage.exclusions import Exclusions
from wakeful_gates.checks.line_coverage.go import GoMeter
from wakeful_gates.checks.line_coverage.meter import MeterRequest, NotMeasuredError
from wakeful_gates.checks.line_coverage.node import NodeMeter
from wakeful_gates.checks.line_coverage.python import PythonMeter
from wakeful_gates.checks.line_coverage.selection import deserves_warning, select_statements
from wakeful_gates.checks.qa.gate import run_qa
from wakeful_gates.checks.statements import is_product_code, read_code_changes

PYTHON = shlex.quote(sys.executable)
BARE_PYTHON = shlex.quote(str(Path(sys.base_prefix, "bin/python3")))
"""The Python that the virtualenv was made from, which does not see its packages."""
SIGN = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"
SIGN_JS = "// é😀\nexports.sign = (n) => {\n  if (n < 0) return -1;\n  return 1;\n};\n"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def change_of(path, old, new):
    file = ChangedFile(path, old, new, find_extra_lines(new, old or ""))
    return read_code_changes(Diff("base", "commit", [file]))[0]


@pytest.fixture
def measure(tmp_path):
    def measure(kind, command, files, old=""):
        """Run a command, and return the statements of the first file that it did not execute."""
        tree, folder = tmp_path / "a tree", tmp_path / "the records"
        folder.mkdir()
        for path, text in files.items():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).write_text(text)
        path = next(iter(files))
        change = change_of(path, old, files[path])
        meter = kind(MeterRequest(tree, folder, [path], branches=False))
        run = subprocess.run(meter.wrap(command), shell=True, cwd=tree, capture_output=True)
        assert (run.returncode, run.stderr) == (0, b""), run.stdout
        executed = meter.read(change)
        return [s.text for s in select_statements(change, Exclusions()) if executed(s) is False]

    return measure


@pytest.mark.parametrize(
    ("command", "script"),
    [
        (f"{BARE_PYTHON} -W error t.py", "import sign; sign.sign(1)"),
        (f"PYTHONPATH=. {PYTHON} t.py", "import sign; sign.sign(1)"),
        (
            f"{PYTHON} t.py",
            "import os, sys; os.system(sys.executable + ' -c \"import sign; sign.sign(1)\"')",
        ),
        (
            f"{PYTHON} t.py",
            "import os, sign\nif os.fork(): os.wait()\nelse: sign.sign(1); os._exit(0)",
        ),
        (f"{PYTHON} t.py", "import os, sign; sign.sign(1); os.execlp('true', 'true')"),
        (
            f"{PYTHON} t.py",
            "import os, sign\ntry: os.execlp('no-such-program', 'a')\nexcept OSError: sign.sign(1)",
        ),
        (f"mkdir site && cp sign.py t.py site && {PYTHON} site/t.py", "import sign; sign.sign(1)"),
        (
            f"{PYTHON} t.py",
            "import builtins; real = __import__\n"
            "builtins.__import__ = lambda *a: 1 / 0 if a[0] == 'coverage' else real(*a)\n"
            "import sign; sign.sign(1); builtins.__import__ = real",
        ),
    ],
    ids=[
        "lent",
        "own path",
        "subprocess",
        "fork",
        "exec",
        "failed exec",
        "installed copy",
        "watched imports",
    ],
)
@pytest.mark.sampled
def test_python_is_measured_however_it_is_run(measure, command, script):
    assert measure(PythonMeter, command, {"sign.py": SIGN, "t.py": script}) == ["return-1"]


@pytest.mark.parametrize("first", ["import sign", "pass"])
def test_the_projects_own_coverage_keeps_its_figures_and_is_used(measure, first):
    script = f"""\
import coverage, importlib
{first}
own = coverage.Coverage(branch=True, include=["sign.py"])
own.start()
import sign
importlib.reload(sign).sign(1)
own.stop()
assert own.analysis("sign.py")[2] == [3]
"""
    assert measure(PythonMeter, f"{PYTHON} t.py", {"sign.py": SIGN, "t.py": script}) == ["return-1"]


def test_a_worker_in_which_the_projects_coverage_sees_nothing_loses_no_result(measure):
    script = """\
import coverage, sign, sys
own = coverage.Coverage()
own.start()
if sys.argv[1:]:
    sign.sign(1)
own.stop()
own.save()
"""
    command = f"{PYTHON} -W ignore t.py && {PYTHON} t.py busy"
    assert measure(PythonMeter, command, {"sign.py": SIGN, "t.py": script}) == ["return-1"]


def test_the_projects_own_sitecustomize_still_runs(measure):
    files = {
        "sign.py": SIGN,
        "site/sitecustomize.py": "VALUE = 1",
        "t.py": "import sitecustomize, sign; sign.sign(sitecustomize.VALUE)",
    }
    assert measure(PythonMeter, f"PYTHONPATH=site {PYTHON} t.py", files) == ["return-1"]


@pytest.mark.parametrize(
    "script",
    [
        "import os, sign; sign.sign(-1); os.kill(os.getpid(), 9)",
        "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import sign'], env={})",
    ],
    ids=["never saved", "hidden subprocess"],
)
def test_lines_that_may_have_run_unseen_are_not_measured(measure, script):
    with pytest.raises(NotMeasuredError):
        command = f"({PYTHON} t.py || true) 2>/dev/null"
        measure(PythonMeter, command, {"sign.py": SIGN, "t.py": script}, old=None)


@pytest.mark.parametrize("old", [None, "x = 1\n"])
def test_a_module_that_nothing_imports_is_uncovered(measure, old):
    files = {"sign.py": SIGN, "t.py": ""}
    assert len(measure(PythonMeter, f"{PYTHON} t.py", files, old=old)) == 3


def test_a_new_module_is_not_measured_if_the_recorder_never_ran(measure):
    with pytest.raises(NotMeasuredError):
        measure(PythonMeter, f"{PYTHON} -I t.py", {"sign.py": SIGN, "t.py": ""}, old=None)


@needs_node
@pytest.mark.parametrize("prefix", ["", "NODE_V8_COVERAGE=$PWD/own "])
def test_node_is_measured_by_statement(measure, prefix):
    files = {"sign.js": SIGN_JS, "t.js": "require('./sign').sign(1)"}
    assert measure(NodeMeter, f"{prefix}node t.js", files) == ["return-1"]


@needs_node
def test_an_arrow_that_is_never_called_is_uncovered_even_if_the_process_exits_early(measure):
    files = {
        "a.js": "exports.one = () => 1;\nexports.two = () => 2;\nexports.one();\nprocess.exit();"
    }
    assert measure(NodeMeter, "node a.js", files) == ["2"]


@needs_node
def test_typescript_is_measured_through_its_source_map(measure):
    files = {
        "src/sign.ts": "type N = number;\nfunction sign(n: N) {\n"
        "  if (n < 0)\n    return -1;\n  return 1;\n}\n",
        "dist/sign.js": "function sign(n) {\nif (n < 0)\nreturn -1;\nreturn 1;\n}\nsign(1);\n"
        "//# sourceMappingURL=sign.js.map",
        "dist/sign.js.map": '{"sources": ["../src/sign.ts"], "mappings": "AACA;AACE;AACE;AACF"}',
    }
    assert measure(NodeMeter, "node dist/sign.js", files) == ["return-1"]


@needs_node
def test_a_node_process_that_is_killed_leaves_the_file_unmeasured(measure):
    files = {"sign.js": SIGN_JS, "t.js": "require('./sign'); process.kill(process.pid, 'SIGKILL')"}
    with pytest.raises(NotMeasuredError):
        measure(NodeMeter, "(node t.js || true) 2>/dev/null", files)


@pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")
def test_go_is_measured_across_packages(measure):
    files = {
        "sign/sign.go": "package sign\n\nfunc Sign(n int) int {\n"
        "\tif n < 0 {\n\t\treturn -1\n\t}\n\treturn 1\n}\n",
        "go.mod": "module example.com/m\n\ngo 1.20\n",
        "m_test.go": 'package m\n\nimport (\n\t"testing"\n\n\t"example.com/m/sign"\n)\n\n'
        "func TestSign(t *testing.T) { sign.Sign(1) }\n",
    }
    assert measure(GoMeter, "go test ./...", files) == ["return-1"]


def selected(old, new, path="a.py", config=None):
    statements = select_statements(change_of(path, old, new), Exclusions.read(config or {}))
    return [statement.line for statement in statements]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x = f(1)", "x: int = f(\n    1,\n)  # One."),
        ("fail('It is bad')", "fail('It is not good')"),
        ("def f(a):\n    return a + 1", "def f(b):\n    return b + 1"),
        ("a(1)\nb(2)\nc(3)", "b(2)\nc(3)\na(1)"),
        ("", "import os\nclass A:\n    size: int"),
        ("if sys.platform == 'win32':\n    a()", "if sys.platform == 'win32':\n    a(1)"),
        ("if a:  # pragma: no cover\n    b()", "if a:  # pragma: no cover\n    b(1)"),
        (
            "if a:\n    b()\nelse:  # pragma: no cover\n    c()",
            "if a:\n    b()\nelse:  # pragma: no cover\n    c(1)",
        ),
    ],
)
def test_a_statement_that_needs_no_new_test_is_not_measured(old, new):
    assert selected(old, new) == []


def test_calling_a_different_function_is_not_a_rename():
    assert selected("x = min(a)", "x = max(a)") == [1]


def test_a_string_that_is_not_a_message_is_code():
    assert selected("db.run('select a from b')", "db.run('delete from b')") == [1]
    assert selected("day.strftime('%d %m')", "day.strftime('%m %d')") == [1]


def test_a_statement_that_moves_into_a_handler_is_new():
    new = VERIFY.format(True).replace("check()\n        return True", "return check() is None")
    assert selected(VERIFY.format(False), new) == [3, 5]


def test_only_the_targets_exclusions_count():
    assert selected("", "a()  # pragma: no cover") == [1]
    assert selected("", "/* c8 ignore next */\na();", "a.js") == [2]
    assert selected("/* c8 ignore next */\na();", "/* c8 ignore next */\na(1);", "a.js") == []
    assert selected("", "a()", "p/a.py", {".coveragerc": "[run]\nomit =\n  */a.py"}) == []
    config = {"pyproject.toml": "[tool.coverage.report]\nexclude_also = ['def __repr__']"}
    assert selected("", "def __repr__(self):\n    return a\nb()", config=config) == [3]
    assert selected("", "a()", config={"setup.cfg": "not valid", "package.json": "[]"}) == [1]


@pytest.mark.parametrize(
    "path", ["tests/a.py", "docs/conf.py", "setup.py", "scripts/a.js", "a.d.ts", "vite.config.ts"]
)
def test_only_the_product_is_measured(path):
    assert not is_product_code(ChangedFile(path, None, "", []))


STEPS = "".join(f"    step({n})\n" for n in range(9))
MUCH = f"def much():\n{STEPS}"
VERIFY = """\
def verify():
    try:
        check()
        return True
    except Invalid:
        return {}
"""


@pytest.mark.parametrize(
    ("old", "new", "missed", "warns"),
    [
        (VERIFY.format(False), VERIFY.format(True), 6, True),
        (VERIFY.format(False), VERIFY.format(True) + MUCH, 6, True),
        ("", f"def unused():\n    return 1\n{MUCH}", 2, True),
        ("", f"{MUCH}    if rare:\n        return 1\n", 12, False),
        ("def much():\n    old()\n", f"{MUCH}    if rare:\n        return 1\n", 12, False),
        ("", "if bad:\n    raise ValueError(bad)\n", 2, True),
        ("", "if rare:\n    return not errors\n", 2, True),
        ("", "if rare:\n    return error is None\n", 2, True),
        ("", "try:\n    a()\nexcept OSError as error:\n    raise Failed from error\n", 4, False),
        (
            VERIFY.format(False),
            VERIFY.format(True).replace("    try:", f"{STEPS}    try:"),
            15,
            True,
        ),
        (
            VERIFY.format(0).replace("return 0", "raise Bad"),
            VERIFY.format(0).replace("return 0", "log.warning(1)"),
            6,
            True,
        ),
    ],
)
def test_what_deserves_a_warning(old, new, missed, warns):
    change = change_of("a.py", old, new)
    results = {s: s.line != missed for s in select_statements(change, Exclusions())}
    assert not all(results.values())
    assert deserves_warning(results, [change]) == warns


@pytest.mark.parametrize(
    ("old", "new", "warns"),
    [
        ("dict(a=1)", "Options(a=1, **rest)", False),
        ("False", "True", True),
        ("a < b", "a > b", True),
    ],
)
def test_a_refactor_may_rewrite_untested_code_if_it_keeps_its_values(old, new, warns):
    change = change_of("a.py", VERIFY.format(old), VERIFY.format(new))
    results = dict.fromkeys(select_statements(change, Exclusions()), False)
    assert deserves_warning(results, [change])
    assert deserves_warning(results, [change], is_refactor=True) == warns


def test_many_untested_statements_are_not_excused_by_a_large_change():
    change = change_of("a.py", "", MUCH + STEPS * 9)
    results = {s: s.line > 10 for s in select_statements(change, Exclusions())}
    assert deserves_warning(results, [change])


@pytest.mark.parametrize(
    ("path", "new"),
    [
        ("a.go", "package a\nfunc F() error {\nif err != nil {\nlog(err)\nreturn err\n}\n}\n"),
        ("a.js", "function f(err, done) {\nif (err) return done(err);\n}\n"),
    ],
)
def test_passing_on_an_error_needs_no_test(path, new):
    change = change_of(path, "", new)
    statements = select_statements(change, Exclusions())
    results = {s: s.parent.kind == "function" for s in statements}
    assert not all(results.values()) and not deserves_warning(results, [change])


async def test_qa_warns_of_code_whose_test_mocks_it(harness):
    harness.set_base(test=COLD_PYTEST)
    test = "import shop\n\n\ndef test_count(monkeypatch):\n"
    test += "    monkeypatch.setattr(shop, 'count', len)\n    assert shop.count([5]) == 1\n"
    verdict = await harness.judge({"shop.py": GROWN, "test_count.py": test})
    assert verdict.passed
    assert [warning.kind for warning in verdict.warnings] == ["untested-lines"]
    assert "shop.py:10" in verdict.warnings[0].detail
    assert verdict.results[0].uncovered == {"shop.py": (10,)}


@pytest.mark.parametrize(("threshold", "warnings"), [(90, []), (100, ["untested-lines"])])
async def test_no_statement_is_excused_if_the_project_requires_them_all(
    harness, threshold, warnings
):
    harness.set_base({".coveragerc": f"[report]\nfail_under = {threshold}\n"}, test=COLD_PYTEST)
    code = "def read(text):\n    try:\n        return int(text)\n    except TypeError:\n"
    code += "        raise ValueError(text)\n"
    test = "import reading\n\n\ndef test_read():\n    assert reading.read('1') == 1\n"
    verdict = await harness.judge({"reading.py": code, "test_reading.py": test})
    assert verdict.results[0].uncovered == {"reading.py": (5,)}
    assert [warning.kind for warning in verdict.warnings] == warnings


async def test_qa_says_when_it_cannot_measure(harness):
    verdict = await harness.judge({"shop.py": GROWN})
    assert "Coverage was not measured" in verdict.notes
    assert not verdict.warnings and not verdict.results[0].uncovered


async def test_qa_names_the_code_that_it_leaves_out(harness):
    harness.set_base(test="true")
    files = {"scripts/count.py": "x = 1\n", "count.lua": "x = 1\n", "tests/a.rb": "x = 1\n"}
    notes = (await harness.judge(files)).notes
    assert "scripts/count.py" in notes and "Go are measured: count.lua\n" in f"{notes}\n"


@pytest.mark.parametrize("suffix", ["py", "js", "go", "rs"])
async def test_odd_files_do_not_crash_qa(harness, suffix):
    harness.set_base(test="true")
    contents = {
        "binary": bytes(range(256)),
        "latin": b"x = '\xe9'\n",
        "broken": b"def (\n",
        "returns": b"x = 1\ry = 2  # pragma: no cover\r\x0c\r",
        "deep": b"x = " + b"[" * 500 + b"]" * 500,
        "number": b"x = 0x" + b"f" * 5000,
        os.fsdecode(b"caf\xe9"): b"x = 1\n",
        "-a 'b'\n(c)*": b"x = 1\n",
    }
    for name, data in contents.items():
        (harness.repository.path / f"{name}.{suffix}").write_bytes(data)
    commit = harness.repository.commit({"a.txt": "a\n"})
    context, spec = await harness.make_context(), TaskSpec(key="t1", title="Count")
    diff = await read_diff(harness.mirror, harness.base, commit)
    assert len(diff.files) == len(contents) + 1
    result = await run_qa(context, spec, diff, check_integrity=True)
    assert result.passed, result.findings


def test_uncovered_lines_can_be_stored_whatever_their_files_name():
    result = GateResult(gate="qa", passed=True, summary="", uncovered={"caf\udce9.py": (1,)})
    assert storable_copy(result).uncovered == {"caf\ufffd.py": (1,)}
