import { z } from "zod";
import { clockStatus, vouchFor } from "../../core/clock.js";
import { defineRoute } from "./route.js";

export const clockRoutes = [
  defineRoute({
    method: "GET",
    path: "/v1/clock",
    summary: "The time of day, and whether it is known to be right",
    right: "read",
    handle: ({ runtime }) => clockStatus(runtime.parts.clock),
  }),
  defineRoute({
    method: "POST",
    path: "/v1/clock",
    summary: "Vouch for the time of day until the next reboot: for `now`, or for the board's own",
    right: "admin",
    body: z.strictObject({ now: z.iso.datetime({ offset: true }).optional() }),
    handle({ runtime, body, caller }) {
      const { clock, log } = runtime.parts;
      const before = clockStatus(clock);
      vouchFor(clock, body.now === undefined ? clock.wallMs() : Date.parse(body.now));
      log("info", "clock", { caller: caller.id, before: before.now, after: clockStatus(clock).now });
      return clockStatus(clock);
    },
  }),
];
