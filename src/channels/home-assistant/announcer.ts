/** Shows Bridle's own devices in Home Assistant, and takes its commands to the gate. */
import type { Caller } from "../../core/caller.js";
import type { Cancel } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import { type Device, fieldOf } from "../../devices/device.js";
import { idPart, ownNodeId } from "../../devices/mqtt/discovery/ids.js";
import { mqttLink } from "../../devices/mqtt/link-type.js";
import { Troubles } from "../../devices/mqtt/troubles.js";
import type { Runtime } from "../../harness/runtime.js";
import { BrokerConnection, type Message } from "../../mqtt/connection.js";
import type { BrokerSettings } from "../../mqtt/settings.js";
import { describe } from "./describe.js";
import type { HomeAssistantConfig } from "./feature.js";

const commandBytesMax = 255;
/** Of a burst of commands to one device, the first goes at once and the last of each field after this long. */
const commandPauseMs = 250;
const flushPauseMs = 50;

export class Announcer {
  private readonly connection: BrokerConnection;
  private readonly troubles: Troubles;
  private readonly caller: Caller;
  private readonly node: string;
  private readonly base: string;
  /** By the part of their topics that names them. */
  private readonly devices = new Map<string, Device>();
  /** What this connection has retained on each topic. */
  private readonly published = new Map<string, string>();
  private readonly changed = new Set<string>();
  private readonly paused = new Map<string, { waiting: Map<string, string>; cancel: Cancel }>();
  private cancelFlush: Cancel | undefined;

  constructor(
    private readonly config: HomeAssistantConfig,
    broker: BrokerSettings,
    private readonly runtime: Runtime,
  ) {
    const { clock, log, registry } = runtime.parts;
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
    for (const device of registry.devices()) this.add(device);
    registry.on("device", (device) => this.add(device));
    registry.on("removed", (device) => this.remove(device));
    registry.on("report", ({ device }) => this.touch(device));
    registry.on("doubt", (device) => this.touch(device));
    registry.on("presence", (device) => this.touch(device));
  }

  start(): void {
    this.connection.start();
  }

  async stop(): Promise<void> {
    for (const { cancel } of this.paused.values()) cancel();
    this.flush();
    await this.connection.publish(`${this.base}/status`, "offline", { retain: true, timeoutMs: 1_000 });
    await this.connection.stop();
    this.cancelFlush?.();
    this.troubles.stop();
  }

  private add(device: Device): void {
    const isOnMqtt = this.runtime.config.links[device.link]?.type.type === mqttLink.type;
    if (!(this.config.devices?.includes(device.id) ?? !isOnMqtt)) return;
    const before = this.devices.get(idPart(device.id));
    if (before && before.kind !== device.kind) this.remove(before);
    this.devices.set(idPart(device.id), device);
    this.announce(device);
  }

  private remove(device: Device): void {
    const name = idPart(device.id);
    if (!this.devices.delete(name)) return;
    for (const topic of [
      this.configTopic(device),
      `${this.base}/${name}/state`,
      `${this.base}/${name}/availability`,
    ]) {
      this.retain(topic, "");
    }
  }

  private configTopic({ kind, id }: Device): string {
    return `${this.config.discovery_prefix}/${kind}/${this.node}/${idPart(id)}/config`;
  }

  private announce(device: Device): void {
    const name = idPart(device.id);
    const home = `${this.base}/${name}`;
    const keys = describe(device, { state: `${home}/state`, set: (field) => `${home}/set/${field}` });
    if (!keys) return;
    const uniqueId = `${this.node}_${name}`;
    const area = device.area && this.runtime.parts.registry.findArea(device.area)?.name;
    const announcement = {
      ...keys,
      name: null,
      unique_id: uniqueId,
      device: { identifiers: [uniqueId], name: device.name, manufacturer: "Bridle", suggested_area: area },
      origin: { name: "Bridle" },
      availability: [{ topic: `${this.base}/status` }, { topic: `${home}/availability` }],
      availability_mode: "all",
      enabled_by_default: !device.hidden,
    };
    this.retain(this.configTopic(device), JSON.stringify(announcement));
    this.touch(device);
  }

  private touch({ id }: Device): void {
    if (!this.connection.connected || !this.devices.has(idPart(id))) return;
    this.changed.add(id);
    this.cancelFlush ??= this.runtime.parts.clock.after(flushPauseMs, () => this.flush());
  }

  private flush(): void {
    const { registry } = this.runtime.parts;
    this.cancelFlush?.();
    this.cancelFlush = undefined;
    for (const id of this.changed) {
      if (!this.devices.has(idPart(id))) continue;
      const home = `${this.base}/${idPart(id)}`;
      const isSound = ([field]: [string, unknown]) => !registry.doubtUnlessLeftAlone(id, field);
      const state = Object.fromEntries(Object.entries(registry.state(id)).filter(isSound));
      // Home Assistant's vacuum reads only `state`.
      this.retain(`${home}/state`, JSON.stringify({ ...state, state: state.activity }));
      this.retain(`${home}/availability`, registry.presence(id) === "unavailable" ? "offline" : "online");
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
      for (const device of this.devices.values()) this.announce(device);
      this.flush();
      this.retain(`${base}/status`, "online");
    });
  }

  private onMessage({ topic, payload, retained }: Message): void {
    const [name = "", purpose, field = ""] = topic.slice(this.base.length + 1).split("/");
    const device = this.devices.get(name);
    if (purpose === "availability") {
      // Left by a device that was taken out of the config, or that its link has yet to announce.
      if (retained && !device && String(payload) === "online") this.retain(topic, "offline");
    } else if (retained) {
      this.troubles.problem({ topic }, "A retained command is ignored. Clear it from the broker.");
    } else if (device && fieldOf(device, field)?.settable && payload.length > 0) {
      this.pace(device, field, String(payload).trim());
    } else if (payload.length > 0) this.troubles.dropped("malformed", topic);
  }

  private pace(device: Device, field: string, value: string): void {
    const pause = this.paused.get(device.id);
    if (pause) {
      if (pause.waiting.delete(field))
        this.troubles.dropped("flood", `${this.base}/${idPart(device.id)}/set/${field}`);
      pause.waiting.set(field, value);
    } else this.command(device, [[field, value]]);
  }

  private command(device: Device, changes: [field: string, value: string][]): void {
    const waiting = new Map<string, string>();
    const cancel = this.runtime.parts.clock.after(commandPauseMs, () => {
      this.paused.delete(device.id);
      if (waiting.size > 0) this.command(device, [...waiting]);
    });
    this.paused.set(device.id, { waiting, cancel });
    for (const [field, value] of changes) {
      void this.runtime
        .call({ tool: "set", input: { device: device.id, set: { [field]: value } } }, { caller: this.caller })
        .catch((error) => this.troubles.problem({ device: device.id }, messageOf(error)));
    }
  }
}
