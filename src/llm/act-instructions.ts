/** What a model without Bridle's adapter reads ahead of each prompt. It never changes, so it stays cached. */
import { lineExamples } from "../language/en/line-examples.js";
import { marks } from "../language/read/line.js";
import { choices, kinds, roles } from "../language/request.js";
import { actAnswer, actPrompt } from "./act-prompt.js";

export const actInstructions = [
  ` Each line below is something said to a device controller, then "=>", then the request that it makes.`,
  `A request is: KIND TARGET ${marks.choice} CHOICE ${marks.value} VALUE ${marks.span} ROLE WORDS. Only KIND is required.`,
  `KIND is one of: ${kinds.join(", ")}.`,
  `CHOICE is one of: ${Object.values(choices).flat().join(", ")}.`,
  `ROLE is one of: ${roles.slice(2).join(", ")}.`,
  `TARGET, VALUE and WORDS are the speaker's own words. Several clauses are joined by "${marks.next}".`,
  `Talk, other services, and quoted, past or hypothetical commands are "none".`,
  "",
  lineExamples.map(([utterance, line]) => actPrompt(utterance) + actAnswer(line)).join(""),
].join("\n");
