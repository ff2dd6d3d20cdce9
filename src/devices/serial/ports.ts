/** Finding a serial port, and explaining why it would not open. */
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Clock } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";

const shunMs = 30_000;

function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder)
      .sort()
      .map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function targetOf(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    return undefined;
  }
}

/** Changes when a port is plugged in again, even under the same name. */
function plugOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${path} ${stats?.ino} ${stats?.ctimeMs}`;
}

/** The paths that fit a pattern with `*` in its last part. */
function matching(pattern: string): string[] {
  const parts = basename(pattern)
    .split("*")
    .map((part) => part.replace(/\W/g, "\\$&"));
  const fits = new RegExp(`^${parts.join(".*")}$`);
  return listFolder(dirname(pattern)).filter((path) => fits.test(basename(path)) && existsSync(path));
}

/** The USB serial ports that are plugged in, by their stable names if udev gives any. */
export function listSerialPorts(devFolder = "/dev"): string[] {
  const stable = listFolder(join(devFolder, "serial", "by-id"));
  return stable.length > 0
    ? stable
    : ["ttyACM*", "ttyUSB*"].flatMap((name) => matching(join(devFolder, name)));
}

/**
 * Says which port the config's path means just now. Opening a port resets the board behind it, so a port
 * that the config does not point to is never tried.
 */
export class PortFinder {
  /** udev's names for the adapter that was last open: what it is, and which socket it is in. */
  private aliases: string[] = [];
  private turn = 0;
  private readonly shunned = new Map<string, { cause: string; untilMs: number }>();

  /** With `triesEach`, a pattern may fit several ports, because the board's name will tell them apart. */
  constructor(
    private readonly path: string,
    private readonly clock: Clock,
    private readonly triesEach = false,
    private readonly devFolder = "/dev",
  ) {}

  /** Whether a port that does not answer should be given up for another. */
  get hasAlternatives(): boolean {
    return this.candidates().length > 1;
  }

  /** Throws the cause and the fix when there is none. */
  next(): string {
    const candidates = this.candidates();
    const [first] = candidates;
    if (!first) throw new Error(`There is no serial port at ${this.path}. ${this.advice()}`);
    if (candidates.length > 1 && !this.triesEach) {
      throw new Error(
        `${this.path} fits several ports: ${candidates.join(", ")}. Give the whole path of one.`,
      );
    }
    for (const [plug, { untilMs }] of this.shunned) {
      if (untilMs <= this.clock.monotonicMs()) this.shunned.delete(plug);
    }
    const worthTrying = candidates.filter((path) => !this.shunned.has(plugOf(path)));
    const candidate = worthTrying[this.turn++ % worthTrying.length];
    if (!candidate) throw new Error(this.shunned.get(plugOf(first))?.cause);
    return candidate;
  }

  /** Leaves a port with the wrong board on it to others for a while, or until it is plugged in again. */
  shun(path: string, cause: string): void {
    this.shunned.set(plugOf(path), { cause, untilMs: this.clock.monotonicMs() + shunMs });
  }

  opened(path: string): void {
    const target = targetOf(path);
    const found = ["by-id", "by-path"].map((folder) =>
      listFolder(join(this.devFolder, "serial", folder)).find((alias) => targetOf(alias) === target),
    );
    this.aliases = target && found.every((alias) => alias !== undefined) ? found : [];
  }

  private candidates(): string[] {
    if (this.path.includes("*")) return matching(this.path);
    // An adapter that is plugged in again may get another path. It is known by its id and its socket, as clones share ids.
    const [byId, byPath] = this.aliases.map(targetOf);
    if (byId && byId === byPath) return [byId];
    return existsSync(this.path) ? [this.path] : [];
  }

  private advice(): string {
    const ports = listSerialPorts(this.devFolder);
    return ports.length > 0
      ? `Plug the board in, or set path to one of: ${ports.join(", ")}.`
      : "Plug the board in, with a USB cable that carries data.";
  }
}

/** serialport's errors carry the system's words, and no code. */
export function explainOpenFailure(path: string, error: unknown): string {
  const message = messageOf(error);
  if (/permission denied|not permitted/i.test(message)) {
    return `This user may not open ${path}. Run "sudo usermod -aG dialout $USER", then log in again.`;
  }
  if (/cannot lock|resource busy/i.test(message)) {
    return `Another program has ${path} open. Close the serial monitor, or stop ModemManager or brltty.`;
  }
  if (/inappropriate ioctl|is a directory/i.test(message)) return `${path} is not a serial port. Check path.`;
  return `${path} cannot be opened (${message.replace(/^Error:? /, "")}).`;
}
