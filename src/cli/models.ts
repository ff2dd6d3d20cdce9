/** `bridle models`: see, fetch and check the model files. */
import { parseArgs } from "node:util";
import { BridleError, messageOf } from "../core/errors.js";
import { isIntact } from "../inference/files.js";
import { hubEntry } from "../inference/hub.js";
import {
  defaultModelsFolder,
  findModel,
  isPresent,
  listModels,
  type ModelEntry,
  modelPath,
  runtimeFiles,
  sizeOf,
} from "../inference/manifest.js";
import { pullModel } from "../inference/pull.js";
import { createProgressBar, megabytes } from "./progress-bar.js";

const usage = `Usage:
  bridle models list [--json]      the known models, and which are here
  bridle models pull [ALIAS...]    fetch or repair models (default: the acting model), or hf:OWNER/REPO/FILE.gguf
  bridle models verify [ALIAS...]  check files against their hashes (default: the acting model and all that are here)

BRIDLE_MODELS names the folder that holds them.`;

const options = { json: { type: "boolean" }, help: { type: "boolean", short: "h" } } as const;

/** Resolves with the exit code: 1 when a model is missing or damaged, 2 for a mistake in `args`. */
export async function modelsCommand(args: string[]): Promise<number> {
  let run: () => Promise<number> | number;
  try {
    run = plan(args, defaultModelsFolder());
  } catch (error) {
    console.error(`${messageOf(error)}\n\n${usage}`);
    return 2;
  }
  try {
    return await run();
  } catch (error) {
    console.error(messageOf(error));
    return 1;
  }
}

function plan(args: string[], folder: string): () => Promise<number> | number {
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [verb = "list", ...aliases] = positionals;
  if (verb === "pull" && aliases.some((alias) => alias.startsWith("hf:"))) {
    const entryOf = (alias: string) => (alias.startsWith("hf:") ? hubEntry(alias) : findModel(alias));
    return async () => pull(await Promise.all(aliases.map(entryOf)), folder);
  }
  const named = aliases.map((alias) => findModel(alias));
  const chosen = (isUsual: (entry: ModelEntry) => boolean) =>
    named.length > 0 ? named : listModels().filter(isUsual);
  const isActing = (entry: ModelEntry) => entry.role === "act" && entry.default;
  const isHere = (entry: ModelEntry) =>
    runtimeFiles(entry, folder).some(({ path }) => sizeOf(path) !== undefined);
  if (values.help) return help;
  if (verb === "list") return () => list(chosen(Boolean), folder, values.json === true);
  if (verb === "pull") return () => pull(chosen(isActing), folder);
  if (verb === "verify") {
    const entries = chosen((entry) => isActing(entry) || isHere(entry));
    return () => verify(entries, folder);
  }
  throw new BridleError("bad_input", `"${verb}" is not one of list, pull, verify.`);
}

function help(): number {
  console.log(usage);
  return 0;
}

function list(entries: ModelEntry[], folder: string, asJson: boolean): number {
  if (asJson) {
    const rows = entries.map((entry) => ({
      alias: entry.alias,
      role: entry.role,
      path: modelPath(entry, folder),
      present: isPresent(entry, folder),
      default: entry.default,
    }));
    console.log(JSON.stringify(rows, null, 2));
    return 0;
  }
  for (const entry of entries) {
    const downloadBytes = entry.files.reduce((sum, file) => sum + file.bytes, 0);
    const where = isPresent(entry, folder)
      ? modelPath(entry, folder)
      : `not here; "bridle models pull ${entry.alias}" fetches ${megabytes(downloadBytes)}`;
    console.log(`${entry.alias} (${entry.role}, ${entry.licence}): ${where}`);
  }
  return 0;
}

async function pull(entries: ModelEntry[], folder: string): Promise<number> {
  const bar = createProgressBar();
  for (const entry of entries) {
    await pullModel(entry, folder, { onProgress: bar.update }).finally(bar.finish);
    console.log(`${entry.alias} is ready: ${modelPath(entry, folder)}`);
  }
  return 0;
}

async function verify(entries: ModelEntry[], folder: string): Promise<number> {
  let exitCode = 0;
  for (const entry of entries) {
    for (const file of runtimeFiles(entry, folder)) {
      if (await isIntact(file)) {
        console.log(`ok: ${file.path}`);
        continue;
      }
      const fault = sizeOf(file.path) === undefined ? "missing" : "damaged";
      console.log(`${fault}: ${file.path}. Run "bridle models pull ${entry.alias}".`);
      exitCode = 1;
    }
  }
  return exitCode;
}
