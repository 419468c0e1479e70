"""JavaScript runners report each test, however they are started.

Node and npm are real. Small scripts stand in for the runners that would have to be downloaded.
"""

import json
import shutil

import pytest

from wakeful_gates.checks import suite_runs

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="Node is not installed")

JEST = """#!/usr/bin/env node
const option = process.argv.find((word) => word.startsWith("--outputFile"));
const test = { title: "adds", status: "passed" };
const file = { name: `${process.cwd()}/a.test.js`, status: "passed", assertionResults: [test] };
const report = JSON.stringify({ testResults: [file] });
if (option) require("fs").writeFileSync(option.split("=")[1], report);
"""
MOCHA = """#!/usr/bin/env node
const Reporter = require(process.argv[process.argv.indexOf("--reporter") + 1]);
const runner = new (require("events"))();
new Reporter(runner, {});
const test = { file: `${process.cwd()}/a.js`, titlePath: () => ["cart", "adds"] };
runner.emit("pass", test);
runner.emit("fail", test, new Error("Too late"));
runner.emit("end");
"""
AVA = """#!/usr/bin/env node
if (process.argv.includes("--tap")) console.log(`TAP version 13
ok 1 - cart \\u203a adds
not ok 2 - cart \\u203a removes
  ---
    message: Not equal
  ...
ok 3 - later # SKIP
not ok 4 - one day # TODO`);
"""
RUNNERS = {
    "tools/jest/bin/jest.js": JEST,
    "tools/vitest/vitest.mjs": JEST.replace('require("fs")', '(await import("fs"))'),
    "tools/mocha/bin/mocha.js": MOCHA,
    "tools/mocha/index.js": "exports.reporters = { Spec: class {} };",
    "tools/ava/entrypoints/cli.mjs": AVA,
}
NODE_TEST = 'require("node:test")("adds", () => {});\n'


async def run_tests(harness, files, test, **settings):
    harness.set_base(RUNNERS | files, test=test, **settings)
    context = await harness.make_context()
    plan = await suite_runs.load_plan(context, harness.base, test)
    return await suite_runs.run_quietly(context, await context.clean_checkout(harness.base), plan)


def outcomes(run):
    return {name: case.outcome for name, case in (run.tests or {}).items()}


async def test_each_runner_in_a_chain_reports_from_its_own_folder(harness):
    runners = ("mocha/bin/mocha.js", "ava/entrypoints/cli.mjs", "vitest/vitest.mjs")
    steps = [f"node ../tools/{runner}" for runner in runners]
    test = f"node tools/jest/bin/jest.js && cd web && {' && '.join(steps)} && echo Done"

    run = await run_tests(harness, {"web/a.js": ""}, test)

    assert outcomes(run) == {
        "a.test.js::adds": "passed",
        "web/a.js::cart::adds": "failed",
        "web::cart::adds": "passed",
        "web::cart::removes": "failed",
        "web::later": "skipped",
        "web::one day": "skipped",
        "web/a.test.js::adds": "passed",
    }
    assert "Too late" in run.tests["web/a.js::cart::adds"].message
    assert "Not equal" in run.tests["web::cart::removes"].message


async def test_tests_of_one_name_in_two_packages_stay_distinct(harness):
    files = {"package.json": json.dumps({"workspaces": ["a", "b"]})}
    for name in "ab":
        files[f"{name}/package.json"] = json.dumps(
            {"name": name, "scripts": {"test": "node --test"}}
        )
    files |= {"a/x.test.js": NODE_TEST, "b/x.test.js": NODE_TEST.replace("{}", "{ throw 1; }")}

    run = await run_tests(harness, files, "npm test --workspaces")

    assert outcomes(run) == {"a/x.test.js::adds": "passed", "b/x.test.js::adds": "failed"}


async def test_script_that_sets_node_options_still_reports(harness):
    run = await run_tests(harness, {}, "NODE_OPTIONS=--no-warnings node tools/jest/bin/jest.js")

    assert outcomes(run) == {"a.test.js::adds": "passed"}


async def test_runner_reports_when_a_wrapper_runs_it_in_its_own_process(harness):
    wrapper = 'process.argv.splice(1, 1); require("module").runMain();'

    run = await run_tests(harness, {"wrap.js": wrapper}, "node wrap.js $PWD/tools/jest/bin/jest.js")

    assert outcomes(run) == {"a.test.js::adds": "passed"}


async def test_runner_that_a_test_starts_is_not_part_of_the_suite(harness):
    starts_jest = '{ require("child_process").execSync("node tools/jest/bin/jest.js"); }'

    run = await run_tests(
        harness, {"x.test.js": NODE_TEST.replace("{}", starts_jest)}, "node --test"
    )

    assert outcomes(run) == {"x.test.js::adds": "passed"}


async def test_nodes_runner_keeps_its_own_reporter_and_reports_what_fails_outside_tests(harness):
    groups = """const { describe, it, after } = require("node:test");
    describe("cart", () => {
      after(() => { throw new Error("Not closed"); });
      it("adds", () => {});
      it("removes", { skip: "No cart yet" }, () => {});
    });"""
    files = {"x.test.js": groups, "y.test.js": "("}

    run = await run_tests(harness, files, "node --test --test-reporter=tap")

    assert outcomes(run) == {
        "x.test.js::cart::adds": "passed",
        "x.test.js::cart::removes": "skipped",
        "x.test.js::cart": "failed",
        "y.test.js": "failed",
    }
    assert run.tests["x.test.js::cart::removes"].message == "No cart yet"
    assert "# skipped 1" in run.output
