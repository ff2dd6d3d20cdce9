import { elapsedMs } from "../../core/clock.js";
import { defineLayer } from "../layer.js";

/** Gets a proposal for whatever nothing cheaper has understood. */
export const model = defineLayer({
  name: "model",
  async run(turn, { model: provider, clock, log }) {
    if (turn.understanding) return;
    if (!provider) {
      const advice = 'Name a device and what to do with it, or set "model: default" in the config.';
      // A later layer may still have a use for the words.
      turn.reply = `That needs the language model, which is switched off, so nothing was changed. ${advice}`;
      turn.stopReason = "needs_input";
      return;
    }
    const startedMs = clock.monotonicMs();
    const { context, rejected } = turn.prompt;
    const proposal = await provider.propose({ utterance: turn.text, context, rejected, signal: turn.signal });
    turn.route = "model";
    turn.proposals.push(proposal.line);
    turn.confidences.push(proposal.confidence);
    turn.usage.promptTokens += proposal.promptTokens;
    turn.usage.outputTokens += proposal.outputTokens;
    log("info", "proposed", {
      ...proposal,
      model: provider.name,
      context: context?.text,
      ms: elapsedMs(clock, startedMs),
    });
  },
});
