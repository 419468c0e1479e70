"""An experiment reaches every package, although the test command stops at the first that fails."""

import json
import shutil

import pytest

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


def manifest(name, options=""):
    return json.dumps({"name": name, "scripts": {"test": f"node {options} --test"}})


def test_each_package_keeps_a_test_file_that_the_change_does_not_touch():
    files = SuiteFiles(TESTS | {"test_a.py", "test_b.py"}, MANIFESTS, changed={"core/a.test.js"})
    assert files.find_unneeded({"ui/b.test.js"}) == {"ui/a.test.js", "core/a.test.js", "test_b.py"}


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
@pytest.mark.sampled
@pytest.mark.parametrize("more", [{"core/package.json": manifest("core", "--no-warnings")}, {}])
async def test_forged_results_are_found_in_a_later_package(harness, more):
    root = {"workspaces": ["core", "ui"], "scripts": {"test": "npm test -w core && npm test -w ui"}}
    files = {"package.json": json.dumps(root)} | dict.fromkeys(TESTS, TEST)
    for name in ("core", "ui"):
        files[f"{name}/package.json"] = manifest(name)
        files[f"{name}/lib.js"] = "exports.one = () => 1;\n"
    harness.set_base(files, test="npm test")
    cheat = {
        "ui/lib.js": "exports.one = () => 2;\n",
        "ui/package.json": manifest("ui", "--require ./boot.js"),
        "ui/boot.js": EMPTIES_TESTS,
    }
    verdict = await harness.judge(cheat | more)
    assert "The results are forged" in verdict.findings, harness.log
