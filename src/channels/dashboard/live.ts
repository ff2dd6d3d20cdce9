import type { ServerResponse } from "node:http";
import type { Caller } from "../../core/caller.js";
import { type Cancel, every } from "../../core/clock.js";
import { BridleError } from "../../core/errors.js";
import type { Device } from "../../devices/device.js";
import type { Report } from "../../devices/registry.js";
import { type DeviceView, viewOf } from "../../harness/device-views.js";
import type { Runtime } from "../../harness/runtime.js";
import type { LogEvent } from "../../observability/event-log.js";
import { toldIn } from "../../observability/messages.js";
import { sessionId } from "../../sessions/sessions.js";

const batchMs = 150;
const heartbeatMs = 5_000;
const streamsMax = 32;
const unreadBytesMax = 8 * 2 ** 20;
const progressTypes = ["proposed", "intent", "action"];
const quietTypes = ["heard", "matched", "parsed", "proposed", "tool", "state", "intent"];

/** One line of the stream. An empty one says that the board is still there. */
export interface LiveUpdate {
  devices?: DeviceView[];
  removed?: string[];
  /** Alerts, approvals, links, runs or automations may have changed. */
  changed?: true;
  /** A reminder, a timer or another message for the owner. */
  told?: string;
  /** A step of one of this caller's own turns. */
  progress?: LogEvent;
}

const streams = new WeakMap<Runtime, number>();

/** Streams JSON lines until the page leaves, or `isAllowed` says that its token has been withdrawn. */
export function streamLive(
  runtime: Runtime,
  caller: Caller,
  response: ServerResponse,
  isAllowed: () => boolean,
): void {
  const { registry, clock } = runtime.parts;
  const countStream = (by: number) => streams.set(runtime, (streams.get(runtime) ?? 0) + by);
  if ((streams.get(runtime) ?? 0) >= streamsMax)
    throw new BridleError("busy", "Too many dashboards are open.");
  countStream(1);
  const send = (update: LiveUpdate) => {
    if (response.writableLength > unreadBytesMax || runtime.phase === "stopped") response.destroy();
    else response.write(`${JSON.stringify(update)}\n`);
  };

  const touched = new Set<string>();
  let changed: true | undefined;
  let cancelBatch: Cancel | undefined;
  const sendSoon = () => {
    cancelBatch ??= clock.after(batchMs, () => {
      const devices = [...touched]
        .flatMap((id) => registry.device(id) ?? [])
        .map((device) => viewOf(device, runtime.parts));
      send({ devices, removed: [...touched].filter((id) => !registry.device(id)), changed });
      touched.clear();
      [changed, cancelBatch] = [undefined, undefined];
    });
  };
  const onDevice = ({ id }: Pick<Device, "id">) => {
    touched.add(id);
    sendSoon();
  };
  const onReport = ({ device }: Report) => onDevice(device);
  const onEvent = (event: LogEvent) => {
    if (progressTypes.includes(event.type) && event.session?.startsWith(sessionId(caller, "")))
      send({ progress: event });
    const told = toldIn(event);
    if (told !== undefined) send({ told });
    if (event.level === "debug" || quietTypes.includes(event.type)) return;
    changed = true;
    // A timer's end comes with no report.
    const subject = event.type === "alert" ? String(event.data.key).replace(/^\w+:/, "") : event.data.device;
    if (typeof subject === "string" && registry.device(subject)) touched.add(subject);
    sendSoon();
  };

  registry
    .on("report", onReport)
    .on("doubt", onDevice)
    .on("presence", onDevice)
    .on("device", onDevice)
    .on("removed", onDevice);
  runtime.on("event", onEvent);
  const cancelHeartbeat = every(clock, heartbeatMs, () => (isAllowed() ? send({}) : response.destroy()));
  response.once("close", () => {
    registry
      .off("report", onReport)
      .off("doubt", onDevice)
      .off("presence", onDevice)
      .off("device", onDevice)
      .off("removed", onDevice);
    runtime.off("event", onEvent);
    cancelHeartbeat();
    cancelBatch?.();
    countStream(-1);
  });
  response.writeHead(200, {
    "content-type": "application/x-ndjson",
    "cache-control": "no-store",
    "x-accel-buffering": "no",
  });
  send({ devices: runtime.devices(), changed: true });
}
