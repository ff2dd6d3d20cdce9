import { z } from "zod";
import { numeric } from "../../core/schemas.js";
import { defineLayer } from "../layer.js";

/** Decides in code whether the model gets another pass. Nothing that the model says ends or prolongs a turn. */
export const loop = defineLayer({
  name: "loop",
  options: z.strictObject({ max_steps: numeric(z.int().min(1).max(10)).default(2) }),
  run(turn, { options, flow }) {
    const { understanding, prompt } = turn;
    const line = turn.proposals.at(-1);
    if (turn.route !== "model" || !understanding || line === undefined || turn.outcomes.length > 0) return;
    const hasStepsLeft = turn.step < options.max_steps;

    if (understanding.kind === "mismatch") {
      if (turn.proposals.indexOf(line) < turn.proposals.length - 1)
        return flow.end(understanding.text, "repeating");
      if (!hasStepsLeft) return flow.end(understanding.text, "step_limit");
      turn.prompt = { ...prompt, rejected: { line, problem: understanding.problem } };
    } else if (
      understanding.kind === "declined" &&
      understanding.shortlist?.length &&
      !prompt.shortlist &&
      hasStepsLeft
    ) {
      const { shortlist } = understanding;
      turn.prompt = { shortlist, context: { kind: "devices", text: shortlist.join(", ") } };
    } else return;
    Object.assign(turn, { understanding: undefined, reply: undefined, stopReason: undefined });
    flow.again();
  },
});
