import type { Cancel } from "../core/clock.js";
import { minuteMs, secondMs } from "../core/duration.js";
import { describeProblems } from "../core/problems.js";
import type { Config } from "./config.js";
import type { Parts } from "./parts.js";

const alertKey = "unknown_ids";
const problemsShownMax = 5;

/**
 * Where devices are discovered, the config cannot be checked against them until they have had a minute to
 * turn up. `review` is called whenever the site is known, and has changed.
 */
export function watchNames(
  config: Config,
  { registry, links, alerts, clock }: Parts,
  review: () => void,
): Cancel {
  let knownFromMs = 0;
  let isStopped = false;
  let cancelCheck: Cancel | undefined;
  const check = () => {
    cancelCheck = undefined;
    const leftMs = knownFromMs - clock.monotonicMs();
    if (leftMs > 0) return checkIn(leftMs);
    if (config.discovers && links.status().some(({ connected }) => !connected)) return;
    const problems = config.discovers ? config.problemsAt(registry) : [];
    const text = describeProblems(problems.slice(0, problemsShownMax));
    if (problems.length > 0) alerts.raise(alertKey, `Part of the config does nothing: ${text}`);
    else alerts.clear(alertKey, "Every id in the config names a device.");
    review();
  };
  const checkIn = (delayMs: number) => {
    if (!isStopped) cancelCheck ??= clock.after(delayMs, check, { idle: true });
  };
  const wait = () => {
    knownFromMs = clock.monotonicMs() + minuteMs;
    checkIn(minuteMs);
  };
  if (!config.discovers) check();
  else {
    links.on("status", wait);
    registry.on("removed", wait).on("device", () => checkIn(secondMs));
    wait();
  }
  return () => {
    isStopped = true;
    cancelCheck?.();
  };
}
