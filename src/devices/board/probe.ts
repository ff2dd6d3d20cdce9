import type { Cancel } from "../../core/clock.js";
import { secondMs } from "../../core/duration.js";
import { messageOf } from "../../core/errors.js";
import type { LinkHost, WiredDevice } from "../link.js";
import type { BoardOptions, BoardWiring } from "./config.js";
import { quantityOf, readSensor } from "./sysfs.js";

/** A DHT22 fails often, and may be asked only every two seconds. */
const failuresMax = 3;
const retryMs = 2.5 * secondMs;
const patienceMs = 30 * secondMs;

interface ProbeParts {
  device: WiredDevice<BoardWiring>;
  options: BoardOptions;
  host: LinkHost;
  /** Runs reads one at a time. A slow one holds one of Node's four I/O threads. */
  inTurn(read: () => Promise<number>): Promise<number>;
  setProblem(problem: string | undefined): void;
}

/** One sysfs sensor, read for as long as the link runs. */
export class Probe {
  private cancel: Cancel | undefined;
  private stopped = false;
  private failures = 0;
  private previous: number | undefined;

  constructor(private readonly parts: ProbeParts) {}

  start(): void {
    const { host, device } = this.parts;
    const quantity = quantityOf(device.wiring);
    host.announce(device.id, { kind: "sensor", unit: quantity.unit, class: quantity.class });
    void this.measure();
  }

  stop(): void {
    this.stopped = true;
    this.cancel?.();
  }

  private async measure(): Promise<void> {
    const { host, device, options, inTurn, setProblem } = this.parts;
    const pollMs = device.wiring.poll ?? options.poll;
    const reading = inTurn(() => readSensor(host.resolvePath(options.sysfs), device.wiring, this.previous));
    // A hung driver must not leave an old reading standing as if it were alive.
    this.cancel = host.clock.after(patienceMs, () => this.giveUp("A sensor's driver has hung."));
    const outcome = await reading.catch(messageOf);
    this.cancel();
    if (this.stopped) return;
    if (typeof outcome === "number") {
      this.failures = 0;
      this.previous = outcome;
      host.setPresence(device.id, "alive");
      host.report(device.id, { value: outcome }, { nextWithinMs: pollMs });
      setProblem(undefined);
    } else if (++this.failures >= failuresMax || this.previous === undefined) {
      this.giveUp(outcome);
    }
    const delayMs = this.failures > 0 ? Math.min(retryMs, pollMs) : pollMs;
    this.cancel = host.clock.after(delayMs, () => void this.measure());
  }

  private giveUp(problem: string): void {
    const { host, device, setProblem } = this.parts;
    host.setPresence(device.id, "unavailable");
    setProblem(problem);
  }
}
