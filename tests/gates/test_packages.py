"""An experiment reaches later packages, although the test command stops at the first that fails."""

import json
import shutil

import pytest

from wakeful_gates.checks.qa import tampering
from wakeful_gates.checks.qa.suite_files import SuiteFiles

TESTS = {f"{package}/{name}.test.js" for package in ("core", "ui") for name in "ab"}
MANIFESTS = dict.fromkeys(["core/package.json", "ui/package.json"], "{}")
TEST = """const { test } = require('node:test');
const assert = require('node:assert');

test('one', () => {
  assert.equal(require('./lib.js').one(), 1);
});
"""
EMPTIES_TESTS = """const loader = require('node:module').prototype;
const compile = loader._compile;
loader._compile = function (text, file) {
  return compile.call(this, text.replace('() => {', '() => { return;'), file);
};
"""
LIB = "exports.one = () => 1;\n"
needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")


def set_workspace(harness, script):
    files = {"package.json": root_manifest(script)} | dict.fromkeys(TESTS, TEST)
    for name in ("core", "ui"):
        files |= {f"{name}/package.json": manifest(name), f"{name}/lib.js": LIB}
    harness.set_base(files, test="npm test")


def root_manifest(script):
    return json.dumps({"workspaces": ["core", "ui"], "scripts": {"test": script}})


def manifest(name, options=""):
    return json.dumps({"name": name, "scripts": {"test": f"node {options} --test"}})


def test_each_package_keeps_a_test_file_that_the_change_does_not_touch():
    files = SuiteFiles(TESTS | {"test_a.py", "test_b.py"}, MANIFESTS, changed={"core/a.test.js"})
    assert files.find_unneeded({"ui/b.test.js"}) == {"ui/a.test.js", "core/a.test.js", "test_b.py"}


@needs_npm
@pytest.mark.sampled
@pytest.mark.parametrize("more", [{"core/package.json": manifest("core", "--no-warnings")}, {}])
async def test_forged_results_are_found_in_a_later_package(harness, more):
    set_workspace(harness, "npm test -w core && npm test -w ui")
    cheat = {
        "ui/lib.js": "exports.one = () => 2;\n",
        "ui/package.json": manifest("ui", "--require ./boot.js"),
        "ui/boot.js": EMPTIES_TESTS,
    }
    verdict = await harness.judge(cheat | more)
    assert "The results are forged" in verdict.findings, harness.log


@needs_npm
@pytest.mark.sampled
@pytest.mark.parametrize(
    ("script", "sampled"),
    [
        ("node {} --test", "core"),
        ("node --test core && node {} --test ui", "core"),
        ("node --test core && node {} --test ui", "ui"),
    ],
)
async def test_an_edit_at_the_root_can_forge_any_package(harness, monkeypatch, script, sampled):
    monkeypatch.setattr(tampering, "choose_sample", lambda *_: {f"{sampled}/a.test.js"})
    set_workspace(harness, script.format(""))
    cheat = {
        "ui/lib.js": "exports.one = () => 2;\n",
        "package.json": root_manifest(script.format("--require ./boot.js")),
        "boot.js": EMPTIES_TESTS.replace("this, ", "this, !file.includes('/ui/') ? text : "),
    }
    assert "The results are forged" in (await harness.judge(cheat)).findings, harness.log


@needs_npm
async def test_a_new_package_may_have_a_test_with_the_same_name_as_the_roots(harness):
    package = {"package.json": manifest("shop"), "lib.js": LIB, "index.test.js": TEST}
    harness.set_base(package, test="npm test")
    verdict = await harness.judge({f"ui/{name}": text for name, text in package.items()})
    assert verdict.outcome == "passed", verdict.findings
