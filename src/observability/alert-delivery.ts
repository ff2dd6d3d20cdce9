/** Takes alerts off the board: to a webhook, to a broker, and as a ping whose absence says that the board is dead. */
import { type Cancel, type Clock, every } from "../core/clock.js";
import { messageOf } from "../core/errors.js";
import { BrokerConnection } from "../mqtt/connection.js";
import type { Store } from "../store/store.js";
import { AlertOutbox, type AlertSink } from "./alert-outbox.js";
import type { ObservabilityConfig } from "./config.js";
import type { EventLog } from "./event-log.js";
import { webRequest } from "./web-request.js";

type AlertsConfig = ObservabilityConfig["alerts"];
type Outgoing = Parameters<AlertSink["deliver"]>[0];

/** ntfy takes 4,096 bytes, and makes an attachment of more, or refuses it. */
const textBytesMax = 4_000;
/** The receiver will never take this one message, so it must not block those behind it. */
const hopelessStatuses = [400, 413, 422];

interface DeliveryParts {
  store: Store;
  events: EventLog;
  clock: Clock;
  siteName: string;
  resolvePath(path: string): string;
}

interface Worker {
  start(): void;
  stop(): void | Promise<void>;
}

/** Make it before any alert of this start is raised, so that a new sink is owed those too. */
export function alertDelivery({ webhook, mqtt, ping }: AlertsConfig, parts: DeliveryParts): Worker {
  const workers: Worker[] = [
    ...(webhook ? [new AlertOutbox(webhookSink(webhook, parts), parts)] : []),
    ...(mqtt ? publishAlerts(mqtt, parts) : []),
    ...(ping ? [pingOutward(ping, parts)] : []),
  ];
  return {
    start() {
      for (const worker of workers) worker.start();
    },
    stop: async () => void (await Promise.all(workers.map((worker) => worker.stop()))),
  };
}

function asJson({ seq, ts, data }: Outgoing, siteName: string): string {
  return JSON.stringify({ board: siteName, seq, ts, ...data });
}

function webhookSink(
  { url, format, headers }: NonNullable<AlertsConfig["webhook"]>,
  parts: DeliveryParts,
): AlertSink {
  return {
    name: "webhook",
    async deliver(alert, signal) {
      const isClear = alert.data.state === "cleared";
      const own: Record<string, string> =
        format === "json"
          ? { "content-type": "application/json" }
          : {
              title: `Bridle ${parts.siteName}${isClear ? ": all clear" : ""}`,
              priority: isClear ? "default" : "high",
            };
      const body =
        format === "json"
          ? asJson(alert, parts.siteName)
          : Buffer.from(String(alert.data.text)).toString("utf8", 0, textBytesMax);
      const response = await webRequest({ url, headers }, { headers: own, body, signal });
      if (hopelessStatuses.includes(response.status)) {
        parts.events.log("warn", "alert_rejected", {
          sink: "webhook",
          status: response.status,
          seq: alert.seq,
        });
      } else if (!response.ok) throw new Error(`The webhook answered ${response.status}.`);
    },
  };
}

function publishAlerts({ topic, ...settings }: NonNullable<AlertsConfig["mqtt"]>, parts: DeliveryParts) {
  const { clock, resolvePath, siteName } = parts;
  const connection = new BrokerConnection(settings, { clock, resolvePath, onConnect: () => outbox.nudge() });
  const deliver = async (alert: Outgoing) => {
    const result = await connection.publish(topic ?? `bridle/${siteName}/alerts`, asJson(alert, siteName), {
      qos: 1,
    });
    if (result.kind !== "accepted") throw new Error(result.reason);
  };
  const outbox = new AlertOutbox({ name: "mqtt", deliver }, parts);
  return [outbox, connection];
}

function pingOutward(
  { url, every: periodMs }: NonNullable<AlertsConfig["ping"]>,
  { clock, events }: DeliveryParts,
) {
  const send = () =>
    webRequest({ url }, { redirect: "follow" })
      .then(({ ok, status }) => {
        if (!ok) throw new Error(`The ping's address answered ${status}.`);
      })
      .catch((error) => events.log("debug", "ping_failed", { reason: messageOf(error) }));
  let cancel: Cancel | undefined;
  const start = () => {
    void send();
    cancel = every(clock, periodMs, send);
  };
  return { start, stop: () => cancel?.() };
}
