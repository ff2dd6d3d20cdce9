/** Reaches the outputs when no runtime does. It only reads the database, which a hung runtime may still hold. */
import { existsSync } from "node:fs";
import { systemCaller } from "../core/caller.js";
import { sleep, systemClock } from "../core/clock.js";
import { secondMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import type { Device } from "../devices/device.js";
import { assemble } from "../harness/assemble.js";
import type { Config } from "../harness/config.js";
import type { Runtime } from "../harness/runtime.js";
import { reachesAlike } from "../harness/site-config.js";
import { pipelineSchema } from "../pipeline/config.js";
import { type Claim, holders } from "../safety/claim.js";
import { storedClaims } from "../safety/claims.js";
import type { StopReport } from "../safety/emergency-stop.js";
import { databaseIn } from "../store/data-folder.js";
import { Store } from "../store/store.js";
import { Timeline } from "../store/timeline.js";
import { waitForDevices } from "./wait-for-devices.js";

/** How long a debt waits for its device to be announced, or to find Bridle's own broker again. */
const latecomersMs = 5 * secondMs;
const lookAgainMs = 50;

const isDebt = ({ owes, lapse, holder }: Claim) =>
  owes !== undefined && lapse !== "paid" && holder !== holders.return;

/** With their times counted from the board's boot, and none in force: nothing is started from here. */
function claimsOnDisk({ data }: Config): Claim[] {
  if (!existsSync(databaseIn(data))) return [];
  const clock = systemClock();
  let store: Store | undefined;
  try {
    store = new Store(databaseIn(data), clock);
    const { bootMs } = new Timeline(store, clock);
    return storedClaims(store).flatMap(([claim]) => {
      const untilMs = claim.untilMs && claim.untilMs - bootMs;
      return claim.holder === holders.return ? [] : [{ ...claim, untilMs, lapse: claim.lapse ?? "dormant" }];
    });
  } catch (error) {
    console.error(`The database cannot be read, so only the safe states are sent: ${messageOf(error)}`);
    return [];
  } finally {
    store?.close();
  }
}

/** The links and the gate, with none of the user's code. */
function bareRuntime(config: Config, storage?: "memory"): Promise<Runtime> {
  const bare = { ...config, pipeline: pipelineSchema.parse({}), tools: { ...config.tools, files: [] } };
  return assemble({ ...bare, model: { use: "none" } }, [], { storage });
}

async function waitUntil({ parts: { clock } }: Runtime, isDone: () => boolean): Promise<void> {
  const untilMs = clock.monotonicMs() + latecomersMs;
  while (!isDone() && clock.monotonicMs() < untilMs) await sleep(clock, lookAgainMs);
}

async function sendFromHere<Report>(
  config: Config,
  claims: Claim[],
  send: (runtime: Runtime) => Promise<Report>,
): Promise<Report> {
  const runtime = await bareRuntime(config, "memory");
  const { safety, registry } = runtime.parts;
  for (const claim of claims) safety.claims.put(claim);
  await runtime.start();
  try {
    // The first round reaches each device the moment its link is up; the second gives the report.
    void send(runtime);
    await waitForDevices(runtime);
    await waitUntil(runtime, () => claims.every(({ device }) => registry.device(device)));
    const report = await send(runtime);
    const runsBroker = Object.values(config.links).some(({ options }) => Object(options).broker);
    if (runsBroker && claims.some(isDebt))
      await waitUntil(runtime, () => safety.claims.heldBy(holders.unconfirmed).length === 0);
    return report;
  } finally {
    await runtime.stop();
  }
}

export async function stopFromHere(config: Config): Promise<StopReport> {
  const report = await sendFromHere(config, claimsOnDisk(config), (runtime) => runtime.emergencyStop());
  return {
    ...report,
    summary: report.summary.replace("Not reached, still trying", "NOT REACHED, switch off by hand"),
  };
}

/** Pays every off that is owed. With `andSafe`, also sends each output to its safe state. */
export async function payDebts(
  config: Config,
  { andSafe }: { andSafe: boolean },
): Promise<Pick<StopReport, "safe" | "unreached">> {
  const debts = claimsOnDisk(config).filter(isDebt);
  if (!andSafe && debts.length === 0) return { safe: [], unreached: [] };
  const owed = new Map<string, Claim["owes"]>();
  const outcomes = await sendFromHere(config, debts, ({ parts: { safety } }) => {
    const stateFor = (device: Device) => {
      const { safe } = device.safety;
      owed.set(device.id, owed.get(device.id) ?? safety.owedAtShutdown(device));
      return andSafe && safe !== "keep" ? safe : owed.get(device.id);
    };
    return Promise.all(safety.emergencyStop.sendSafe(stateFor, "shutdown", systemCaller));
  });
  const reached = outcomes
    .filter(({ status }) => status === "confirmed" || status === "sent")
    .map(({ device }) => device);
  const unknown = debts.map(({ device }) => device).filter((id) => !owed.has(id));
  return {
    safe: reached,
    unreached: [...new Set([...outcomes.map(({ device }) => device), ...unknown])].filter(
      (id) => !reached.includes(id),
    ),
  };
}

/** The config was changed while Bridle was down. What it no longer reaches is paid under the old one first. */
export async function payForLeavers(before: Config, after: Config): Promise<void> {
  const leaves = ({ device: id }: Claim) => !reachesAlike(before, after, { id, link: "" });
  if (before.data !== after.data || !claimsOnDisk(before).some((claim) => isDebt(claim) && leaves(claim)))
    return;
  const runtime = await bareRuntime(before);
  await runtime.start();
  await waitForDevices(runtime);
  const site = await runtime.handOver(after);
  await site?.links.stop();
}
