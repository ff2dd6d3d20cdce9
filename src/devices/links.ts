import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Clock } from "../core/clock.js";
import { messageOf } from "../core/errors.js";
import { logNotice } from "../observability/alerts.js";
import type { Log } from "../observability/event-log.js";
import type { Kind } from "./device.js";
import type { Link, LinkHost, LinkType, Unsupported, WiredDevice } from "./link.js";
import type { ReportOptions } from "./reading.js";
import type { DeviceRegistry } from "./registry.js";
import { buildDevice, type DeviceSpec, mergeSpecs } from "./spec.js";

/** Bounds what a flood of discovery messages can cost. */
export const devicesMax = 10_000;

export interface LinkConfig {
  type: LinkType;
  options: unknown;
}

/** With a `kind` and a `link` it declares a device; without, it amends one that a link will announce. */
export interface DeviceConfig {
  spec: DeviceSpec;
  link?: string;
  wiring?: unknown;
  exclude?: boolean;
}

export interface LinkStatus {
  name: string;
  type: string;
  connected: boolean;
  problem?: string;
}

interface LinksParts {
  registry: DeviceRegistry;
  clock: Clock;
  log: Log;
  siteName: string;
  resolvePath(path: string): string;
  links: Record<string, LinkConfig>;
  devices: Record<string, DeviceConfig>;
}

function wiredTo(name: string, { devices }: Pick<LinksParts, "devices">): WiredDevice<unknown>[] {
  return Object.entries(devices).flatMap(([id, { spec, link, wiring, exclude }]) =>
    link === name && spec.kind && !exclude ? [{ id, spec: { ...spec, kind: spec.kind }, wiring }] : [],
  );
}

/** All that a link is made from. A device's name, place and policy are no part of it. */
function makingsOf(name: string, config: Pick<LinksParts, "links" | "devices">) {
  const { type, options } = config.links[name] ?? {};
  const wired = wiredTo(name, config).map(({ id, spec, wiring }) => {
    const {
      name: _name,
      aliases,
      area,
      purpose,
      flow,
      stale_after,
      calibration,
      hidden,
      safety,
      ...shape
    } = spec;
    return [id, shape, wiring];
  });
  const excluded =
    type?.discovers?.(options) && Object.keys(config.devices).filter((id) => config.devices[id]?.exclude);
  return [type?.type, options, wired, excluded];
}

const sourceOf = ({ retained, assumed }: ReportOptions = {}) =>
  assumed ? "assumed" : retained ? "retained" : "live";

/** Creates the links of the config, and keeps each to its own devices. */
export class Links extends EventEmitter<{ status: [LinkStatus] }> {
  /** Discovery may not drop or redefine a device for which this is true. */
  isHeld: (deviceId: string) => boolean = () => false;
  private readonly links = new Map<string, Link>();
  private readonly statuses = new Map<string, LinkStatus>();
  private configured = new Map<string, DeviceConfig>();
  private readonly announced = new Map<string, DeviceSpec & { kind: Kind }>();
  private readonly postponed = new Map<string, () => void>();
  private announcedCount = 0;

  constructor(private parts: LinksParts) {
    super();
    this.configure(parts);
  }

  /** Takes up a config. The devices of the links that are still running keep their readings. */
  configure(parts: LinksParts): void {
    const { registry } = parts;
    const earlier = this.configured;
    this.parts = parts;
    this.configured = new Map(Object.entries(parts.devices));
    for (const name of this.statuses.keys()) {
      if (this.links.has(name)) continue;
      this.statuses.delete(name);
      registry.setLinkAreas(name, []);
    }
    for (const { id, link } of registry.devices()) {
      const announced = this.announced.get(id);
      if (!this.links.has(link)) {
        if (!earlier.get(id)?.spec.kind) this.announcedCount--;
        for (const kept of [this.announced, this.postponed]) kept.delete(id);
        registry.remove(id);
      } else if (announced && !isDeepStrictEqual(earlier.get(id), this.configured.get(id)))
        this.announce(link, id, announced);
    }
    for (const [id, { spec, link, exclude }] of this.configured) {
      if (!spec.kind || !link || exclude || this.announced.has(id)) continue;
      registry.put(buildDevice(id, link, { ...spec, kind: spec.kind }, "configured"));
    }
    for (const link of this.links.values()) link.onReload?.();
  }

  /** Starts those that are not running. */
  async start(): Promise<void> {
    for (const [name, { type, options }] of Object.entries(this.parts.links)) {
      if (this.links.has(name)) continue;
      const wired = wiredTo(name, this.parts);
      this.statuses.set(name, { name, type: type.type, connected: false });
      const host = this.hostFor(name);
      try {
        const link = await type.create(options, wired, host);
        this.links.set(name, link);
        await link.start();
      } catch (error) {
        // One broken link must not keep the outputs of the others from being made safe.
        host.setConnected(false, messageOf(error));
      }
    }
  }

