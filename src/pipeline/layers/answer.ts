import { yesOrNo } from "../../language/phrases.js";
import { wordings } from "../../language/replies/wording.js";
import { defineLayer } from "../layer.js";
import { adopt } from "../understood.js";

const digitWords = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];

/** Takes the utterance as the answer to the session's open question, if it is one. Otherwise the question lapses. */
export const answer = defineLayer({
  name: "answer",
  async run(turn, context) {
    const { question } = turn;
    const { flow, language } = context;
    const yes = yesOrNo(turn.text);
    if (!question) {
      // With no question open, "cancel that" is about what was last set up.
      const isRequest =
        yes === false &&
        (/cancel/i.test(turn.text) ||
          context.tools().some((tool) => tool.matchesFirst && tool.match?.(turn.text, turn.session)));
      if (yes !== undefined && !isRequest) flow.end(wordings[turn.tongue].noQuestion);
      return;
    }
    if (question.kind === "which") {
      const understanding = language.answer(question.question, turn.text, turn.scene);
      if (understanding) adopt(turn, understanding, "matcher");
      else if (yes === false) flow.end("All right, nothing was changed.");
      return;
    }
    const pin = question.kind === "approval" && question.wantsPin ? spokenDigits(turn.text) : undefined;
    if (yes === undefined && !pin) return;
    turn.route = "matcher";
    if (yes && turn.unsure) {
      turn.ask = question;
      return flow.end("Sorry, was that a yes or a no?", "needs_input");
    }
    if (question.kind === "approval") await context.decide(yes !== false, pin);
    else if (yes) await context.call(question.calls, { confirmed: question.kind === "read_back" });
    flow.end("All right, nothing was changed.");
    if (turn.outcomes.length > 0) turn.reply = undefined;
  },
});

function spokenDigits(text: string): string | undefined {
  const digits = (text.toLowerCase().match(/\d|[a-z]+/g) ?? [])
    .map((word) =>
      word === "oh" ? "0" : digitWords.includes(word) ? String(digitWords.indexOf(word)) : word,
    )
    .filter((word) => /^\d$/.test(word));
  return digits.length >= 4 ? digits.join("") : undefined;
}
