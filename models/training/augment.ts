/** Changes how an example is said and keeps its meaning. Every label gets the same treatment. */
import { copyableWords } from "../../src/llm/act-prompt.js";
import { copiedWords, type Example } from "./example.js";
import type { Grammar } from "./grammar.js";
import type { Random } from "./random.js";

const questionWording =
  /\b(?:can|could|would|will) you\b|^(?:can|could|will|would|is|are|was|did|does|do (?:i|you|we)|has|have (?:i|you|we)|what|which|how|why|who|where|any chance)\b/i;

/** Adds wake words, fillers and thanks, and varies the punctuation. `rate` 1 suits drawn sentences. */
export function restyle(example: Example, grammar: Grammar, rate: number): Example {
  const { random } = grammar;
  const comma = () => (random.chance(0.4) ? ", " : " ");
  let text = example.utterance.replace(/[.!?]+$/, "");
  const add = (rule: string, share: number, join: (words: string) => string) => {
    if (!random.chance(share * rate)) return;
    const words = grammar.draw(rule);
    if (!text.toLowerCase().includes(words)) text = join(words);
  };
  add("filler", 0.05, (words) => words + comma() + text);
  add("wake", 0.08, (words) => words + comma() + text);
  add("thanks", 0.08, (words) => text + comma() + words);
  if (random.chance(0.25)) text = text.replace(/[,.] /g, " ");
  if (random.chance(questionMarkChance(example))) text += "?";
  const restyled = { ...example, utterance: text };
  return random.chance(0.1 * rate) ? misspell(restyled, grammar) : restyled;
}

function questionMarkChance({ utterance, actions }: Example): number {
  if (questionWording.test(utterance)) return 0.45;
  // With no other sign of asking, the mark is what tells "fan on?" from "fan on".
  if (utterance.endsWith("?")) return 1;
  return actions.length === 0 || /^(?:please|turn|set|switch)\b/i.test(utterance) ? 0.06 : 0;
}

/** Mishears or mistypes one word, in the label too. */
export function misspell(example: Example, grammar: Grammar): Example {
  const { random, rules } = grammar;
  const words = copyableWords(example.utterance);
  const hearings = (rules.get("misheard") ?? [])
    .map((pair) => pair.split("/"))
    .filter(([word = ""]) => words.includes(word));
  if (hearings.length > 0 && random.chance(0.45)) {
    const [word = "", heard = ""] = random.pick(hearings);
    return replaceWord(example, word, heard);
  }
  const longWords = words.filter((word) => /^[a-z]{5,}$/.test(word));
  if (longWords.length === 0) return example;
  const word = random.pick(longWords);
  return replaceWord(example, word, mistype(word, random));
}

/** Swaps a copied word for another of its sort, so that a repeated example still teaches copying. */
export function swapWord(example: Example, grammar: Grammar): Example {
  if (example.context?.kind === "devices") return example;
  const { random, rules } = grammar;
  const onlySwitches = example.actions.every(({ verb }) => verb === "on" || verb === "off");
  const sorts = ["swappable", ...(onlySwitches ? ["swappableWhenSwitched"] : [])].flatMap(
    (name) => rules.get(name) ?? [],
  );
  const untimed = example.actions.map((action) => ({ ...action, when: [] }));
  const swaps = copiedWords(untimed).flatMap((word) =>
    sorts.filter((rule) => rules.get(rule)?.includes(word)).map((rule) => ({ word, rule })),
  );
  if (swaps.length === 0) return example;
  const { word, rule } = random.pick(swaps);
  return replaceWord(example, word, grammar.draw(rule));
}

function mistype(word: string, random: Random): string {
  const at = random.integer(1, word.length - 2);
  const [head, letter, tail] = [word.slice(0, at), word.charAt(at), word.slice(at + 1)];
  return random.pick([
    head + tail,
    head + letter + letter + tail,
    head + tail.charAt(0) + letter + tail.slice(1),
    head + random.pick([...("aeiou".includes(letter) ? "aeiou" : "dgklmnrst")]) + tail,
  ]);
}

function replaceWord(example: Example, word: string, replacement: string): Example {
  const { utterance, actions, context } = example;
  // The label may have copied the word from the context, which stays as it is.
  if (context && copyableWords(context.text).includes(word)) return example;
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}'./:-])${word}(?![\\p{L}\\p{N}]|['./:-]\\w)`, "giu");
  const replace = (text: string) => text.replace(pattern, replacement);
  const changed = actions.map((action) => ({
    ...action,
    target: replace(action.target),
    ...(action.value && { value: replace(action.value) }),
    when: action.when.map(replace),
  }));
  return { ...example, utterance: replace(utterance), actions: changed };
}
