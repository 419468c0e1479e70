// Prints the shell command with which sandbox-runtime would confine another.
// The argument is the URL of its library, and standard input is its configuration.
import { readFileSync } from "node:fs";

const RUN_ARGUMENTS = 'cd "$1" && shift && exec "$@"';

try {
  const { SandboxManager } = await import(process.argv[2]);
  const config = JSON.parse(readFileSync(0, "utf8"));
  // On Linux, sockets are files that the rules already hide, and the alternative forbids them all.
  config.network.allowAllUnixSockets = process.platform === "linux";
  // `initialize` would also start proxies, which would have to outlive this process.
  SandboxManager.updateConfig(config);
  const command = await SandboxManager.wrapWithSandbox(RUN_ARGUMENTS, "/bin/sh");
  if (command === RUN_ARGUMENTS) throw new Error("it would not confine the command");
  process.stdout.write(command);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
