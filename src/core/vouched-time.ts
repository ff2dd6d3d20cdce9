/** The owner's word for the time of day, on a board with no network and no clock chip. It holds until a reboot. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export class VouchedTime {
  /** What the time of day was when the board booted. */
  wallAtBootMs: number | undefined;
  private readonly file: string | undefined;

  /** With no `folder` it is forgotten when the process ends. */
  constructor(
    private readonly bootId: string,
    folder?: string,
  ) {
    this.file = folder && join(folder, "clock.json");
    try {
      const saved = this.file && JSON.parse(readFileSync(this.file, "utf8"));
      if (saved?.bootId === bootId && Number.isFinite(saved.wallAtBootMs))
        this.wallAtBootMs = saved.wallAtBootMs;
    } catch {
      // Nobody has vouched, or the power failed while it was written, which was a reboot anyway.
    }
  }

  set(wallAtBootMs: number): void {
    if (this.file) writeFileSync(this.file, JSON.stringify({ bootId: this.bootId, wallAtBootMs }));
    this.wallAtBootMs = wallAtBootMs;
  }
}
