import { sleep } from "../core/clock.js";
import { secondMs } from "../core/duration.js";
import { kindTraits } from "../devices/kinds.js";
import type { Config } from "../harness/config.js";
import type { Parts } from "../harness/parts.js";

const connectWaitMs = 5 * secondMs;
const readingsWaitMs = secondMs;
const lookAgainMs = 20;

interface Starting {
  config: Config;
  parts: Pick<Parts, "links" | "registry" | "clock">;
}

/** Gives links a moment to connect, and then their devices a moment to report. */
export async function waitForDevices({ parts, config }: Starting, signal?: AbortSignal): Promise<void> {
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
