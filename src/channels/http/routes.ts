import { z } from "zod";
import { BridleError } from "../../core/errors.js";
import { suggest } from "../../core/problems.js";
import { metricsFeature } from "../../harness/metrics-feature.js";
import { askSchema } from "../../harness/turns.js";
import { sessionId } from "../../sessions/sessions.js";
import { type SetResult, setInput } from "../../tools/calls.js";
import { dashboardRoutes } from "../dashboard/routes.js";
import { mcpRoutes } from "../mcp/routes.js";
import { automationRoutes } from "./automation-routes.js";
import { clockRoutes } from "./clock-routes.js";
import { historyRoutes } from "./history-routes.js";
import { defineRoute, type Route } from "./route.js";
import { voiceRoutes } from "./voice-routes.js";

export const routes: Route[] = [
  ...clockRoutes,
  ...dashboardRoutes,
  ...historyRoutes,
  ...mcpRoutes,
  ...voiceRoutes,
  ...automationRoutes,
  defineRoute({
    method: "POST",
    path: "/v1/ask",
    summary: "One turn",
    body: askSchema,
    handle: ({ runtime, body, caller, key }) => runtime.ask({ ...body, caller, key }),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/cancel",
    summary: "Cancel a session's turns",
    body: askSchema.pick({ session: true }),
    handle: ({ runtime, body, caller }) => ({ cancelled: runtime.cancel(body.session, caller) }),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/sessions/:id",
    summary: "The latest turns of one of your sessions",
    handle: ({ runtime, caller, id }) => runtime.parts.sessions.transcript(sessionId(caller, id), 100),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/devices",
    summary: "Every device and its state",
    right: "read",
    handle: ({ runtime }) => runtime.devices(),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/unsupported",
    summary: "What was announced and cannot be used, or only in part, and why",
    right: "read",
    handle: ({ runtime }) => runtime.parts.links.unsupported(),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/devices/:id",
    summary: "Change one device",
    body: z.strictObject({ set: setInput.shape.set, for: z.string().optional() }),
    async handle({ runtime, id, body, caller, key }) {
      const { registry, safety } = runtime.parts;
      if (!registry.device(id)) {
        const ids = safety.roles.can(caller, "read") ? registry.devices().map((device) => device.id) : [];
        throw new BridleError(
          "not_found",
          `There is no device "${id.slice(0, 80)}"${ids.length ? `; ${suggest(id, ids)}` : "."}`,
        );
      }
      const result = await runtime.call({ tool: "set", input: { ...body, device: id } }, { caller, key });
      const { summary, at: _at, ...outcome } = result as SetResult;
      if (result.status === "error")
        throw new BridleError(result.fault === "user" ? "bad_input" : "internal", summary);
      if (outcome.code === "busy") throw new BridleError("busy", summary);
      return outcome.device === undefined ? { status: outcome.status, reason: summary } : outcome;
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/devices/:id/release",
    summary: "Hand an output back to its rules",
    right: "control",
    handle({ runtime: { parts }, id, caller }) {
      const device = parts.registry.device(id);
      if (!device) throw new BridleError("not_found", `There is no device "${id.slice(0, 80)}".`);
      const released = parts.safety.keeper.release(device, caller);
      parts.store.flush();
      return { released, control: parts.safety.controlOf(device) };
    },
  }),
  defineRoute({
    method: "DELETE",
    path: "/v1/alerts/:id",
    summary: "Dismiss a standing alert, by its key",
    right: "resume",
    handle({ runtime: { parts }, id, caller }) {
      if (!parts.alerts.dismiss(id))
        throw new BridleError("not_found", `No alert "${id.slice(0, 80)}" stands.`);
      parts.log("info", "dismissed", { key: id, caller: caller.id });
      return { dismissed: id };
    },
  }),
  defineRoute({
    method: "GET",
    path: "/v1/approvals",
    summary: "The requests that wait for a person",
    right: "approve",
    handle: ({ runtime }) =>
      runtime.parts.approvals
        .pending()
        .map(({ id, summary, caller, run, expiresAt }) => ({ id, summary, caller, run, expiresAt })),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/approvals/:id",
    summary: "Approve a request, or turn it down",
    body: z.strictObject({ approve: z.boolean() }),
    handle: ({ runtime, id, body, caller }) => runtime.approve(id, body.approve, caller),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/stop",
    summary: "Press the emergency stop",
    handle: ({ runtime, caller }) => runtime.emergencyStop(caller),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/resume",
    summary: "Release the emergency stop",
    handle: ({ runtime, caller }) => runtime.releaseStop(caller),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/status",
    summary: "The stop, links, model, timers and standing alerts",
    right: "read",
    handle({ runtime }) {
      const { safety, links, model, alerts, clock } = runtime.parts;
      return {
        name: runtime.config.name,
        phase: runtime.phase,
        stopped: safety.emergencyStop.state().latched,
        clockTrusted: clock.isWallTrusted(),
        links: links.status(),
        model: model ? { name: model.name, ...model.status() } : null,
        timers: safety.timers().map(({ device, leftMs, timer }) => ({ device, leftMs, timer })),
        alerts: alerts.active(),
      };
    },
  }),
  defineRoute({
    method: "GET",
    path: "/v1/runs/:id",
    summary: "The events of one run, or of the `last` turn",
    right: "read",
    handle({ runtime, id, caller }) {
      const events = runtime.parts.events.trace(id);
      const isOwn = events[0]?.session?.startsWith(sessionId(caller, ""));
      if (events.length > 0 && (isOwn || runtime.parts.safety.roles.can(caller, "admin"))) return events;
      throw new BridleError(
        "not_found",
        `There is no run "${id.slice(0, 80)}", or its trace is no longer kept.`,
      );
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/restart",
    summary: "Shut down and start again, taking up a staged restore",
    right: "admin",
    handle({ runtime, response }) {
      if (runtime.listenerCount("restart") === 0) {
        throw new BridleError(
          "forbidden",
          "This runtime cannot restart itself. Stop it, and start it again.",
        );
      }
      response.once("close", () => runtime.emit("restart", "A restart was asked for."));
      return { restarting: true };
    },
  }),
  defineRoute({
    method: "POST",
    path: "/v1/reload",
    summary: "Take up the config file again. A bad one is refused, and the old stays in force",
    right: "admin",
    async handle({ runtime, response }) {
      if (!runtime.reload) throw new BridleError("forbidden", "This runtime cannot reload its config.");
      if (!(await runtime.reload())) return { restarting: false };
      response.once("close", () => runtime.emit("restart", "The config was reloaded."));
      return { restarting: true };
    },
  }),
  defineRoute({
    method: "GET",
    path: "/metrics",
    summary: "Prometheus metrics, as text",
    right: "read",
    async handle({ runtime, response }) {
      const text = await runtime.feature(metricsFeature)?.text();
      response.writeHead(200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }).end(text);
    },
  }),
  defineRoute({
    method: "GET",
    path: "/openapi.json",
    summary: "This API as an OpenAPI document",
    handle: async (): Promise<object> => (await import("./openapi.js")).openApiDocument(routes),
  }),
];
