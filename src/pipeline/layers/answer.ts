import { yesOrNo } from "../../language/index.js";
import { toWords } from "../../language/words.js";
import { defineLayer } from "../layer.js";
import { adopt } from "../understood.js";

/** Takes the utterance as the answer to the session's open question, if it is one. Otherwise the question lapses. */
export const answer = defineLayer({
  name: "answer",
  async run(turn, context) {
    const { question, say } = turn;
    const { flow, language } = context;
    const yes = yesOrNo(turn.text);
    if (!question) {
      // With no question open, "cancel that" is about what was last done or set up.
      const meant =
        yes === false && turn.scene.focus ? await language.match(turn.text, turn.scene) : undefined;
      if (meant && meant.kind !== "nothing") adopt(turn, meant, "matcher");
      else if (yes !== undefined) flow.end(say("noQuestion"));
      return;
    }
    if (question.kind === "which") {
      const understanding = language.answer(question.question, turn.text, turn.scene);
      if (understanding) adopt(turn, understanding, "matcher");
      return;
    }
    const pin = question.kind === "approval" && question.wantsPin ? spokenDigits(turn.text) : undefined;
    if (yes === undefined && !pin) return;
    turn.route = "matcher";
    if (yes && turn.unsure) {
      turn.ask = question;
      return flow.end(say("yesOrNo"), "needs_input");
    }
    if (question.kind === "approval") await context.decide(yes !== false, pin);
    else if (yes) await context.call(question.calls, { confirmed: question.kind === "read_back" });
    flow.end(say("dismissed"));
    if (turn.outcomes.length > 0) turn.reply = undefined;
  },
});

function spokenDigits(text: string): string | undefined {
  const digits = toWords(text).flatMap(({ text: word, number }) =>
    word === "oh" ? "0" : number === undefined ? [] : [...(/^\d+$/.test(word) ? word : String(number))],
  );
  return digits.length >= 4 ? digits.join("") : undefined;
}
