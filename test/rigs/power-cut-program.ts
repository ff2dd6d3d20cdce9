/**
 * The real runtime, kept busy until its power is cut. It writes what it sent and what it was told to a record on
 * another disk. After each cut it repeats the last life's requests, and reports what was lost or ran again.
 */
import { appendFileSync, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { systemClock } from "../../src/core/clock.js";
import { createRuntime, defineLink, type Runtime, z } from "../../src/index.js";

export interface Entry {
  /** `sent` reached the device. The others were acknowledged to a caller. */
  what: "sent" | "fed" | "opened" | "approved" | "timed";
  id: string;
  commandId?: string;
}

const [data, recordFile, synchronous] = process.argv.slice(2) as [string, string, string];
const record = (entry: Entry) => appendFileSync(recordFile, `${JSON.stringify(entry)}\n`);
const devices = { feeder: { kind: "button" }, door: { kind: "lock" }, lamp: { kind: "light" } };
let onSend = (_device: string, _set: object) => {};
let life = 0;
let isPowered = false;
let living: Promise<void>;

const link = defineLink({
  type: "rig",
  options: z.object({}),
  wiring: z.object({}),
  create: (_options, wired, host) => ({
    start() {
      host.setConnected(true);
      for (const { id } of wired) host.setPresence(id, "alive");
      host.report("door", { locked: true });
      host.report("lamp", { on: false });
    },
    stop() {},
    async send({ device, set }) {
      onSend(device.id, set);
      await setImmediate();
      return { kind: "acknowledged" };
    },
  }),
});

const set = (runtime: Runtime, device: string, values: object, key?: string, duration?: string) =>
  runtime.call({ tool: "set", input: { device, set: values, for: duration } }, { key });

async function audit(runtime: Runtime, entries: Entry[], sentAtBoot: string[]): Promise<string[]> {
  const problems: string[] = [];
  const expectThat = (holds: unknown, problem: string) => holds || problems.push(problem);
  const { store, safety } = runtime.parts;
  expectThat(!safety.emergencyStop.state().latched, "the database did not open");
  expectThat(store.db.pragma("integrity_check", { simple: true }) === "ok", "the database is damaged");
  for (const { what, id, commandId } of entries) {
    onSend = () => problems.push(`${id} was repeated`);
    if (what === "timed") expectThat(sentAtBoot.includes("lamp"), `the hold of ${id} was lost`);
    else if (id.startsWith("ok-")) {
      const { reason } = await runtime.approve(id, true).catch(() => ({ reason: "" }));
      const wanted = what === "opened" ? /lapsed|already been approved/ : /already been approved/;
      expectThat(wanted.test(reason ?? ""), `the approval ${id} was lost`);
    } else {
      const again = await set(runtime, "feeder", { press: true }, id);
      const isSame = again.status === "confirmed" && again.commandId === commandId;
      expectThat(what === "sent" || isSame, `the command ${id} was lost`);
    }
  }
  expectThat(!sentAtBoot.some((device) => device !== "lamp"), "a command was replayed at boot");
  return problems;
}

async function work(runtime: Runtime): Promise<void> {
  for (let count = 0; isPowered; count++) {
    const id = `life ${life} dose ${count}`;
    onSend = () => record({ what: "sent", id });
    const { status, commandId } = await set(runtime, "feeder", { press: true }, id);
    if (status === "confirmed") record({ what: "fed", id, commandId: String(commandId) });

    const { approvalId } = await set(runtime, "door", { locked: false });
    if (typeof approvalId !== "string") continue;
    record({ what: "opened", id: approvalId });
    onSend = () => record({ what: "sent", id: approvalId });
    const decision = await runtime.approve(approvalId, true);
    if (decision.status === "confirmed") record({ what: "approved", id: approvalId });

    onSend = () => {};
    if ((await set(runtime, "lamp", { on: true }, undefined, "1h")).hold) record({ what: "timed", id });
  }
}

async function live(entries: Entry[]): Promise<void> {
  const sentAtBoot: string[] = [];
  onSend = (device) => sentAtBoot.push(device);
  const runtime = await createRuntime({
    config: { data, model: "none", links: { bench: { type: "rig" } }, devices },
    links: [link],
    clock: { ...systemClock(), bootId: `boot ${++life}` },
  });
  await runtime.start();
  if (synchronous !== "default") runtime.parts.store.db.pragma(`synchronous = ${synchronous}`);
  const problems = await audit(runtime, entries, sentAtBoot);
  writeFileSync(recordFile, "");
  process.send?.(problems);
  await work(runtime);
  await runtime.stop();
}

process.on("message", async (entries: Entry[] | "let go") => {
  isPowered = entries !== "let go";
  if (entries !== "let go") living = live(entries);
  else process.send?.((await living) ?? []);
});
process.send?.([]);
