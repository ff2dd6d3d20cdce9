/**
 * Each part of the agent with a real talking model, through `bridle run` and HTTP. It prints every step and whether the reply did its job.
 *
 *     tsx scripts/bench/talk.ts [--talk MODEL] [GROUP...]
 *
 * MODEL is anything that `talk` takes. The default, smollm2-1.7b, must have been pulled, and takes about ten minutes on one thread.
 */
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import type { TurnResult } from "../../src/pipeline/turn.js";
import { runBridle } from "../firmware/running-bridle.js";
import { devices, type Group, groups, workspace } from "./talk-scenes.js";

const { values, positionals } = parseArgs({
  options: { talk: { type: "string", default: "smollm2-1.7b" } },
  allowPositionals: true,
});

const hook = createServer(async (request, response) => {
  console.log(`    webhook: ${await text(request)}`);
  response.end();
});
await once(hook.listen(0, "127.0.0.1"), "listening");

async function show(name: string, { talk, trusted = false, scenes, warnings }: Group): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "bridle-talk-"));
  for (const [path, content] of Object.entries(workspace)) {
    mkdirSync(dirname(join(folder, "workspace", path)), { recursive: true });
    writeFileSync(join(folder, "workspace", path), content);
  }
  const main = { use: values.talk, trusted, threads: 1, timeout: "10m" };
  const bridle = await runBridle(folder, {
    ...{ name: "mushroom-farm", model: "default", workspace: "./workspace", log: { level: "debug" } },
    ...{ links: { bench: { type: "sim" } }, devices, admission: { turn_timeout: "15m" } },
    alerts: { webhook: { url: `http://127.0.0.1:${(hook.address() as AddressInfo).port}` } },
    talk: { models: { main }, temperature: { chat: 0 }, ...talk },
  });
  let trace = "";
  const alerts: string[] = [];
  const ended = new Set<unknown>();
  bridle.log.on("event", ({ type, run, by, text: written, promptTokens, outputTokens, ms, key }) => {
    if (type === "alert" && String(key).startsWith("heartbeat")) alerts.push(String(written));
    if (type === "turn") ended.add(run);
    if (type !== "talked") return;
    trace += `${by} ${written}\n`;
    const cost = `read ${promptTokens}, wrote ${outputTokens}, ${(Number(ms) / 1_000).toFixed(1)} s`;
    console.log(`    ${by}: ${String(written).trim()} (${cost})`);
  });
  let right = 0;
  const mark = (isRight: boolean, what: string) => {
    right += Number(isRight);
    console.log(`  ${isRight ? "right" : "MISSED"}: ${what}`);
  };
  try {
    console.log(`\n## ${name}`);
    await bridle.logged("model");
    for (const [at, { say, expects, session = `scene-${at}` }] of scenes.entries()) {
      trace = "";
      for (const said of say) {
        console.log(`> ${said}`);
        const { runId, reply, delivery } = await bridle.request<TurnResult>("/v1/ask", {
          text: said,
          session,
        });
        while (!ended.has(runId)) await once(bridle.log, "event");
        trace += `reply ${reply} ${JSON.stringify(delivery ?? {})}\n`;
      }
      mark(
        expects.test(trace),
        trace
          .trim()
          .split(/^reply /m)
          .at(-1) ?? "",
      );
    }
    if (warnings) await bridle.logged("turn");
    for (const [item, isDue] of Object.entries(warnings ?? {}))
      mark(
        alerts.some((alert) => alert.includes(item)) === isDue,
        `${isDue ? "a" : "no"} warning of "${item}"`,
      );
    console.log(`${name}: ${right} of ${scenes.length + Object.keys(warnings ?? {}).length}`);
  } finally {
    await bridle.kill("SIGTERM");
    rmSync(folder, { recursive: true });
  }
}

try {
  for (const [name, group] of Object.entries(groups))
    if (positionals.length === 0 || positionals.includes(name)) await show(name, group);
} finally {
  hook.close();
}
