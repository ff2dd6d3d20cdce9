import { elapsedMs } from "../../core/clock.js";
import { BridleError } from "../../core/errors.js";
import { effectOf, type Propose } from "../../language/index.js";
import { commandsInWords } from "../../language/replies/rules.js";
import { defineLayer } from "../layer.js";
import { adopt } from "../understood.js";

/** Gets the llama.cpp model's opinion on whatever the reader was not sure of. */
export const model = defineLayer({
  name: "model",
  async run(turn, { model: provider, language, trustsModel, site, clock, log }) {
    const { text, scene, verdict, signal, say } = turn;
    if (turn.understanding && (turn.understanding !== verdict?.understanding || verdict.isSure)) return;
    // It reads only English, and the reader's doubt already stands as a question.
    if (verdict && (!provider || turn.locale !== "en")) return;
    if (!provider) {
      // A later layer may still have a use for the words.
      Object.assign(turn, { reply: say("needsModel"), stopReason: "needs_input" });
      return;
    }
    let passes = 0;
    const propose: Propose = async (terms) => {
      const startedMs = clock.monotonicMs();
      const proposal = await provider.propose({ utterance: text, ...terms, signal });
      turn.step = ++passes;
      turn.usage.promptTokens += proposal.promptTokens;
      turn.usage.outputTokens += proposal.outputTokens;
      log("info", "proposed", {
        ...proposal,
        model: provider.name,
        shortlist: terms.shortlist,
        ms: elapsedMs(clock, startedMs),
      });
      return proposal;
    };
    const understanding = await language.consult(text, scene, verdict, propose).catch((error) => {
      if (verdict && error instanceof BridleError && error.code === "model_unavailable") return undefined;
      throw error;
    });
    if (!understanding) return;
    const commands =
      understanding.kind === "calls" &&
      effectOf(understanding) &&
      commandsInWords(understanding.calls, site, say);
    const isDoubted = commands && !trustsModel && understanding !== verdict?.understanding;
    adopt(
      turn,
      isDoubted ? { ...understanding, kind: "offer", text: say("understood", commands) } : understanding,
      "model",
    );
  },
});
