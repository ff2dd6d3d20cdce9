/**
 * Bridle, over Wyoming and the link, against Home Assistant's own agent on the same exposed devices: the share of
 * each suite that is right, and the time. Then how soon a large home is ready. `.ci/home-assistant` installs it.
 *
 *     tsx scripts/bench/home-assistant.ts [SUITE.jsonl ...]
 *
 * Each case gets a fresh Bridle. What asks for approval is approved by the owner, and counted. The conversation API
 * carries no room, so each suite is also run through a pipeline from a satellite in the case's room.
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { table } from "../../src/cli/options.js";
import { hueAndSaturation, parseColour } from "../../src/devices/colour.js";
import { kindTraits } from "../../src/devices/kinds.js";
import { homeConfig } from "../../src/eval/home-config.js";
import { type Score, score, type World } from "../../src/eval/score.js";
import { type Case, type Home, readSuite } from "../../src/eval/suite.js";
import { createRuntime } from "../../src/index.js";
import { packagePath } from "../../src/inference/package-root.js";
import { createActingModel } from "../../src/llm/acting-model.js";
import { launchHomeAssistant } from "../home-assistant/running.js";
import { percentile, timed } from "./timing.js";

const largeHomeEntities = 2_000;
const readyRounds = 5;
const warmUp = "is anything switched on";
const ways = ["conversation API", "pipeline, with the room"] as const;

type Result = Score & { ms: number; approvals: number };
/** By area, the id of a device in it. */
type Places = Record<string, string>;

const files =
  process.argv.length > 2 ? process.argv.slice(2) : [packagePath("test/language/suite/unseen.jsonl")];
const suites = files.map((file) => readSuite(file));
const folder = mkdtempSync(join(tmpdir(), "bridle-bench-"));
const model = createActingModel({ model: "default" });
const [house] = await Promise.all([
  launchHomeAssistant(folder, fileURLToPath(new URL("home_assistant_peer.py", import.meta.url))),
  model.prepare(),
]);
/** Below the ports that the system hands out, so that nothing takes it between two cases. */
const wyomingPort = 20_000 + (process.pid % 10_000);

async function startBridle() {
  const links = { house: { type: "home_assistant", url: house.url, token: house.token } };
  const config = { links, data: folder, http: { port: 0 }, wyoming: { port: wyomingPort } };
  const runtime = await createRuntime({ config, model, storage: "memory", serve: true });
  await runtime.start();
  while (!runtime.parts.links.status()[0]?.connected) await pause(1);
  return runtime;
}

/** A colour that was set has the name of the expected one that it matches. */
function withColourNames(world: World, { expect }: Case): World {
  const wanted = [expect?.changes ?? {}, ...(expect?.or_changes ?? [])].flatMap(Object.values);
  for (const state of Object.values(world)) {
    if (!Array.isArray(state.color)) continue;
    const shown: number[] = state.color;
    const matches = (name: string) =>
      hueAndSaturation(parseColour(name)).every((part, index) => Math.abs(part - Number(shown[index])) < 2);
    state.color = wanted.flatMap(({ color }) => color ?? []).find(matches) ?? String(shown);
  }
  return world;
}

async function run(
  testCase: Case,
  way: (typeof ways)[number],
  places: Places,
  isBridle: boolean,
): Promise<Result> {
  const { home, setup, expect, lang: language } = testCase;
  const area = way === "conversation API" ? undefined : (testCase.area ?? undefined);
  const say = (text: string) =>
    way === "conversation API"
      ? house.ask("conversation/process", { text, language, agent_id: isBridle ? agent : undefined })
      : house.runPipeline(text, { pipeline: isBridle ? pipeline : undefined, device_id: places[area ?? ""] });
  const read = () => house.ask<{ world: World; commands: number }>("bench/read");
  await house.ask("bench/reset", { home: homeConfig(home, setup), area });
  const runtime = isBridle ? await startBridle() : undefined;
  // Both index the home at their first sentence.
  await (runtime ? runtime.parts.language.match(warmUp, {}) : say(warmUp));
  const before = await read();
  let answer: unknown;
  const ms = await timed(async () => {
    answer = await say(String(testCase.text));
  });
  const waiting = runtime?.parts.approvals.pending() ?? [];
  for (const { id } of waiting) await runtime?.approve(id, true);
  const { world, commands } = await read();
  await runtime?.stop();
  const observed = { before: before.world, after: withColourNames(world, testCase), commands };
  const result = expect ? score(expect, observed) : { pass: false, wrong: false };
  if (process.env.BENCH_FAILURES && isBridle && (!result.pass || ms > 500))
    console.error(
      JSON.stringify({
        way,
        id: testCase.id,
        ...result,
        ms,
        said: /"speech":"(.*?)","/.exec(JSON.stringify(answer))?.[1],
      }),
    );
  return { ...result, ms, approvals: waiting.length };
}

