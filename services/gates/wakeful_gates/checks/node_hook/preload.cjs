// Makes JavaScript test runners report each test, whatever script or tool starts them.
//
// Every Node process of a test command loads this file first, through NODE_OPTIONS. A process that
// is a known runner is asked for a report, which it writes beside this file. The hook then leaves
// that process's environment, so a runner that a test starts is not mistaken for the suite.
"use strict";

const childProcess = require("child_process");
const fs = require("fs");
const path = require("path");

const OPTION = `--require ${JSON.stringify(__filename)}`;
const BIN = path.join(__dirname, "bin");
// The names sort by time, so a test that a chain runs twice keeps the order of its results.
const report = path.join(__dirname, `${Date.now()}-${process.pid}.report`);

const RUNNERS = [
  [/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/, askJest],
  [/\/vitest\/vitest\.mjs$/, askVitest],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, askMocha],
  [/\/ava\/(entrypoints\/)?cli\.m?js$/, askAva],
  [/\/tap\/(bin|dist\/esm)\/run\.m?js$/, askTap],
  [/\/tape\/bin\/tape$/, () => copyTap("tape")],
];

function askJest() {
  addArguments("--json", `--outputFile=${report}`);
}

function askVitest() {
  const shown = process.argv.some((word) => word.startsWith("--reporter"));
  addArguments(...(shown ? [] : ["--reporter=default"]));
  addArguments("--reporter=json", `--outputFile.json=${report}`);
}

function askMocha(script) {
  const library = JSON.stringify(path.join(script, "../.."));
  addArguments("--reporter", writeReporter(`mocha(require(${library}).reporters.Spec, report)`));
}

function askAva() {
  if (!process.argv.includes("--tap")) addArguments("--tap");
  copyTap("ava");
}

function askTap() {
  addArguments("--reporter=tap");
  copyTap("tap");
}

/** Copy the TAP that this process prints to its report, for a runner that writes no file. */
function copyTap(runner) {
  const write = process.stdout.write;
  // A test may replace these, or change folder.
  const { openSync, writeSync } = fs;
  const heading = `# ${runner} in ${process.cwd()}/\n`;
  let file;
  process.stdout.write = function (chunk, ...rest) {
    if (file === undefined && String(chunk).includes("TAP version")) {
      file = openSync(report, "w");
      writeSync(file, heading);
    }
    if (file !== undefined) writeSync(file, chunk);
    return write.call(this, chunk, ...rest);
  };
}

/** Node has read its options before it loads this file, so it is started again with more. */
function askNode() {
  const given = [...(process.env.NODE_OPTIONS || "").split(" "), ...process.execArgv];
  const has = (name) => given.some((word) => word.split("=")[0] === name);
  const added = [
    ...(has("--test-reporter") ? [] : ["--test-reporter=spec"]),
    ...(has("--test-reporter-destination") ? [] : ["--test-reporter-destination=stdout"]),
    `--test-reporter=${writeReporter("node(report)")}`,
    "--test-reporter-destination=stdout",
  ];
  const words = [...process.execArgv, ...added, ...process.argv.slice(1)];
  const { status } = childProcess.spawnSync(process.execPath, words, { stdio: "inherit" });
  process.exit(status === null ? 1 : status);
}

/** Write a module that exports one of reporters.cjs's reporters, and return its path. */
function writeReporter(call) {
  const file = `${report}.cjs`;
  const exported = `module.exports = require("./reporters.cjs").${call};`;
  fs.writeFileSync(file, `const report = ${JSON.stringify(report)};\n${exported}\n`);
  return file;
}

function addArguments(...words) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
}

function withoutBin(folders) {
  return folders.split(":").filter((folder) => folder !== BIN).join(":");
}

function leaveEnvironment() {
  const options = (process.env.NODE_OPTIONS || "").split(OPTION).join("").trim();
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  if (process.env.PATH) process.env.PATH = withoutBin(process.env.PATH);
}

/** Keep bin/node first on the PATH of child processes. Yarn puts a `node` of its own there. */
function keepBinFirst() {
  const { prototype } = childProcess.ChildProcess;
  const spawn = prototype.spawn;
  prototype.spawn = function (options) {
    const envPairs = (options.envPairs || []).map((pair) =>
      pair.startsWith("PATH=") && pair.includes(BIN) ? `PATH=${BIN}:${withoutBin(pair.slice(5))}` : pair,
    );
    return spawn.call(this, { ...options, envPairs });
  };
}

function realPath(file) {
  try {
    return fs.realpathSync(file);
  } catch {
    // Under Yarn's Plug'n'Play, the script is inside an archive.
    return file;
  }
}

/** Ask for a report if this process is a known runner, and return whether it is. */
function askRunner() {
  const script = realPath(process.argv[1] || "-");
  const known = RUNNERS.find(([pattern]) => pattern.test(script));
  const ask = known ? known[1] : process.execArgv.includes("--test") && askNode;
  if (!ask) return false;
  leaveEnvironment();
  ask(script);
  return true;
}

/** Look again if a wrapper, such as nyc's, goes on to run another script in this process. */
function watchMainScript() {
  const Module = require("module");
  const runMain = Module.runMain;
  Module.runMain = function (...words) {
    if (askRunner()) Module.runMain = runMain;
    return runMain.apply(this, words);
  };
}

if (require("worker_threads").isMainThread) {
  if (process.env.PYTEST_CURRENT_TEST || process.env.NODE_TEST_CONTEXT) {
    leaveEnvironment();
  } else if (!askRunner()) {
    keepBinFirst();
    watchMainScript();
  }
}
