import type { ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { Calendar } from "../../automation/calendar.js";
import { dayMs } from "../../core/duration.js";
import { BridleError, systemCodeOf } from "../../core/errors.js";
import { suggest } from "../../core/problems.js";
import { numeric, text } from "../../core/schemas.js";
import { fieldOf } from "../../devices/device.js";
import { kindTraits } from "../../devices/kinds.js";
import type { Runtime } from "../../harness/runtime.js";
import { locationSection } from "../../harness/sections.js";
import { historyFeature, uplinkFeature } from "../../harness/telemetry-features.js";
import { periodUntilNow } from "../../language/answers/history.js";
import type { Span } from "../../telemetry/point.js";
import { present } from "../../telemetry/queries/present.js";
import { defineRoute, type Route } from "./route.js";

const subjectsMax = 100;
const timeHint = "expected a date or a time in ISO 8601, such as 2027-03-01 or 2027-03-01T18:00:00Z";

/** Without a zone it is the site's local time. A `+` that was not percent-encoded arrives as a space. */
const time = z
  .string()
  .max(40, timeHint)
  .transform((given) => given.replace(/(?<=T.*) /, "+").replace(/^[\d-]{10}$/, "$&T00:00"))
  .pipe(
    z.union(
      [z.iso.datetime({ offset: true, local: true }), z.iso.datetime({ offset: true, precision: -1 })],
      timeHint,
    ),
  );

const spanShape = { from: time.optional(), to: time.optional(), period: text(120).optional() };

export const historyRoutes: Route[] = [
  defineRoute({
    method: "GET",
    path: "/v1/history/:id",
    summary: "One field's past readings, with their summary",
    right: "read",
    query: z.strictObject({
      ...spanShape,
      field: text(64).optional(),
      points: numeric(z.int().min(1).max(10_000)).default(500),
    }),
    async handle({ runtime, id, query, response }) {
      const parts = historyParts(runtime);
      const device = parts.registry.device(id);
      if (!device) throw noDevice(runtime, id);
      const { field = kindTraits[device.kind].main, points: pointsMax } = query;
      if (!fieldOf(device, field)) {
        throw new BridleError("bad_input", `field: ${suggest(field, Object.keys(device.fields))}`);
      }
      const { chartOf } = await import("../../telemetry/export.js");
      const span = await spanOf(query, runtime, dayMs);
      return whileWanted(response, (signal) => chartOf(parts, device, field, span, { pointsMax, signal }));
    },
  }),
  defineRoute({
    method: "GET",
    path: "/v1/history.csv",
    summary: "Past readings as CSV",
    right: "read",
    query: z.strictObject({ ...spanShape, device: text().optional(), field: text(64).optional() }),
    async handle({ runtime, query, response }) {
      const parts = historyParts(runtime);
      const { device, field } = query;
      if (device && !parts.registry.device(device) && !parts.history.readings.hasDevice(device)) {
        throw noDevice(runtime, device);
      }
      const { csvOf } = await import("../../telemetry/export.js");
      const span = await spanOf(query, runtime, Infinity);
      response.writeHead(200, {
        "content-type": "text/csv; charset=utf-8",
        "content-disposition": 'attachment; filename="history.csv"',
        "cache-control": "no-store",
        "x-content-type-options": "nosniff",
      });
      await pipeline(csvOf(parts, { ...span, device, field }), response).catch((error) => {
        if (systemCodeOf(error) !== "ERR_STREAM_PREMATURE_CLOSE") throw error;
      });
    },
  }),
  defineRoute({
    method: "GET",
    path: "/v1/figures",
    summary: "Several devices side by side: their present readings, or their figures over a period",
    right: "read",
    query: z
      .strictObject({
        ...spanShape,
        devices: text(10_000)
          .transform((ids) => [...new Set(ids.split(",").map((id) => id.trim()))])
          .refine((ids) => ids.length <= subjectsMax, `expected at most ${subjectsMax} devices`),
        field: text(64).optional(),
        above: numeric(z.number()).optional(),
        below: numeric(z.number()).optional(),
        against: text(120).optional(),
      })
      .refine(
        ({ above, below }) => above === undefined || below === undefined,
        "give above or below, not both",
      ),
    async handle({ runtime, query: { devices, field, ...query }, response }) {
      const subjects = devices.map((device) => ({ device, field }));
      if (Object.keys(query).length === 0) return present(runtime.parts.registry, subjects);
      const { above, below } = query;
      const mark = above !== undefined ? { above } : below !== undefined ? { below } : undefined;
      const span = await spanOf(query, runtime, dayMs);
      const against = query.against ? await spanOf({ period: query.against }, runtime, dayMs) : undefined;
      const { past } = await import("../../telemetry/queries/past.js");
      return whileWanted(response, (signal) =>
        past(historyParts(runtime), { subjects, span, mark, against }, signal),
      );
    },
  }),
  defineRoute({
    method: "GET",
    path: "/v1/telemetry",
    summary: "The size of history, and the uplink's connection and backlog",
    right: "read",
    handle: ({ runtime }) => ({
      history: runtime.feature(historyFeature)?.status() ?? null,
      uplink: runtime.feature(uplinkFeature)?.status() ?? null,
    }),
  }),
];

/** Reading a long record stops when the caller leaves. */
function whileWanted<T>(response: ServerResponse, read: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const gone = new AbortController();
  response.once("close", () => gone.abort());
  return read(gone.signal).catch((error) => {
    throw gone.signal.aborted ? new BridleError("cancelled", "The caller has gone.") : error;
  });
}

function historyParts(runtime: Runtime) {
  const history = runtime.feature(historyFeature);
  if (!history) throw new BridleError("not_found", "History is turned off in the config.");
  return { history, registry: runtime.parts.registry };
}

function noDevice({ parts }: Runtime, id: string): BridleError {
  const ids = parts.registry.devices().map((device) => device.id);
  return new BridleError("not_found", `There is no device "${id.slice(0, 80)}"; ${suggest(id, ids)}`);
}

async function spanOf(
  { from, to, period }: { from?: string; to?: string; period?: string },
  { parts, config }: Runtime,
  defaultMs: number,
): Promise<Span> {
  const calendar = new Calendar(config.features.get(locationSection));
  const now = Math.ceil(parts.clock.wallMs());
  const readTimestamp = (text: string) =>
    /(?:Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : calendar.toWallMs(Date.parse(`${text}Z`));
  const bad = (message: string) => new BridleError("bad_input", message);
  if (period === undefined) {
    const toMs = to ? readTimestamp(to) : now + 1;
    const fromMs = from ? readTimestamp(from) : Math.max(toMs - defaultMs, 0);
    if (fromMs >= toMs) throw bad(`from: expected a time before ${to === undefined ? "now" : "to"}`);
    return { fromMs, toMs };
  }
  if (from !== undefined || to !== undefined) throw bad("period: give either period, or from and to");
  const span = periodUntilNow(period, { clock: parts.clock, calendar });
  if (span && span.fromMs < span.toMs) return { fromMs: span.fromMs, toMs: span.toMs };
  throw bad(`period: got "${period}"; expected a past time such as 3h, yesterday or last night`);
}
