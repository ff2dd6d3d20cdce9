/** Runs the named benchmarks, or all, one at a time. Each file's head says what it needs. */
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const all = [
  "interfaces",
  "safety",
  "matcher",
  "model",
  "automation",
  "serial",
  "discovery",
  "home-assistant",
  "telemetry",
  "memory",
  "voice",
];
const named = process.argv.slice(2);

for (const name of named.length > 0 ? named : all) {
  console.log(`\n## ${name}`);
  const script = fileURLToPath(new URL(`${name}.ts`, import.meta.url));
  if (spawnSync("tsx", [script], { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
