/**
 * The acting model's accuracy, speed, start-up and memory, and the reader's speed, on the training data's held-aside examples.
 *
 *     tsx scripts/bench/model.ts [--data valid.jsonl] [--model ALIAS|FILE.gguf] [--threads N] [--commands N] [--speed]
 */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { type ControlledEvaluateInputItem, LlamaChatSession, type Token } from "node-llama-cpp";
import { createRuntime } from "../../src/index.js";
import { loadSequence, tokenModel } from "../../src/inference/llama.js";
import { defaultModelsFolder, findModel, modelPath } from "../../src/inference/manifest.js";
import { packagePath } from "../../src/inference/package-root.js";
import type { Question } from "../../src/inference/token-model.js";
import { parseLine } from "../../src/language/read/line.js";
import { scored } from "../../src/language/read/reader.js";
import { isCommand } from "../../src/language/request.js";
import { actWriter, contextTokens } from "../../src/llm/act-writer.js";
import { createActingModel, defaultThreads } from "../../src/llm/acting-model.js";

const { values } = parseArgs({
  options: {
    data: { type: "string" },
    model: { type: "string", default: "default" },
    threads: { type: "string", default: String(defaultThreads()) },
    speed: { type: "boolean", default: false },
    commands: { type: "string", default: "60" },
  },
});
const devices = [
  "bilge_pump",
  "kiln_fan",
  "loft_lamp",
  "north_damper",
  "studio_lock",
  "boiler",
  "east_hatch",
];
const threads = Number(values.threads);
const signal = new AbortController().signal;
const examples = readExamples();
const model = createActingModel({ model: values.model, threads });
const path = values.model.endsWith(".gguf")
  ? values.model
  : modelPath(findModel(values.model), defaultModelsFolder());

console.log(`${cpus()[0]?.model}, ${threads} thread(s), ${path}`);
await model.prepare();
await measureSpeed();
if (!values.speed) await measureAccuracy();
const peakKb = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${model.pid()}/status`, "utf8"))?.[1];
console.log(`Peak memory of the model's process: ${Math.round((Number(peakKb) * 1024) / 1e6)} MB`);
await model.close();
await measureStart();

function readExamples() {
  const folder = mkdtempSync(join(tmpdir(), "bridle-bench-"));
  const generator = packagePath("models/training/generate.ts");
  if (!values.data) execFileSync(process.execPath, ["--import", "tsx", generator, "--out", folder]);
  const text = readFileSync(values.data ?? join(folder, "valid.jsonl"), "utf8");
  rmSync(folder, { recursive: true });
  return text
    .trim()
    .split("\n")
    .map((row) => {
      const { prompt, answer }: { prompt: string; answer: string } = JSON.parse(row);
      return { utterance: prompt.slice(1, -" =>".length), line: answer.trim() };
    });
}

function commandVerbsOf(line: string): string[] {
  const parsed = parseLine(line);
  return parsed.ok ? parsed.request.filter(isCommand).map(({ kind }) => kind) : [];
}

async function measureAccuracy(): Promise<void> {
  const results: { exact: boolean; moved: boolean; confidence: number }[] = [];
  for (const { line, ...request } of examples) {
    const { line: written, confidence = 0 } = await model.propose({ ...request, signal });
    const moved = commandVerbsOf(line).length === 0 && commandVerbsOf(written).length > 0;
    results.push({ exact: written === line, moved, confidence });
  }
  const share = (count: number) => `${count} (${((100 * count) / results.length).toFixed(1)}%)`;
  for (const floor of [0, 0.5, 0.9]) {
    const kept = results.filter(({ confidence }) => confidence >= floor);
    const exact = kept.filter((result) => result.exact).length;
    console.log(
      `Of ${results.length} examples, at confidence ${floor} or more: exact ${share(exact)}, ` +
        `not exact ${share(kept.length - exact)}, a command where none was meant ${share(kept.filter(({ moved }) => moved).length)}`,
    );
  }
}

