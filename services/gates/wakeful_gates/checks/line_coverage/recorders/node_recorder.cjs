// Records what a Node process or worker thread executes, by means of V8's own coverage.
//
// Runners compile a file before they run it, so V8's offsets refer to the compiled text. That text
// is recorded too, with its source map. Each thread appends lines of JSON to a file of its own:
//
//   {"loaded": path}        it ran a file of the checkout, which may be or hold a changed file
//   {"saved": true, ...}    the changed files' scripts and counters since it last saved
"use strict";

function record() {
  const { appendFileSync, readFileSync } = require("fs");
  const { Session } = require("inspector");
  const path = require("path");
  const { fileURLToPath } = require("url");
  const { MessagePort, threadId } = require("worker_threads");
  const { stringify, parse } = JSON;

  const { tree, watched } = parse(readFileSync(path.join(__dirname, "watched.json"), "utf8"));
  const output = path.join(__dirname, `${process.pid}-${threadId}-${process.hrtime.bigint()}.record`);
  const write = (entry) => appendFileSync(output, stringify(entry) + "\n");
  const toPath = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url.split("?")[0]);
  const scripts = new Set();
  const unsaved = [];
  const counts = [];

  const session = new Session();
  const { post } = Session.prototype;
  const ask = (method, parameters) => {
    let answer;
    post.call(session, method, parameters, (error, result) => (answer = result));
    return answer;
  };

  function readMap(file, address) {
    const inline = /^data:[^,]*base64,/.exec(address);
    const location = inline ? file : path.resolve(path.dirname(file), toPath(address));
    const text = inline ? Buffer.from(address.slice(inline[0].length), "base64") : readFileSync(location);
    const { sources, sourceRoot, mappings } = parse(text.toString());
    const resolve = (source) => path.resolve(path.dirname(location), toPath(sourceRoot || ""), toPath(source));
    // Some compilers name the source from the project's root, and not from the map.
    const name = (source) => (inline && sources.length === 1 && file.endsWith(source) ? file : resolve(source));
    return { sources: sources.map((source) => path.relative(tree, name(source))), mappings };
  }

  function onScript({ scriptId, url, sourceMapURL }) {
    const file = toPath(url);
    if (!file.startsWith(tree + "/") || file.includes("/node_modules/")) return;
    const script = { id: scriptId, path: path.relative(tree, file) };
    try {
      if (sourceMapURL) Object.assign(script, readMap(file, sourceMapURL));
    } catch (error) {
      // Without its map, the script counts only if its text is the file's.
    }
    const paths = [...(script.sources || [])];
    if (!script.sources || watched.includes(script.path)) paths.push(script.path);
    for (const loaded of paths) write({ loaded });
    if (!paths.some((name) => watched.includes(name))) return;
    scripts.add(scriptId);
    unsaved.push(script);
  }

  const keep = ({ result }) => counts.push(...result.filter(({ scriptId }) => scripts.has(scriptId)));

  // Reading V8's counters resets them, so the project's own coverage must always read first. If it
  // uses the inspector, its answers are copied. If Node writes them to a folder, we name the file.
  const folder = process.env.NODE_V8_COVERAGE;
  Session.prototype.post = function (method, ...rest) {
    const callback = rest[rest.length - 1];
    if (method === "Profiler.takePreciseCoverage" && typeof callback === "function") {
      rest[rest.length - 1] = (error, answer) => {
        if (answer) keep(parse(stringify(answer)));
        callback(error, answer);
      };
    }
    return post.call(this, method, ...rest);
  };

  const save = quietly(() => {
    if (!scripts.size) return;
    const answer = !folder && ask("Profiler.takePreciseCoverage");
    if (answer) keep(answer);
    const elsewhere = folder && path.relative(tree, path.resolve(folder, `coverage-${process.pid}-*-${threadId}.json`));
    for (const script of unsaved) {
      script.text = ask("Debugger.getScriptSource", { scriptId: script.id }).scriptSource;
    }
    write({ saved: true, scripts: unsaved.splice(0), counts: counts.splice(0), elsewhere });
  });

  session.connect();
  session.on("Debugger.scriptParsed", quietly(({ params }) => onScript(params)));
  ask("Debugger.enable");
  ask("Debugger.setSkipAllPauses", { skip: true });
  if (!folder) {
    ask("Profiler.enable");
    ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }
  // Save after the project's own listeners, which may still run its code or read the counters.
  const { emit } = process;
  process.emit = function (event, ...rest) {
    try {
      return emit.call(this, event, ...rest);
    } finally {
      if (event === "exit") save();
    }
  };
  // Jest and Vitest kill their workers, so a worker saves before it reports that a file is done.
  const isWorker = threadId ? process.env.VITEST : /\/(jest-worker|tinypool|vitest)\//.test(process.argv[1]);
  if (isWorker && !folder) {
    for (const [owner, name] of [[process, "send"], [MessagePort.prototype, "postMessage"]]) {
      const send = owner[name];
      if (!send) continue;
      owner[name] = function (message, ...rest) {
        if (message && isResult(message)) save();
        return send.call(this, message, ...rest);
      };
    }
  }
}

// The messages of jest-worker, tinypool and Vitest 4 that end a file of tests.
function isResult(message) {
  return message[0] === 0 || message.taskId !== undefined || message.type === "testfileFinished";
}

// An error here would fail a test. The file is reported as not measured instead.
function quietly(action) {
  return (...values) => {
    try {
      action(...values);
    } catch (error) {}
  };
}

// These programs run no tests, and counting would slow them down.
if (!/\/(npm|npx|npm-cli\.js|tsc|eslint|prettier)$/.test(process.argv[1])) quietly(record)();
