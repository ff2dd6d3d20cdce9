/** Downloads one pinned file, carrying on from wherever an earlier try stopped. */
import { mkdir, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { BridleError, messageOf } from "../core/errors.js";
import { isIntact, partialOf, publishPartial, reporter, writeFrom } from "./files.js";
import { type LocatedFile, type SourceFile, sizeOf } from "./manifest.js";
import type { OnProgress } from "./progress.js";

type Download = SourceFile & LocatedFile;

const stallMaxMs = 60_000;
const fruitlessTriesMax = 3;

export async function download(file: Download, onProgress?: OnProgress): Promise<void> {
  const partial = partialOf(file);
  await mkdir(dirname(file.path), { recursive: true });
  const resumed = sizeOf(partial.path) !== undefined;
  await fetchAll(partial, onProgress);
  if (await isIntact(partial, onProgress)) return publishPartial(file);
  await rm(partial.path);
  // A power cut can spoil the end of what was kept, which is no fault of the source.
  if (resumed) return download(file, onProgress);
  throw new BridleError(
    "model_unavailable",
    `${file.url} does not have the expected SHA-256 hash, so it was thrown away. ` +
      "A proxy or a Wi-Fi sign-in page may be answering in its place.",
  );
}

async function fetchAll(partial: Download, onProgress?: OnProgress): Promise<void> {
  const heldBytes = () => sizeOf(partial.path) ?? 0;
  let mostBytes = heldBytes();
  for (let fruitlessTries = 0; heldBytes() < partial.bytes; ) {
    try {
      return await fetchRest(partial, heldBytes(), onProgress);
    } catch (error) {
      if (!(error instanceof BridleError)) throw error;
      fruitlessTries = heldBytes() > mostBytes ? 0 : fruitlessTries + 1;
      mostBytes = Math.max(mostBytes, heldBytes());
      if (fruitlessTries === fruitlessTriesMax) throw error;
    }
  }
}

/** The network's faults are thrown as `unreachable`; the disk's are thrown as they come. */
async function fetchRest(partial: Download, heldBytes: number, onProgress?: OnProgress): Promise<void> {
  const report = reporter("downloading", partial, onProgress);
  const aborter = new AbortController();
  const stall = setTimeout(() => aborter.abort(new Error("no data for a minute")), stallMaxMs);
  const unreachable = (error: unknown): never => {
    const cause = messageOf(error instanceof Error && error.cause ? error.cause : error) || "no connection";
    throw new BridleError("unreachable", `Could not download ${partial.url} (${cause}).`);
  };
  async function* received(body: AsyncIterable<Uint8Array>, room: number) {
    try {
      for await (const chunk of body) {
        stall.refresh();
        yield chunk;
        room -= chunk.length;
        // Too long to be the file: stop before it fills the disk, and let the check refuse it.
        if (room < 0) return;
      }
    } catch (error) {
      unreachable(error);
    }
  }
  try {
    report(heldBytes);
    const headers = { "accept-encoding": "identity", ...(heldBytes > 0 && { range: `bytes=${heldBytes}-` }) };
    const response = await fetch(partial.url, { headers, signal: aborter.signal }).catch(unreachable);
    if (!response.ok || !response.body) return unreachable(`HTTP ${response.status}`);
    const start = response.status === 206 ? heldBytes : 0;
    await writeFrom(partial.path, start, received(response.body, partial.bytes - start), report);
  } finally {
    clearTimeout(stall);
    aborter.abort();
  }
}
