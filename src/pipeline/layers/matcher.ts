import { defineLayer } from "../layer.js";
import { adopt } from "../understood.js";

/** A tool's own words, the exact forms and the reader. What they are sure of never reaches the model. */
export const matcher = defineLayer({
  name: "matcher",
  async run(turn, { language, tools, log }) {
    if (turn.understanding) return;
    const claim = (isFirst: boolean) =>
      tools().some((tool) => {
        const input = Boolean(tool.matchesFirst) === isFirst && tool.match?.(turn.text, turn.session);
        if (input)
          adopt(
            turn,
            { kind: "calls", calls: [{ tool: tool.name, input }], request: [], devices: [] },
            "matcher",
          );
        return input;
      });
    if (claim(true)) return;
    const verdict = await language.read(turn.text, turn.scene);
    const isSettled = verdict?.isSure && verdict.understanding.kind === "calls" && !verdict.isOnlyAsking;
    if ((!isSettled && claim(false)) || !verdict) return;
    log("info", "matched", { kind: verdict.understanding.kind, line: verdict.line, sure: verdict.isSure });
    turn.verdict = verdict;
    adopt(turn, verdict.understanding, "matcher");
  },
});
