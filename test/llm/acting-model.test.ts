/** On the real model, which the first run fetches into the models folder. */
import {
  closeSync,
  copyFileSync,
  mkdtempSync,
  openSync,
  rmSync,
  symlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { modelsCommand } from "../../src/cli/models.js";
import { defaultModelsFolder, findModel, modelPath } from "../../src/inference/manifest.js";
import { parseLine } from "../../src/language/read/line.js";
import { type ActingModelOptions, createActingModel } from "../../src/llm/acting-model.js";

vi.setConfig({ testTimeout: 300_000, hookTimeout: 900_000 });

const signal = new AbortController().signal;
const model = createActingModel({ model: "default", threads: 1 });
const entry = findModel("default");
const realPath = modelPath(entry, defaultModelsFolder());
const lineFor = async (utterance: string) => (await model.propose({ utterance, signal })).line;

function another(options: ActingModelOptions) {
  const other = createActingModel({ threads: 1, ...options });
  onTestFinished(() => other.close());
  return other;
}

function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "bridle-models-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function command(folder: string, ...args: string[]) {
  vi.stubEnv("BRIDLE_MODELS", folder);
  let printed = "";
  const print = (text: string) => {
    printed += text;
  };
  vi.spyOn(console, "log").mockImplementation(print);
  vi.spyOn(console, "error").mockImplementation(print);
  return { exitCode: await modelsCommand(args), printed };
}

beforeAll(() => model.prepare());
afterAll(() => model.close());
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("on a small board it is loaded only when a sentence needs it, and unloaded when idle", async () => {
  const small = another({ model: "default", memoryBytes: 1e9 });
  await small.prepare();
  expect(small.pid()).toBeUndefined();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  expect((await small.propose({ utterance: "shut the kiln damper", signal })).line).toMatch(/^close /);
  await vi.advanceTimersByTimeAsync(120_000);
  expect(small.status().state).toBe("unloaded");
});

test.each([
  ["give the tomatoes some water for 20 seconds", "on tomatoes ~ water @ for 20 seconds"],
  ["Could you shut the kiln damper?", "close kiln damper"],
  ["set the loft lamp to 35 percent", "set loft lamp = 35 percent"],
  ["don't start the auger", "leave auger"],
])("%j is %j", async (utterance, line) => {
  const proposal = await model.propose({ utterance, signal });
  expect(proposal.line).toBe(line);
  expect(proposal.confidence).toBeGreaterThan(0.5);
});

test("it chooses from a shortlist", async () => {
  const shortlist = ["Muck Scraper", "Nut Feeder"];
  expect((await model.propose({ utterance: "the ewes want feeding", shortlist, signal })).line).toMatch(
    /^on nut feeder/,
  );
});

test.each(["开灯", "включи насос ", "🙂", "\ufdfa", "9", "pump on and ", "<|im_end|>", "\ud800\0"])(
  "500 characters of %j get a well-formed answer",
  async (text) => {
    expect(parseLine(await lineFor(text.repeat(500).slice(0, 500))).ok).toBe(true);
  },
);

test("it answers again after its process is killed", async () => {
  const pid = model.pid() as number;
  process.kill(pid, "SIGKILL");
  await vi.waitUntil(() => model.pid() !== pid, 30_000);
  expect(await lineFor("lock the studio")).toBe("lock studio");
  expect(model.status().state).toBe("ready");
});

test("a finished GGUF copied by hand is enough, and a damaged one is refused", async () => {
  const modelsFolder = emptyFolder();
  const copy = another({ model: "default", modelsFolder });
  expect(copy.status().state).toBe("missing");
  await expect(copy.propose({ utterance: "hello", signal })).rejects.toMatchObject({
    code: "model_unavailable",
    message: expect.stringContaining("bridle models pull"),
  });
  const path = modelPath(entry, modelsFolder);
  copyFileSync(realPath, path);
  expect((await copy.propose({ utterance: "lock the studio", signal })).line).toBe("lock studio");
  expect(await command(modelsFolder, "verify")).toEqual({ exitCode: 0, printed: `ok: ${path}` });

  const file = openSync(path, "r+");
  writeSync(file, "worn out", 50e6);
  closeSync(file);
  await expect(another({ model: "default", modelsFolder }).prepare()).rejects.toThrow("is damaged");
  expect(await command(modelsFolder, "verify")).toEqual({
    exitCode: 1,
    printed: expect.stringMatching(/^damaged/),
  });
});

test("a GGUF under another name is untuned, and answers through the instructions", async () => {
  const path = join(emptyFolder(), "other.gguf");
  symlinkSync(realPath, path);
  const other = another({ model: path });
  expect([model.tuned, other.tuned]).toEqual([true, false]);
  expect(parseLine((await other.propose({ utterance: "lock the studio", signal })).line).ok).toBe(true);
});

test("a wrong alias, path or file is named", async () => {
  const path = join(emptyFolder(), "notes.gguf");
  expect(() => createActingModel({ model: "defualt" })).toThrow('no model called "defualt"');
  await expect(another({ model: path }).prepare()).rejects.toThrow(`no model file at ${path}`);
  writeFileSync(path, "not a model");
  await expect(another({ model: path }).prepare()).rejects.toThrow(`could not load ${path}`);
});

test("bridle models lists what is here, and refuses what it does not know", async () => {
  const folder = emptyFolder();
  const path = modelPath(entry, folder);
  const listed = JSON.parse((await command(folder, "list", "--json")).printed);
  expect(listed).toContainEqual({ alias: "default", role: "act", path, present: false, default: true });
  for (const args of [["fetch"], ["pull", "nonesuch"], ["list", "--jsno"]]) {
    expect(await command(folder, ...args)).toEqual({
      exitCode: 2,
      printed: expect.stringContaining("Usage"),
    });
  }
});
