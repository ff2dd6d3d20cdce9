import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { BridleError } from "../core/errors.js";
import { backUp, stageRestore } from "../store/backup.js";
import { clientFor } from "./client.js";
import { readOptions } from "./options.js";
import { findTarget } from "./target.js";

export async function backupCommand(args: string[]): Promise<number> {
  const { values, positionals } = readOptions(args, {}, 1);
  const stamp = new Date().toISOString().slice(0, 19).replaceAll(":", "-");
  const file = resolve(positionals[0] ?? `bridle-${stamp}.db`);
  backUp((await findTarget(values.config)).data, file);
  console.log(`Backed up to ${file}`);
  return 0;
}

export async function restoreCommand(args: string[]): Promise<number> {
  const { values, positionals } = readOptions(args, {}, 1);
  const [file] = positionals;
  if (file === undefined) throw new BridleError("bad_input", "Name the backup, as in: bridle restore FILE");
  const { data, instance } = await findTarget(values.config);
  mkdirSync(data, { recursive: true, mode: 0o700 });
  stageRestore(data, resolve(file));
  if (instance) await clientFor(instance).post("/v1/restart");
  console.log(
    `${instance ? "Bridle is restarting on" : "The next start will use"} the backup, with the emergency stop on. ` +
      "The present database is kept beside it. Check the devices, then run: bridle resume",
  );
  return 0;
}
