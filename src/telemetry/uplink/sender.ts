/** Keeps a bounded window of batches on the wire, at a bounded rate, with what is new ahead of the backlog. */
import type { Cancel, Clock } from "../../core/clock.js";
import { hourMs, minuteMs, secondMs } from "../../core/duration.js";
import { messageOf } from "../../core/errors.js";
import type { BrokerConnection, Publication } from "../../mqtt/connection.js";
import type { Alerts } from "../../observability/alerts.js";
import type { Log } from "../../observability/event-log.js";
import { batchBytesMin, type UplinkConfig } from "./config.js";
import type { Batch, Feed } from "./feed.js";
import { Ranges } from "./ranges.js";
import { recordBytes } from "./sources.js";

const acknowledgeTimeoutMs = 30 * secondMs;
/** New data that would take longer than this to send joins the backlog, so that the newest goes first. */
const liveLagSeconds = 3;
const liveLagBatchesMax = 100;
/** One batch in this many is the backlog's, however much is new. */
const backlogTurn = 4;
const strikesMax = 3;
const rejectionPauseMs = 250;
const growAfterBatches = 100;
const rejectedAlert = "uplink:rejected";

interface SenderParts {
  connection: Pick<BrokerConnection, "publish" | "connected">;
  clock: Clock;
  alerts: Alerts;
  log: Log;
  /** Called before batches are made. */
  prepare(): void;
  /** Called when a batch has been settled, either way. */
  onSettled(): void;
}

/**
 * MQTT 3.1.1 can reject a message only by closing the connection, which looks like an outage. So the first batch
 * that went unacknowledged is sent again alone, and only a failure then, on a working connection, counts against it.
 */
interface Suspect {
  range: Batch;
  /** It is cut ever smaller, which gets past a size limit or a slow link, or else finds the part at fault. */
  bytes: number;
  /** The part that is on the wire. */
  trial?: Batch;
  /** Failures in a row at the smallest size. */
  strikes: number;
  /** The other topic gets a batch in between tries. */
  isOthersTurn: boolean;
}

export class Sender {
  /** Records acknowledged since the start. */
  sent = 0;
  private isOpen = false;
  private inFlight = 0;
  private turn = 0;
  private nextSendMs = 0;
  private backlogFromMs = 0;
  private batchBytes: number;
  private acceptedInARow = 0;
  private suspect: Suspect | undefined;
  private reofferAfterMs = minuteMs;
  private cancelWake: Cancel | undefined;
  private cancelReoffer: Cancel | undefined;

  /** `feeds` are in order of urgency. */
  constructor(
    private readonly feeds: Feed[],
    private readonly config: UplinkConfig,
    private readonly parts: SenderParts,
  ) {
    this.batchBytes = config.batch_size;
  }

  /** The connection works. What is already on disk waits `backlogWaitMs`, or until the clock is trusted. */
  open(backlogWaitMs: number): void {
    this.isOpen = true;
    this.backlogFromMs = this.parts.clock.monotonicMs() + backlogWaitMs;
    for (const feed of this.feeds) feed.liveAfter = backlogWaitMs > 0 ? feed.source.head() : 0;
    this.pump();
  }

  /** The connection has ended, or an attempt at one has failed. */
  close(): void {
    // A broker that rejects a message takes the next connection. This is an outage, and no batch is to blame.
    if (!this.isOpen && this.suspect) this.suspect.strikes = 0;
    this.isOpen = false;
    this.cancelWake?.();
  }

  stop(): void {
    this.close();
    this.cancelReoffer?.();
  }

  /** Sends what it may. Never throws. */
  pump(): void {
    this.cancelWake?.();
    if (!this.isOpen || !this.parts.connection.connected) return;
    try {
      this.parts.prepare();
      this.fillWindow();
    } catch (error) {
      this.parts.log("error", "fault", { feature: "uplink", message: messageOf(error) });
      this.wakeAfter(minuteMs);
    }
  }

  private fillWindow(): void {
    const { clock } = this.parts;
    while (this.inFlight < (this.suspect ? 1 : this.config.window)) {
      const nowMs = clock.monotonicMs();
      if (nowMs < this.nextSendMs) {
        this.wakeAfter(this.nextSendMs - nowMs);
        return;
      }
      const batch = this.retrial(nowMs) ?? this.choose(this.feeds, nowMs);
      if (!batch) {
        const isWaiting = this.holdsBacklog(nowMs) || this.feeds.some((feed) => feed.pausedUntilMs > nowMs);
        if (isWaiting) this.wakeAfter(secondMs);
        return;
      }
      this.nextSendMs = nowMs + secondMs / this.config.rate;
      void this.send(batch);
    }
  }

  private retrial(nowMs: number): Batch | undefined {
    const { suspect } = this;
    if (!suspect) return undefined;
    const { feed } = suspect.range;
    const others = suspect.isOthersTurn ? this.feeds.filter((other) => other !== feed) : [];
    const ofOther = this.choose(others, nowMs);
    suspect.isOthersTurn = !ofOther;
    if (ofOther) return ofOther;
    suspect.trial = feed.next(suspect.range, suspect.bytes);
    if (suspect.trial) return suspect.trial;
    this.batchBytes = suspect.bytes;
    this.suspect = undefined;
    return undefined;
  }

