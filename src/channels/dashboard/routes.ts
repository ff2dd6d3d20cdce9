import { z } from "zod";
import { type Caller, type Right, rights } from "../../core/caller.js";
import { BridleError } from "../../core/errors.js";
import { suggest } from "../../core/problems.js";
import { identifier, numeric, text } from "../../core/schemas.js";
import { labelChanges } from "../../harness/device-labels.js";
import { viewOf } from "../../harness/device-views.js";
import { historyFeature, timeZoneOf } from "../../harness/telemetry-features.js";
import { bearerToken } from "../http/guards.js";
import { defineRoute, type Route } from "../http/route.js";
import { voiceFeature } from "../voice/feature.js";
import { type PairingLink, pairingLink } from "./pairing.js";

export interface Me extends Caller {
  rights: Right[];
  roles: string[];
  /** The site's. */
  timeZone: string;
  voice: boolean;
  history: boolean;
}

export interface PairingOffer extends PairingLink {
  /** The QR code, as an SVG data URL. */
  qr: string;
}

export const dashboardRoutes: Route[] = [
  defineRoute({
    method: "GET",
    path: "/v1/me",
    summary: "Who this token belongs to, and its rights",
    handle: ({ runtime, caller }): Me => ({
      ...caller,
      rights: rights.filter((right) => runtime.parts.safety.roles.can(caller, right)),
      roles: runtime.config.roleNames,
      timeZone: timeZoneOf(runtime.config) ?? new Intl.DateTimeFormat().resolvedOptions().timeZone,
      voice: runtime.feature(voiceFeature) !== undefined,
      history: runtime.feature(historyFeature) !== undefined,
    }),
  }),
  defineRoute({
    method: "DELETE",
    path: "/v1/me",
    summary: "Withdraw this token, if it is a paired phone's",
    handle({ runtime: { identities }, request }) {
      const paired = identities.pairings.holderOf(bearerToken(request) ?? "");
      if (paired) identities.pairings.remove(paired.id);
      return { removed: paired?.id };
    },
  }),
  defineRoute({
    method: "GET",
    path: "/v1/live",
    summary:
      "A stream of JSON lines: devices as they change, what needs attention, and the steps of your turns",
    right: "read",
    async handle(request) {
      const { streamLive } = await import("./live.js");
      if (!request.response.destroyed) streamLive(request);
    },
  }),
  defineRoute({
    method: "PATCH",
    path: "/v1/devices/:id",
    summary: "Change a device's name, aliases or area",
    right: "admin",
    body: labelChanges,
    handle({ runtime: { parts }, id, body, caller }) {
      const device = parts.labels.change(id, body);
      parts.log("info", "relabelled", { device: id, ...body, caller: caller.id });
      return viewOf(device, parts);
    },
  }),
  defineRoute({
    method: "GET",
    path: "/v1/activity",
    summary: "The latest commands, changes made at a device, alerts and messages, newest first",
    right: "read",
    query: z.strictObject({
      device: text().optional(),
      limit: numeric(z.int().min(1).max(1_000)).default(100),
    }),
    handle: ({ runtime, query }) =>
      runtime.parts.events
        .activity(query.limit, query.device)
        .map(({ seq, ts, type, data }) => ({ seq, ts, type, data })),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/turns",
    summary: "Your latest turns; for the owner, everyone's",
    handle: ({ runtime: { parts }, caller }) =>
      parts.sessions.latest(20, parts.safety.roles.can(caller, "admin") ? undefined : caller),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/pairings",
    summary: "The paired phones",
    right: "admin",
    handle: ({ runtime }) => runtime.identities.pairings.all(),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/pairings",
    summary: "A link and a QR code that pair one phone, within ten minutes",
    right: "admin",
    body: z.strictObject({ name: identifier, role: z.string().max(200).default("viewer") }),
    async handle({ runtime, body: { name, role }, request: { headers }, caller }): Promise<PairingOffer> {
      const { roleNames } = runtime.config;
      if (!roleNames.includes(role)) throw new BridleError("bad_input", `role: ${suggest(role, roleNames)}`);
      if (role !== caller.role && caller.role !== "owner") {
        throw new BridleError("forbidden", "Only the owner may pair a phone to another role.");
      }
      const link = pairingLink(runtime, headers.origin ?? `http://${headers.host}`, name, role);
      const { renderSVG } = await import("uqr");
      return { ...link, qr: `data:image/svg+xml,${encodeURIComponent(renderSVG(link.url, { border: 3 }))}` };
    },
  }),
  defineRoute({
    method: "DELETE",
    path: "/v1/pairings/:id",
    summary: "Withdraw a phone's token",
    right: "admin",
    handle({ runtime, id }) {
      runtime.identities.pairings.remove(id);
      return { removed: id };
    },
  }),
];
