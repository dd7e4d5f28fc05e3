// Packs goreleaser's binaries into dist/npm: a package for each platform, and the launcher's that depends on them.
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

/** @type {{version: string}} */
const { version } = JSON.parse(fs.readFileSync("dist/metadata.json", "utf8"));
/** @type {{type: string, name: string, path: string, goos: string, goarch: string}[]} */
const artifacts = JSON.parse(fs.readFileSync("dist/artifacts.json", "utf8"));

/**
 * Lays out a package and returns its folder.
 * @param {{name: string} & Record<string, unknown>} manifest
 * @param {Record<string, string>} files the source of each file in the package
 */
function stage(manifest, files) {
  const dir = path.resolve("dist/npm-staging", manifest.name);
  for (const [name, source] of Object.entries({ LICENSE: "LICENSE", ...files })) {
    fs.cpSync(source, path.join(dir, name), { recursive: true });
  }
  const json = JSON.stringify({ ...manifest, version, license: "MIT" }, null, 2);
  fs.writeFileSync(path.join(dir, "package.json"), json + "\n");
  return dir;
}

const platforms = artifacts
  .filter((artifact) => artifact.type === "Binary")
  .map((binary) => {
    const os = binary.goos.replace("windows", "win32");
    const cpu = binary.goarch.replace("amd64", "x64");
    const name = `agent-guard-${os}-${cpu}`;
    const description = `The agent-guard binary for ${os} on ${cpu}`;
    const manifest = { name, description, os: [os], cpu: [cpu], preferUnplugged: true };
    return { name, dir: stage(manifest, { [`bin/${binary.name}`]: binary.path }) };
  });

const platformNames = platforms.map(({ name }) => name).toSorted();
const main = stage(
  {
    name: "agent-guard",
    description: "Stops a coding agent's runaway spend before it happens",
    bin: { "agent-guard": "launcher.js" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(platformNames.map((name) => [name, version])),
  },
  {
    "launcher.js": "packaging/npm/launcher.js",
    "README.md": "README.md",
    "CHANGELOG.md": "CHANGELOG.md",
    docs: "docs",
  },
);

fs.mkdirSync("dist/npm", { recursive: true });
const folders = [main, ...platforms.map(({ dir }) => dir)];
const packArguments = ["pack", "--offline", "--loglevel=error", "--pack-destination=dist/npm", ...folders];
execFileSync("npm", packArguments, { stdio: "inherit" });
fs.rmSync("dist/npm-staging", { recursive: true });
