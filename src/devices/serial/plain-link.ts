/** The link to a sketch that only prints its readings. */
import { StringDecoder } from "node:string_decoder";
import type { Kind, Value } from "../device.js";
import type { Delivery, Link, LinkHost, WiredDevice } from "../link.js";
import { findWired } from "./board-devices.js";
import type { SerialOptions, SerialWiring } from "./config.js";
import { Connection } from "./connection.js";
import { type PlainReading, parsePlainLine, plainId, plainLineLengthMax } from "./plain-lines.js";
import type { Wire } from "./wire.js";

const sensorsMax = 256;
/** Bytes that arrive this soon after the port opens may be the tail of a line: `1.5` out of `21.5`. */
const midLineMs = 250;
const unreadPatienceMs = 30_000;

export class PlainLink implements Link {
  private readonly connection: Connection;
  private readonly wired: WiredDevice<SerialWiring>[];
  /** By the sketch's name for each. Null is one that the host would not take. */
  private readonly sensors = new Map<string, { id: string; kind: Kind } | null>();
  /** Names heard once. Boot messages and garbled names look like readings, but do not come round again. */
  private readonly candidates = new Set<string>();
  private header: string[] | undefined;
  private rowWidth = 0;

  constructor(
    private readonly options: SerialOptions,
    wired: WiredDevice<SerialWiring>[],
    private readonly host: LinkHost,
  ) {
    this.wired = wired.map((device) => ({
      ...device,
      wiring: { id: device.wiring.id && plainId(device.wiring.id) },
    }));
    this.connection = new Connection({
      host,
      path: options.path,
      line: options,
      use: (wire) => this.listen(wire),
    });
  }

  start(): void {
    this.connection.start();
  }

  stop(): Promise<void> {
    return this.connection.stop();
  }

  async send(): Promise<Delivery> {
    return { kind: "failed", reason: "A plain serial link only reads." };
  }

  private async listen(wire: Wire): Promise<boolean> {
    const { clock } = this.host;
    const openedMs = clock.monotonicMs();
    const decoder = new StringDecoder();
    let partial: string | undefined;
    let readAny = false;
    this.candidates.clear();
    this.rowWidth = 0;
    this.host.setConnected(true);
    const cancelHint = clock.after(unreadPatienceMs, () => {
      const hint = `No readings have come from ${wire.path}. Check that the sketch's baud rate is ${this.options.baud}.`;
      if (!readAny) this.host.setConnected(true, hint);
    });
    wire.onData = (bytes) => {
      // A control character spoils the line that it is put in.
      partial ??= !wire.socket && clock.monotonicMs() - openedMs < midLineMs ? "\0" : "";
      const lines = (partial + decoder.write(bytes)).split(/[\r\n]/);
      partial = lines.pop() ?? "";
      if (partial.length > plainLineLengthMax) partial = "\0";
      for (const line of lines) {
        if (!this.readLine(line) || readAny) continue;
        readAny = true;
        this.host.setConnected(true);
      }
    };
    await wire.closed;
    cancelHint();
    return readAny;
  }

  private readLine(text: string): boolean {
    const line = parsePlainLine(text);
    if (!line) return false;
    if ("header" in line) {
      // Once rows flow, words with a comma are a message from the sketch, and must not rename its sensors.
      if (this.rowWidth === 0) this.header = line.header;
      return false;
    }
    const readings = "row" in line ? this.nameRow(line.row) : line.readings;
    for (const reading of readings) this.accept(reading);
    return readings.length > 0;
  }

  /** A row of another width has lost or gained a separator, and its values may be in the wrong columns. */
  private nameRow(row: (Value | null)[]): PlainReading[] {
    const columns = this.options.columns?.map(plainId);
    const steady = row.length === this.rowWidth;
    this.rowWidth = row.length;
    const headed = this.header?.length === row.length ? this.header : undefined;
    const names =
      columns ?? headed ?? (steady ? row.map((_, index) => `${this.host.name}_${index + 1}`) : []);
    if (names.length !== row.length) return [];
    return names.flatMap((name, index) => (name ? [{ name, value: row[index] ?? null }] : []));
  }

  private accept(reading: PlainReading): void {
    if (!this.sensors.has(reading.name)) this.consider(reading);
    const sensor = this.sensors.get(reading.name);
    if (!sensor) return;
    const { value } = reading;
    // The sketch sends no heartbeat, so its readings must be able to go stale.
    this.host.setPresence(sensor.id, "assumed");
    if (sensor.kind === "sensor")
      this.host.report(sensor.id, { value: typeof value === "boolean" ? Number(value) : value });
    else
      this.host.report(sensor.id, {
        on: value === null || typeof value === "string" ? null : Boolean(value),
      });
  }

  private consider({ name, value, unit }: PlainReading): void {
    const { prefix, columns } = this.options;
    const configured = findWired(this.wired, prefix, name);
    if (!configured) {
      if (value === null || typeof value === "string" || this.sensors.size >= sensorsMax) return;
      if (!this.candidates.delete(name) && !columns?.map(plainId).includes(name)) {
        if (this.candidates.size >= sensorsMax) this.candidates.clear();
        this.candidates.add(name);
        return;
      }
    }
    const id = configured?.id ?? prefix + name;
    const kind = configured?.spec.kind ?? (typeof value === "boolean" ? "binary_sensor" : "sensor");
    const isFree = configured !== undefined || !this.wired.some((other) => other.id === id);
    this.sensors.set(name, isFree && this.host.announce(id, { kind, unit }) ? { id, kind } : null);
  }
}
