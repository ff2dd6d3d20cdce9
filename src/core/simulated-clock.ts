import { setImmediate } from "node:timers/promises";
import type { Cancel, Clock } from "./clock.js";

interface Alarm {
  dueMs: number;
  run: () => void;
}

/** Time that passes only when told to, for `bridle eval` and tests. */
export class SimulatedClock implements Clock {
  bootId = "boot-0";
  trusted = true;
  private boots = 0;
  private nowMs = 0;
  /** Earliest first; alarms due together keep the order in which they were set. */
  private alarms: Alarm[] = [];

  constructor(private wallAtBootMs = Date.UTC(2027, 0, 1)) {}

  monotonicMs(): number {
    return this.nowMs;
  }

  wallMs(): number {
    return this.wallAtBootMs + this.nowMs;
  }

  isWallTrusted(): boolean {
    return this.trusted;
  }

  after(delayMs: number, run: () => void): Cancel {
    const alarm = { dueMs: this.nowMs + Math.max(delayMs, 0), run };
    this.alarms.splice(this.alarms.findLastIndex(({ dueMs }) => dueMs <= alarm.dueMs) + 1, 0, alarm);
    return () => {
      const index = this.alarms.indexOf(alarm);
      if (index >= 0) this.alarms.splice(index, 1);
    };
  }

  /** Runs each alarm at its own time, and lets the promises it starts settle before the next. */
  async advance(byMs: number): Promise<void> {
    const untilMs = this.nowMs + byMs;
    await setImmediate();
    for (let next = this.alarms[0]; next && next.dueMs <= untilMs; next = this.alarms[0]) {
      this.alarms.shift();
      this.nowMs = Math.max(this.nowMs, next.dueMs);
      next.run();
      await setImmediate();
    }
    this.nowMs = Math.max(this.nowMs, untilMs);
  }

  vouch(wallMs: number): void {
    this.stepWall(wallMs - this.wallMs());
    this.trusted = true;
  }

  stepWall(byMs: number): void {
    this.wallAtBootMs += byMs;
  }

  /** The power fails for `outageMs`: alarms are lost and monotonic time starts again. */
  reboot(outageMs = 0): void {
    this.wallAtBootMs = this.wallMs() + outageMs;
    this.nowMs = 0;
    this.alarms = [];
    this.bootId = `boot-${++this.boots}`;
  }
}
