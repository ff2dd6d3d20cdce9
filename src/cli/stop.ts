import { mkdirSync } from "node:fs";
import { BridleError, messageOf } from "../core/errors.js";
import type { ResumeReport, StopReport } from "../safety/emergency-stop.js";
import { fileLatch, type Latch, pressLatch } from "../safety/latch.js";
import { clientFor } from "./client.js";
import { withBridle } from "./connect.js";
import { flagOption, printable, readOptions } from "./options.js";
import { configToStopWith, findTarget, findTargets, type Target } from "./target.js";

/** A healthy runtime answers a health check at once, whatever its devices do. */
const hungAfterMs = 1_500;
const reportWaitMs = 20_000;

/** With no config named, it stops every running instance. */
export async function stopCommand(args: string[]): Promise<number> {
  const { values } = readOptions(args, { json: flagOption });
  const reports = await Promise.all(
    (await findTargets(values.config, undefined, configToStopWith)).map(stop),
  );
  for (const report of reports) console.log(values.json ? JSON.stringify(report) : printable(report.summary));
  return reports.some(({ unreached }) => unreached.length > 0) ? 1 : 0;
}

/** The service's stop hook: a bare pin or a relay keeps its level when the process is killed. */
export async function safeCommand(args: string[]): Promise<number> {
  const target = await findTarget(readOptions(args, {}).values.config, undefined, configToStopWith);
  if (target.instance) throw new BridleError("already_running", "Bridle is running. Use: bridle stop");
  const { payDebts } = await import("./offline.js");
  const { safe, unreached } = await payDebts(await target.config(), { andSafe: true });
  console.log(
    printable(
      `Sent safe: ${safe.join(", ") || "nothing"}. Not reached: ${unreached.join(", ") || "nothing"}.`,
    ),
  );
  return unreached.length > 0 ? 1 : 0;
}

export async function resumeCommand(args: string[]): Promise<number> {
  const { values } = readOptions(args, {});
  const target = await findTarget(values.config);
  if (target.instance) {
    const { summary } = await withBridle(target, (client) => client.post<ResumeReport>("/v1/resume"));
    console.log(printable(summary));
  } else {
    withLatch(target, (latch) => latch.write({ latched: false, count: latch.read().count }));
    console.log("The emergency stop is off. Nothing has been restarted.");
  }
  return 0;
}

async function stop(target: Target): Promise<StopReport> {
  try {
    withLatch(target, pressLatch);
  } catch (error) {
    console.error(`The stop could not be written to disk: ${messageOf(error)}`);
  }
  if (target.instance) {
    const client = clientFor(target.instance);
    try {
      const report = client.post<StopReport>("/v1/stop", {}, reportWaitMs);
      report.catch(() => {});
      await client.get("/v1/status", hungAfterMs);
      return await report;
    } catch (error) {
      client.close();
      if (error instanceof BridleError && error.code !== "not_running") {
        console.error("The running Bridle does not answer, so the outputs are being sent safe from here.");
      }
    }
  }
  const { stopFromHere } = await import("./offline.js");
  return stopFromHere(await target.config());
}

function withLatch({ data }: Target, use: (latch: Latch) => void): void {
  mkdirSync(data, { recursive: true, mode: 0o700 });
  const latch = fileLatch(data);
  try {
    use(latch);
  } finally {
    latch.close();
  }
}
