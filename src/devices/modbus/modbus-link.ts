/** The link to Modbus RTU and TCP units: polls what the config declares, and reads back what it writes. */
import { sleep } from "../../core/clock.js";
import { secondMs } from "../../core/duration.js";
import { DeviceProblems } from "../device-problems.js";
import { kindTraits } from "../kinds.js";
import type { Delivery, Link, LinkHost, Permit, WiredDevice } from "../link.js";
import { Connection } from "../serial/connection.js";
import type { Wire } from "../serial/wire.js";
import { type Block, blockOf, planBlocks } from "./blocks.js";
import { Bus, type Result } from "./bus.js";
import type { ModbusOptions } from "./config.js";
import { decode, encode, isNumeric, type ModbusWiring, type Point, pointOf } from "./point.js";

/** A long RS-485 line loses the odd frame, which must not trip an interlock. */
const missesMax = 3;
/** However slow the poll, a unit that has failed is tried again this soon. */
const retryMaxMs = 5 * secondMs;

export class ModbusLink implements Link {
  private readonly connection: Connection;
  private readonly points: Map<string, Point>;
  private readonly problems: DeviceProblems;
  private blocks: Block[] = [];
  private bus: Bus | undefined;
  private pollWait = new AbortController();

  constructor(
    private readonly options: ModbusOptions,
    devices: WiredDevice<ModbusWiring>[],
    private readonly host: LinkHost,
  ) {
    this.problems = new DeviceProblems(host);
    this.points = new Map(devices.map((device) => [device.id, pointOf(device, options)]));
    this.connection = new Connection({
      host,
      path: options.path,
      line: options,
      use: (wire) => this.poll(wire),
    });
  }

  start(): void {
    for (const { id, kind, wiring } of this.points.values()) {
      const onlySwitches = kindTraits[kind].main === "position" && !isNumeric(kind, wiring);
      if (onlySwitches) this.host.announce(id, { kind, open_close_only: true });
    }
    this.connection.start();
  }

  stop(): Promise<void> {
    return this.connection.stop();
  }

  refresh(deviceId: string): void {
    const block = this.blocks.find(({ points }) => points.some(({ id }) => id === deviceId));
    if (block) block.dueMs = 0;
    this.pollWait.abort();
  }

  async send(permit: Permit, signal: AbortSignal): Promise<Delivery> {
    const { bus } = this;
    const point = this.points.get(permit.device.id);
    if (!bus || !point) return { kind: "failed", reason: "The Modbus link is not connected." };
    const words = encode(point, permit.set);
    if (typeof words === "string") return { kind: "failed", reason: words };
    const urgency = permit.protective ? "protective" : "command";
    const written = await bus.write(point, words, urgency, signal);
    const { main, power } = kindTraits[point.kind];
    if (written.kind === "unsent") return { kind: "failed", reason: "The command was not sent." };
    if (written.kind === "refused") return { kind: "failed", reason: written.reason };
    // Writing a state twice changes nothing. Writing a number or a button may start a second dose.
    if (written.kind === "unanswered") {
      return { kind: "unknown", reason: written.reason, repeatable: power !== undefined };
    }
    if (point.kind === "button") return { kind: "acknowledged" };

    // A unit may echo a write and then clamp or ignore it, so only reading it back confirms it.
    const wanted = decode(point, words) ?? 0;
    const readBack = bus.mayAnswerLate(point.unit) ? undefined : await bus.read(point, urgency);
    if (readBack?.kind === "done" && this.report(point, readBack.words) === wanted)
      return { kind: "acknowledged" };
    this.refresh(point.id);
    return { kind: "sent", expect: { [main]: wanted } };
  }

  private report(point: Point, words: number[]) {
    const value = decode(point, words);
    this.host.setPresence(point.id, "alive");
    this.host.report(point.id, { [kindTraits[point.kind].main]: value }, { nextWithinMs: point.pollMs });
    return value;
  }

  private async poll(wire: Wire): Promise<boolean> {
    const { host } = this;
    const bus = await Bus.over(wire, this.options, host.clock);
    this.bus = bus;
    void wire.closed.then(() => {
      if (this.bus === bus) this.bus = undefined;
      this.pollWait.abort();
    });
    const points = [...this.points.values()];
    this.blocks = planBlocks(points.filter(({ kind }) => kind !== "button"));
    this.problems.reset();
    for (const { id, kind } of points) if (kind === "button") host.setPresence(id, "assumed");

    let answered = false;
    while (this.bus === bus) {
      const nowMs = host.clock.monotonicMs();
      const [block] = this.blocks.toSorted((a, b) => a.dueMs - b.dueMs);
      if (!block || block.dueMs > nowMs) {
        this.pollWait = new AbortController();
        await sleep(host.clock, block ? block.dueMs - nowMs : retryMaxMs, this.pollWait.signal);
      } else if (bus.mayAnswerLate(block.unit)) {
        block.dueMs = nowMs + this.options.timeout / 4;
      } else {
        block.dueMs = nowMs + block.pollMs;
        const result = await bus.read(block, "poll");
        if (this.bus === bus) this.absorb(block, result);
        answered ||= result.kind === "done";
        // A peer that has restarted can leave a TCP connection open and dead.
        if (
          wire.socket &&
          result.kind === "unanswered" &&
          this.blocks.every(({ misses }) => misses >= missesMax)
        ) {
          wire.close(`${result.reason} Check the unit number, and framing.`);
        }
      }
    }
    return answered;
  }

  private absorb(block: Block, result: Result): void {
    if (result.kind === "unsent") return;
    if (result.kind === "done") {
      block.misses = 0;
      for (const point of block.points) {
        const start = point.address - block.address;
        this.report(point, result.words.slice(start, start + point.size));
        this.problems.set(point.id, undefined);
      }
    } else if (result.kind === "refused" && block.points.length > 1) {
      // One wrong address must not take its neighbours with it.
      this.blocks = this.blocks.flatMap((other) => (other === block ? block.points.map(blockOf) : other));
    } else {
      block.misses++;
      const retryMs = block.misses < missesMax ? 0 : retryMaxMs;
      block.dueMs = Math.min(block.dueMs, this.host.clock.monotonicMs() + retryMs);
      if (block.misses < missesMax) return;
      const advice =
        result.kind === "refused"
          ? "Addresses count from 0: a manual's 40001 is holding: 0."
          : "Check its power, its unit number, the baud rate and parity, and that A and B are not swapped.";
      for (const point of block.points) {
        this.host.setPresence(point.id, "unavailable");
        this.problems.set(point.id, `${result.reason} ${advice}`);
      }
    }
  }
}
