import { defineLayer } from "../layer.js";

export const execute = defineLayer({
  name: "execute",
  async run(turn, { call, language }) {
    const { calls, understanding } = turn;
    if (calls.length === 0) return;
    turn.calls = [];
    await call(calls);
    if (understanding?.kind === "calls" && understanding.isUnmet)
      turn.reply = turn.say.words([language.reply(turn.outcomes, turn.locale), turn.say("unmet")]);
  },
});
