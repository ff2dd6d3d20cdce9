/** A board as a process of its own, from the build. Its sensors report values that count up, when told to. */
import { writeSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import { createRuntime } from "../../dist/create-runtime.js";
import { historyFeature, uplinkFeature } from "../../dist/harness/telemetry-features.js";

const { config, firstValue, sensors, unsynced } = JSON.parse(process.argv[2]);
const runtime = await createRuntime({ config });
if (unsynced) runtime.parts.store.db.pragma("synchronous = OFF");
const history = runtime.feature(historyFeature);
const uplink = runtime.feature(uplinkFeature);
await runtime.start();

let count = 0;
// Written at once, so that the line is out even if the next instant brings a kill.
history.on("committed", () => writeSync(1, `${count}\n`));

const orders = {
  async report(readings, pauseMs) {
    const sim = runtime.parts.links.get("bench");
    const startedMs = performance.now();
    for (let index = 1; index <= readings; index++) {
      sim.change(`sensor_${count % sensors}`, { value: firstValue + count++ });
      if (index % 250 === 0) await (pauseMs ? setTimeout(pauseMs) : setImmediate());
    }
    history.commit();
    return performance.now() - startedMs;
  },
  act: (on) => runtime.call({ tool: "set", input: { device: "pump", set: { on } } }),
  call: (call) => runtime.call(call),
  status: () => ({ ...history.status(), uplink: uplink?.status() }),
  cpuMs: () => (process.cpuUsage().user + process.cpuUsage().system) / 1_000,
  memory() {
    globalThis.gc();
    return process.memoryUsage();
  },
  stop: () => runtime.stop(),
};
process.on("message", async ({ id, order, args }) =>
  process.send({ id, result: await orders[order](...args) }),
);
process.on("disconnect", () => process.exit());
process.send({ id: 0 });
