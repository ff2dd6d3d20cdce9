/**
 * Turns a sentence drawn from the grammar into speech and its label, so the two cannot drift apart.
 *
 *     #on ~water give [the ferns] =[2 litres] @[at six] ; #lock and lock {[shed]} it
 *
 * `#` is the verb, `~` the topic, `[]` target words, `=[]` the value, `@[]` a time or condition,
 * and `;` ends a clause. What stands in `{}` is labelled but not spoken. What stands between two
 * `^` is spoken but not labelled. A context line comes first and ends with `::`.
 */
import { type Action, formatActions, topics, verbs } from "../../src/language/action.js";
import { type ActContext, copyableWords } from "../../src/llm/act-prompt.js";
import { type Example, parseContext } from "./example.js";
import type { Random } from "./random.js";

const articles = new Set(["the", "a", "an", "my", "our", "your", "some"]);

export function readMarkup(markup: string, random: Random): Example {
  const [sentence = "", contextLine] = markup.split("::").reverse();
  return {
    utterance: speech(sentence),
    actions: label(sentence),
    ...(contextLine && { context: readContext(contextLine, random) }),
  };
}

function readContext(line: string, random: Random): ActContext {
  const { kind, text } = parseContext(line);
  if (kind !== "devices") return { kind, text: formatActions(label(text)) };
  const names = new Set(speech(text).split(/\s*,\s*/));
  return { kind, text: random.shuffled([...names].filter(Boolean)).join(", ") };
}

function speech(markup: string): string {
  return markup
    .replace(/\{[^}]*\}|[#~][a-z]+|[=@]?\[|[\];^]/g, "")
    .replace(/\s+/g, " ")
    .replace(/" ?([^"]*?) ?"/g, '"$1"')
    .replace(/(?: ?,)+/g, ",")
    .replace(/ ([.?:])/g, "$1")
    .replace(/^[, ]+|[, ]+$/g, "");
}

function label(markup: string): Action[] {
  return markup
    .replace(/\^[^^]*\^/g, "")
    .split(";")
    .filter((clause) => clause.includes("#"))
    .map(labelClause);
}

function labelClause(clause: string): Action {
  const verb = verbs.find((word) => word === /#([a-z]+)/.exec(clause)?.[1]);
  if (!verb) throw new Error(`Unknown verb in: ${clause}`);
  const topic = topics.find((word) => word === /~([a-z]+)/.exec(clause)?.[1]);
  const spans = [...clause.replace(/~[a-z]+/g, "").matchAll(/([=@]?)\[([^\]]*)\]/g)];
  const phrases = (mark: string) =>
    spans.filter((span) => span[1] === mark).map((span) => copyableWords(span[2] ?? ""));
  const target = phrases("")
    .flat()
    .filter((word) => !articles.has(word))
    .join(" ")
    .replace(/^(?:in|on|of|at|for) /, "");
  const value = phrases("=").flat().join(" ");
  const when = phrases("@").map((words) => words.join(" "));
  return { verb, target, ...(topic && { topic }), ...(value && { value }), when };
}
