/** Takes readings, actions and alerts to a broker, at least once, through any outage. */
import { type Cancel, isoTime, sleep } from "../../core/clock.js";
import { minuteMs, secondMs } from "../../core/duration.js";
import { BrokerConnection, type Message } from "../../mqtt/connection.js";
import { brokerAddress } from "../../mqtt/settings.js";
import type { LogEvent } from "../../observability/event-log.js";
import type { Gauge } from "../../observability/metrics.js";
import type { History, HistoryParts } from "../history.js";
import type { Block } from "../reading-log.js";
import { type Debt, fullAlert } from "../retention.js";
import type { UplinkConfig } from "./config.js";
import { EventTimes } from "./event-times.js";
import { Feed } from "./feed.js";
import { formatFor, topicOf } from "./formats.js";
import { Sender } from "./sender.js";
import { eventSource, readingSource } from "./sources.js";

/** Short enough that data is at the broker within 15 s of its return. AWS allows one connect a second. */
const backOff = { minMs: 2 * secondMs, maxMs: 10 * secondMs };
const eventSyncMs = 200;
const statusTimeoutMs = 30 * secondMs;
const timeSyncWaitMs = minuteMs;
const drainAtStopMs = 800;
const incomingBytesMax = 8_192;
/** Cursors are saved this seldom to spare the card. A crash repeats what was sent since. */
const saveEveryMs = 2 * minuteMs;
const saveEveryRecords = 20_000;

export interface UplinkParts extends HistoryParts {
  history: History;
  siteName: string;
  resolvePath(path: string): string;
}

export interface UplinkStatus {
  broker: string;
  connected: boolean;
  /** When it last connected or lost the connection. */
  since?: string;
  problem?: string;
  /** On disk, and not yet acknowledged. */
  backlog: { readings: number; events: number };
  /** Of the backlog, the readings that the broker keeps rejecting. */
  setAside: number;
  /** Since the start: records acknowledged, and readings that the size cap took before they were sent. */
  sent: number;
  lost: number;
}

export interface Listener {
  filters: string[];
  onMessage(message: Message): void;
  onOversized(): void;
}

export class Uplink {
  readonly connection: BrokerConnection;
  /** For remote commands, which share the connection. Set it before the start. */
  listener: Listener | undefined;
  private readonly readings: Feed;
  private readonly events: Feed;
  private readonly sender: Sender;
  private readonly eventTimes: EventTimes;
  private readonly statusTopic: string | undefined;
  private since: string | undefined;
  private loggedProblem: string | undefined;
  private lost = 0;
  private savedMs: number;
  private isStopped = false;
  private cancelSync: Cancel | undefined;
  private cancelSave: Cancel | undefined;

  constructor(
    private readonly config: UplinkConfig,
    private readonly parts: UplinkParts,
  ) {
    const { store, clock, events, alerts, history, siteName, resolvePath } = parts;
    const format = formatFor(config, siteName);
    this.readings = new Feed(readingSource(history.readings, format), store);
    this.events = new Feed(eventSource(events, history.streams, format, history.excluded), store);
    this.eventTimes = new EventTimes(parts);
    this.savedMs = clock.monotonicMs();
    this.statusTopic = config.status === false ? undefined : topicOf(siteName, "status");
    this.connection = new BrokerConnection(config, {
      ...{ clock, resolvePath, backOff },
      // The same id after a restart makes the broker end the old connection now, and not send its will later.
      clientId:
        config.preset === "aws"
          ? siteName
          : `${siteName.slice(0, 100)}-${history.streams.current.slice(0, 8)}`,
      will: this.statusTopic ? { topic: this.statusTopic, payload: "offline", retain: true } : undefined,
      payloadBytesMax: incomingBytesMax,
      onConnect: () => void this.onConnect(),
      onDisconnect: (problem) => this.onDisconnect(problem),
      onMessage: (message) => this.listener?.onMessage(message),
      onOversized: () => this.listener?.onOversized(),
    });
    this.sender = new Sender([this.events, this.readings], config, {
      ...{ connection: this.connection, clock, alerts, log: events.log },
      prepare: () => this.prepare(),
      onSettled: () => this.scheduleSave(),
    });
    history.retention.debtOf = (block) => this.debtOf(block);
    history.retention.onRemove = () => this.readings.save();
    history.on("committing", this.saveIfDue).on("committed", this.pump);
    events.prependListener("event", this.onEvent);
  }

  start(): void {
    this.connection.start();
  }

  /** Sends what it can in a moment. The rest waits on disk. */
  async stop(): Promise<void> {
    const { store, clock, events, history } = this.parts;
    const { connection, statusTopic } = this;
    history.commit();
    store.flush();
    this.pump();
    const untilMs = clock.monotonicMs() + drainAtStopMs;
    while (connection.connected && clock.monotonicMs() < untilMs && this.owes()) await sleep(clock, 20);
    this.isStopped = true;
    this.sender.stop();
    this.cancelSync?.();
    this.cancelSave?.();
    events.off("event", this.onEvent);
    history.off("committing", this.saveIfDue).off("committed", this.pump);
    store.writeWhenPossible(() => this.save());
    if (statusTopic)
      await connection.publish(statusTopic, "offline", { retain: true, timeoutMs: drainAtStopMs / 2 });
    await connection.stop();
  }