/** The ways take turns on each sentence, so that a busy moment slows them all alike. */
async function measureSpeed(): Promise<void> {
  const commands = examples
    .filter(({ line }) => commandVerbsOf(line).length === 1)
    .slice(0, Number(values.commands));
  const [baseline, floor] = [await jsonCallBaseline(), await barePasses()];
  const runtime = await readerOnly();
  const total = {
    turnMs: 0,
    bridleMs: 0,
    baselineMs: 0,
    floorMs: 0,
    read: 0,
    written: 0,
    passes: 0,
    jsonWritten: 0,
  };
  for (const { utterance } of commands) {
    let draft = "";
    const ours = await timed(async () => {
      draft = await runtime.parts.language.likeliestLine(utterance);
      return model.propose({ utterance, draft, signal });
    });
    scored.clear();
    const json = await baseline(utterance);
    const bare = await floor(utterance, draft);
    total.turnMs += (await timed(() => runtime.ask(utterance))).ms;
    total.bridleMs += ours.ms;
    total.baselineMs += json.ms;
    total.floorMs += bare.ms;
    total.read += ours.result.promptTokens;
    total.written += ours.result.outputTokens;
    total.passes += bare.result;
    total.jsonWritten += json.result;
  }
  await runtime.stop();
  const mean = (sum: number) => (sum / commands.length).toFixed(1);
  console.log(`Means over ${commands.length} single commands of ${mean(total.read)} tokens:
  Bridle, through its child process, with the reader's draft and confidence: ${mean(total.bridleMs)} ms, ${mean(total.written)} tokens written in ${mean(total.passes)} passes
  A whole turn by the reader: ${mean(total.turnMs)} ms, ${(total.baselineMs / total.turnMs).toFixed(0)} times as fast as the JSON call
  One JSON call under a schema: ${mean(total.baselineMs)} ms, ${mean(total.jsonWritten)} tokens written
  Bridle's passes in bare llama.cpp: ${mean(total.floorMs)} ms
  Bridle is ${(total.baselineMs / total.bridleMs).toFixed(2)} times as fast as the JSON call, and takes ${(total.bridleMs / total.floorMs).toFixed(2)} times the bare passes`);
}

/** With the baseline's devices, simulated. */
async function readerOnly() {
  const specs = Object.fromEntries(devices.map((id) => [id, { kind: "switch" }]));
  const config = {
    model: "none",
    links: { bench: { type: "sim" } },
    devices: specs,
    admission: { burst: 1_000 },
  };
  const runtime = await createRuntime({ config, storage: "memory" });
  await runtime.start();
  await runtime.ask("hello");
  return runtime;
}

/** The usual way: a chat session with the site in its cached system prompt, and one call under a schema. */
async function jsonCallBaseline() {
  const sequence = await loadSequence({ path, threads, contextTokens: 1024 });
  const grammar = await sequence.model.llama.createGrammarForJsonSchema({
    type: "object",
    properties: {
      tool: { enum: ["set_device", "read_device", "none"] },
      device: { enum: devices },
      field: { enum: ["power", "position", "brightness", "temperature", "locked"] },
      value: { enum: ["on", "off", ...Array.from({ length: 101 }, (_, percent) => percent)] },
    },
  } as const);
  const systemPrompt = `You control these devices: ${devices.join(", ")}. Answer with one tool call in JSON.`;
  const session = new LlamaChatSession({ contextSequence: sequence, systemPrompt });
  const call = async (utterance: string) => {
    session.resetChatHistory();
    const { ms, result } = await timed(() => session.prompt(utterance, { grammar }));
    return { ms, result: sequence.model.tokenize(result.trim()).length };
  };
  await call("hello");
  return call;
}

/** Records the passes that Bridle makes for an utterance, and times them again with nothing around them. */
async function barePasses() {
  const options = { path, threads, contextTokens: contextTokens[model.tuned ? "tuned" : "untuned"] };
  const [recorded, bare] = [tokenModel(await loadSequence(options)), await loadSequence(options)];
  const passes: { tokens: Token[]; questions: readonly Question[] }[] = [];
  const rank: typeof recorded.rank = (tokens, questions) => {
    passes.push({ tokens: tokens as Token[], questions });
    return recorded.rank(tokens, questions, signal);
  };
  const write = actWriter({ ...recorded, rank }, model.tuned);
  const replay = async (utterance: string, draft?: string) => {
    passes.length = 0;
    await write({ utterance, draft, signal });
    let ms = 0;
    for (const { tokens, questions } of passes) {
      const asked = questions.map(({ after }) => after - 1);
      const start = Math.min(bare.compareContextTokens(tokens).firstDifferentIndex, ...asked);
      await bare.eraseContextTokenRanges([{ start, end: bare.nextTokenIndex }]);
      const input = tokens.map(
        (token, i): ControlledEvaluateInputItem =>
          asked.includes(i) ? [token, { generateNext: { token: true } }] : token,
      );
      ms += (await timed(() => bare.controlledEvaluate(input.slice(start)))).ms;
    }
    return { ms, result: passes.length };
  };
  await replay("hello");
  return replay;
}

async function measureStart(): Promise<void> {
  const timesMs: number[] = [];
  for (let run = 0; run < 5; run++) {
    const fresh = createActingModel({ model: values.model, threads });
    timesMs.push((await timed(() => fresh.prepare())).ms);
    await fresh.close();
  }
  console.log(`Loaded and warm, median of 5 starts: ${timesMs.sort((a, b) => a - b)[2]?.toFixed(0)} ms`);
}

async function timed<Result>(work: () => Promise<Result>) {
  const startMs = performance.now();
  const result = await work();
  return { ms: performance.now() - startMs, result };
}
