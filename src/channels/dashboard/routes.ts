import { networkInterfaces } from "node:os";
import { z } from "zod";
import { rights } from "../../core/caller.js";
import { BridleError } from "../../core/errors.js";
import { suggest } from "../../core/problems.js";
import { identifier } from "../../core/schemas.js";
import { httpFeature } from "../http/feature.js";
import { bearerToken } from "../http/guards.js";
import { defineRoute, type Route } from "../http/route.js";
import { voiceFeature } from "../voice/feature.js";

const loopback = /^(localhost|127\.|\[::1\])/;

export interface PairingOffer {
  url: string;
  /** The QR code, as an SVG data URL. */
  qr: string;
  /** Set when a phone could not reach that address. */
  problem?: string;
}

export const dashboardRoutes: Route[] = [
  defineRoute({
    method: "GET",
    path: "/v1/me",
    summary: "Who this token belongs to, and its rights",
    handle: ({ runtime, caller }) => ({
      ...caller,
      rights: rights.filter((right) => runtime.parts.safety.roles.can(caller, right)),
      roles: runtime.config.roleNames,
      voice: runtime.feature(voiceFeature) !== undefined,
    }),
  }),
  defineRoute({
    method: "GET",
    path: "/v1/live",
    summary: "A stream of JSON lines: devices as they change, and the steps of your turns",
    right: "read",
    async handle({ runtime, caller, request, response }) {
      const isAllowed = () => runtime.identities.identify(bearerToken(request) ?? "", "http") !== undefined;
      const { streamLive } = await import("./live.js");
      if (!response.destroyed) streamLive(runtime, caller, response, isAllowed);
    },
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
    async handle({ runtime, body: { name, role }, request, caller }): Promise<PairingOffer> {
      const { roleNames, features } = runtime.config;
      if (!roleNames.includes(role)) throw new BridleError("bad_input", `role: ${suggest(role, roleNames)}`);
      if (role !== caller.role && caller.role !== "owner") {
        throw new BridleError("forbidden", "Only the owner may pair a phone to another role.");
      }
      const base = new URL(request.headers.origin ?? `http://${request.headers.host}`);
      const listensEverywhere = ["0.0.0.0", "::"].includes(httpFeature.schema.parse(features.http).host);
      const lan = Object.values(networkInterfaces())
        .flat()
        .find((entry) => entry?.family === "IPv4" && !entry.internal);
      if (loopback.test(base.host) && listensEverywhere && lan) base.hostname = lan.address;
      const url = `${base.origin}/#pair=${runtime.identities.pairings.offer(name, role)}`;
      const { renderSVG } = await import("uqr");
      return {
        url,
        qr: `data:image/svg+xml,${encodeURIComponent(renderSVG(url, { border: 3 }))}`,
        problem: loopback.test(base.host)
          ? "This link works only on the board itself. For a phone, set http.host to 0.0.0.0."
          : undefined,
      };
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
