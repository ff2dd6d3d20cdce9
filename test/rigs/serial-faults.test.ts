// BRIDLE_DOSES=1000 and BRIDLE_UNPLUGS=100 are the full counts.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { startLive, until } from "../serial/live.js";
import { useBench } from "./serial-bench.js";

const doses = Number(process.env.BRIDLE_DOSES ?? 80);
const unplugs = Number(process.env.BRIDLE_UNPLUGS ?? 12);
const plugIn = useBench();
const longMs = 3_600_000;

test(
  `on a line that harms 20% of its frames, ${doses} doses give no double dose and no false answer`,
  async () => {
    const { board, path } = await plugIn("test/Workbench");
    await board.order({ do: "noise", share: 0.2 });
    const live = await startLive({ type: "serial", path, timeout: "60ms" });
    const tally = {};
    for (let dose = 0; dose < doses; dose++) {
      // The pulse is over long before a retry, so a retry that acted would show as a second edge.
      const [device, pin, values, more] =
        dose % 4 ? ["doser", 4, { press: true }, {}] : ["pump", 7, { on: true }, { for: "150ms" }];
      await live.ready(device);
      const before = board.rises(pin);
      const { status } = await live.set(device, values, more);
      await live.ready(device);
      const { boardMs } = await board.order({ do: "status" });
      await until(
        async () => (await board.order({ do: "status" })).boardMs > boardMs + 15 && !board.isHigh(pin),
      );
      const given = board.rises(pin) - before;
      const allowed = { confirmed: [1], unknown: [0, 1] }[status] ?? [0];
      expect(allowed, `dose ${dose} was ${status}`).toContain(given);
      tally[`${status}, ${given} given`] = (tally[`${status}, ${given} given`] ?? 0) + 1;
    }
    const { faults } = await board.order({ do: "status" });
    console.log(tally, faults);
    expect(tally["confirmed, 1 given"]).toBeGreaterThan(doses / 2);
    for (const counts of faults) expect(Math.min(...Object.values(counts))).toBeGreaterThan(0);
  },
  longMs,
);

test(
  `${unplugs} unplugs in mid-stream all recover, and leave no spin and no leak`,
  async () => {
    setFlagsFromString("--expose-gc");
    const collect = runInNewContext("gc");
    const { board, folder } = await plugIn("test/Firehose");
    const live = await startLive({ type: "serial", path: join(folder, "ttyACM*"), timeout: "3s" });
    let readings = 0;
    live.registry.on("report", () => readings++);

    const usage = async () => {
      const before = process.cpuUsage();
      const startMs = performance.now();
      await pause(1_000);
      const { user, system } = process.cpuUsage(before);
      const cpuShare = (user + system) / 1_000 / (performance.now() - startMs);
      live.events.length = 0;
      collect();
      return {
        cpuShare,
        heapMb: process.memoryUsage().heapUsed / 2 ** 20,
        files: readdirSync("/proc/self/fd").length,
      };
    };
    const samples = [];
    for (let round = 1; round <= unplugs; round++) {
      await live.ready("pump");
      await until(() => live.state("pump").on === false);
      expect(await live.set("pump", { on: true })).toMatchObject({ status: "confirmed" });
      const enough = readings + 10 + (round % 7);
      await until(() => readings > enough);
      await board.order({ do: "unplug" });
      await until(() => !live.isUp("pump"));
      if (round === 2 || round === unplugs) samples.push(await usage());
      await board.order({ do: "plug", path: join(folder, `ttyACM${round}`), resets: true });
    }
    await live.ready("pump");
    const [early, late] = samples;
    console.log({ early, late });
    expect(board.rises(7)).toBe(unplugs);
    // A spinning read takes all of a core, or its fair share of a busy one.
    expect(late.cpuShare).toBeLessThan(0.15);
    expect(late.heapMb - early.heapMb).toBeLessThan(3);
    expect(late.files).toBeLessThanOrEqual(early.files);
  },
  longMs,
);
