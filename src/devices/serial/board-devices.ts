/** The devices of the board that is plugged in, under the ids and kinds that the config gives them. */
import type { Kind } from "../device.js";
import { kindTraits } from "../kinds.js";
import type { LinkHost, WiredDevice } from "../link.js";
import type { SerialWiring } from "./config.js";
import { canActAs, type Description, descriptionSchema, specOf, stateOf } from "./description.js";
import type { Facts } from "./session.js";

export interface BoardDevice {
  id: string;
  kind: Kind;
  described: Description;
  /** The level that a bare "on" returns to. */
  lastRunning: number;
  /** Commands on their way. A report that crosses one on the wire says nothing about its result. */
  commandsOut: number;
}

/** The config's device for a name that a sketch uses. */
export function findWired(wired: WiredDevice<SerialWiring>[], prefix: string, name: string) {
  const named = wired.find(({ wiring }) => wiring.id === name);
  return named ?? wired.find(({ id, wiring }) => wiring.id === undefined && id === prefix + name);
}

export class BoardDevices {
  private byId = new Map<string, BoardDevice>();
  private byBoardId = new Map<string, BoardDevice>();

  constructor(
    private readonly host: LinkHost,
    private readonly wired: WiredDevice<SerialWiring>[],
    private readonly prefix: string,
  ) {}

  get(id: string): BoardDevice | undefined {
    return this.byId.get(id);
  }

  /** The board may have been given a new sketch, so this list replaces the last. */
  adopt(descriptions: Facts[]): void {
    const before = this.byId;
    this.byId = new Map();
    this.byBoardId = new Map();
    for (const facts of descriptions) {
      const problem = this.add(facts, before);
      if (problem) this.host.log("warn", "serial_device", { device: facts.id, problem });
    }
    for (const id of before.keys()) if (!this.byId.has(id)) this.host.withdraw(id);
    for (const { id } of this.wired) {
      if (this.byId.has(id)) continue;
      const known = descriptions.map((facts) => facts.id).join(", ");
      const problem = `The board does not offer ${id}. It has: ${known}. Name one of those under serial: { id }.`;
      this.host.log("warn", "serial_device", { device: id, problem });
    }
    for (const id of this.byId.keys()) this.host.setPresence(id, "alive");
  }

  pushed(boardId: string, level: number | undefined): void {
    const device = this.byBoardId.get(boardId);
    if (device?.commandsOut === 0) this.report(device, level);
  }

  report(device: BoardDevice, level: number | undefined): void {
    const { id, kind, described } = device;
    if (kind === "button") return;
    if (level) device.lastRunning = level;
    this.host.report(
      id,
      level === undefined ? { [kindTraits[kind].main]: null } : stateOf(described, kind, level),
    );
  }

  /** Gives the reason if the device cannot be used. */
  private add(facts: Facts, before: Map<string, BoardDevice>): string | undefined {
    const parsed = descriptionSchema.safeParse(facts);
    if (!parsed.success) {
      return `Bridle does not understand its ${parsed.error.issues.map(({ path }) => path.join()).join(", ")}.`;
    }
    const described = parsed.data;
    if (this.byBoardId.has(described.id)) return "The sketch declares this id twice. The first one counts.";
    const configured = findWired(this.wired, this.prefix, described.id);
    const id = configured?.id ?? this.prefix + described.id;
    const kind = configured?.spec.kind ?? described.kind;
    if (!configured && this.wired.some((other) => other.id === id)) {
      return `The config gives the id ${id} to another of the board's devices. Declare this one under a new id.`;
    }
    if (!canActAs(described, kind))
      return `The config calls it a ${kind}, but the board has a ${described.kind}.`;
    const device = { id, kind, described, lastRunning: before.get(id)?.lastRunning ?? 100, commandsOut: 0 };
    // Announcing a device can send it to its safe state there and then.
    this.byId.set(id, device);
    if (!this.host.announce(id, specOf(described, kind))) {
      this.byId.delete(id);
      return `${id} is excluded, or belongs to another link. If two boards share ids, give each link a prefix.`;
    }
    this.byBoardId.set(described.id, device);
    return undefined;
  }
}
