/** Finding a serial port, and explaining why it would not open. */
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../core/errors.js";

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

/** The paths that fit a pattern with `*` in its last part. */
function matching(pattern: string): string[] {
  const parts = basename(pattern)
    .split("*")
    .map((part) => part.replace(/\W/g, "\\$&"));
  const fits = new RegExp(`^${parts.join(".*")}$`);
  return listFolder(dirname(pattern)).filter((path) => fits.test(basename(path)) && existsSync(path));
}

/**
 * Says which port the config's path means just now. Opening a port resets the board behind it, so a port
 * that the config does not point to is never tried.
 */
export class PortFinder {
  /** udev's names for the adapter that was last open: what it is, and which socket it is in. */
  private aliases: string[] = [];
  private turn = 0;

  /** With `triesEach`, a pattern may fit several ports, because the board's name will tell them apart. */
  constructor(
    private readonly path: string,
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
    const candidate = candidates[this.turn++ % candidates.length];
    if (!candidate) throw new Error(`There is no serial port at ${this.path}. ${this.advice()}`);
    if (candidates.length > 1 && !this.triesEach) {
      throw new Error(
        `${this.path} fits several ports: ${candidates.join(", ")}. Give the whole path of one.`,
      );
    }
    return candidate;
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
    // ttyACM0 comes back as ttyACM1. Cheap clones share an id, so it must also be in the same socket.
    const [byId, byPath] = this.aliases.map(targetOf);
    if (byId && byId === byPath) return [byId];
    return existsSync(this.path) ? [this.path] : [];
  }

  private advice(): string {
    const stable = listFolder(join(this.devFolder, "serial", "by-id"));
    const ports =
      stable.length > 0
        ? stable
        : ["ttyACM*", "ttyUSB*"].flatMap((name) => matching(join(this.devFolder, name)));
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
