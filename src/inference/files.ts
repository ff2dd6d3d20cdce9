/** Checking and writing model files, so that a file under its real name is always whole. */
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, rename } from "node:fs/promises";
import { hasRightSize, type LocatedFile } from "./manifest.js";
import type { ModelProgress, OnProgress } from "./progress.js";

export async function sha256Of(path: string, onBytes?: (doneBytes: number) => void): Promise<string> {
  const hash = createHash("sha256");
  const stream = createReadStream(path, { highWaterMark: 1 << 20 });
  for await (const chunk of stream) {
    hash.update(chunk);
    onBytes?.(stream.bytesRead);
  }
  return hash.digest("hex");
}

export async function isIntact(file: LocatedFile, onProgress?: OnProgress): Promise<boolean> {
  if (!hasRightSize(file)) return false;
  return (await sha256Of(file.path, reporter("checking", file, onProgress))) === file.sha256;
}

export function reporter(stage: ModelProgress["stage"], file: LocatedFile, onProgress?: OnProgress) {
  return (doneBytes: number) => onProgress?.({ stage, file: file.name, doneBytes, totalBytes: file.bytes });
}

export function partialOf<File extends LocatedFile>(file: File): File {
  return { ...file, path: `${file.path}.partial` };
}

/** Starts the file afresh when `start` is 0, and otherwise adds to the `start` bytes that it holds. */
export async function writeFrom(
  path: string,
  start: number,
  chunks: AsyncIterable<Uint8Array>,
  onBytes: (doneBytes: number) => void,
): Promise<void> {
  const file = await open(path, start === 0 ? "w" : "a");
  try {
    let doneBytes = start;
    for await (const chunk of chunks) {
      await file.appendFile(chunk);
      doneBytes += chunk.length;
      onBytes(doneBytes);
    }
  } finally {
    await file.close();
  }
}

/** The flush comes first so that a power cut cannot leave the real name on unwritten blocks. */
export async function publishPartial(file: LocatedFile): Promise<void> {
  const { path } = partialOf(file);
  const handle = await open(path, "r+");
  await handle.sync().finally(() => handle.close());
  await rename(path, file.path);
}
