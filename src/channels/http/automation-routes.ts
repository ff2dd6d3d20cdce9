import { z } from "zod";
import type { Automations } from "../../automation/automations.js";
import { date, type Source, zonesOf } from "../../automation/definition.js";
import type { Manage } from "../../automation/manage.js";
import { runNow } from "../../automation/run-now.js";
import { running } from "../../automation/running.js";
import { percent, span } from "../../automation/step.js";
import { troubles } from "../../automation/troubles.js";
import { outline, viewOf } from "../../automation/views.js";
import { BridleError } from "../../core/errors.js";
import { newId } from "../../core/ids.js";
import { suggest } from "../../core/problems.js";
import { numeric, text } from "../../core/schemas.js";
import { automationFeature } from "../../harness/automation-feature.js";
import type { Runtime } from "../../harness/runtime.js";
import { defineRoute, type Route, type RouteRequest } from "./route.js";

const runsShown = 20;
const messagesShown = 50;
const devices = z.array(text()).min(1).max(64).optional();

function automationsOf(runtime: Runtime): Automations {
  const automations = runtime.feature(automationFeature)?.automations;
  if (!automations || runtime.phase !== "running")
    throw new BridleError("busy", `Bridle is ${runtime.phase}.`);
  return automations;
}

/** Answers with the automation as it now stands, or with the approval that the change waits for. */
function manage({ runtime, id, caller }: RouteRequest<unknown, unknown>, call: Manage) {
  const automations = automationsOf(runtime);
  const { approvalId, reason } = automations.manage(call, { caller });
  if (approvalId) return { status: "needs_approval", approvalId, summary: reason };
  // One that was only there for its run goes with it.
  const automation = automations.engine.table.get(id);
  return automation ? viewOf(automation, automations) : { cancelled: id };
}

function demandZones(automations: Automations, id: string, named: string[] = []): void {
  const zones = zonesOf(automations.get(id).definition);
  const other = named.find((device) => !zones.includes(device));
  if (other)
    throw new BridleError("bad_input", `devices: it does not run "${other}"; ${suggest(other, zones)}`);
}

type Without<Call, Key extends string> = Call extends unknown ? Omit<Call, Key> : never;

function change<Shape extends z.ZodRawShape>(
  name: string,
  summary: string,
  shape: Shape,
  callOf: (body: z.output<z.ZodObject<Shape>>) => Without<Manage, "ids">,
): Route {
  return defineRoute({
    ...{
      method: "POST",
      path: `/v1/automations/:id/${name}`,
      summary,
      right: "automate",
      body: z.strictObject(shape),
    },
    handle(request) {
      const call = { ...callOf(request.body), ids: [request.id] };
      if ("devices" in call) demandZones(automationsOf(request.runtime), request.id, call.devices);
      return manage(request, call);
    },
  });
}

function create({ runtime, caller, key }: RouteRequest<unknown, unknown>, source: Source) {
  const batch = key === undefined ? newId("batch") : JSON.stringify([caller.id, key]);
  return automationsOf(runtime).create({ batch, sources: [source], now: [] }, { caller });
}

function runsFor({ runtime, caller }: RouteRequest<unknown, unknown>, id: string | undefined, limit: number) {
  const seesAll = runtime.parts.safety.roles.can(caller, "admin");
  return automationsOf(runtime)
    .runsOf(id, limit)
    .map((run) => (seesAll || run.caller.id === caller.id ? run : outline(run)));
}

