/** A real chat model, in Bridle's own child process and behind llama.cpp's server. `.ci/llama-server` installs that. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { Tokenizer } from "@huggingface/tokenizers";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { convertToGguf } from "../../src/inference/convert.js";
import { hubEntry, hubPath } from "../../src/inference/hub.js";
import { conversionOf } from "../../src/inference/install.js";
import { defaultModelsFolder, findModel } from "../../src/inference/manifest.js";
import { pullModel } from "../../src/inference/pull.js";
import { devices, says, startTalking } from "../agent/talker.js";
import { startRuntime } from "../support/runtime.js";

const folder = mkdtempSync(join(tmpdir(), "bridle-talk-"));
const gguf = join(folder, "chat.gguf");
afterAll(() => rmSync(folder, { recursive: true }));

// The acting model's base, converted without the adapter, is a chat model.
beforeAll(async () => {
  const entry = findModel("default");
  await pullModel({ ...entry, build: undefined }, defaultModelsFolder());
  await pipeline(
    convertToGguf({ ...conversionOf(entry, defaultModelsFolder()), adapterPath: undefined }),
    createWriteStream(gguf),
  );
});

test("llama-server streams a step under the schema; when it dies the local model takes over and keeps its cache", async () => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const server = spawn(
    process.env.LLAMA_SERVER ?? "llama-server",
    ["-m", gguf, "--port", port, "-t", 1, "-c", 2_048, "-np", 1],
    { stdio: "ignore" },
  );
  onTestFinished(() => void server.kill("SIGKILL"));
  await once(server, "spawn");
  await vi.waitFor(async () => expect((await fetch(`http://127.0.0.1:${port}/health`)).ok).toBe(true), {
    timeout: 120_000,
    interval: 200,
  });

  // Most modules are dropped, to keep the run short.
  const prompt = join(folder, "short.yaml");
  const dropped = "safety tools errors commands self_update docs model_aliases date runtime examples".split(
    " ",
  );
  writeFileSync(prompt, `version: short\nmodules: { ${dropped.map((name) => `${name}: false`).join(", ")} }`);
  const models = {
    lan: { use: `http://127.0.0.1:${port}`, timeout: "4m" },
    board: { use: gguf, threads: 1 },
  };
  const { runtime, events, sim } = await startRuntime({
    devices,
    talk: { models, prompt, context: 2_048, steps: 1, temperature: { chat: 0 } },
  });
  const talk = async (text) => {
    const result = await runtime.ask(text);
    const step = events.findLast(({ type, run }) => type === "talked" && run === result.runId)?.data;
    expect(result, result.reply).toMatchObject({ route: "model", stopReason: "done" });
    expect(step.text).toMatch(/^\s*\{\s*"tool":\s*"say"/);
    expect(step.outputTokens).toBeGreaterThan(5);
    return step;
  };
  const served = await talk("Say hello.");
  expect(served.alias).toBe("lan");
  expect(served.promptTokens).toBeGreaterThan(50);

  server.kill("SIGKILL");
  await once(server, "close");
  const [cold, warm] = [await talk("Say goodbye."), await talk("Name a colour.")];
  expect(cold.alias).toBe("board");
  expect(warm.promptTokens).toBeLessThan(cold.promptTokens / 2);
  expect(sim.commandCount).toBe(0);
});

test("the demo's whole prompt is under 1,200 of SmolLM2's tokens", async () => {
  const { ask, requests } = await startTalking(
    [says("Hm.")],
    parse(readFileSync("config/greenhouse.yaml", "utf8")),
  );
  await ask("write a poem about the greenhouse temperature this morning");
  const { tokenizerPath } = conversionOf(findModel("default"), defaultModelsFolder());
  const tokenizer = new Tokenizer(JSON.parse(readFileSync(tokenizerPath, "utf8")), {});
  const chat = requests[0].messages.map(({ role, content }) => `<|im_start|>${role}\n${content}<|im_end|>\n`);
  const tokens = tokenizer.encode(chat.join("")).ids.length;
  console.log(`The demo's prompt has ${tokens} tokens.`);
  expect(chat.join("")).toContain("Irrigation Pump");
  expect(tokens).toBeLessThan(1_200);
});

test("a file named by its place on the hub is fetched and checked", async () => {
  const name = "hf:Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx";
  await pullModel(await hubEntry(name), folder);
  expect(statSync(join(folder, hubPath(name))).size).toBe(findModel("minilm").files[0].bytes);
  await expect(hubEntry("hf:../../x.gguf")).rejects.toThrow("not of the form");
});
