/** Times recall at 10,000 notes, by full text and with embeddings. Needs a build, and `bridle models pull minilm`. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { memoryFeature } from "../../src/harness/memory-feature.js";
import { createRuntime } from "../../src/index.js";
import { defaultModelsFolder, findModel, isPresent } from "../../src/inference/manifest.js";
import { percentile } from "./timing.js";

const noteCount = Number(process.argv[2] ?? 10_000);
const queryCount = 200;
const owner = { id: "owner" };
const things = "basil mint fennel leeks chard garlic melons peppers radishes sorrel".split(" ");
const deeds = "sown pruned fed potted picked sprayed staked thinned moved mulched".split(" ");
const subject = (at: number) => `${things[at % 10]} in tray ${Math.floor(at / 10)}`;
const note = (at: number) => `the ${subject(at)} got ${deeds[(at * 7 + Math.floor(at / 10)) % 10]}`;

if (!isPresent(findModel("minilm"), defaultModelsFolder()))
  throw new Error('Run "bridle models pull minilm" first.');
for (const embeddings of [false, true]) {
  const data = mkdtempSync(join(tmpdir(), "bridle-bench-"));
  mkdirSync(join(data, "memory/notes"), { recursive: true });
  const lines = Array.from({ length: noteCount }, (_, at) => `- ${note(at)}\n`);
  writeFileSync(join(data, "memory/notes/owner.md"), lines.join(""));
  const runtime = await createRuntime({ config: { model: "none", data, memory: { embeddings } } });
  const memory = runtime.feature(memoryFeature)?.memory;
  if (!memory) throw new Error("Memory is off.");
  const startedMs = performance.now();
  memory.list(owner);
  await memory.index.embedAll();
  const indexSeconds = (performance.now() - startedMs) / 1000;

  const timesMs: number[] = [];
  let first = 0;
  for (let query = 0; query < queryCount; query++) {
    const at = (query * 7_919) % noteCount;
    const askedMs = performance.now();
    const [hit] = await memory.recall(owner, `the ${subject(at)}`);
    timesMs.push(performance.now() - askedMs);
    if (hit?.text === note(at)) first++;
  }
  console.log(
    `${embeddings ? "with embeddings" : "full text"}, ${noteCount} notes: recall p50 ${percentile(timesMs, 0.5).toFixed(1)} ms, p95 ${percentile(timesMs, 0.95).toFixed(1)} ms; ` +
      `right note first in ${first} of ${queryCount}; index built in ${indexSeconds.toFixed(1)} s`,
  );
  await runtime.stop();
  rmSync(data, { recursive: true });
}
