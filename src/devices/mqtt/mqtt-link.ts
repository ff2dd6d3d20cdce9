import { messageOf } from "../../core/errors.js";
import { BrokerConnection, loadClientLibrary, type Message } from "../../mqtt/connection.js";
import { matchesFilter } from "../../mqtt/topics.js";
import type { Delivery, Link, LinkHost, Permit, Unsupported, WiredDevice } from "../link.js";
import type { EntityConfig } from "./build-entity.js";
import type { MqttLinkOptions } from "./config.js";
import { configuredEntity } from "./configured.js";
import { Discovery } from "./discovery/discovery.js";
import { Endpoint, type EndpointParts, startMessages } from "./endpoint.js";
import type { Entity, Outgoing } from "./entity.js";
import { Inbox } from "./inbox.js";
import { Payload } from "./payload.js";
import { Router } from "./router.js";
import { Troubles } from "./troubles.js";

/** Short, because an output that is due to go off waits for the connection. */
const backOff = { minMs: 250, maxMs: 1_000 };
const withdrawnKeptMax = 1_000;

export class MqttLink implements Link {
  private readonly connection: BrokerConnection;
  private readonly router: Router<Endpoint>;
  private readonly troubles: Troubles;
  private readonly parts: EndpointParts;
  private readonly endpoints = new Map<string, Endpoint>();
  private readonly configuredIds: Set<string>;
  /** No longer announced, but perhaps still under a hold. Oldest first. */
  private readonly withdrawn = new Set<Endpoint>();
  private readonly discovery: Discovery | undefined;
  /** Two, so that a flood of announcements does not hold up the answer to a command. */
  private readonly states: Inbox;
  private readonly announcements: Inbox;
  private readonly polls = new Map<string, Outgoing>();
  /** Commanded, and with no state topic on which to say that they missed it. */
  private readonly mute = new Set<Endpoint>();
  private hasRetainedAnnouncements = false;
  private isBirthEchoDue = false;
  private lastBirthMs: number | undefined;
  private stopBroker: (() => Promise<void>) | undefined;

  constructor(
    private readonly options: MqttLinkOptions & { url: string },
    devices: WiredDevice<EntityConfig>[],
    private readonly host: LinkHost,
  ) {
    const { clock } = host;
    const troubles = new Troubles(clock, host.log);
    this.troubles = troubles;
    this.connection = new BrokerConnection(options, {
      clock,
      backOff,
      resolvePath: host.resolvePath,
      onConnect: () => void this.onConnect(),
      onDisconnect: (problem) => this.onDisconnect(problem),
      onMessage: (message) => this.onMessage(message),
      onOversized: (topic) => troubles.dropped("oversized", topic),
    });
    this.router = new Router(this.connection);
    this.parts = { host, troubles, connection: this.connection, poll: (request) => this.poll(request) };
    this.states = this.inboxFor((message) => this.route(message));
    this.announcements = this.inboxFor((message) => this.discovery?.hear(message));

    const configured = devices.map((device) => [device.id, configuredEntity(device)] as const);
    this.configuredIds = new Set(devices.map(({ id }) => id));
    for (const [id, entity] of configured) this.put(id, entity);
    if (!options.discovery) return;
    this.discovery = new Discovery(options, {
      troubles,
      siteName: host.siteName,
      isAmended: (id) => host.entryFor(id) !== undefined && !this.configuredIds.has(id),
      configured: new Map(configured),
      put: (id, entity) => this.put(id, entity),
      withdraw: (id) => this.withdraw(id),
    });
  }

  async start(): Promise<void> {
    const { broker, username, password } = this.options;
    if (broker) {
      const { startBuiltInBroker } = await import("./built-in-broker.js");
      this.stopBroker = await startBuiltInBroker({ ...broker, username, password }, this.troubles, (filter) =>
        this.onDeviceSubscribed(filter),
      );
    }
    // Loaded before callers are let in, so that a broker nearby is connected by the time they ask.
    await loadClientLibrary();
    this.connection.start();
  }

  async stop(): Promise<void> {
    const closing = this.connection.stop();
    this.states.close();
    this.announcements.close();
    for (const endpoint of this.endpoints.values()) endpoint.close();
    this.troubles.stop();
    await closing;
    await this.stopBroker?.();
  }

  async send(permit: Permit, signal: AbortSignal): Promise<Delivery> {
    const endpoint = this.endpoints.get(permit.device.id);
    if (signal.aborted) return { kind: "failed", reason: "It was cancelled before it was sent." };
    if (!endpoint || (this.withdrawn.has(endpoint) && !permit.protective)) {
      return { kind: "failed", reason: `${permit.device.name} is no longer announced on the broker.` };
    }
    if (this.stopBroker && endpoint.entity.feeds.length === 0) this.mute.add(endpoint);
    return endpoint.send(permit);
  }

  holdsTime(deviceId: string): boolean {
    // Only the owner can promise that a device ends a run by itself.
    return this.configuredIds.has(deviceId) && this.endpoints.get(deviceId)?.holdsTime === true;
  }

  refresh(deviceId: string): void {
    this.endpoints.get(deviceId)?.refresh();
  }

  unsupported(): Unsupported[] {
    return this.discovery?.unsupported() ?? [];
  }