  private choose(among: Feed[], nowMs: number): Batch | undefined {
    const { batchBytes } = this;
    const perBatch = Math.floor(batchBytes / recordBytes);
    const lagMax = perBatch * Math.min(Math.max(this.config.rate * liveLagSeconds, 1), liveLagBatchesMax);
    const feeds = among.filter((feed) => feed.pausedUntilMs <= nowMs);
    for (const feed of feeds) feed.moveLiveCursor(lagMax, Math.ceil(perBatch / 2));
    const live = feeds.map((feed) => () => feed.nextLive(batchBytes));
    const old = this.holdsBacklog(nowMs) ? [] : feeds.map((feed) => () => feed.nextOfBacklog(batchBytes));
    for (const lane of this.turn % backlogTurn === backlogTurn - 1 ? [...old, ...live] : [...live, ...old]) {
      const batch = lane();
      if (!batch) continue;
      this.turn++;
      return batch;
    }
    return undefined;
  }

  private holdsBacklog(nowMs: number): boolean {
    return nowMs < this.backlogFromMs && !this.parts.clock.isWallTrusted();
  }

  private async send(batch: Batch): Promise<void> {
    const { connection, clock, onSettled } = this.parts;
    const { feed, payload } = batch;
    const sentMs = clock.monotonicMs();
    feed.inFlight.add(batch);
    this.inFlight++;
    const result = await connection.publish(feed.source.topic, payload, { timeoutMs: acknowledgeTimeoutMs });
    feed.inFlight.delete(batch);
    this.inFlight--;
    if (result.kind === "accepted") this.accepted(batch);
    else this.failed(batch, result, clock.monotonicMs() - sentMs >= acknowledgeTimeoutMs);
    onSettled();
    this.pump();
  }

  private accepted(batch: Batch): void {
    const { feed } = batch;
    feed.acknowledge(batch);
    feed.refusals = 0;
    this.sent += batch.count;
    if (this.suspect?.trial === batch) this.suspect.strikes = 0;
    if (++this.acceptedInARow % growAfterBatches === 0) {
      this.batchBytes = Math.min(this.batchBytes * 2, this.config.batch_size);
    }
    const isClear = ({ setAside, refused, acknowledged }: Feed) =>
      setAside.list.length === 0 && refused.list.every((range) => !acknowledged.firstMissing(range));
    if (!this.feeds.every(isClear)) return;
    for (const each of this.feeds) each.refused = new Ranges();
    this.reofferAfterMs = minuteMs;
    this.parts.alerts.clear(rejectedAlert, "The uplink's broker is accepting everything again.");
  }

  private failed(batch: Batch, result: Exclude<Publication, { kind: "accepted" }>, timedOut: boolean): void {
    this.acceptedInARow = 0;
    this.nextSendMs = Math.max(this.nextSendMs, this.parts.clock.monotonicMs() + rejectionPauseMs);
    if (result.kind === "not_written") return;
    this.suspect ??= { range: batch, bytes: this.batchBytes, strikes: 0, isOthersTurn: false };
    const { suspect } = this;
    if (suspect.trial !== batch) return;
    const isSmallest = batch.count === 1 || suspect.bytes <= batchBytesMin;
    if (!isSmallest)
      suspect.bytes = Math.max(Math.floor(Buffer.byteLength(batch.payload) / 4), batchBytesMin);
    else if (!timedOut && ++suspect.strikes >= strikesMax) this.setAside(batch, result);
  }

  private setAside(batch: Batch, { kind, reason }: { kind: Publication["kind"]; reason: string }): void {
    const { clock, alerts } = this.parts;
    const { feed } = batch;
    this.suspect = undefined;
    feed.setAside.add(batch);
    feed.refused.add(batch);
    // If the broker takes nothing on this topic, the other topic still gets its time.
    feed.pausedUntilMs = clock.monotonicMs() + Math.min(secondMs * (2 ** feed.refusals++ - 1), minuteMs);
    const cause = kind === "rejected" ? reason : "It closes the connection each time.";
    alerts.raise(
      rejectedAlert,
      `The uplink's broker keeps rejecting a message to ${feed.source.topic}. ${cause} It is set aside, and will be offered again. Check the broker's access rules and size limit.`,
    );
    this.cancelReoffer ??= clock.after(this.reofferAfterMs, () => {
      this.cancelReoffer = undefined;
      this.reofferAfterMs = Math.min(this.reofferAfterMs * 2, hourMs);
      for (const each of this.feeds) each.setAside = new Ranges();
      this.pump();
    });
  }

  private wakeAfter(delayMs: number): void {
    this.cancelWake = this.parts.clock.after(delayMs, () => this.pump());
  }
}
