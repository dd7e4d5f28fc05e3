#!/usr/bin/env node
// Runs this platform's binary. Only a person's commands come this way: hooks and jobs name the binary itself.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const windows = process.platform === "win32";
const platformPackage = `agent-guard-${process.platform}-${process.arch}`;

/** @type {(message: string) => never} */
function fail(message) {
  console.error(`agent-guard: ${message}`);
  process.exit(1);
}

function findBinary() {
  try {
    return require.resolve(`${platformPackage}/bin/agent-guard${windows ? ".exe" : ""}`);
  } catch {
    return fail(`the package ${platformPackage} is missing; install it together with agent-guard`);
  }
}

// Listening comes first, so that no signal can end the launcher and leave the binary behind.
// A Windows console signals both processes itself, and kill there would allow no clean-up.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])) {
  process.on(signal, () => {
    if (!windows) child.kill(signal);
  });
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => {
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  // Node outlives some signals, such as SIGPIPE. Those get the code that a shell would report.
  process.exit(signal ? 128 + constants.signals[signal] : code);
});
