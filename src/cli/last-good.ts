/** The text of each config as it last started, so that a typo made since cannot keep a pump from being switched off. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { stateFolder } from "../channels/http/instance.js";
import { writePrivateFile } from "../core/files.js";
import type { Config } from "../harness/config.js";

/** systemd names a folder, since the unit makes the home folder read-only. */
export const cacheFolder = () => process.env.CACHE_DIRECTORY || join(stateFolder(), "cache");

const copyOf = (file: string) =>
  join(
    cacheFolder(),
    "last-good",
    `${createHash("sha256").update(resolve(file)).digest("hex").slice(0, 32)}.yaml`,
  );

export function lastGoodText(file: string | undefined): string | undefined {
  return file !== undefined && existsSync(copyOf(file)) ? readFileSync(copyOf(file), "utf8") : undefined;
}

export function keepAsLastGood({ file, text }: Config): void {
  try {
    if (file === undefined || text === undefined || lastGoodText(file) === text) return;
    mkdirSync(dirname(copyOf(file)), { recursive: true, mode: 0o700 });
    writePrivateFile(copyOf(file), text);
  } catch {
    // A full disk or a read-only home must not keep Bridle from guarding its outputs.
  }
}
