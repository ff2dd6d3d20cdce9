import { pipeline } from "node:stream";
import { constants, createGzip } from "node:zlib";
import type { Caller } from "../../core/caller.js";
import { type Cancel, every } from "../../core/clock.js";
import { BridleError } from "../../core/errors.js";
import type { Device } from "../../devices/device.js";
import { isHazard } from "../../devices/kinds.js";
import type { LinkStatus } from "../../devices/links.js";
import type { Report } from "../../devices/registry.js";
import { type DeviceView, viewOf } from "../../harness/device-views.js";
import type { Parts } from "../../harness/parts.js";
import type { Runtime } from "../../harness/runtime.js";
import type { Alert } from "../../observability/alerts.js";
import type { LogEvent } from "../../observability/event-log.js";
import { toldIn } from "../../observability/messages.js";
import type { CommandSubject, Declined } from "../../safety/approvals.js";
import { sessionId } from "../../sessions/sessions.js";
import { bearerToken } from "../http/guards.js";
import type { RouteRequest } from "../http/route.js";
import { takesGzip } from "./assets.js";

const batchMs = 100;
const heartbeatMs = 2_000;
const streamsMax = 32;
const unreadBytesMax = 8 * 2 ** 20;
const progressTypes = ["proposed", "intent", "action"];
const quietTypes = ["heard", "matched", "proposed", "tool", "intent"];

export interface LiveDevice extends DeviceView {
  /** The name of its area. */
  room?: string;
  /** Whether this caller's role may command it. */
  mayMove: boolean;
}

export interface Waiting {
  id: string;
  summary: string;
  caller: string;
  expiresAt: string;
  command?: CommandSubject;
  mayApprove: boolean;
}

/** What one caller should see on every screen. */
export interface Overview {
  name: string;
  stopped: boolean;
  alerts: Alert[];
  links: LinkStatus[];
  /** The requests that it may answer, and its own. */
  approvals: Waiting[];
  /** Its own of the last day that were turned down or lapsed. */
  declined: Declined[];
}

/** One line of the stream. */
export interface LiveUpdate {
  /** The board's wall clock. Alone, it says that the board is still there. */
  nowMs: number;
  devices?: LiveDevice[];
  removed?: string[];
  /** Sent when something has happened, so runs and automations may have changed too. */
  overview?: Overview;
  /** A reminder, a timer or another message for the owner. */
  told?: string;
  /** A step of one of this caller's own turns. */
  progress?: LogEvent;
}

const streams = new WeakMap<Runtime, number>();

