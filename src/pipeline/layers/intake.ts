import { z } from "zod";
import { listOf, numeric, text } from "../../core/schemas.js";
import { injection } from "../../language/en/forms.js";
import { defineLayer } from "../layer.js";

const markup = /^[[{].*[\]}]$|<\/?[a-z]+[^<>]*>|\$\(.*\)|;\s*(drop|delete)\s+(table|from)\b/i;

export const intake = defineLayer({
  name: "intake",
  options: z.strictObject({
    max_length: numeric(z.int().min(1).max(10_000)).default(500),
    blocked: listOf(text()).default([]),
  }),
  run(turn, { options, flow }) {
    const { say } = turn;
    const tooLong = say("tooLongText", options.max_length);
    if (turn.text.length > 4 * options.max_length) return flow.end(tooLong, "refused");
    turn.text = turn.text
      .normalize("NFC")
      .replace(/\p{Cf}/gu, "")
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim();
    if (turn.text.length > options.max_length) return flow.end(tooLong, "refused");
    if (!/[\p{L}\p{N}]/u.test(turn.text)) return flow.end(say("noWords"), "needs_input");
    if (injection.test(turn.text) || markup.test(turn.text)) {
      return flow.end(say("plainOnly"), "refused");
    }
    const words = (phrase: string) =>
      ` ${phrase
        .toLowerCase()
        .replace(/[^\p{L}\p{N}]+/gu, " ")
        .trim()} `;
    const said = words(turn.text);
    // Chinese has no spaces to mark a whole word.
    const holds = (term: string) =>
      said.includes(/\p{Script=Han}/u.test(term) ? words(term).trim() : words(term));
    if (options.blocked.some(holds)) flow.end(say("blocked"), "refused");
  },
});
