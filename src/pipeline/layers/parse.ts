import { type Action, parseActions } from "../../language/action.js";
import type { Language, Understanding } from "../../language/understanding.js";
import { setInput } from "../../tools/calls.js";
import { describeCommand } from "../../tools/device-tools.js";
import { defineLayer } from "../layer.js";
import type { Turn } from "../turn.js";
import { adopt } from "../understood.js";

/** Turns the model's line into typed calls, or into a problem that it can correct. */
export const parse = defineLayer({
  name: "parse",
  run(turn, { language, trustsModel, site, flow, log }) {
    const line = turn.proposals.at(-1);
    if (turn.understanding || line === undefined) return;
    const parsed = parseActions(line);
    const understanding = parsed.ok
      ? interpretPass(parsed.actions, turn, language)
      : {
          kind: "mismatch" as const,
          problem: parsed.problem,
          text: "I did not understand that, so nothing was changed.",
        };
    log("info", "parsed", {
      kind: understanding.kind,
      problem: understanding.kind === "mismatch" ? understanding.problem : undefined,
    });
    adopt(turn, understanding, "model");
    if (trustsModel) return;

    const commands = turn.calls.flatMap(({ tool, input }) =>
      tool === "set" ? (setInput.safeParse(input).data ?? []) : [],
    );
    if (commands.length === 0) return;
    turn.ask = { kind: "proposal", calls: turn.calls };
    turn.calls = [];
    const readBack = commands.map(({ device, set, for: forMs }) => describeCommand(site, device, set, forMs));
    flow.end(`I understood: ${readBack.join("; ")}. Shall I? Say yes or no.`, "needs_input");
  },
});

/** A line written from a shortlist is a choice about the line before it. */
function interpretPass(actions: Action[], turn: Turn, language: Language): Understanding {
  const { text, scene, confidences } = turn;
  const confidence = confidences.at(-1);
  const wish = turn.prompt.shortlist && parseActions(turn.proposals.at(-2) ?? "");
  return wish?.ok
    ? language.interpret(wish.actions, text, scene, {
        confidence: confidences.at(-2),
        choice: { actions, confidence },
      })
    : language.interpret(actions, text, scene, { confidence });
}
