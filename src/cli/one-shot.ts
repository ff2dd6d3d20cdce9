/** A runtime that lives for one command, and for as long after it as it holds a timer. */
import { httpFeature } from "../channels/http/feature.js";
import { sleep } from "../core/clock.js";
import { formatDuration, secondMs } from "../core/duration.js";
import { runtimeFrom } from "../create-runtime.js";
import { kindTraits } from "../devices/kinds.js";
import type { Config } from "../harness/config.js";
import type { Runtime } from "../harness/runtime.js";
import { type Client, clientFor } from "./client.js";
import { printable } from "./options.js";
import { shutdownSignal } from "./signals.js";

const connectWaitMs = 5 * secondMs;
const readingsWaitMs = secondMs;
const lookAgainMs = 20;

export async function withOwnRuntime<T>(
  config: Config,
  work: (client: Client, own: Runtime) => Promise<T>,
): Promise<T> {
  const runtime = await runtimeFrom(config, {});
  // On a port of its own, so that `bridle stop` and further commands reach it while it waits.
  config.features.http = { host: "127.0.0.1", port: 0 };
  await runtime.install(httpFeature);
  const interrupted = shutdownSignal();
  interrupted.addEventListener("abort", () => void runtime.stop());
  await runtime.start();
  try {
    await waitForDevices(runtime, interrupted);
    const url = runtime.feature(httpFeature)?.url ?? "";
    const result = await work(clientFor({ url, token: runtime.identities.ownerToken }), runtime);
    await waitForTimers(runtime, interrupted);
    return result;
  } finally {
    await runtime.stop();
  }
}

/** Gives links a moment to connect, and then their devices a moment to report. */
export async function waitForDevices({ parts, config }: Runtime, signal?: AbortSignal): Promise<void> {
  const { links, registry, clock } = parts;
  const waitUntil = async (limitMs: number, isDone: () => boolean) => {
    const untilMs = clock.monotonicMs() + limitMs;
    while (!isDone() && clock.monotonicMs() < untilMs && !signal?.aborted)
      await sleep(clock, lookAgainMs, signal);
  };
  await waitUntil(connectWaitMs, () =>
    links.status().every(({ connected, problem }) => connected || problem),
  );
  const discovers = Object.values(config.links).some(({ type, options }) => type.discovers?.(options));
  const haveReported = () =>
    registry.devices().every(({ id, kind }) => !registry.doubt(id, kindTraits[kind].main));
  await waitUntil(readingsWaitMs, () => !discovers && haveReported());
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
    await sleep(clock, 10 * lookAgainMs, signal);
  }
}