function summary(results: Result[]): string[] {
  const count = (key: "pass" | "wrong" | "approvals") => results.filter((result) => result[key]).length;
  const times = [0.5, 0.95].map((share) =>
    percentile(
      results.map(({ ms }) => ms),
      share,
    ).toFixed(1),
  );
  const share = `${((100 * count("pass")) / results.length).toFixed(1)}%`;
  return [
    `${count("pass")}/${results.length}`,
    share,
    String(count("wrong")),
    String(count("approvals")),
    ...times,
  ];
}

async function compare(name: string, cases: Case[]): Promise<void> {
  const tallies = ways.map((way) => ({ way, own: [] as Result[], bridle: [] as Result[] }));
  // Loading a home empties Home Assistant's cache of sentences, so each way meets them anew.
  for (const { way, own, bridle } of tallies) {
    for (const home of new Set(cases.map((each) => each.home))) {
      const places = await house.ask<Places>("bench/load", { home: homeConfig(home, {}) });
      for (const testCase of cases.filter((each) => each.home === home)) {
        own.push(await run(testCase, way, places, false));
        bridle.push(await run(testCase, way, places, true));
      }
    }
  }
  const rows = tallies.flatMap(({ way, own, bridle }) => [
    [way, "Home Assistant", ...summary(own)],
    [way, "Bridle", ...summary(bridle)],
  ]);
  console.log(table([[name, "AGENT", "RIGHT", "SHARE", "WRONG", "APPROVED", "P50 MS", "P95 MS"], ...rows]));
  for (const { way, own, bridle } of tallies) {
    const right = (results: Result[]) => results.filter(({ pass }) => pass).length;
    const median = (results: Result[]) =>
      percentile(
        results.map(({ ms }) => ms),
        0.5,
      );
    const [ratio, laterMs] = [right(bridle) / right(own), median(bridle) - median(own)];
    console.log(
      `${way}: ${ratio.toFixed(2)} times as many right; the median differs by ${laterMs.toFixed(1)} ms`,
    );
  }
  console.log();
}

async function measureReadiness(): Promise<void> {
  const fittings = [
    {
      kind: "light",
      name: "Downlight",
      features: ["on", "brightness"],
      state: { on: false, brightness: 50 },
    },
    { kind: "switch", name: "Urn", state: { on: false } },
    { kind: "cover", name: "Shutter", state: { position: 0 } },
    { kind: "sensor", name: "Damp", class: "humidity", state: { value: 50, unit: "%" } },
    { kind: "binary_sensor", name: "Hatch", class: "door", state: { on: false } },
  ] satisfies Partial<Home["devices"][number]>[];
  const areas = Array.from({ length: largeHomeEntities / fittings.length }, (_, index) => ({
    id: `a${index}`,
    name: `Cabin ${index}`,
  }));
  const devices = areas.flatMap((area) =>
    fittings.map((each) => ({
      ...each,
      id: `${area.id}_${each.kind}`,
      area: area.id,
      name: `${area.name} ${each.name}`,
    })),
  );
  await house.ask("bench/load", { home: homeConfig({ areas, devices } as unknown as Home, {}) });
  const times = { list: [] as number[], ready: [] as number[], obeyed: [] as number[] };
  for (let round = 0; round < readyRounds; round++) {
    times.list.push(await timed(() => house.ask("get_states")));
    const startedMs = performance.now();
    const runtime = await startBridle();
    times.ready.push(performance.now() - startedMs);
    const { registry } = runtime.parts;
    const good = registry.devices().filter(({ id, kind }) => !registry.doubt(id, kindTraits[kind].main));
    await house.ask("conversation/process", { text: `turn on the cabin ${round + 7} urn`, agent_id: agent });
    times.obeyed.push(performance.now() - startedMs);
    if (good.length !== largeHomeEntities || !registry.value(`switch.cabin_${round + 7}_urn`, "on"))
      throw new Error(`${good.length} entities had a reading, or the command was not obeyed.`);
    await runtime.stop();
  }
  const [list = 0, ready = 0, obeyed = 0] = Object.values(times).map((each) => percentile(each, 0.5));
  console.log(
    `${largeHomeEntities} entities: all have a reading ${ready.toFixed(0)} ms after the start (slowest of ${readyRounds}: ${Math.max(...times.ready).toFixed(0)} ms), ` +
      `and a first sentence is obeyed after ${obeyed.toFixed(0)} ms. Only listing their states takes ${list.toFixed(0)} ms.`,
  );
}

await house.finishStarting();
const first = await startBridle();
await house.addIntegration("wyoming", { host: "127.0.0.1", port: wyomingPort });
const { pipeline, agent } = await house.addPipeline();
await first.stop();
try {
  for (const { name, cases } of suites)
    await compare(
      name,
      cases.filter(({ expect, then, text, lang }) => expect && text && !then && lang === "en"),
    );
  await measureReadiness();
} finally {
  await Promise.all([house.stop(), model.close()]);
  rmSync(folder, { recursive: true });
}