  status(): UplinkStatus {
    const { events, history } = this.parts;
    const { acknowledged, refused } = this.readings;
    const goneUpTo = this.goneUpTo();
    const acknowledgedCount = acknowledged.countAbove(goneUpTo);
    const sentEvents = this.events.acknowledged.list;
    const owedEvents = [{ upTo: 0 }, ...sentEvents].map(({ upTo }, index) =>
      events.countOutbound(upTo, sentEvents[index]?.after ?? Infinity),
    );
    return {
      broker: brokerAddress(this.config),
      connected: this.connection.connected,
      since: this.since,
      problem: this.connection.problem,
      backlog: {
        readings: history.readings.lastSeq - goneUpTo - acknowledgedCount,
        events: owedEvents.reduce((sum, count) => sum + count),
      },
      setAside: acknowledged.with(refused.list).countAbove(goneUpTo) - acknowledgedCount,
      sent: this.sender.sent,
      lost: this.lost,
    };
  }

  gauges(): Gauge[] {
    const { connected, backlog, setAside, lost } = this.status();
    const owed = { name: "uplink_backlog", help: "Records that the broker has not acknowledged." };
    return [
      { name: "uplink_connected", help: "Whether the uplink is connected.", value: Number(connected) },
      ...Object.entries(backlog).map(([kind, value]) => ({ ...owed, value, labels: { kind } })),
      { name: "uplink_set_aside", help: "Readings that the broker keeps rejecting.", value: setAside },
      { name: "uplink_lost", help: "Unsent readings that the size cap took since the start.", value: lost },
    ];
  }

  private async onConnect(): Promise<void> {
    const { clock, events } = this.parts;
    const { connection, statusTopic } = this;
    this.since = isoTime(clock.wallMs());
    if (statusTopic) {
      const result = await connection.publish(statusTopic, "online", {
        retain: true,
        timeoutMs: statusTimeoutMs,
      });
      if (result.kind === "not_acknowledged") {
        this.logProblem(
          `${result.reason} If the broker does not allow a retained ${statusTopic}, set status: false.`,
        );
      }
    }
    if (!connection.connected || this.isStopped) return;
    this.loggedProblem = undefined;
    events.log("info", "uplink", { connected: true, broker: brokerAddress(this.config) });
    // A network that is back brings the time of day too. Old readings wait a little for their true times.
    this.sender.open(clock.expectsTrust?.() ? timeSyncWaitMs : 0);
    const refused = await connection.subscribe(this.listener?.filters ?? [], 1);
    if (refused.length > 0 && connection.connected) {
      this.logProblem(`The MQTT broker refused a subscription to ${refused.join(", ")}.`);
    }
  }

  private onDisconnect(problem: string): void {
    this.sender.close();
    if (this.loggedProblem !== undefined) return;
    this.since = isoTime(this.parts.clock.wallMs());
    this.logProblem(problem);
  }

  private logProblem(problem: string): void {
    if (problem === this.loggedProblem) return;
    this.loggedProblem = problem;
    this.parts.events.log("warn", "uplink", { connected: this.connection.connected, problem });
  }

  private readonly pump = () => this.sender.pump();

  private readonly onEvent = ({ type }: LogEvent) => {
    if (type !== "action" && type !== "alert") return;
    this.eventTimes.note();
    this.syncAfter(eventSyncMs);
  };

  private syncAfter(delayMs: number): void {
    this.cancelSync ??= this.parts.clock.after(delayMs, () => {
      this.cancelSync = undefined;
      if (this.parts.store.flush()) this.pump();
      else this.syncAfter(5 * secondMs);
    });
  }

  /** Corrects times, and reports the readings that the size cap has taken. */
  private prepare(): void {
    const { history, alerts } = this.parts;
    const { acknowledged, inFlight } = this.readings;
    history.readings.correctTimes();
    this.eventTimes.correct();
    const gone = { after: 0, upTo: this.goneUpTo() };
    const nextGap = () => acknowledged.with(inFlight).firstMissing(gone);
    for (let gap = nextGap(); gap; gap = nextGap()) {
      const count = gap.upTo - gap.after;
      this.lost += count;
      alerts.notice("uplink:gap", `${count} readings were dropped from history before they could be sent.`, {
        gap: { stream: history.streams.current, from: gap.after + 1, to: gap.upTo },
      });
      this.readings.acknowledge(gap);
    }
    if (acknowledged.firstMissing({ after: 0, upTo: history.readings.lastSeq })) return;
    alerts.clear(fullAlert, "The uplink has caught up, and no more readings are being dropped.");
  }

  private goneUpTo(): number {
    return (this.parts.history.readings.blockFrom(0)?.firstSeq ?? 1) - 1;
  }

  private debtOf({ firstSeq, lastSeq }: Block): Debt {
    const { acknowledged, refused } = this.readings;
    const range = { after: firstSeq - 1, upTo: lastSeq };
    if (!acknowledged.firstMissing(range)) return "none";
    return acknowledged.with(refused.list).firstMissing(range) ? "waiting" : "set_aside";
  }

  private owes(): boolean {
    const { backlog } = this.status();
    return backlog.readings + backlog.events > 0;
  }

  /** The cursors ride on a commit of readings if one comes in time. */
  private scheduleSave(): void {
    if (this.isStopped) return;
    const { store, clock } = this.parts;
    if (this.readings.unsaved >= saveEveryRecords) store.writeWhenPossible(() => this.save());
    this.cancelSave ??= clock.after(saveEveryMs + 15 * secondMs, () =>
      store.writeWhenPossible(() => this.save()),
    );
  }

  private readonly saveIfDue = () => {
    if (this.cancelSave && this.parts.clock.monotonicMs() - this.savedMs >= saveEveryMs) this.save();
  };

  private save(): void {
    this.readings.save();
    this.events.save();
    this.savedMs = this.parts.clock.monotonicMs();
    this.cancelSave?.();
    this.cancelSave = undefined;
  }
}