/** Streams JSON lines until the page leaves or its token is withdrawn. */
export function streamLive({ runtime, caller, request, response }: RouteRequest<unknown, unknown>): void {
  const { parts } = runtime;
  const { registry, clock } = parts;
  const countStream = (by: number) => streams.set(runtime, (streams.get(runtime) ?? 0) + by);
  if ((streams.get(runtime) ?? 0) >= streamsMax)
    throw new BridleError("busy", "Too many dashboards are open.");
  countStream(1);
  // The first line of a large site is a megabyte of much the same words.
  const gzip = takesGzip(request) ? createGzip({ level: 1, flush: constants.Z_SYNC_FLUSH }) : undefined;
  const lines = gzip ?? response;
  /** Looks only while the runtime's data is open and the token is good. */
  const send = (look: () => Omit<LiveUpdate, "nowMs">) => {
    const isOver = runtime.phase === "stopped" || lines.writableLength > unreadBytesMax;
    if (isOver || !runtime.identities.identify(bearerToken(request) ?? "", "http")) response.destroy();
    else lines.write(`${JSON.stringify({ nowMs: clock.wallMs(), ...look() })}\n`);
  };
  const shown = (device: Device): LiveDevice => ({
    ...viewOf(device, parts),
    room: device.area && registry.findArea(device.area)?.name,
    mayMove: parts.safety.roles.mayMove(caller, device),
  });
  const overview = () => overviewFor(caller, runtime.config.name, parts);

  const touched = new Set<string>();
  let hasChanged = false;
  let sentMs = Number.NEGATIVE_INFINITY;
  let cancelBatch: Cancel | undefined;
  const sendSoon = () => {
    // The first change after a lull goes at once.
    cancelBatch ??= clock.after(Math.max(sentMs + batchMs - clock.monotonicMs(), 0), () => {
      sentMs = clock.monotonicMs();
      const [ids, isNews] = [[...touched], hasChanged];
      touched.clear();
      [hasChanged, cancelBatch] = [false, undefined];
      send(() => ({
        devices: ids.flatMap((id) => registry.device(id) ?? []).map(shown),
        removed: ids.filter((id) => !registry.device(id)),
        overview: isNews ? overview() : undefined,
      }));
    });
  };
  const onDevice = ({ id }: Pick<Device, "id">) => {
    touched.add(id);
    sendSoon();
  };
  const onTrouble = (device: Device) => {
    hasChanged = true;
    onDevice(device);
  };
  const onReport = ({ device }: Report) => (isHazard(device) ? onTrouble : onDevice)(device);
  const onEvent = (event: LogEvent) => {
    if (progressTypes.includes(event.type) && event.session?.startsWith(sessionId(caller, "")))
      send(() => ({ progress: event }));
    const told = toldIn(event);
    if (told !== undefined) send(() => ({ told }));
    if (event.level === "debug" || quietTypes.includes(event.type)) return;
    hasChanged = true;
    // A timer's end comes with no report.
    const subject = event.type === "alert" ? String(event.data.key).replace(/^\w+:/, "") : event.data.device;
    if (typeof subject === "string" && registry.device(subject)) touched.add(subject);
    sendSoon();
  };

  const listen = (how: "on" | "off") => {
    registry[how]("report", onReport)[how]("doubt", onTrouble)[how]("presence", onTrouble);
    registry[how]("device", onDevice)[how]("removed", onDevice);
    parts.safety.keeper.setMaxListeners(0)[how]("released", onDevice);
    runtime[how]("event", onEvent);
  };
  listen("on");
  let controls = controlsOf(parts);
  const findSilentChanges = () => {
    // An output can change hands with no command and no event.
    const before = controls;
    controls = controlsOf(parts);
    for (const id of [...before.keys(), ...controls.keys()])
      if (before.get(id) !== controls.get(id)) onDevice({ id });
    // An approval is found to have expired when it is looked at.
    parts.approvals.pending();
    return {};
  };
  const cancelHeartbeat = every(clock, heartbeatMs, () => send(findSilentChanges));
  response.once("close", () => {
    listen("off");
    cancelHeartbeat();
    cancelBatch?.();
    countStream(-1);
  });
  response.writeHead(200, {
    "content-type": "application/x-ndjson",
    "cache-control": "no-store",
    "x-accel-buffering": "no",
    ...(gzip && { "content-encoding": "gzip" }),
  });
  if (gzip) pipeline(gzip, response, () => {});
  send(() => ({ devices: registry.devices().map(shown), overview: overview() }));
}

/** By device, who holds it and who is next. */
function controlsOf({ safety, registry }: Parts): Map<string, string> {
  const held = safety.claims.all().flatMap(({ device }) => registry.device(device) ?? []);
  return new Map(
    held.map((device) => [device.id, JSON.stringify(safety.controlOf(device) ?? {}, ["by", "next"])]),
  );
}

function overviewFor(caller: Caller, name: string, { safety, alerts, links }: Parts): Overview {
  const { approvals, emergencyStop } = safety;
  const waiting = approvals.pending().map(
    ({ id, kind, subject, summary, caller: asker, expiresAt }): Waiting => ({
      ...{ id, summary, expiresAt },
      caller: asker.id,
      command: kind === "command" ? (subject as CommandSubject) : undefined,
      mayApprove: approvals.obstacle(id, caller) === undefined,
    }),
  );
  return {
    name,
    stopped: emergencyStop.state().latched,
    alerts: alerts.active(),
    links: links.status(),
    approvals: waiting.filter((each) => each.mayApprove || each.caller === caller.id),
    declined: approvals.declinedOf(caller),
  };
}
