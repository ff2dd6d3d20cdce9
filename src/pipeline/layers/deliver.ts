import { z } from "zod";
import { numeric } from "../../core/schemas.js";
import { defineLayer } from "../layer.js";

/** Names the sources, and fits a reply that tried no action to its channel. */
export const deliver = defineLayer({
  name: "deliver",
  always: true,
  options: z.strictObject({ max_length: numeric(z.int().min(20)).default(2_000) }),
  run(turn, { options }) {
    const sources = turn.outcomes.flatMap(({ call: { tool, input } }) =>
      [input.device ?? input.devices ?? tool].flat(),
    );
    turn.sources = [...new Set([...turn.sources, ...sources.map(String)])];
    // A read-back must be heard whole before it is agreed to.
    if (turn.reply === undefined || turn.ask) return;
    if (turn.caller.channel === "voice") turn.reply = turn.reply.replace(/[`*_#]/g, "").replace(/\s+/g, " ");
    if (turn.reply.length > options.max_length)
      turn.reply = `${turn.reply.slice(0, options.max_length - 1)}…`;
  },
});
