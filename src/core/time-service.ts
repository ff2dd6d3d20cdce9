/** Whether the time of day has been set: by a clock chip, by systemd-timesyncd or by chrony. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A clock that says less has lost its time. */
export const earliestRealMs = Date.UTC(2025, 0);
const chipAgreesWithinMs = 5 * 60_000;
const askAgainMs = 10_000;
/** One try, which succeeds if chrony follows a source and has less than a second left to correct. */
const chronyQuestion = ["chronyc", ["waitsync", "1", "1"]] as const;

export class TimeService {
  private synchronised: boolean;
  private askedMs: number | undefined;

  /** `root` is where the system's files lie. */
  constructor(private readonly root = "/") {
    this.synchronised = this.wasSetByChip();
  }

  isRunning(): boolean {
    return this.has("run/systemd/timesync") || this.has("run/chrony");
  }

  /** Once true, it stays so. */
  hasSynchronised(): boolean {
    this.synchronised ||= this.has("run/systemd/timesync/synchronized");
    if (!this.synchronised && this.has("run/chrony")) this.askChrony();
    return this.synchronised;
  }

  /** A chip with no battery sets the clock too, to 1970, and the system then moves it on to the last date that it saved. */
  private wasSetByChip(): boolean {
    const read = (name: string) => Number(readFileSync(join(this.root, "sys/class/rtc/rtc0", name), "utf8"));
    try {
      if (read("hctosys") !== 1) return false;
      const chipMs = read("since_epoch") * 1_000;
      return chipMs >= earliestRealMs && Math.abs(chipMs - Date.now()) <= chipAgreesWithinMs;
    } catch {
      // There is no chip, or it knows that it has stopped and refuses to be read.
      return false;
    }
  }

  /** chrony leaves no file to look at. Only the first answer is waited for, since a start depends on it. */
  private askChrony(): void {
    const { askedMs } = this;
    if (askedMs !== undefined && performance.now() - askedMs < askAgainMs) return;
    this.askedMs = performance.now();
    const { execFile, spawnSync } = process.getBuiltinModule("node:child_process");
    if (askedMs === undefined) {
      this.synchronised = spawnSync(...chronyQuestion, { timeout: 500, stdio: "ignore" }).status === 0;
      return;
    }
    try {
      execFile(...chronyQuestion, { timeout: askAgainMs / 2 }, (error) => {
        this.synchronised ||= !error;
      });
    } catch {
      // Short of memory, Node throws and does not call back. Whoever asked the time must go on.
    }
  }

  private has(path: string): boolean {
    return existsSync(join(this.root, path));
  }
}
