import { onTestFinished } from "vitest";
import { createRuntime, type RuntimeOptions, SimulatedClock } from "../../src/index.js";

/** A started runtime on a simulated clock and an in-memory store, stopped when the test ends. */
export async function startRuntime(config: object, options: Partial<RuntimeOptions> = {}) {
  const clock = (options.clock as SimulatedClock | undefined) ?? new SimulatedClock();
  const runtime = await createRuntime({
    config: { model: "none", links: { bench: { type: "sim" } }, ...config },
    storage: "memory",
    ...options,
    clock,
  });
  const events = [];
  runtime.on("event", (event) => events.push(event));
  onTestFinished(async () => {
    const stopping = runtime.stop();
    await clock.advance(20_000);
    await stopping;
  });
  await runtime.start();
  const set = (device: string, values: object, rest: object = {}, terms = {}) =>
    runtime.call({ tool: "set", input: { device, set: values, ...rest } }, terms);
  const state = (device: string) => runtime.parts.registry.state(device);
  return { runtime, clock, events, set, state, sim: runtime.parts.links.get("bench") };
}

/** Gives the lines in order, repeating the last. For control flow only. */
export function scriptedModel(...lines: (string | ((request) => Promise<string>))[]) {
  const requests = [];
  return {
    name: "scripted",
    tuned: true,
    requests,
    prepare: async () => {},
    status: () => ({ state: "ready" as const }),
    close: async () => {},
    async propose(request) {
      const next = lines[Math.min(requests.push(request), lines.length) - 1];
      return {
        line: typeof next === "string" ? next : await next(request),
        promptTokens: 1,
        outputTokens: 1,
      };
    },
  };
}
