/** Keeps the link's devices in step with what is announced on the broker. */
import { createHash } from "node:crypto";
import type { Message } from "../../../mqtt/connection.js";
import { hasWildcard } from "../../../mqtt/topics.js";
import type { Unsupported } from "../../link.js";
import { devicesMax } from "../../links.js";
import type { Entity } from "../entity.js";
import type { Troubles } from "../troubles.js";
import { type Found, parseObject } from "./found.js";
import { readAnnouncement, readRemote, triggerComponent } from "./home-assistant.js";
import { ownNodeId } from "./ids.js";
import { outputsOf, Successors } from "./successors.js";
import { TasmotaDevice } from "./tasmota-device.js";
import { type Probes, tasmotaButtons, tasmotaSensors, tasmotaSwitches } from "./tasmota-inputs.js";
import { tasmotaOutputs } from "./tasmota-outputs.js";

/** What is kept of an announcement grows with its size, so this bounds memory as `devicesMax` cannot. */
const announcedBytesMax = 16 * 1_024 * 1_024;
const tasmotaBytesMax = 16 * 1_024;
const tasmotaDevicesMax = 1_000;
const standbysMax = 100;
const triggersMax = 100;
const triggerBytesMax = 2_048;
const remotesMax = 500;
const unsupportedMax = 1_000;

interface DiscoveryParts {
  siteName: string;
  troubles: Troubles;
  configured: Map<string, Entity>;
  isAmended(id: string): boolean;
  /** False if the id is excluded, belongs to another link or is one too many. */
  put(id: string, entity: Entity): boolean;
  withdraw(id: string): void;
}

interface Announcement {
  digest: string;
  bytes: number;
  /** With each id, its identity. */
  ids: Map<string, string | undefined>;
}

interface TasmotaState {
  device?: TasmotaDevice;
  sensors?: Message;
  probes: Probes;
}

export class Discovery {
  readonly filters: string[];
  private readonly prefix: string;
  private readonly tasmotaPrefix: string;
  private readonly announcements = new Map<string, Announcement>();
  /** The topic that announced each id, and each identity. */
  private readonly owners = new Map<string, string>();
  /** Announcements that repeat another's entity, to be heard again when that one goes. */
  private readonly standbys = new Map<string, Message>();
  private readonly tasmota = new Map<string, TasmotaState>();
  /** The triggers of each remote, by its topic and then by theirs. */
  private readonly remotes = new Map<string, Map<string, object>>();
  private readonly leftOut = new Map<string, Unsupported[]>();
  private readonly successors: Successors;
  /** The configured device that each start command moves. */
  private readonly configuredOutputs = new Map<string, string>();
  private bytes = 0;

  constructor(
    options: { discovery_prefix: string; tasmota_prefix: string },
    private readonly parts: DiscoveryParts,
  ) {
    this.prefix = `${options.discovery_prefix}/`;
    this.tasmotaPrefix = `${options.tasmota_prefix}/`;
    const { prefix, tasmotaPrefix } = this;
    this.filters = [
      `${prefix}+/+/config`,
      `${prefix}+/+/+/config`,
      `${tasmotaPrefix}+/config`,
      `${tasmotaPrefix}+/sensors`,
    ];
    this.successors = new Successors(parts.isAmended, (id) => this.owners.has(id));
    for (const [id, entity] of parts.configured) {
      for (const output of outputsOf(entity)) this.configuredOutputs.set(output, id);
    }
  }

  claims(topic: string): boolean {
    if (topic.startsWith(this.tasmotaPrefix))
      return /^[^/]+\/(config|sensors)$/.test(topic.slice(this.tasmotaPrefix.length));
    return topic.startsWith(this.prefix) && /^([^/]*\/){2,3}config$/.test(topic.slice(this.prefix.length));
  }

