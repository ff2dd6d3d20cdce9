/** Keeps what a large file parsed to. Parsing one is the longest step of a start, and an overdue output waits for it. */
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { writePrivateFile } from "./files.js";
import { bridleVersion } from "./version.js";

/** A shorter text parses in a few milliseconds. */
const sourceLengthMin = 16_384;

const hashOf = (...parts: (string | Buffer)[]) =>
  parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();

/** One entry for each `file`. An entry that is missing, stale, damaged or cannot be written only costs the time. */
export function cachedParse(folder: string, file: string, source: string, parse: () => unknown): unknown {
  const path = join(folder, `${hashOf(resolve(file)).toString("hex", 0, 16)}.parsed`);
  const parseAfresh = () => {
    // What a file no longer holds, such as a password, must not live on here.
    attempt(() => rmSync(path, { force: true }));
    return parse();
  };
  if (source.length < sourceLengthMin) return parseAfresh();
  const { serialize, deserialize } = process.getBuiltinModule("node:v8");
  // In a bundle, this file's name changes with its code.
  const sealOf = (body: Buffer) => hashOf(process.version, bridleVersion(), import.meta.url, source, body);
  const sealBytes = 32;
  const entry = attempt(() => readFileSync(path));
  const kept = entry?.subarray(sealBytes);
  if (kept && entry?.subarray(0, sealBytes).equals(sealOf(kept))) return deserialize(kept);

  const parsed = parseAfresh();
  attempt(() => {
    const body = serialize(parsed);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writePrivateFile(path, Buffer.concat([sealOf(body), body]));
  });
  return parsed;
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
