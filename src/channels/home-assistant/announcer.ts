/** Shows Bridle's own devices in Home Assistant, and takes its commands to the gate. */
import type { Caller } from "../../core/caller.js";
import { type Cancel, every } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import { type Device, fieldOf } from "../../devices/device.js";
import { homeAssistantLink } from "../../devices/home-assistant/link-type.js";
import { idPart, ownNodeId } from "../../devices/mqtt/discovery/ids.js";
import { mqttLink } from "../../devices/mqtt/link-type.js";
import { Troubles } from "../../devices/mqtt/troubles.js";
import { automationFeature } from "../../harness/automation-feature.js";
import type { Runtime } from "../../harness/runtime.js";
import { BrokerConnection, type Message } from "../../mqtt/connection.js";
import type { BrokerSettings } from "../../mqtt/settings.js";
import type { HomeAssistantConfig } from "./config.js";
import { describe } from "./describe.js";
import { controllerOffers, deviceOffer, type Offer, stopOffers } from "./offers.js";

const commandBytesMax = 255;
/** Of a burst of commands to one device, the first goes at once and the last of each field after this long. */
const commandPauseMs = 250;
const flushPauseMs = 50;
/** Nothing tells of a change to a controller. */
const controllersEveryMs = 2_000;

export class Announcer {
  private readonly connection: BrokerConnection;
  private readonly troubles: Troubles;
  private readonly caller: Caller;
  private readonly node: string;
  private readonly base: string;
  /** By the part of their topics that names them. */
  private readonly offers = new Map<string, Offer>();
  /** Of each controller's offer, what was last seen. */
  private controllers = new Map<string, string>();
  /** What this connection has retained on each topic. */
  private readonly published = new Map<string, string>();
  private readonly changed = new Set<string>();
  private readonly paused = new Map<string, { waiting: Map<string, string>; cancel: Cancel }>();
  private cancelFlush: Cancel | undefined;
  private cancelReviews: Cancel | undefined;

  constructor(
    private readonly config: HomeAssistantConfig,
    broker: BrokerSettings,
    private readonly runtime: Runtime,
  ) {
    const { clock, log, registry, safety } = runtime.parts;
    const tell: typeof log = (level, type, data) => log(level, type, { channel: "home_assistant", ...data });
    let told: string | undefined;
    this.caller = { id: "home_assistant", role: config.role, channel: "mqtt" };
    this.node = ownNodeId(runtime.config.name);
    this.base = `bridle/${runtime.config.name}/devices`;
    this.troubles = new Troubles(clock, tell);
    this.connection = new BrokerConnection(broker, {
      clock,
      resolvePath: runtime.config.resolvePath,
      will: { topic: `${this.base}/status`, payload: "offline", retain: true },
      payloadBytesMax: commandBytesMax,
      onConnect: () => {
        told = undefined;
        this.onConnect();
      },
      onDisconnect(problem) {
        if (problem !== told) tell("warn", "channel", { connected: false, problem });
        told = problem;
      },
      onMessage: (message) => this.onMessage(message),
      onOversized: (topic) => this.troubles.dropped("oversized", topic),
    });
    const offerDevice = (device: Device) => this.isOffered(device) && this.add(deviceOffer(device, runtime));
    for (const device of registry.devices()) offerDevice(device);
    registry.on("device", offerDevice);
    registry.on("removed", ({ id }) => this.remove(idPart(id)));
    registry.on("report", ({ device }) => this.touch(idPart(device.id)));
    registry.on("doubt", ({ id }) => this.touch(idPart(id)));
    registry.on("presence", ({ id }) => this.touch(idPart(id)));
    for (const offer of stopOffers(runtime)) {
      this.add(offer);
      for (const change of ["pressed", "resumed"] as const)
        safety.emergencyStop.on(change, () => this.touch(offer.name));
    }
  }

  start(): void {
    this.reviewControllers();
    this.cancelReviews = every(this.runtime.parts.clock, controllersEveryMs, () => this.reviewControllers());
    this.connection.start();
  }

  async stop(): Promise<void> {
    this.cancelReviews?.();
    for (const { cancel } of this.paused.values()) cancel();
    this.flush();
    await this.connection.publish(`${this.base}/status`, "offline", { retain: true, timeoutMs: 1_000 });
    await this.connection.stop();
    this.cancelFlush?.();
    this.troubles.stop();
  }

  /** What Home Assistant has by itself, or finds on the broker, would only come round again. */
  private isOffered({ id, link }: Device): boolean {
    const { links, devices } = this.runtime.config;
    const type = links[link]?.type.type;
    const isOnlyKnownHere =
      type === mqttLink.type ? devices[id]?.spec.kind !== undefined : type !== homeAssistantLink.type;
    return this.config.devices?.includes(id) ?? isOnlyKnownHere;
  }

  private reviewControllers(): void {
    const automations = this.runtime.feature(automationFeature)?.automations;
    const offers = automations
      ? controllerOffers(automations, this.caller, (id) => this.config.devices?.includes(id) ?? true)
      : [];
    const before = this.controllers;
    const summaryOf = ({ partOf, device, state }: Offer) => JSON.stringify([partOf, device.fields, state()]);
    this.controllers = new Map(offers.map((offer) => [offer.name, summaryOf(offer)]));
    for (const name of before.keys()) if (!this.controllers.has(name)) this.remove(name);
    for (const offer of offers) {
      if (before.get(offer.name) === this.controllers.get(offer.name)) this.offers.set(offer.name, offer);
      else this.add(offer);
    }
  }

