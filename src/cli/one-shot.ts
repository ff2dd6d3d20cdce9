/** A runtime that lives for one command, and for as long after it as it holds a timer. */
import { httpFeature } from "../channels/http/feature.js";
import { sleep } from "../core/clock.js";
import { formatDuration } from "../core/duration.js";
import { runtimeFrom } from "../create-runtime.js";
import { automationFeature } from "../harness/automation-feature.js";
import type { Config } from "../harness/config.js";
import type { Runtime } from "../harness/runtime.js";
import { type Client, clientFor } from "./client.js";
import { printable } from "./options.js";
import { shutdownSignal } from "./signals.js";
import { waitForDevices } from "./wait-for-devices.js";

const lookAgainMs = 200;

export async function withOwnRuntime<T>(
  config: Config,
  work: (client: Client, own: Runtime) => Promise<T>,
): Promise<T> {
  const runtime = await runtimeFrom(config, {});
  // On a port of its own, so that `bridle stop` and further commands reach it while it waits.
  config.features.set(httpFeature, { port: 0 });
  await runtime.install(httpFeature);
  const interrupted = shutdownSignal();
  interrupted.addEventListener("abort", () => void runtime.stop());
  const startedMs = runtime.parts.timeline.nowMs();
  await runtime.start();
  try {
    await waitForDevices(runtime, interrupted);
    const url = runtime.feature(httpFeature)?.url ?? "";
    const result = await work(clientFor({ url, token: runtime.identities.ownerToken }), runtime);
    await waitForAutomations(runtime, startedMs, interrupted);
    await waitForTimers(runtime, interrupted);
    return result;
  } finally {
    await runtime.stop();
  }
}

/** Stays for a sequence, a queued run or a delay that this command has set up. Anything else that it set up needs a Bridle that keeps running. */
async function waitForAutomations(runtime: Runtime, sinceMs: number, signal: AbortSignal): Promise<void> {
  const engine = runtime.feature(automationFeature)?.automations.engine;
  const made = engine?.table.all().filter(({ createdMs }) => createdMs >= sinceMs) ?? [];
  const pending = made.filter(
    ({ definition }) => definition.now || definition.after || (definition.while && definition.once),
  );
  if (made.length > pending.length) console.error("That is stored, and runs only while `bridle run` does.");
  if (pending.length > 0) console.error("Staying until that has run. Ctrl-C exits.");
  while (!signal.aborted && pending.some(({ id }) => engine?.table.get(id) ?? engine?.runs.liveRun(id))) {
    await sleep(runtime.parts.clock, lookAgainMs, signal);
  }
}

async function waitForTimers(
  { parts: { safety, clock, registry } }: Runtime,
  signal: AbortSignal,
): Promise<void> {
  let announced = "";
  for (let timers = safety.timers(); timers.length > 0 && !signal.aborted; timers = safety.timers()) {
    const names = timers.map(({ device }) => registry.device(device)?.name ?? device).join(", ");
    const longestMs = Math.max(...timers.map(({ leftMs }) => leftMs));
    if (names !== announced && (longestMs > 0 || !announced)) {
      const wait =
        longestMs > 0 ? `Staying for ${formatDuration(longestMs)} to time` : "Staying to make safe:";
      console.error(printable(`${wait} ${names}. Ctrl-C sends what is running safe, and exits.`));
    }
    announced = names;
    await sleep(clock, lookAgainMs, signal);
  }
}
