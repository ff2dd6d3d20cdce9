import { z } from "zod";
import type { Automations } from "../../automation/automations.js";
import type { Manage } from "../../automation/manage.js";
import { readBy, span } from "../../automation/step.js";
import { parseDate } from "../../automation/time-of-day.js";
import { runNow } from "../../automation/tools.js";
import { outline, viewOf } from "../../automation/views.js";
import { BridleError } from "../../core/errors.js";
import { newId } from "../../core/ids.js";
import { automationFeature } from "../../harness/automation-feature.js";
import type { Runtime } from "../../harness/runtime.js";
import { defineRoute, type Route, type RouteRequest } from "./route.js";

const runsShown = 20;
const messagesShown = 50;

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
  return call.op === "remove" ? { cancelled: id } : viewOf(automations.get(id), automations);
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
      return automations.engine.shelf.all().map((automation) => viewOf(automation, automations));
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/automations",
    summary: "Set up an automation, with the keys that it has in the config",
    right: "automate",
    body: z.record(z.string(), z.unknown()),
    handle({ runtime, body, caller, key }) {
      const batch = key === undefined ? newId("batch") : JSON.stringify([caller.id, key]);
      return automationsOf(runtime).create({ batch, sources: [body], now: [] }, { caller });
    },
  }),
  defineRoute({
    method: "GET",
    path: "/v1/automations/:id",
    summary: "One automation and its latest runs",
    right: "read",
    handle({ runtime, id, caller }) {
      const automations = automationsOf(runtime);
      const seesAll = runtime.parts.safety.roles.can(caller, "admin");
      const runs = automations
        .runsOf(id, runsShown)
        .map((run) => (seesAll || run.caller.id === caller.id ? run : outline(run)));
      return { ...viewOf(automations.get(id), automations), runs };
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
    method: "POST",
    path: "/v1/automations/:id/run",
    summary: "Run an automation now, with your own rights",
    right: "control",
    handle: ({ runtime, id, caller, key }) => runNow(id, { caller, key }, automationsOf(runtime)),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/automations/:id/pause",
    summary: "Pause an automation, for a time or until it is resumed",
    right: "automate",
    body: z.strictObject({ for: span.optional() }),
    handle: (request) => manage(request, { op: "pause", ids: [request.id], forMs: request.body.for }),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/automations/:id/skip",
    summary: "Skip an automation's next run, or its runs on a date",
    right: "automate",
    body: z.strictObject({ date: readBy(parseDate, "expected a date, such as 2027-03-11").optional() }),
    handle(request) {
      const { date } = request.body;
      if (date !== undefined && date < automationsOf(request.runtime).engine.today())
        throw new BridleError("bad_input", "date: that day has passed");
      return manage(request, { op: "skip", ids: [request.id], days: date === undefined ? [] : [date] });
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/automations/:id/resume",
    summary: "Lift an automation's pause and skips",
    right: "automate",
    handle: (request) => manage(request, { op: "resume", ids: [request.id] }),
  }),
];
