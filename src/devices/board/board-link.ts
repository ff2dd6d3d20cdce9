/** The link to the pins and kernel sensors of the board that Bridle runs on. */
import { DeviceProblems } from "../device-problems.js";
import { isActive, kindTraits } from "../kinds.js";
import type { Delivery, Link, LinkHost, Permit, WiredDevice } from "../link.js";
import type { BoardOptions, BoardWiring } from "./config.js";
import type { Gpio } from "./gpio.js";
import { Pin } from "./pin.js";
import { Probe } from "./probe.js";

export class BoardLink implements Link {
  private readonly pins = new Map<string, Pin>();
  private readonly probes: Probe[] = [];
  private readonly problems: DeviceProblems;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(
    options: BoardOptions,
    private readonly devices: WiredDevice<BoardWiring>[],
    private readonly host: LinkHost,
    gpio: Gpio,
  ) {
    this.problems = new DeviceProblems(host);
    const inTurn = (read: () => Promise<number>) => {
      const turn = this.reading.then(read);
      this.reading = turn.catch(() => {});
      return turn;
    };
    for (const device of devices) {
      const common = {
        device,
        host,
        setProblem: (problem?: string) => this.problems.set(device.id, problem),
      };
      if (device.wiring.pin === undefined) this.probes.push(new Probe({ ...common, options, inTurn }));
      else this.pins.set(device.id, new Pin({ ...common, gpio, chip: options.chip }));
    }
  }

  /** Pins are claimed before it resolves, so that the first thing sent can be a safe state. */
  async start(): Promise<void> {
    this.problems.reset();
    for (const { id, spec } of this.devices) {
      if (kindTraits[spec.kind].main === "position")
        this.host.announce(id, { kind: spec.kind, open_close_only: true });
    }
    for (const pin of this.pins.values()) await pin.start();
    for (const probe of this.probes) probe.start();
  }

  stop(): void {
    for (const part of [...this.pins.values(), ...this.probes]) part.stop();
  }

  async send({ device, set }: Permit, signal: AbortSignal): Promise<Delivery> {
    const pin = this.pins.get(device.id);
    const active = isActive(device, set);
    if (signal.aborted) return { kind: "failed", reason: "The command was cancelled." };
    if (!pin || active === undefined) return { kind: "failed", reason: "A pin can only be switched." };
    return pin.drive(active);
  }

  refresh(deviceId: string): void {
    this.pins.get(deviceId)?.refresh();
  }
}