  /** Whether an announcement is from the sort of sender that a birth message speaks to. */
  answersBirth(topic: string): boolean {
    return topic.startsWith(this.prefix) && !topic.includes(`/${ownNodeId(this.parts.siteName)}/`);
  }

  unsupported(): Unsupported[] {
    return [...this.leftOut.values()].flat().slice(0, unsupportedMax);
  }

  /** Throws when the message is unusable, and then changes nothing. */
  hear(message: Message): void {
    const { topic } = message;
    if (topic.startsWith(this.tasmotaPrefix)) {
      this.hearTasmota(message);
      return;
    }
    const [component = "", ...path] = topic.slice(this.prefix.length).split("/").slice(0, -1);
    if (path[0] === ownNodeId(this.parts.siteName)) return;
    if (component === triggerComponent) this.hearTrigger(message, path.slice(0, 1));
    else this.update(message, "", (text) => readAnnouncement(component, path, text));
  }

  /** The triggers under one node id are one remote, announced as if by one message. */
  private hearTrigger(message: Message, path: string[]): void {
    const { payload } = message;
    const topic = `${this.prefix}${triggerComponent}/${path[0]}/config`;
    const triggers = this.remotes.get(topic) ?? new Map<string, object>();
    const hasRoom =
      triggers.has(message.topic) ||
      (triggers.size < triggersMax && (triggers.size > 0 || this.remotes.size < remotesMax));
    if (payload.length === 0) triggers.delete(message.topic);
    else if (hasRoom && payload.length <= triggerBytesMax)
      triggers.set(message.topic, parseObject(payload.toString()));
    else this.parts.troubles.dropped("over_limit", message.topic);
    if (triggers.size > 0) this.remotes.set(topic, triggers);
    else this.remotes.delete(topic);
    const whole = Buffer.from(JSON.stringify([...triggers.values()]));
    this.update({ ...message, topic, payload: whole }, "", (text) => readRemote(path, text));
  }

  /** A device's `sensors` mean nothing without its `config`, and either may come first. */
  private hearTasmota(message: Message): void {
    const { topic, payload } = message;
    const [mac = "", part] = topic.slice(this.tasmotaPrefix.length).split("/");
    const known: TasmotaState = this.tasmota.get(mac) ?? { probes: new Map() };
    if (payload.length > tasmotaBytesMax) {
      this.parts.troubles.dropped("oversized", topic);
      return;
    }
    if (!this.tasmota.has(mac) && this.tasmota.size >= tasmotaDevicesMax) {
      this.parts.troubles.dropped("over_limit", topic);
      return;
    }
    if (part === "sensors") known.sensors = copyOf(message);
    else {
      const device = payload.length > 0 ? new TasmotaDevice(mac, payload.toString()) : undefined;
      known.device = device;
      this.update(message, "", () =>
        device ? [...tasmotaOutputs(device), ...tasmotaSwitches(device), ...tasmotaButtons(device)] : [],
      );
    }
    const { device, sensors } = known;
    if (device || sensors?.payload.length) this.tasmota.set(mac, known);
    else this.tasmota.delete(mac);
    if (!sensors) return;
    this.update(sensors, JSON.stringify(device?.config ?? null), (text) =>
      device ? tasmotaSensors(device, text, known.probes) : [],
    );
  }

