import { plain } from "../memory/words.js";

/** The words without the agent's name. Undefined if they are not meant for it. */
export function addressedTo(agentName: string, text: string): string | undefined {
  const name = plain(agentName).replaceAll(" ", "\\W*");
  const called = new RegExp(
    `^\\s*(?:(?:hey|hi|ok),? )?@?${name}(?![a-z0-9'’])[,:，]?|@${name}(?![a-z0-9])|, ${name}(?=\\W*$)`,
    "iu",
  );
  return called.test(text.slice(0, 2_000)) ? text.replace(called, "").trim() : undefined;
}

/** Work with words or numbers, which the acting model would take for a command. */
export const deskWork =
  /^(?:(?:please|can you|could you) )*(?:convert|calculate|work out|compare|translate|write|draft|spell|suggest|recommend|wish|pretend|imagine|diagnose|troubleshoot|investigate|(?:get|ask|have) (?:your|a|the) helper)\b/i;

const mereQuestion = /^(?:wh(?:at|ere|o|y|ich)|how|is|are|was|were|did|does|has)\b(?!.*\b(?:if|and|then)\b)/i;

/** Whatever a model makes of such words, nothing moves without a yes. */
export const asksForWords = (text: string) => mereQuestion.test(text) || deskWork.test(text);