  private add(offer: Offer): void {
    const before = this.offers.get(offer.name);
    if (before && before.device.kind !== offer.device.kind) this.remove(offer.name);
    this.offers.set(offer.name, offer);
    this.announce(offer);
  }

  private remove(name: string): void {
    const offer = this.offers.get(name);
    if (!offer) return;
    this.offers.delete(name);
    for (const topic of [
      this.configTopic(offer),
      `${this.base}/${name}/state`,
      `${this.base}/${name}/availability`,
    ]) {
      this.retain(topic, "");
    }
  }

  private configTopic({ name, device }: Offer): string {
    return `${this.config.discovery_prefix}/${device.kind}/${this.node}/${name}/config`;
  }

  private announce(offer: Offer): void {
    const { name, device, partOf } = offer;
    const home = `${this.base}/${name}`;
    const keys = describe(device, { state: `${home}/state`, set: (field) => `${home}/set/${field}` });
    if (!keys) return;
    const announcement = {
      ...keys,
      name: partOf ? device.name : null,
      unique_id: `${this.node}_${name}`,
      device: {
        identifiers: [`${this.node}_${partOf?.name ?? name}`],
        name: partOf?.title ?? device.name,
        manufacturer: "Bridle",
        // By this a Home Assistant link knows its own board's devices.
        model: this.runtime.config.name,
        suggested_area: device.area && this.runtime.parts.registry.findArea(device.area)?.name,
      },
      origin: { name: "Bridle" },
      availability: [{ topic: `${this.base}/status` }, { topic: `${home}/availability` }],
      availability_mode: "all",
      enabled_by_default: !device.hidden,
      entity_category: offer.isSetting ? "config" : undefined,
    };
    this.retain(this.configTopic(offer), JSON.stringify(announcement));
    this.touch(name);
  }

  private touch(name: string): void {
    if (!this.connection.connected || !this.offers.has(name)) return;
    this.changed.add(name);
    this.cancelFlush ??= this.runtime.parts.clock.after(flushPauseMs, () => this.flush());
  }

  private flush(): void {
    this.cancelFlush?.();
    this.cancelFlush = undefined;
    for (const name of this.changed) {
      const offer = this.offers.get(name);
      if (!offer) continue;
      const state = offer.state();
      // Home Assistant's vacuum reads only `state`.
      this.retain(`${this.base}/${name}/state`, JSON.stringify({ ...state, state: state.activity }));
      this.retain(`${this.base}/${name}/availability`, offer.isAvailable() ? "online" : "offline");
    }
    this.changed.clear();
  }

  private retain(topic: string, payload: string): void {
    // A state goes out even when unchanged: to a listener it shows that the sensor lives, or answers a command.
    if (this.published.get(topic) === payload) return;
    if (!topic.endsWith("/state")) this.published.set(topic, payload);
    void this.connection.publish(topic, payload, { qos: 0, retain: true });
  }

  private onConnect(): void {
    const { connection, base } = this;
    this.published.clear();
    void connection.subscribe([`${base}/+/set/+`, `${base}/+/availability`]).then((refused) => {
      if (!connection.connected) return;
      for (const topic of refused)
        this.troubles.problem({ topic }, "The broker does not let Bridle subscribe to it.");
      for (const offer of this.offers.values()) this.announce(offer);
      this.flush();
      this.retain(`${base}/status`, "online");
    });
  }

  private onMessage({ topic, payload, retained }: Message): void {
    const [name = "", purpose, field = ""] = topic.slice(this.base.length + 1).split("/");
    const device = this.offers.get(name)?.device;
    if (purpose === "availability") {
      // Left by a device that was taken out of the config, or that its link has yet to announce.
      if (retained && !device && String(payload) === "online") this.retain(topic, "offline");
    } else if (retained) {
      this.troubles.problem({ topic }, "A retained command is ignored. Clear it from the broker.");
    } else if (device && fieldOf(device, field)?.settable && payload.length > 0) {
      this.pace(name, field, String(payload).trim());
    } else if (payload.length > 0) this.troubles.dropped("malformed", topic);
  }

  private pace(name: string, field: string, value: string): void {
    const pause = this.paused.get(name);
    if (pause) {
      if (pause.waiting.delete(field)) this.troubles.dropped("flood", `${this.base}/${name}/set/${field}`);
      pause.waiting.set(field, value);
    } else this.command(name, [[field, value]]);
  }

  private command(name: string, changes: [field: string, value: string][]): void {
    const offer = this.offers.get(name);
    if (!offer) return;
    const waiting = new Map<string, string>();
    const cancel = this.runtime.parts.clock.after(commandPauseMs, () => {
      this.paused.delete(name);
      if (waiting.size > 0) this.command(name, [...waiting]);
    });
    this.paused.set(name, { waiting, cancel });
    const give = async ([field, value]: [string, string]) => offer.command(field, value, this.caller);
    for (const change of changes)
      give(change).catch((error) => this.troubles.problem({ device: offer.device.id }, messageOf(error)));
    if (offer.partOf) this.touch(name);
  }
}
