/** How the command line finds a running Bridle. It must stay cheap to import. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { systemCodeOf } from "../../core/errors.js";
import { writePrivateFile } from "../../core/files.js";
import { newId } from "../../core/ids.js";

export interface Instance {
  pid: number;
  /** Differs after a reload, which keeps the process. */
  startId: string;
  url: string;
  token: string;
  data: string;
  config?: string;
}

export function stateFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "bridle");
}

const noteIn = (dataFolder: string) => join(dataFolder, "instance.json");
const signpostsFolder = () => join(stateFolder(), "running");

/** Leaves a note in the data folder, and a signpost to it for commands that name no config. Returns how to remove them. */
export function announceInstance(instance: Omit<Instance, "pid" | "startId">): () => void {
  const note = noteIn(instance.data);
  const signpost = join(signpostsFolder(), `${process.pid}-${new URL(instance.url).port}`);
  try {
    writePrivateFile(note, JSON.stringify({ ...instance, pid: process.pid, startId: newId("start") }));
    mkdirSync(signpostsFolder(), { recursive: true, mode: 0o700 });
    rmSync(signpost, { force: true });
    symlinkSync(note, signpost);
  } catch {
    // A full disk or a read-only home must not keep Bridle from guarding its outputs.
  }
  return () => {
    for (const path of [signpost, note]) if (existsSync(path)) rmSync(path);
  };
}

export function instanceIn(dataFolder: string): Instance | undefined {
  return readNote(noteIn(dataFolder));
}

/** This user's running instances. Signposts to dead ones are cleared away. */
export function runningInstances(): Instance[] {
  if (!existsSync(signpostsFolder())) return [];
  return readdirSync(signpostsFolder()).flatMap((name) => {
    const signpost = join(signpostsFolder(), name);
    const instance = readNote(signpost);
    if (instance && name.startsWith(`${instance.pid}-`)) return [instance];
    rmSync(signpost, { force: true });
    return [];
  });
}

function readNote(path: string): Instance | undefined {
  let instance: Instance | undefined;
  try {
    instance = JSON.parse(readFileSync(path, "utf8")) as Instance;
    process.kill(instance.pid, 0);
    return instance;
  } catch (error) {
    return systemCodeOf(error) === "EPERM" ? instance : undefined;
  }
}
