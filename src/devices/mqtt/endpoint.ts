/** One device on the broker: what it has said, whether it is there, and what to send it. */
import type { Cancel } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import type { BrokerConnection } from "../../mqtt/connection.js";
import { matchesFilter } from "../../mqtt/topics.js";
import type { State } from "../device.js";
import { isActive, kindTraits, powerState } from "../kinds.js";
import type { Delivery, LinkHost, Permit, Presence, ReportOptions } from "../link.js";
import { checkInMs } from "../reading.js";
import { defined, type Heard, type Order } from "../translation.js";
import type { Entity, Outgoing, Plan } from "./entity.js";
import { Gateway, isBridgeTopic } from "./gateway.js";
import type { Payload } from "./payload.js";
import type { Troubles } from "./troubles.js";

export interface EndpointParts {
  host: LinkHost;
  connection: BrokerConnection;
  troubles: Troubles;
  poll(request: Outgoing): void;
}

function planWith(entity: Entity, order: Order): Plan {
  const plan = entity.plan?.(order);
  if (!plan?.messages.length) throw new Error("It has no topic for that command.");
  return plan;
}

/** Empty if the entity has no such command. */
function messagesFor(entity: Entity, order: Order): Outgoing[] {
  try {
    return planWith(entity, order).messages;
  } catch {
    return [];
  }
}

export function startMessages(entity: Entity, forMs?: number): Outgoing[] {
  const set = powerState(entity.spec, "on");
  return set ? messagesFor(entity, { set, implied: [], protective: false, forMs, last: {} }) : [];
}

export class Endpoint {
  readonly filters: string[];
  readonly gateway: Gateway;
  wasCommanded: boolean;
  private readonly last: State;
  /** By availability topic, with the most recently heard last. */
  private readonly online: Map<string, boolean>;
  /** The filters on which this connection has brought a message, and whether one was live. */
  private readonly heardLive = new Map<string, boolean>();
  /** The definition by which it was last started, if it has not been stopped since. */
  private startedAs: Entity | undefined;
  private subscribed: boolean;
  private presence: Presence = "unavailable";
  private cancelOffDelay: Cancel | undefined;
  private carriesTime: boolean | undefined;

  /** `earlier` is the same device before its definition changed. */
  constructor(
    readonly id: string,
    readonly entity: Entity,
    private readonly parts: EndpointParts,
    earlier?: Endpoint,
  ) {
    const watched = entity.availability?.sources.map(({ topic }) => topic) ?? [];
    this.filters = [...new Set([...watched, ...entity.feeds.map(({ topic }) => topic)])];
    this.gateway = earlier?.gateway ?? new Gateway(entity, parts.host.clock);
    this.last = { ...earlier?.last };
    this.online = new Map([...(earlier?.online ?? [])].filter(([topic]) => watched.includes(topic)));
    this.startedAs = earlier?.startedAs ?? (isActive(entity.spec, this.last) ? earlier?.entity : undefined);
    this.subscribed = earlier?.subscribed ?? false;
    this.wasCommanded = earlier?.wasCommanded ?? false;
    for (const [filter, live] of earlier?.heardLive ?? []) this.heardLive.set(filter, live);
    if (earlier?.cancelOffDelay) this.armOffDelay();
    earlier?.close();
  }

  /** Whether a run's length changes what is sent. */
  get holdsTime(): boolean {
    const sent = (forMs: number) => JSON.stringify(startMessages(this.entity, forMs));
    // A payload that holds the time of day differs too, but then the third differs from the first.
    const differ = ([short, long, again]: string[]) => short !== long && short === again;
    this.carriesTime ??= differ([1_000, 120_000, 1_000].map(sent));
    return this.carriesTime;
  }

  onSubscribed(refused: string[]): void {
    const { troubles } = this.parts;
    for (const filter of refused) {
      troubles.problem({ device: this.id }, `The broker does not let Bridle subscribe to ${filter}.`);
    }
    this.subscribed = refused.length === 0;
    this.showPresence();
  }

  onDisconnected(): void {
    this.subscribed = false;
    this.presence = "unavailable";
    this.heardLive.clear();
  }

  close(): void {
    this.cancelOffDelay?.();
  }

  /** Says whether the message meant anything to this device. */
  hear(filter: string, payload: Payload, retained: boolean): boolean {
    // A retained message comes again with every new subscription, and may be older than a live one.
    if (retained && this.heardLive.get(filter)) return true;
    this.heardLive.set(filter, !retained);
    const heard: Heard = {};
    const feeds = this.entity.feeds.filter(({ topic }) => topic === filter);
    for (const feed of feeds) Object.assign(heard, defined(feed.read(payload, this.last)));
    let isUnderstood = Object.values(heard).some((value) => value !== null) || payload.text === "None";
    if (feeds.length > 0) this.pass(heard, payload, retained);
    for (const { topic, read } of this.entity.availability?.sources ?? []) {
      const isOnline = topic === filter ? read(payload) : undefined;
      if (isOnline === undefined) continue;
      if (isOnline && !retained && isBridgeTopic(topic) && Object.keys(this.last).length > 0)
        this.gateway.expectBurst(this.parts.host.clock.monotonicMs());
      this.online.delete(topic);
      this.online.set(topic, isOnline);
      this.showPresence();
      isUnderstood = true;
    }
    return isUnderstood;
  }

