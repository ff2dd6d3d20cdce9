import { closeSync, openSync, readSync } from "node:fs";
import { BridleError, messageOf, systemCodeOf } from "./errors.js";
import { formatSize } from "./size.js";

const causes: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "this user may not read it",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it again as UTF-8",
};

/** Drops a byte-order mark. Throws `bad_input` with the cause. */
export function readTextFile(path: string, bytesMax: number): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readUpTo(path, bytesMax));
  } catch (error) {
    const cause = causes[systemCodeOf(error) ?? ""] ?? messageOf(error);
    throw new BridleError("bad_input", `Cannot read ${path}: ${cause}.`, { cause: error });
  }
}

/** Counts as it reads, since a pipe or a device has no size to ask for. */
function readUpTo(path: string, bytesMax: number): Buffer {
  const handle = openSync(path, "r");
  try {
    const chunk = Buffer.allocUnsafe(65_536);
    const chunks: Buffer[] = [];
    for (let total = 0; total <= bytesMax; ) {
      const count = readSync(handle, chunk);
      if (count === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(chunk.subarray(0, count)));
      total += count;
    }
    throw new Error(`it is larger than ${formatSize(bytesMax)}`);
  } finally {
    closeSync(handle);
  }
}
