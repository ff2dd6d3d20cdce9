/** Whether the time of day has been set: by a clock chip, by systemd-timesyncd or by chrony. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const askAgainMs = 10_000;
/** One try, which succeeds if chrony follows a source and has less than a second left to correct. */
const chronyQuestion = ["chronyc", ["waitsync", "1", "1"]] as const;

export class TimeService {
  private synchronised: boolean;
  private askedMs: number | undefined;

  /** `root` is where the system's files lie. */
  constructor(private readonly root = "/") {
    const setByRtc = join(root, "sys/class/rtc/rtc0/hctosys");
    this.synchronised = existsSync(setByRtc) && readFileSync(setByRtc, "utf8").trim() === "1";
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
