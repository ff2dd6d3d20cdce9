/** The one way to a broker. Every attempt gets a new client and a clean session, so nothing is ever replayed. */
import { randomUUID } from "node:crypto";
import { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import type { MqttClient } from "mqtt";
import { type Cancel, type Clock, within } from "../core/clock.js";
import { messageOf } from "../core/errors.js";
import { kilobyte } from "../core/size.js";
import { clientOptions, type Identity } from "./client-options.js";
import { limitPackets } from "./packet-limit.js";
import { describeProblem } from "./problems.js";
import { SendQuota } from "./send-quota.js";
import type { BrokerSettings } from "./settings.js";
import { isFilter, isTopic } from "./topics.js";

const payloadBytesDefaultMax = 256 * kilobyte;
/** Room in a packet for the longest topic, and for MQTT 5's properties. */
const envelopeBytesMax = 128 * kilobyte;
/** The most that AWS IoT Core takes in one SUBSCRIBE. */
const filtersPerPacketMax = 8;
const acknowledgeTimeoutDefaultMs = 5_000;
const goodbyeTimeoutMs = 1_000;
/** A connection that lasted this long resets the back-off; one that is dropped at once does not. */
const steadyAfterMs = 10_000;

export interface Message {
  topic: string;
  payload: Buffer;
  /** Kept by the broker from some time before this subscription. */
  retained: boolean;
}

export type Publication =
  /** The broker has it. At QoS 0 without `proof`, only that it was handed to the network. */
  | { kind: "accepted" }
  /** No byte of it left this process. */
  | { kind: "not_written"; reason: string }
  /** The broker said no, which only MQTT 5 can do. */
  | { kind: "rejected"; reason: string }
  /** It may or may not have arrived. It will not be sent again. */
  | { kind: "not_acknowledged"; reason: string };

export interface PublishOptions {
  /** 1 unless given. */
  qos?: 0 | 1;
  retain?: boolean;
  /**
   * At QoS 0, waits for proof that the broker has read it. Unlike QoS 1, this leaves no broker holding the
   * message for a subscriber that is away.
   */
  proof?: boolean;
  /** When it passes the connection is dropped too, so that the message cannot arrive much later. */
  timeoutMs?: number;
}

export interface ConnectionParts extends Identity {
  clock: Clock;
  /** For incoming messages. */
  payloadBytesMax?: number;
  /** The wait between attempts doubles from `minMs` to `maxMs`, less up to a half of jitter. */
  backOff?: { minMs: number; maxMs: number };
  /** Called at every connection. Subscribe here: subscriptions end with the connection. */
  onConnect?(): void;
  /** Called when a connection ends or an attempt fails, but not after `stop`. */
  onDisconnect?(problem: string): void;
  onMessage?(message: Message): void;
  onOversized?(topic: string): void;
}

// A CommonJS package keeps only its default export when it is bundled.
export const loadClientLibrary = async () => (await import("mqtt")).default;

export class BrokerConnection {
  /** Why there is no connection. */
  problem: string | undefined = "Not connected to the MQTT broker yet.";
  private client: MqttClient | undefined;
  private connectedMs: number | undefined;
  private quota = new SendQuota();
  private running = false;
  private failures = 0;
  private cancelRetry: Cancel | undefined;
  private readonly clientId: string;
  /** Settles what waits on the broker when the connection ends. */
  private readonly waiting = new Set<() => void>();

  constructor(
    private readonly settings: BrokerSettings,
    private readonly parts: ConnectionParts,
  ) {
    this.clientId = settings.client_id ?? parts.clientId ?? `bridle-${randomUUID().slice(-12)}`;
  }

  get connected(): boolean {
    return this.connectedMs !== undefined;
  }

  /** Returns at once, and keeps trying until `stop`. */
  start(): void {
    if (this.running) return;
    this.running = true;
    void this.attempt();
  }

  /** Says goodbye, so the will is not sent. Publishes still unacknowledged settle as such. */
  async stop(): Promise<void> {
    this.running = false;
    this.cancelRetry?.();
    const { client, connected } = this;
    this.forget("The connection to the MQTT broker was closed.");
    if (!client) return;
    if (connected) {
      for (const id of Object.keys(client.outgoing)) client.removeOutgoingMessage(Number(id));
      await within(this.parts.clock, goodbyeTimeoutMs, client.endAsync().catch(ignore));
    }
    client.end(true);
    client.stream.destroy();
  }

  /** One attempt. Publishes keep the order of the calls. Never rejects. */
  publish(topic: string, payload: string | Buffer, options: PublishOptions = {}): Promise<Publication> {
    const { qos = 1, retain = false, timeoutMs = acknowledgeTimeoutDefaultMs } = options;
    const { client, quota } = this;
    if (!client || !this.connected || !client.stream.writable) {
      const reason = this.problem ?? "The connection to the MQTT broker is closing.";
      return Promise.resolve({ kind: "not_written", reason });
    }
    if (!isTopic(topic)) {
      return Promise.resolve({ kind: "not_written", reason: `"${topic}" is not a topic to publish to.` });
    }
    return new Promise((resolve) => {
      const settle = (publication: Publication) => {
        cancelTimeout();
        this.waiting.delete(lost);
        resolve(publication);
      };
      const unacknowledged = (reason: string) => settle({ kind: "not_acknowledged", reason });
      const lost = () => unacknowledged("The connection ended before the MQTT broker acknowledged it.");
      const cancelTimeout = this.parts.clock.after(timeoutMs, () => {
        unacknowledged("The MQTT broker did not acknowledge it in time.");
        this.drop(client, new Error("it stopped answering"));
      });
      this.waiting.add(lost);
      const answered = (error?: Error) => {
        if (qos === 1) quota.refund();
        if (!error) settle({ kind: "accepted" });
        else if ("code" in error && typeof error.code === "number") {
          settle({ kind: "rejected", reason: `The MQTT broker refused it (${error.message}).` });
        } else unacknowledged(`It may not have reached the MQTT broker (${messageOf(error)}).`);
      };
      const needsProof = qos === 0 && options.proof;
      quota.spend(qos, () => {
        client.publish(topic, payload, { qos, retain }, needsProof ? ignore : answered);
        // A broker reads packets in order, and answers every UNSUBSCRIBE.
        if (needsProof) client.unsubscribe("bridle/proof", (_error, packet) => packet && answered());
      });
    });
  }

  /** Gives the filters that were not granted: all of them without a connection. Never rejects. */
  async subscribe(filters: readonly string[], qos: 0 | 1 = 0): Promise<string[]> {
    const groups = inGroups(filters.filter(isFilter)).map((group) => this.subscribeGroup(group, qos));
    return [...filters.filter((filter) => !isFilter(filter)), ...(await Promise.all(groups)).flat()];
  }

  unsubscribe(filters: readonly string[]): void {
    if (!this.connected) return;
    for (const group of inGroups(filters.filter(isFilter))) this.client?.unsubscribe(group, ignore);
  }

  private subscribeGroup(filters: string[], qos: 0 | 1): Promise<string[]> {
    const { client } = this;
    if (!client || !this.connected) return Promise.resolve(filters);
    return new Promise((resolve) => {
      const lost = () => resolve(filters);
      this.waiting.add(lost);
      client.subscribe(filters, { qos }, (_error, _granted, suback) => {
        this.waiting.delete(lost);
        resolve(filters.filter((_filter, index) => !(Number(suback?.granted[index]) <= 2)));
      });
    });
  }

  private async attempt(): Promise<void> {
    try {
      const { connect } = await loadClientLibrary();
      const options = clientOptions(this.settings, { ...this.parts, clientId: this.clientId });
      if (this.running && !this.client) this.adopt(connect(this.settings.url, options));
    } catch (error) {
      this.retry(describeProblem(this.settings, error));
    }
  }

  private adopt(client: MqttClient): void {
    const { clock, payloadBytesMax = payloadBytesDefaultMax } = this.parts;
    this.client = client;
    if (client.stream instanceof Socket) client.stream.setNoDelay(true);
    // Closing the connection would be no cure: a retained message comes again with the next.
    limitPackets(client.stream as Duplex, () => payloadBytesMax + envelopeBytesMax);
    client.on("connect", ({ properties }) => {
      if (client !== this.client) return;
      this.quota = new SendQuota(properties?.receiveMaximum);
      this.connectedMs = clock.monotonicMs();
      this.problem = undefined;
      this.parts.onConnect?.();
    });
    client.on("message", (topic, payload, { retain }) => {
      if (client !== this.client) return;
      if (payload.length > payloadBytesMax) this.parts.onOversized?.(topic);
      else this.parts.onMessage?.({ topic, payload, retained: retain });
    });
    client.on("error", (error) => this.drop(client, error));
    client.on("disconnect", ({ reasonCode }) => {
      const error = new Error(`it closed the connection with reason code ${reasonCode}`);
      this.drop(client, Object.assign(error, { code: reasonCode }));
    });
    client.on("close", () => this.drop(client, new Error("it closed the connection")));
  }

  private drop(client: MqttClient, error: unknown): void {
    if (client !== this.client) return;
    const { connectedMs } = this;
    if (connectedMs !== undefined && this.parts.clock.monotonicMs() - connectedMs >= steadyAfterMs) {
      this.failures = 0;
    }
    const cause =
      this.connected && /ECONNRESET|EPIPE/.test(messageOf(error)) ? "it closed the connection" : error;
    const problem = describeProblem(this.settings, cause);
    const { stream } = client;
    // After an ordinary close the kernel goes on trying to deliver what it holds; a reset discards that.
    if (this.connected && stream instanceof Socket && !(stream instanceof TLSSocket) && stream.writable) {
      stream.resetAndDestroy();
    }
    this.forget(problem);
    client.end(true);
    this.retry(problem);
  }

  private forget(problem: string): void {
    this.client = undefined;
    this.connectedMs = undefined;
    this.problem = problem;
    this.quota.close();
    for (const settle of [...this.waiting]) settle();
    this.waiting.clear();
  }

  private retry(problem: string): void {
    if (!this.running) return;
    const { minMs, maxMs } = this.parts.backOff ?? { minMs: 250, maxMs: 30_000 };
    const ceilingMs = Math.min(minMs * 2 ** this.failures++, maxMs);
    this.problem = problem;
    this.cancelRetry = this.parts.clock.after(ceilingMs * (1 - Math.random() / 2), () => void this.attempt());
    this.parts.onDisconnect?.(problem);
  }
}

function inGroups(filters: string[]): string[][] {
  return Array.from({ length: Math.ceil(filters.length / filtersPerPacketMax) }, (_, index) =>
    filters.slice(index * filtersPerPacketMax, (index + 1) * filtersPerPacketMax),
  );
}

function ignore(): void {}
