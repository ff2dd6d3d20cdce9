/** The contract between Bridle and a way of reaching devices. */

import type { z } from "zod";
import type { Clock } from "../core/clock.js";
import type { Problem } from "../core/problems.js";
import type { Log } from "../observability/event-log.js";
import type { Area, Device, Kind, State } from "./device.js";
import type { Presence, ReportOptions } from "./reading.js";
import type { DeviceRegistry } from "./registry.js";
import type { DeviceSpec } from "./spec.js";

export type { Presence, ReportOptions };

declare const cleared: unique symbol;

/** A command that the gate has cleared. Only `safety/` makes one. */
export interface Permit {
  readonly [cleared]: true;
  /** The same on every retry, so that a device can drop duplicates. */
  readonly commandId: string;
  readonly device: Device;
  /** Absolute values, in range. A vacuum's `action` arrives as its `activity`. */
  readonly set: Readonly<State>;
  /** Fields of `set` that the gate added, as `on` goes with a brightness. */
  readonly implied: readonly string[];
  /** How long the output may stay on from now. A link that holds time sends it with the command. */
  readonly forMs?: number;
  /** A move to safety. It is harmless to repeat, and is sent until confirmed. */
  readonly protective: boolean;
}

export type Delivery =
  /** The device itself said that it has done it. */
  | { kind: "acknowledged" }
  /**
   * It is on the wire. `expect` is what live reports will show once it is done, after any rounding by the
   * device. Fields left out give no feedback and are assumed. With `moving`, the device has accepted it
   * and is on its way, so there is no point in waiting.
   */
  | { kind: "sent"; expect: State; moving?: boolean }
  /** There is proof that it had no effect: nothing was written, or the device refused. */
  | { kind: "failed"; reason: string }
  /** It may or may not have happened. `repeatable` promises that the same command id cannot act twice. */
  | { kind: "unknown"; reason: string; repeatable: boolean };

export interface Link {
  /** Returns without waiting for a connection, and keeps reconnecting until `stop`. */
  start(): void | Promise<void>;
  stop(): void | Promise<void>;
  /**
   * Makes one attempt within a bounded time: no retry, no queueing while offline. Commands for a device reach
   * the wire in the order of the calls, and nothing is written once `signal` has aborted.
   */
  send(permit: Permit, signal: AbortSignal): Promise<Delivery>;
  /** Whether the device ends a run by itself after `Permit.forMs`. */
  holdsTime?(deviceId: string): boolean;
  /** Asks the device for a live report, without moving it. */
  refresh?(deviceId: string): void;
  unsupported?(): Unsupported[];
  /** The area of the voice satellite whose sentence is being answered right now, if it knows of just one. */
  speakerArea?(): Promise<string | undefined>;
  /** A reload has left the link running, and `LinkHost.entryFor` may now give other answers. */
  onReload?(): void;
}

/** Something that was announced, and that Bridle has left out or can use only in part. */
export interface Unsupported {
  id: string;
  name?: string;
  reason: string;
}

/** What a link is handed. Its methods ignore devices that belong to other links. */
export interface LinkHost {
  /** The link's key in the config. */
  readonly name: string;
  /** The config's `name`. */
  readonly siteName: string;
  readonly clock: Clock;
  readonly log: Log;
  /** Makes a path from the config absolute. */
  resolvePath(path: string): string;
  /**
   * Adds or updates a device, or fills in what the config left out of a configured one. False if the id
   * belongs to another link or is excluded.
   */
  announce(id: string, spec: DeviceSpec & { kind: Kind }): boolean;
  withdraw(id: string): void;
  /** The config's entry for this id, if it has one. */
  entryFor(id: string): { spec: DeviceSpec; exclude?: boolean } | undefined;
  /** The ids that the config excludes or gives a policy, and that this link may be meant to bring. */
  limitedIds(): string[];
  /** Tells the owner, as an alert that has no all-clear. */
  notice(key: string, text: string): void;
  /** Whether the device is owed an off, perhaps from before a restart. A withdrawal waits until that is paid. */
  isHeld(id: string): boolean;
  /** The areas that its devices may name, in place of those that it gave before. */
  setAreas(areas: Area[]): void;
  /** `null` says that a field has no value now. */
  report(id: string, values: Record<string, State[string] | null>, options?: ReportOptions): void;
  setPresence(id: string, presence: Presence): void;
  /** `problem` gives the cause and the fix. Going offline makes every device of the link unavailable. */
  setConnected(connected: boolean, problem?: string): void;
}

/** A device that the config puts on this link, with the value under the link type's key. */
export interface WiredDevice<Wiring> {
  id: string;
  spec: DeviceSpec & { kind: Kind };
  wiring: Wiring;
}

/** Importing one must be cheap: load its libraries inside `create`. */
export interface LinkType<Options = unknown, Wiring = unknown> {
  /** The `type` of a link in the config, and the key under which a device gives its wiring. */
  type: string;
  /** The link's keys other than `type`. Use a strict object, so that a mistyped key is an error. */
  options: z.ZodType<Options>;
  /** A device with no wiring key is checked as `{}`. */
  wiring: z.ZodType<Wiring>;
  /** Problems that a schema cannot see, such as a switch with no command topic. */
  checkDevice?(device: WiredDevice<Wiring>, options: Options): string[];
  /** Problems with the other devices that its wiring names. Paths start below the link type's key. */
  checkNames?(id: string, wiring: Wiring, site: { registry: DeviceRegistry; discovers: boolean }): Problem[];
  /** Whether devices may turn up that the config does not declare. */
  discovers?(options: Options): boolean;
  create(options: Options, devices: WiredDevice<Wiring>[], host: LinkHost): Link | Promise<Link>;
}

export function defineLink<Options, Wiring>(type: LinkType<Options, Wiring>): LinkType<Options, Wiring> {
  return type;
}