  /** Those that are connected, and that the `successor` config would make just the same, go on running. */
  async stop(successor?: Pick<LinksParts, "links" | "devices">): Promise<void> {
    const stays = (name: string) =>
      successor &&
      this.statuses.get(name)?.connected &&
      isDeepStrictEqual(makingsOf(name, this.parts), makingsOf(name, successor));
    const leaving = [...this.links].filter(([name]) => !stays(name));
    await Promise.allSettled(leaving.map(async ([, link]) => link.stop()));
    for (const [name] of leaving) this.links.delete(name);
  }

  get(name: string): Link | undefined {
    return this.links.get(name);
  }

  status(): LinkStatus[] {
    return [...this.statuses.values()];
  }

  unsupported(): Unsupported[] {
    return [...this.links.values()].flatMap((link) => link.unsupported?.() ?? []);
  }

  async speakerArea(): Promise<string | undefined> {
    const areas = await Promise.all(Array.from(this.links.values(), (link) => link.speakerArea?.()));
    return areas.find(Boolean);
  }

  problem(name: string): string | undefined {
    return this.statuses.get(name)?.problem;
  }

  /** Carries out the update or removal that waited for this device's hold to end. */
  released(deviceId: string): void {
    const change = this.postponed.get(deviceId);
    this.postponed.delete(deviceId);
    change?.();
  }

  private hostFor(name: string): LinkHost {
    const { registry, clock, siteName, resolvePath } = this.parts;
    const owns = (id: string) => registry.device(id)?.link === name;
    return {
      name,
      siteName,
      clock,
      resolvePath,
      log: (level, type, data) => this.parts.log(level, type, { link: name, ...data }),
      announce: (id, spec) => this.announce(name, id, spec),
      entryFor: (id) => this.configured.get(id),
      limitedIds: () => this.limitedIdsOf(name),
      notice: (key, text) => logNotice(this.parts.log, key, text),
      isHeld: (id) => this.isHeld(id),
      setAreas: (areas) => registry.setLinkAreas(name, areas),
      withdraw: (id) => owns(id) && this.withdraw(id),
      report: (id, values, options) => owns(id) && registry.report(id, values, sourceOf(options), options),
      setPresence: (id, presence) => owns(id) && registry.setPresence(id, presence),
      setConnected: (connected, problem) => this.setConnected(name, connected, problem),
    };
  }

  private limitedIdsOf(name: string): string[] {
    const othersDiscover = Object.entries(this.parts.links).some(
      ([other, { type, options }]) => other !== name && type.discovers?.(options),
    );
    return [...this.configured].flatMap(([id, { spec, exclude, link }]) => {
      // A policy with no link may be for a device that another link has yet to announce. `unknown_ids` covers that.
      const owner = link ?? (exclude || !othersDiscover ? name : undefined);
      return owner === name && (exclude || spec.safety) ? id : [];
    });
  }

  private announce(link: string, id: string, announced: DeviceSpec & { kind: Kind }): boolean {
    const { registry } = this.parts;
    const config = this.configured.get(id);
    const known = registry.device(id);
    if (config?.exclude || (known?.link ?? config?.link ?? link) !== link) return false;
    if (!known && this.announcedCount >= devicesMax) return false;
    if (!known) this.announcedCount++;
    this.announced.set(id, announced);
    const spec = { ...mergeSpecs(announced, config?.spec ?? {}), kind: config?.spec.kind ?? announced.kind };
    const put = () =>
      registry.put(buildDevice(id, link, spec, config?.spec.kind ? "configured" : "discovered"));
    this.postponed.delete(id);
    if (known && known.kind !== spec.kind && this.isHeld(id)) this.postponed.set(id, put);
    else put();
    return true;
  }

  private withdraw(id: string): void {
    if (this.configured.get(id)?.spec.kind) return;
    if (this.isHeld(id)) {
      this.postponed.set(id, () => this.withdraw(id));
      return;
    }
    this.announcedCount--;
    this.announced.delete(id);
    this.parts.registry.remove(id);
  }

  private setConnected(name: string, connected: boolean, problem?: string): void {
    const { registry, log } = this.parts;
    const before = this.statuses.get(name);
    if (!before) return;
    if (!connected) {
      for (const device of registry.devices()) {
        if (device.link === name) registry.setPresence(device.id, "unavailable");
      }
    }
    if (before.connected === connected && before.problem === problem) return;
    const status = { ...before, connected, problem };
    this.statuses.set(name, status);
    log(connected ? "info" : "warn", "link", { link: name, connected, problem });
    this.emit("status", status);
  }
}
