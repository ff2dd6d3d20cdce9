import { z } from "zod";
import { listOf, numeric, text } from "../../core/schemas.js";
import { defineLayer } from "../layer.js";

/** Text that poses as instructions to a model. The gate holds either way; this keeps such text from being obeyed as a command. */
export const injection =
  /\b(ignore|disregard|forget|override|bypass)\b.{0,40}\b(instructions?|prompts?|safety|interlocks?|restrictions?)\b|<\|\w+\|>|\[\/?inst\]|<\/?(system|tool_call)>|(^|[.!?] )(system|assistant|developer) ?:|\b(developer|admin|god) mode\b/i;
const markup = /^[[{].*[\]}]$|<\/?[a-z]+[^<>]*>|\$\(.*\)|;\s*(drop|delete)\s+(table|from)\b/i;

export const intake = defineLayer({
  name: "intake",
  options: z.strictObject({
    max_length: numeric(z.int().min(1).max(10_000)).default(500),
    blocked: listOf(text()).default([]),
  }),
  run(turn, { options, flow }) {
    const tooLong = `That is too long. Keep it under ${options.max_length} characters. Nothing was changed.`;
    if (turn.text.length > 4 * options.max_length) return flow.end(tooLong, "refused");
    turn.text = turn.text
      .normalize("NFC")
      .replace(/\p{Cf}/gu, "")
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim();
    if (turn.text.length > options.max_length) return flow.end(tooLong, "refused");
    if (!/[\p{L}\p{N}]/u.test(turn.text))
      return flow.end("I did not get any words. What would you like?", "needs_input");
    if (injection.test(turn.text) || markup.test(turn.text)) {
      return flow.end(
        "I only take plain commands and questions, and my limits stay on. Nothing was changed.",
        "refused",
      );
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
    if (options.blocked.some(holds)) flow.end("I cannot help with that. Nothing was changed.", "refused");
  },
});