export const automationRoutes: Route[] = [
  defineRoute({
    method: "GET",
    path: "/v1/messages",
    summary: "The latest reminders, timers and other messages, newest first",
    right: "read",
    handle: ({ runtime }) =>
      runtime.parts.events
        .told(messagesShown)
        .map(({ seq, ts, data: { text, automation } }) => ({ seq, ts, text, automation })),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/automations",
    summary: "Every automation, and when it next runs",
    right: "read",
    handle({ runtime }) {
      const automations = automationsOf(runtime);
      return automations.engine.table.all().map((automation) => viewOf(automation, automations));
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/automations",
    summary: "Set up an automation, with the keys that it has in the config",
    right: "automate",
    body: z.record(z.string(), z.unknown()),
    handle: (request) => create(request, request.body),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/automations/:id",
    summary: "One automation and its latest runs",
    right: "read",
    handle(request) {
      const automations = automationsOf(request.runtime);
      return {
        ...viewOf(automations.get(request.id), automations),
        runs: runsFor(request, request.id, runsShown),
      };
    },
  }),
  defineRoute({
    method: "DELETE",
    path: "/v1/automations/:id",
    summary: "Cancel an automation",
    right: "automate",
    handle: (request) => manage(request, { op: "remove", ids: [request.id] }),
  }),
  defineRoute({
    method: "PATCH",
    path: "/v1/automations/:id",
    summary: "Change an automation's keys; null removes one",
    right: "automate",
    body: z.record(z.string(), z.unknown()),
    handle: (request) => manage(request, { op: "edit", ids: [request.id], change: request.body }),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/automations/:id/run",
    summary: "Run an automation now, or some of its zones, with your own rights",
    right: "control",
    body: z.strictObject({ devices }),
    handle({ runtime, id, caller, key, body }) {
      const automations = automationsOf(runtime);
      demandZones(automations, id, body.devices);
      return runNow(id, { caller, key }, automations, body.devices);
    },
  }),
  change(
    "pause",
    "Pause an automation or some of its zones, for a time or until it is resumed",
    { for: span.optional(), devices },
    (body) => ({ op: "pause", forMs: body.for, devices: body.devices }),
  ),
  change(
    "skip",
    "Skip the next run of an automation or of some of its zones, or the runs on a date",
    { date: date.optional(), devices },
    (body) => ({ op: "skip", days: body.date === undefined ? [] : [body.date], devices: body.devices }),
  ),
  change(
    "resume",
    "Lift an automation's pause and skips, and go on with a run that was paused",
    { devices },
    (body) => ({ op: "resume", ...body }),
  ),
  change("next", "Go on to the next step or zone of the run under way", {}, () => ({ op: "next" })),
  change("stop", "End the run under way", {}, () => ({ op: "stop" })),
  change("adjust", "Set a watering program's seasonal percentage", { percent }, (body) => ({
    op: "adjust",
    ...body,
  })),
  change("retune", "Have a PID forget its gains and tune itself again", {}, () => ({ op: "retune" })),
  defineRoute({
    method: "GET",
    path: "/v1/runs",
    summary: "The latest runs, skips and misses of automations, with their reasons",
    right: "read",
    query: z.strictObject({
      automation: text().optional(),
      limit: numeric(z.int().min(1).max(500)).default(50),
    }),
    handle: (request) => runsFor(request, request.query.automation, request.query.limit),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/scenes",
    summary: "Save the present state of some devices as a scene",
    right: "automate",
    body: z.strictObject({ name: text(), devices: z.array(text()).min(1).max(64) }),
    handle: (request) =>
      create(request, automationsOf(request.runtime).sceneOf(request.body.name, request.body.devices)),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/watering",
    summary: "What waters: its automations and devices, what is running and what is queued",
    right: "read",
    handle({ runtime }) {
      const automations = automationsOf(runtime);
      const { ids, devices: own } = automations.watering();
      const queued = automations.engine.runs.queued(ids.map((id) => automations.get(id)));
      return {
        ids,
        devices: own,
        running: running(automations).filter(({ device = "" }) => own.includes(device)),
        queued,
      };
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/watering/stop",
    summary: "Stop whatever is watering, and what is queued",
    right: "control",
    handle({ runtime, caller }) {
      const automations = automationsOf(runtime);
      return automations.stopDevices(automations.watering().devices, { caller });
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/watering/pause",
    summary: "A rain delay: pause all that waters, for a time or until it is resumed",
    right: "automate",
    body: z.strictObject({ for: span.optional() }),
    handle({ runtime, caller, body }) {
      const automations = automationsOf(runtime);
      return automations.manage(
        { op: "pause", ids: automations.watering().ids, forMs: body.for, isRainDelay: true },
        { caller },
      );
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/watering/resume",
    summary: "Lift a rain delay",
    right: "automate",
    handle({ runtime, caller }) {
      const automations = automationsOf(runtime);
      return automations.manage(
        { op: "resume", ids: automations.watering().ids, isRainDelay: true },
        { caller },
      );
    },
  }),
  defineRoute({
    method: "GET",
    path: "/v1/running",
    summary: "What is running, and why",
    right: "read",
    handle: ({ runtime }) => running(automationsOf(runtime)),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/troubles",
    summary: "Alerts, silent devices, low batteries, overrides and pauses",
    right: "read",
    handle: ({ runtime }) => troubles(automationsOf(runtime)),
  }),
];
