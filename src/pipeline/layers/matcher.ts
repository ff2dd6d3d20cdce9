import { formatActions } from "../../language/action.js";
import { defineLayer } from "../layer.js";
import { adopt } from "../understood.js";

/** Plain commands and questions end here, and never reach the model. */
export const matcher = defineLayer({
  name: "matcher",
  run(turn, { language, tools, log }) {
    if (turn.understanding) return;
    let understanding = language.match(turn.text, turn.scene);
    for (const tool of tools()) {
      const isSettled = understanding && understanding.kind !== "declined";
      const input = isSettled && !tool.matchesFirst ? undefined : tool.match?.(turn.text, turn.session);
      if (!input) continue;
      const devices = (tool.keepsFocus?.(input) && turn.scene.focus?.devices) || [];
      understanding = { kind: "calls", calls: [{ tool: tool.name, input }], actions: [], devices };
      if (tool.matchesFirst) break;
    }
    if (!understanding) return;
    const line =
      understanding.kind === "calls" && understanding.actions.length > 0
        ? formatActions(understanding.actions)
        : undefined;
    log("info", "matched", { kind: understanding.kind, line });
    adopt(turn, understanding, "matcher");
  },
});
