/** A runtime on the real clock, for the links that talk to real wires. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { createRuntime } from "../../src/index.js";

export const until = <T>(check: () => T | Promise<T>) =>
  vi.waitUntil(check, { timeout: 40_000, interval: 5 });

export function tempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "bridle-wire-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function startLive(link: object, devices: object = {}, rest: object = {}) {
  const runtime = await createRuntime({
    config: { model: "none", links: { wire: link }, devices, ...rest },
    storage: "memory",
  });
  const events = [];
  runtime.on("event", (event) => event.level !== "debug" && events.push(event));
  onTestFinished(() => runtime.stop());
  await runtime.start();
  const { registry, links, safety } = runtime.parts;
  const state = (id: string) => registry.state(id);
  const isUp = (id: string) => registry.presence(id) !== "unavailable";
  return {
    ...{ runtime, registry, events, state, isUp },
    problem: () => links.problem("wire") ?? "",
    /** Waits until the device is there, and Bridle has finished sending it safe. */
    ready: (id: string) => until(() => isUp(id) && !safety.timerOf(id)),
    set: (device: string, values: object, more: object = {}) =>
      runtime.call({ tool: "set", input: { device, set: values, ...more } }),
  };
}
