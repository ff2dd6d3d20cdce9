import { type Cancel, every } from "../../core/clock.js";
import { secondMs } from "../../core/duration.js";
import { messageOf } from "../../core/errors.js";
import { kindTraits } from "../kinds.js";
import type { Delivery, LinkHost, WiredDevice } from "../link.js";
import type { BoardWiring } from "./config.js";
import type { Gpio, Line, LineRequest } from "./gpio.js";

const reclaimMs = 2 * secondMs;
const debounceDefaultMs = 30;
/** Inputs are sampled, which also works on expanders that have no interrupt line. */
const sampleMaxMs = 10;
const repeatMs = 5 * secondMs;

interface PinParts {
  device: WiredDevice<BoardWiring>;
  chip: string | undefined;
  gpio: Gpio;
  host: LinkHost;
  setProblem(problem: string | undefined): void;
}

/** One GPIO line, claimed for as long as the link runs. */
export class Pin {
  private readonly request: LineRequest;
  private line: Line | undefined;
  private cancel: Cancel | undefined;
  private stopped = false;
  private reported: { active: boolean; atMs: number } | undefined;
  private sampled: { active: boolean; sinceMs: number } | undefined;

  constructor(private readonly parts: PinParts) {
    const { spec, wiring } = parts.device;
    const activeLow = wiring.active_low ?? false;
    this.request = {
      chip: wiring.chip ?? parts.chip,
      offset: wiring.pin ?? 0,
      direction: spec.kind === "binary_sensor" ? "input" : "output",
      activeLow,
      // An open contact must read as off, and not float.
      pull: wiring.pull ?? (activeLow ? "up" : "down"),
    };
  }

  /** Never rejects: a pin that cannot be claimed is tried again. */
  async start(): Promise<void> {
    const { gpio, host, device, setProblem } = this.parts;
    try {
      const line = await gpio(this.request);
      if (this.stopped) return line.release();
      this.line = line;
      this.sampled = undefined;
      this.reported = undefined;
      const isInput = this.request.direction === "input";
      const periodMs = isInput ? Math.min(sampleMaxMs, this.debounceMs / 2) : repeatMs;
      this.cancel = every(host.clock, periodMs, () => this.refresh());
      host.setPresence(device.id, "alive");
      setProblem(undefined);
      this.refresh();
    } catch (error) {
      this.lose(error);
    }
  }

  /** The pin keeps its level: what is safe is for the gate to decide. */
  stop(): void {
    this.stopped = true;
    this.release();
  }

  refresh(): void {
    try {
      const active = this.line?.read();
      if (active === undefined) return;
      if (this.request.direction === "output") this.report(active);
      else this.debounce(active);
    } catch (error) {
      this.lose(error);
    }
  }

  drive(active: boolean): Delivery {
    const { line } = this;
    if (!line) return { kind: "failed", reason: `Pin ${this.request.offset} is not available.` };
    try {
      line.write(active);
      const readBack = line.read();
      this.report(readBack);
      if (readBack === active) return { kind: "acknowledged" };
      return {
        kind: "unknown",
        reason: `Pin ${this.request.offset} did not follow. Is it shorted?`,
        repeatable: true,
      };
    } catch (error) {
      this.lose(error);
      return { kind: "unknown", reason: messageOf(error), repeatable: false };
    }
  }

  private get debounceMs(): number {
    return this.parts.device.wiring.debounce ?? debounceDefaultMs;
  }

  private debounce(active: boolean): void {
    const nowMs = this.parts.host.clock.monotonicMs();
    if (this.sampled?.active !== active) this.sampled = { active, sinceMs: nowMs };
    if (nowMs - this.sampled.sinceMs < this.debounceMs) return;
    if (this.reported?.active !== active || nowMs - this.reported.atMs >= repeatMs) this.report(active);
  }

  private report(active: boolean): void {
    const { host, device } = this.parts;
    const { main, power } = kindTraits[device.spec.kind];
    this.reported = { active, atMs: host.clock.monotonicMs() };
    host.report(device.id, { [main]: power?.[active ? "on" : "off"] ?? active });
  }

  private release(): void {
    this.cancel?.();
    this.line?.release();
    this.line = undefined;
  }

  private lose(error: unknown): void {
    const { host, device, setProblem } = this.parts;
    this.release();
    if (this.stopped) return;
    host.setPresence(device.id, "unavailable");
    setProblem(messageOf(error));
    this.cancel = host.clock.after(reclaimMs, () => void this.start());
  }
}
