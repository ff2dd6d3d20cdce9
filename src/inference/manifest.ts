/** The models that Bridle knows, from models/manifest.json, and where their files live. */
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { BridleError } from "../core/errors.js";
import { packagePath } from "./package-root.js";
import type { Quantisation } from "./quantise.js";

export interface PinnedFile {
  name: string;
  bytes: number;
  sha256: string;
}

export interface SourceFile extends PinnedFile {
  url: string;
}

export interface ModelEntry {
  alias: string;
  /** `act` for the acting model. */
  role: string;
  /** Whether it is the one used for its role unless the config names another. */
  default: boolean;
  licence: string;
  homepage: string;
  /** The folder, inside the models folder, for the publisher's files. The first file is the model. */
  folder: string;
  files: [SourceFile, ...SourceFile[]];
  /** For a model that is made on the board: any adapter in Bridle's package, and the GGUF that results. */
  build?: { adapter?: PinnedFile; quantisation: Quantisation; embeddings?: Quantisation; output: PinnedFile };
}

export const manifestPath = packagePath("models/manifest.json");

export function listModels(): ModelEntry[] {
  return JSON.parse(readFileSync(manifestPath, "utf8")).models;
}

export function findModel(alias: string, role?: string): ModelEntry {
  const known = listModels().filter((entry) => role === undefined || entry.role === role);
  const entry = known.find((candidate) => candidate.alias === alias);
  if (entry) return entry;
  const aliases = known.map((candidate) => candidate.alias).join(", ");
  throw new BridleError("not_found", `There is no model called "${alias}". The known ones are: ${aliases}.`);
}

export function defaultModelsFolder(): string {
  const { BRIDLE_MODELS, XDG_CACHE_HOME } = process.env;
  return resolve(BRIDLE_MODELS || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "bridle", "models"));
}

export interface LocatedFile extends PinnedFile {
  path: string;
}

export function sourceFiles(entry: ModelEntry, folder: string): (SourceFile & LocatedFile)[] {
  return entry.files.map((file) => {
    // Files copied by hand often land in the models folder itself.
    const loose = { ...file, path: join(folder, file.name) };
    const filed = { ...file, path: join(folder, entry.folder, file.name) };
    return !hasRightSize(filed) && hasRightSize(loose) ? loose : filed;
  });
}

/** The files that running the model needs, the model itself first. */
export function runtimeFiles(entry: ModelEntry, folder: string): LocatedFile[] {
  const output = entry.build?.output;
  return output ? [{ ...output, path: join(folder, output.name) }] : sourceFiles(entry, folder);
}

export function modelPath(entry: ModelEntry, folder: string): string {
  return (runtimeFiles(entry, folder)[0] as LocatedFile).path;
}

/** Cheap enough for every start: it looks at sizes, and leaves hashes to pulling and verifying. */
export function isPresent(entry: ModelEntry, folder: string): boolean {
  return runtimeFiles(entry, folder).every(hasRightSize);
}

export function hasRightSize({ path, bytes }: LocatedFile): boolean {
  return sizeOf(path) === bytes;
}

/** Undefined for anything that cannot be seen. */
export function sizeOf(path: string): number | undefined {
  try {
    return statSync(path).size;
  } catch {
    return undefined;
  }
}
