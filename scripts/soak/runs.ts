import { secondMs } from "../../src/core/duration.js";

/** Every run that the soak asks for is this long. */
export const runMs = 2 * secondMs;

export const nowMs = () => Number(process.hrtime.bigint()) / 1e6;

/** Timed runs as the devices saw them. */
export class Runs {
  /** How long after its deadline each run ended, with the way to the device open. */
  readonly lateMs: number[] = [];
  /** For a run whose end an outage held up: how long after the way was open again. */
  readonly heldUpMs: number[] = [];
  private readonly startsMs = new Map<string, number>();
  private outage = { fromMs: 0, toMs: 0 };

  isOn(device: string): boolean {
    return this.startsMs.has(device);
  }

  get unended(): string[] {
    return [...this.startsMs.keys()];
  }

  wayClosed(): void {
    this.outage = { fromMs: nowMs(), toMs: Number.POSITIVE_INFINITY };
  }

  wayOpened(): void {
    this.outage.toMs = nowMs();
  }

  switched(device: string, on: boolean, atMs = nowMs()): void {
    const startMs = this.startsMs.get(device);
    if (on) return void this.startsMs.set(device, startMs ?? atMs);
    if (startMs === undefined) return;
    this.startsMs.delete(device);
    const dueMs = startMs + runMs;
    const { fromMs, toMs } = this.outage;
    // An outage that began well after the deadline is no excuse.
    const isHeldUp = startMs < toMs && toMs < atMs && fromMs < dueMs + 100;
    if (isHeldUp) this.heldUpMs.push(atMs - Math.max(dueMs, toMs));
    else this.lateMs.push(atMs - dueMs);
  }

  /** The device has lost power, which is no ending of Bridle's. */
  forget(device: string): void {
    this.startsMs.delete(device);
  }
}
