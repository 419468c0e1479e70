// Reporters for mocha and `node --test`, whose own do not say which file a test is in.
// Both write the part of Jest's JSON that report_parsers.py reads.
"use strict";

const fs = require("fs");
const { fileURLToPath } = require("url");

function result(file, titles, status, error) {
  const text = error ? [error.message, error.stack].filter(Boolean) : [];
  const message = text.length === 2 && String(text[1]).includes(text[0]) ? text[1] : text.join("\n");
  const test = {
    ancestorTitles: titles.slice(0, -1).map(String),
    title: String(titles[titles.length - 1]),
    status,
    failureMessages: error ? [String(message || error)] : [],
  };
  return { name: file || `${process.cwd()}/`, status, assertionResults: [test] };
}

function save(report, testResults) {
  // JSON.stringify escapes half of a surrogate pair, which is not valid text in any encoding.
  const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
  fs.writeFileSync(report, JSON.stringify({ testResults }, wellFormed));
}

exports.mocha = (Spec, report) =>
  class extends Spec {
    constructor(runner, options) {
      super(runner, options);
      // A test that passes and then throws is reported twice, and its last result counts.
      const results = new Map();
      const record = (status) => (test, error) => {
        const file = test.file || (test.parent && test.parent.file);
        const titles = test.titlePath ? test.titlePath() : [test.parent.fullTitle(), test.title];
        results.set(test, result(file, titles, status, error));
      };
      runner.on("pass", record("passed"));
      runner.on("fail", record("failed"));
      runner.on("pending", record("skipped"));
      runner.once("end", () => save(report, [...results.values()]));
    }
  };

exports.node = (report) =>
  async function* (events) {
    const results = [];
    const titles = [];
    for await (const { type, data } of events) {
      if (type === "test:start") titles[data.nesting] = data.name;
      if (type !== "test:pass" && type !== "test:fail") continue;
      const { error, type: kind } = data.details;
      // A suite is a result only if it fails by itself, as when one of its hooks does.
      if (kind === "suite" && (!error || error.failureType === "subtestsFailed")) continue;
      const file = /^file:/.test(data.file) ? fileURLToPath(data.file) : data.file;
      // Node names a test after its file if the file fails to load, or declares no test.
      const isFile = data.nesting === 0 && (file === data.name || `${file}`.endsWith(`/${data.name}`));
      const names = [...titles.slice(0, data.nesting), isFile ? "" : data.name];
      const reason = [data.skip, data.todo].find((value) => value !== undefined && value !== false);
      if (reason === undefined) {
        results.push(result(file, names, error ? "failed" : "passed", error && (error.cause || error)));
      } else {
        results.push(result(file, names, "skipped", reason === true ? null : reason));
      }
    }
    save(report, results);
  };