  /** A relay that says nothing has connected to the broker, so what was sent to it before may be lost. */
  onDeviceConnected(): void {
    if (this.presence === "unavailable") return;
    this.parts.host.setPresence(this.id, "unavailable");
    this.parts.host.setPresence(this.id, this.presence);
  }

  async send(permit: Permit): Promise<Delivery> {
    const { connection } = this.parts;
    let plan: Plan;
    try {
      plan = this.planFor(permit);
    } catch (error) {
      return { kind: "failed", reason: `I cannot command ${permit.device.name}. ${messageOf(error)}` };
    }
    if (!connection.connected) return { kind: "failed", reason: String(connection.problem) };
    const starts = isActive(permit.device, permit.set);
    this.wasCommanded = true;
    this.gateway.endBurst();
    if (starts) this.startedAs ??= this.entity;
    // At QoS 1 a broker keeps a message for a device that is away, which suits only a move to safety.
    const qos = permit.protective ? 1 : this.entity.qos;
    const results = await Promise.all(
      plan.messages.map(({ topic, payload }) => connection.publish(topic, payload, { qos, proof: true })),
    );
    const trouble = results.find((result) => result.kind !== "accepted");
    if (trouble) {
      const hadNoEffect = results.every(({ kind }) => kind === "not_written" || kind === "rejected");
      const { reason } = trouble;
      return hadNoEffect ? { kind: "failed", reason } : { kind: "unknown", reason, repeatable: false };
    }
    if (starts === false) this.startedAs = undefined;
    // Where state and command share a topic, Bridle would hear its own command and take it for an answer.
    const echoes = plan.messages.some(({ topic }) => this.filters.some((one) => matchesFilter(one, topic)));
    return { kind: "sent", expect: echoes ? {} : (defined(plan.expect) as State) };
  }

  refresh(): void {
    if (this.entity.poll) this.parts.poll(this.entity.poll);
  }

  private planFor({ device, set, implied, protective, forMs }: Permit): Plan {
    // The time travels with ON, so a speed alone is not enough to start a timed run.
    const timed = forMs !== undefined && this.holdsTime;
    const order: Order = { set, implied: timed ? [] : implied, protective, forMs, last: this.last };
    const { entity, startedAs = entity } = this;
    if (startedAs === entity || isActive(device, set) !== false) return planWith(entity, order);
    // It was redefined while it ran. What was started has to stop, whatever the new definition says.
    const earlier = messagesFor(startedAs, order);
    const later = messagesFor(entity, order);
    if (later.length === 0) return planWith(startedAs, order);
    const isSame = JSON.stringify(earlier) === JSON.stringify(later);
    return { ...planWith(entity, order), messages: isSame ? later : [...earlier, ...later] };
  }

  /** Reports what a message held, with its real age, and leaves out what a gateway only repeats. */
  private pass(heard: Heard, payload: Payload, retained: boolean): void {
    const { gateway, last } = this;
    const { ageMs, isReplay, mayRepeat } = gateway.date(payload, retained, Object.keys(last).length === 0);
    const { event } = kindTraits[this.entity.spec.kind];
    const news = Object.entries(heard).filter(
      ([field, value]) => !mayRepeat || field === event || value !== last[field],
    );
    if (ageMs !== undefined) this.showPresence();
    const nextWithinMs = gateway.isPresent ? checkInMs : undefined;
    this.report(Object.fromEntries(news), { retained: retained || isReplay, ageMs, nextWithinMs });
    if (news.some(([field]) => field === "on")) this.armOffDelay();
  }

  private report(heard: Heard, options?: ReportOptions): void {
    const entries = Object.entries(heard);
    for (const [field, value] of entries) {
      if (value === null || value === undefined) delete this.last[field];
      else this.last[field] = value;
    }
    if (entries.length > 0) this.parts.host.report(this.id, defined(heard), options);
  }

  private armOffDelay(): void {
    const { offDelayMs } = this.entity;
    this.cancelOffDelay?.();
    this.cancelOffDelay = undefined;
    if (!offDelayMs || !this.last.on) return;
    this.cancelOffDelay = this.parts.host.clock.after(offDelayMs, () => this.report({ on: false }));
  }

  private showPresence(): void {
    const before = this.presence;
    this.presence = this.subscribed ? this.reportedPresence() : "unavailable";
    this.parts.host.setPresence(this.id, this.presence);
    if (before === "unavailable" && this.presence !== before) this.refresh();
  }

  private reportedPresence(): Presence {
    const { availability } = this.entity;
    if (!availability) return "assumed";
    const topics = availability.sources.map(({ topic }) => topic);
    const isOnline = (topic: string) => this.online.get(topic) === true;
    const latest = [...this.online.values()].at(-1);
    const verdicts = { all: topics.every(isOnline), any: topics.some(isOnline), latest };
    if (!verdicts[availability.mode]) return "unavailable";
    // Word from before a reconnect proves nothing now, and Zigbee2MQTT's bridge stays up when a sensor dies.
    const vouches = (topic: string) => isOnline(topic) && this.heardLive.has(topic) && !isBridgeTopic(topic);
    return topics.some(vouches) && !this.gateway.hasLostDevice ? "alive" : "assumed";
  }
}