  private put(id: string, entity: Entity): boolean {
    if (!this.host.announce(id, entity.spec)) return false;
    const earlier = this.endpoints.get(id);
    const endpoint = new Endpoint(id, entity, this.parts, earlier);
    if (earlier) this.forget(earlier);
    else if (this.lastBirthMs !== undefined) endpoint.gateway.expectBurst(this.lastBirthMs);
    this.endpoints.set(id, endpoint);
    this.router.add(endpoint);
    for (const defect of entity.defects) this.troubles.problem({ device: id }, defect);
    return true;
  }

  private withdraw(id: string): void {
    const endpoint = this.endpoints.get(id);
    if (!endpoint) return;
    this.host.withdraw(id);
    if (endpoint.entity.plan) this.withdrawn.add(endpoint);
    else this.forget(endpoint);
    for (const oldest of this.withdrawn) {
      if (this.withdrawn.size <= withdrawnKeptMax) break;
      if (!oldest.wasCommanded) this.forget(oldest);
    }
  }

  private forget(endpoint: Endpoint): void {
    endpoint.close();
    this.router.remove(endpoint);
    this.withdrawn.delete(endpoint);
    this.mute.delete(endpoint);
    this.endpoints.delete(endpoint.id);
  }

  private inboxFor(handle: (message: Message) => void): Inbox {
    const guarded = (message: Message) => {
      try {
        handle(message);
      } catch (error) {
        this.troubles.dropped("malformed", message.topic);
        this.troubles.problem({ topic: message.topic }, messageOf(error));
      }
    };
    return new Inbox(this.host.clock, guarded, (count, topic) =>
      this.troubles.dropped("flood", topic, count),
    );
  }

  private route({ topic, payload: bytes, retained }: Message): void {
    const payload = new Payload(bytes.toString());
    if (topic === this.birthTopic) {
      if (!retained && payload.text === "online") this.onBirth();
      if (this.router.match(topic).length === 0) return;
    }
    let understood = false;
    let troubled = false;
    let configuredId: string | undefined;
    for (const [filter, endpoints] of this.router.match(topic)) {
      for (const endpoint of endpoints) {
        payload.trouble = undefined;
        understood = endpoint.hear(filter, payload, retained) || understood;
        if (this.configuredIds.has(endpoint.id)) configuredId = endpoint.id;
        if (payload.trouble) this.troubles.problem({ device: endpoint.id }, payload.trouble);
        troubled ||= payload.trouble !== undefined;
      }
    }
    // Devices that share a topic send JSON with only some of its keys, which is not a fault.
    const isNonsense = !understood && payload.text !== "" && !(payload.json instanceof Map);
    if (troubled || isNonsense) this.troubles.dropped("malformed", topic);
    if (isNonsense && configuredId && !troubled) {
      const hint = "Check its payload and state words, and its template.";
      this.troubles.problem({ device: configuredId }, `It sent something that I cannot read. ${hint}`);
    }
  }

  /** The entities of one device ask for the same report, so the requests of a moment are sent once. */
  private poll(request: Outgoing): void {
    if (this.polls.size === 0) {
      setImmediate(() => {
        for (const { topic, payload } of this.polls.values())
          void this.connection.publish(topic, payload, { qos: 0 });
        this.polls.clear();
      });
    }
    this.polls.set(request.topic, request);
  }

  private get birthTopic(): string {
    return `${this.options.discovery_prefix}/status`;
  }

  private onMessage(message: Message): void {
    const isAnnouncement = this.discovery?.claims(message.topic);
    if (isAnnouncement && message.retained)
      this.hasRetainedAnnouncements ||= Boolean(this.discovery?.answersBirth(message.topic));
    (isAnnouncement ? this.announcements : this.states).put(message);
  }

  private async onConnect(): Promise<void> {
    const { connection, discovery, options } = this;
    this.hasRetainedAnnouncements = false;
    this.host.setConnected(true);
    this.router.subscribeAll();
    for (const topic of discovery ? await connection.subscribe(discovery.filters) : []) {
      if (connection.connected)
        this.troubles.problem({ topic }, "The broker does not let Bridle subscribe to it.");
    }
    if (!discovery && ![...this.endpoints.values()].some(({ gateway }) => gateway.isPresent)) return;
    // By the answer to this, the broker has begun to send the announcements that it retains.
    await connection.subscribe([this.birthTopic]);
    // Devices that retain nothing announce themselves on hearing a birth, but gateways also repeat their memory.
    if (!discovery || !connection.connected || !(options.birth ?? !this.hasRetainedAnnouncements)) return;
    this.isBirthEchoDue = true;
    this.expectBurst(false);
    void connection.publish(this.birthTopic, "online", { qos: 0 });
  }

  private onBirth(): void {
    if (!this.isBirthEchoDue) this.expectBurst(true);
    this.isBirthEchoDue = false;
  }

  private expectBurst(coversUnheard: boolean): void {
    this.lastBirthMs = this.host.clock.monotonicMs();
    for (const { gateway } of this.endpoints.values()) gateway.expectBurst(this.lastBirthMs, coversUnheard);
  }

  private onDeviceSubscribed(filter: string): void {
    // Whoever listens to everything is a monitor.
    if (/^[+#/]*$/.test(filter)) return;
    for (const endpoint of this.mute) {
      if (startMessages(endpoint.entity).some(({ topic }) => matchesFilter(filter, topic)))
        endpoint.onDeviceConnected();
    }
  }

  private onDisconnect(problem: string): void {
    this.states.close();
    for (const endpoint of this.endpoints.values()) endpoint.onDisconnected();
    this.host.setConnected(false, problem);
  }
}
