import { readFileSync, statSync } from "node:fs";
import { BridleError, messageOf, systemCodeOf } from "./errors.js";

const causes: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "this user may not read it",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it again as UTF-8",
};

/** Drops a byte-order mark. Throws `bad_input` with the cause. */
export function readTextFile(path: string, bytesMax: number): string {
  try {
    if (statSync(path).size > bytesMax) throw new Error(`it is larger than ${bytesMax / 2 ** 20} MB`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const cause = causes[systemCodeOf(error) ?? ""] ?? messageOf(error);
    throw new BridleError("bad_input", `Cannot read ${path}: ${cause}.`, { cause: error });
  }
}
