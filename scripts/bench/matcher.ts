/**
 * The reader's time for a sentence, from text to resolved calls: on 10 and on 2,000 devices, on the slowest
 * sentences that we know, and beside Home Assistant's matcher, which stops short of finding the devices.
 *
 *     pip install hassil home-assistant-intents
 *     tsx scripts/bench/matcher.ts [PYTHON]
 */
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Kind, Site } from "../../src/devices/device.js";
import { buildDevice } from "../../src/devices/spec.js";
import { createRuntime } from "../../src/index.js";
import { Language } from "../../src/language/index.js";
import { scored } from "../../src/language/read/reader.js";
import { percentile } from "./timing.js";

const rounds = 20;
const peerRounds = 10;
const fittings: [Kind, string][] = [
  ["light", "Downlight"],
  ["fan", "Fan"],
  ["cover", "Shutter"],
  ["lock", "Lock"],
  ["switch", "Urn"],
];
const sentences = [
  "turn on the snug downlight",
  "please switch the scullery urn off",
  "turn off the lights in the scullery",
  "set the snug downlight brightness to 40 percent",
  "set the scullery downlight color to green",
  "open the snug shutter",
  "set the scullery shutter to 30%",
  "lock the snug lock",
  "turn on the fans in the snug",
  "is the scullery fan on",
  "which lights are on in the snug",
  "tell me a story about a lighthouse",
];
/** These look at every device: a wish, and a name with no word that the site knows. */
const searches = ["the guests want tea, get some water boiling", "start the mangelwurzel slicer"];
const hardSentences = ["light on and ", "snug fan, ", "at 5 ", "if the fan is on ", "打开灯和", "qzx "].map(
  (piece) => piece.repeat(500).slice(0, 500),
);

function makeSite(deviceCount: number): Site {
  const areas = Array.from({ length: deviceCount / fittings.length }, (_, index) => {
    const name = ["Snug", "Scullery"][index] ?? `Cabin ${index}`;
    return { id: name, name, aliases: [] };
  });
  const devices = new Map(
    areas.flatMap((area) =>
      fittings.map(([kind, noun]) => {
        const name = `${area.name} ${noun}`;
        const features = kind === "light" ? ["on", "brightness", "color"] : undefined;
        return [
          name,
          buildDevice(name, "sim", { kind, name, area: area.id, features }, "configured"),
        ] as const;
      }),
    ),
  );
  return {
    version: 1,
    devices: () => [...devices.values()],
    areas: () => areas,
    device: (id) => devices.get(id),
    state: () => ({}),
  };
}

async function timesMsOf(texts: string[], language: Language): Promise<number[]> {
  const timesMs: number[] = [];
  for (const text of texts) {
    scored.clear();
    const startedMs = performance.now();
    await language.read(text, {});
    timesMs.push(performance.now() - startedMs);
  }
  return timesMs;
}

function report(label: string, matched: number, timesMs: number[]): number {
  const [p50, p95] = [percentile(timesMs, 0.5), percentile(timesMs, 0.95)];
  console.log(
    `${label}: p50 ${p50.toFixed(3)} ms, p95 ${p95.toFixed(3)} ms, ${matched} of ${sentences.length} matched`,
  );
  return p50;
}

const { parts } = await createRuntime({ config: { model: "none" }, storage: "memory" });
const repeated = (texts: string[]) => Array.from({ length: rounds }, () => texts).flat();

async function measure(deviceCount: number): Promise<number> {
  const language = new Language(makeSite(deviceCount), "en", () => {});
  language.automations = parts.language.automations;
  await language.prepare();
  const [indexMs = 0] = await timesMsOf([""], language);
  // As many untimed rounds first, for the compiler.
  await timesMsOf(repeated(sentences), language);
  const timesMs = await timesMsOf(repeated(sentences), language);
  const understood = await Promise.all(sentences.map((sentence) => language.match(sentence, {})));
  const p50 = report(
    `Bridle, ${deviceCount} devices`,
    understood.filter((each) => each?.kind === "calls").length,
    timesMs,
  );
  const worstMs = Math.max(...(await timesMsOf(hardSentences, language)));
  console.log(`  indexing ${indexMs.toFixed(0)} ms; slowest 500-character sentence ${worstMs.toFixed(1)} ms`);
  for (const text of searches)
    console.log(
      `  "${text}": p50 ${percentile(await timesMsOf(repeated([text]), language), 0.5).toFixed(1)} ms`,
    );
  return p50;
}

const smallMs = await measure(10);
console.log(`2,000 devices take ${((await measure(2_000)) / smallMs).toFixed(2)} times as long as 10`);

const site = makeSite(10);
const peer = spawnSync(
  process.argv[2] ?? "python3",
  [fileURLToPath(new URL("matcher_peer.py", import.meta.url))],
  {
    input: JSON.stringify({
      devices: site.devices().map(({ name, kind }) => ({ name, kind })),
      areas: site.areas().map(({ name }) => name),
      sentences,
      rounds: peerRounds,
    }),
    encoding: "utf8",
  },
);
if (peer.status !== 0)
  throw new Error(`Home Assistant's matcher did not run: ${peer.error?.message ?? peer.stderr}`);
const { matched, timesMs } = JSON.parse(peer.stdout) as { matched: number; timesMs: number[] };
console.log(
  `Bridle is ${(report("hassil, 10 devices", matched, timesMs) / smallMs).toFixed(1)} times as fast at p50`,
);
