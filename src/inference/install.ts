/** Puts a model in place: fetches what is missing or damaged, and converts it. Slow: see `pull.ts`. */
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { BridleError, messageOf, systemCodeOf } from "../core/errors.js";
import { type Conversion, convertToGguf } from "./convert.js";
import { download } from "./download.js";
import { isIntact, partialOf, publishPartial, reporter, writeFrom } from "./files.js";
import { type LocatedFile, type ModelEntry, runtimeFiles, sizeOf, sourceFiles } from "./manifest.js";
import { packagePath } from "./package-root.js";
import type { OnProgress } from "./progress.js";

const lockPollMs = 250;

export async function installModel(entry: ModelEntry, folder: string, onProgress?: OnProgress) {
  const isInstalled = async () => {
    for (const file of runtimeFiles(entry, folder)) if (!(await isIntact(file, onProgress))) return false;
    return true;
  };
  try {
    // Before the lock, so that a complete folder may be read-only.
    if (await isInstalled()) return;
    const lock = await lockFolder(entry, folder, onProgress);
    try {
      if (await isInstalled()) return;
      await fetchSources(entry, folder, onProgress);
      await build(entry, folder, onProgress);
    } finally {
      lock.close();
    }
  } catch (error) {
    throw explain(error, entry, folder);
  }
}

async function fetchSources(entry: ModelEntry, folder: string, onProgress?: OnProgress): Promise<void> {
  for (const file of sourceFiles(entry, folder)) {
    if (await isIntact(file, onProgress)) continue;
    const damaged = sizeOf(file.path) === undefined ? "" : `${file.path} is damaged: its hash is wrong. `;
    await download({ ...file, path: join(folder, entry.folder, file.name) }, onProgress).catch((error) => {
      if (!(error instanceof BridleError && error.code === "unreachable")) throw error;
      const names = entry.files.map(({ name }) => name).join(", ");
      const finished = entry.build ? `, or ${entry.build.output.name} from another Bridle,` : "";
      throw new BridleError(
        "model_unavailable",
        `${damaged}${error.message} Run "bridle models pull" once there is a network, ` +
          `or copy ${names} from ${entry.homepage}${finished} into ${folder}.`,
      );
    });
  }
}

export function conversionOf(entry: ModelEntry, folder: string): Conversion {
  const sources = sourceFiles(entry, folder);
  const source = (wanted: string) => sources.find(({ name }) => name === wanted)?.path;
  const [configPath, tokenizerPath] = ["config.json", "tokenizer.json"].map(source);
  const weightsPaths = sources.filter(({ name }) => name.endsWith(".safetensors")).map(({ path }) => path);
  if (!entry.build || !configPath || !tokenizerPath) {
    throw new Error(`The manifest does not say how to build ${entry.alias}`);
  }
  const adapterPath = entry.build.adapter && packagePath(`models/${entry.build.adapter.name}`);
  const { quantisation, embeddings } = entry.build;
  return { weightsPaths, configPath, tokenizerPath, adapterPath, quantisation, embeddings };
}

async function build(entry: ModelEntry, folder: string, onProgress?: OnProgress): Promise<void> {
  if (!entry.build) return;
  const conversion = conversionOf(entry, folder);
  const { adapter } = entry.build;
  if (adapter && !(await isIntact({ ...adapter, path: conversion.adapterPath ?? "" }))) {
    throw new BridleError("model_unavailable", `${conversion.adapterPath} is damaged. Install Bridle again.`);
  }
  const output = runtimeFiles(entry, folder)[0] as LocatedFile;
  const partial = partialOf(output);
  try {
    await writeFrom(partial.path, 0, convertToGguf(conversion), reporter("converting", output, onProgress));
    if (!(await isIntact(partial, onProgress))) {
      const advice = "The disk or the memory may be faulty.";
      throw new BridleError("model_unavailable", `${output.name} came out with the wrong hash. ${advice}`);
    }
    await publishPartial(output);
  } finally {
    await rm(partial.path, { force: true });
  }
}

/** SQLite's lock is the operating system's, so no crash, power cut or wrong clock leaves it held. */
async function lockFolder(entry: ModelEntry, folder: string, onProgress?: OnProgress) {
  await mkdir(folder, { recursive: true });
  const lock = new Database(join(folder, `.${entry.alias}.lock`), { timeout: 0 });
  for (;;) {
    try {
      return lock.exec("BEGIN EXCLUSIVE");
    } catch (error) {
      if (systemCodeOf(error) !== "SQLITE_BUSY") throw error;
      onProgress?.({ stage: "waiting", file: entry.alias, doneBytes: 0, totalBytes: 0 });
      await sleep(lockPollMs);
    }
  }
}

function explain(error: unknown, entry: ModelEntry, folder: string): unknown {
  const code = systemCodeOf(error) ?? "";
  const elsewhere = "set BRIDLE_MODELS to another folder";
  if (/^(ENOSPC|EDQUOT|SQLITE_FULL)/.test(code)) {
    const bytes = entry.files.reduce((sum, file) => sum + file.bytes, entry.build?.output.bytes ?? 0);
    const need = `The model needs ${Math.ceil(bytes / 1e6)} MB in all`;
    return new BridleError(
      "storage",
      `The disk that holds ${folder} is full. ${need}: make room, or ${elsewhere}.`,
    );
  }
  if (/^(EACCES|EPERM|EROFS|ENOTDIR|EEXIST|SQLITE_(CANTOPEN|READONLY))/.test(code)) {
    return new BridleError(
      "storage",
      `Cannot use ${folder} (${messageOf(error)}). Put that right, or ${elsewhere}.`,
    );
  }
  return error;
}
