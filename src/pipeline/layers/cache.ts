import { LRUCache } from "lru-cache";
import { z } from "zod";
import { minuteMs } from "../../core/duration.js";
import { duration } from "../../core/schemas.js";
import { noAction } from "../../language/action.js";
import { defineLayer } from "../layer.js";
import { adopt } from "../understood.js";

type Replies = LRUCache<string, { reply: string; untilMs: number }>;

/** Keyed by the options, which are one object for each configured cache. */
const caches = new WeakMap<object, Replies>();

/** Spares the model a repeat. It keeps only the finding that nothing was asked of any device. */
export const cache = defineLayer({
  name: "cache",
  options: z.strictObject({ ttl: duration.default(10 * minuteMs) }),
  run(turn, { options, flow, clock, site, log }) {
    if (turn.understanding || turn.question || turn.prompt.context) return;
    const replies: Replies = caches.get(options) ?? new LRUCache({ max: 500 });
    caches.set(options, replies);
    const key = JSON.stringify([turn.caller.id, turn.scene.area, site.version, turn.text]);
    const kept = replies.get(key);
    if (kept && clock.monotonicMs() < kept.untilMs) {
      log("info", "cached");
      // The layers after the model's still run: a note kept since then may have a better answer.
      return adopt(turn, { kind: "nothing", text: kept.reply }, "none");
    }
    flow.after("loop", ({ outcomes, stopReason, reply, ask, proposals }) => {
      if (proposals.at(-1) !== noAction || outcomes.length > 0 || stopReason !== "done" || !reply || ask)
        return;
      replies.set(key, { reply, untilMs: clock.monotonicMs() + options.ttl });
    });
  },
});
