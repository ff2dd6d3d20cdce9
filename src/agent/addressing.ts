import { plain } from "../language/search-words.js";

/** The words without the agent's name. Undefined if they are not meant for it. */
export function addressedTo(agentName: string, text: string): string | undefined {
  const name = plain(agentName).replaceAll(" ", "\\W*");
  const called = new RegExp(
    `^\\s*(?:(?:hey|hi|ok),? )?@?${name}(?![a-z0-9'’])[,:，]?|@${name}(?![a-z0-9])|, ${name}(?=\\W*$)`,
    "iu",
  );
  return called.test(text.slice(0, 2_000)) ? text.replace(called, "").trim() : undefined;
}
