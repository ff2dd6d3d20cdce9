import { keywords } from "../../language/search-words.js";
import { defineLayer } from "../layer.js";
import { adopt } from "../understood.js";

/** A call for help that says more than this wants advice, which is the talking model's to give. */
const helpWordsMax = 3;

/** A tool's own words, the exact forms and the reader. What they are sure of never reaches the model. */
export const matcher = defineLayer({
  name: "matcher",
  async run(turn, { language, tools, supplied, log }) {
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
    if (supplied.talk && verdict.line === "help" && keywords(turn.text).length > helpWordsMax)
      return adopt(turn, { kind: "nothing", text: turn.say("nothing"), isOpen: true }, "matcher");
    turn.verdict = verdict;
    adopt(turn, verdict.understanding, "matcher");
  },
});