  /** `context` is whatever else `read` depends on. */
  private update(message: Message, context: string, read: (text: string) => Found[]): void {
    const { topic, payload } = message;
    const before = this.announcements.get(topic);
    const digest = createHash("sha256").update(context).update(payload).digest("base64");
    if (before?.digest === digest) return;
    const bytes = this.bytes - (before?.bytes ?? 0) + payload.length;
    if (
      bytes > announcedBytesMax ||
      (!before && payload.length > 0 && this.announcements.size >= devicesMax)
    ) {
      this.parts.troubles.dropped("over_limit", topic);
      return;
    }
    const text = payload.toString().trim();
    const found = text ? read(text) : [];

    const now: Announcement = { digest, bytes: payload.length, ids: new Map() };
    const claimed = [...(before?.ids ?? [])].flat().filter((claim) => claim !== undefined);
    for (const claim of claimed) this.owners.delete(claim);
    for (const [claim, standby] of this.standbys) if (standby.topic === topic) this.standbys.delete(claim);
    const leftOut = found.flatMap((one) =>
      this.admit(one, message, now, before).map((reason) => ({ id: one.id, name: nameOf(one), reason })),
    );
    this.leftOut.delete(topic);
    if (leftOut.length > 0 && this.leftOut.size < unsupportedMax)
      this.leftOut.set(topic, leftOut.slice(0, 50));
    for (const id of before?.ids.keys() ?? []) if (!now.ids.has(id)) this.parts.withdraw(id);
    this.bytes = bytes - (now.ids.size > 0 ? 0 : now.bytes);
    if (now.ids.size > 0) this.announcements.set(topic, now);
    else this.announcements.delete(topic);

    for (const claim of claimed) {
      const standby = this.owners.has(claim) ? undefined : this.standbys.get(claim);
      if (standby && this.standbys.delete(claim)) this.hear(standby);
    }
  }

  /** Gives what keeps Bridle from using all of it. */
  private admit(
    found: Found,
    message: Message,
    now: Announcement,
    before: Announcement | undefined,
  ): string[] {
    const { troubles, configured, put } = this.parts;
    if ("unsupported" in found) return [found.unsupported];
    if (configured.has(found.id)) return [];
    const id = "entity" in found ? this.successors.idFor(found.id, found.entity) : found.id;
    const keep = (identity: string | undefined) => {
      now.ids.set(id, identity);
      for (const claim of identity ? [id, identity] : [id]) this.owners.set(claim, message.topic);
    };
    if ("problem" in found) {
      troubles.dropped("malformed", message.topic);
      troubles.problem({ device: id }, found.problem);
      // A bad update leaves the device as it was.
      if (before?.ids.has(id)) keep(before.ids.get(id));
      return [found.problem.slice(0, 300)];
    }
    const { entity, identity } = found;
    const isClaimed = (claim?: string) =>
      claim && (this.owners.get(claim) ?? message.topic) !== message.topic;
    const taken = id !== found.id && now.ids.has(id) ? id : [id, identity].find(isClaimed);
    const objection = this.objectionTo(entity);
    if (taken) {
      if (this.standbys.size < standbysMax) this.standbys.set(taken, copyOf(message));
      now.digest = "";
      return id === found.id ? [] : [sameOutputAs(id)];
    }
    if (objection) {
      troubles.problem({ device: id }, objection);
      return [objection];
    }
    this.successors.admit(id, entity);
    if (put(id, entity)) keep(identity);
    else if (this.owners.size >= devicesMax) troubles.dropped("over_limit", message.topic);
    return now.ids.has(id) ? entity.defects : [];
  }

  private objectionTo(entity: Entity): string | undefined {
    const topics = [...entity.feeds, ...(entity.availability?.sources ?? [])].map(({ topic }) => topic);
    if (topics.some((topic) => hasWildcard(topic) && /^[+#/]*$/.test(topic))) {
      return "It is left out, because it would subscribe Bridle to everything on the broker.";
    }
    if (this.configuredOutputs.size === 0) return undefined;
    const twin = outputsOf(entity).flatMap((output) => this.configuredOutputs.get(output) ?? [])[0];
    return twin && sameOutputAs(twin);
  }
}

const sameOutputAs = (id: string) =>
  `It is left out, because it moves the same output as ${id} and would get round its limits.`;
const nameOf = (found: Found) =>
  "entity" in found ? found.entity.spec.name : "name" in found ? found.name : undefined;

/** A payload is a view of the socket's buffer, and would keep all of it alive. */
function copyOf(message: Message): Message {
  return { ...message, payload: Buffer.from(message.payload) };
}
