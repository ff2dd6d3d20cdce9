/**
 * Draws random sentences from the rules in grammar/*.txt.
 *
 *     name: one choice | 3*a choice three times as likely
 *       each indented line holds more choices
 *
 *     (a|b|)         a choice in place
 *     <name>         another rule
 *     <name t=lamp>  the same, with <t> standing for <lamp> inside it
 *     <&name>        the same words each time within one sentence
 *     <5-30>         a number, in digits or in words; <d5-30> is always digits
 */
import { readdirSync, readFileSync } from "node:fs";
import type { Random } from "./random.js";

type Bindings = Readonly<Record<string, string>>;

export class Grammar {
  /** A choice stands in its list as often as its weight says. */
  readonly rules = new Map<string, string[]>();
  private pinned = new Map<string, string>();

  constructor(
    source: string,
    readonly random: Random,
  ) {
    const text = source.replace(/^\s*\/\/.*$/gm, "");
    for (const block of text.split(/\n(?=\S)/).filter((part) => part.trim())) {
      const [, name, body] = /^(\w+):(.*)$/s.exec(block.trim()) ?? [];
      if (name === undefined || body === undefined) throw new Error(`Not a rule: ${block}`);
      if (this.rules.has(name)) throw new Error(`The rule "${name}" is defined twice`);
      this.rules.set(name, weightedChoices(body.trim().replace(/\s*\n\s*/g, " | ")));
    }
  }

  draw(rule: string): string {
    this.pinned = new Map();
    return this.reference(rule, {}).replace(/\s+/g, " ").trim();
  }

  private expand(template: string, bindings: Bindings): string {
    const start = template.search(/[(<]/);
    if (start < 0) return template;
    const end = closingIndex(template, start);
    const inner = template.slice(start + 1, end);
    const words =
      template[start] === "<"
        ? this.reference(inner, bindings)
        : this.expand(this.random.pick(weightedChoices(inner)), bindings);
    return template.slice(0, start) + words + this.expand(template.slice(end + 1), bindings);
  }

  private reference(text: string, bindings: Bindings): string {
    if (text.startsWith("&")) {
      const words = this.pinned.get(text) ?? this.reference(text.slice(1), bindings);
      this.pinned.set(text, words);
      return words;
    }
    const [, digitsOnly, lowest, highest] = /^(d?)(\d+)-(\d+)$/.exec(text) ?? [];
    if (lowest !== undefined) {
      const number = this.random.integer(Number(lowest), Number(highest));
      return digitsOnly || this.random.chance(0.7) ? String(number) : inWords(number);
    }
    const [given = "", ...settings] = text.split(" ");
    const inner = { ...bindings };
    for (const setting of settings) {
      const [key = "", rule = ""] = setting.split("=");
      inner[key] = bindings[rule] ?? rule;
    }
    const name = bindings[given] ?? given;
    if (name.startsWith("&")) return this.reference(name, inner);
    const choices = this.rules.get(name);
    if (!choices) throw new Error(`There is no rule named "${name}"`);
    return this.expand(this.random.pick(choices), inner);
  }
}

export function loadGrammar(random: Random): Grammar {
  const folder = new URL("grammar/", import.meta.url);
  const files = readdirSync(folder).sort();
  const sources = files.map((file) => readFileSync(new URL(file, folder), "utf8"));
  return new Grammar(sources.join("\n"), random);
}

function closingIndex(template: string, start: number): number {
  let depth = 0;
  for (let index = start; index < template.length; index++) {
    if ("(<".includes(template.charAt(index))) depth++;
    if (")>".includes(template.charAt(index)) && --depth === 0) return index;
  }
  throw new Error(`A bracket is left open in: ${template}`);
}

function weightedChoices(body: string): string[] {
  const choices: string[] = [];
  let start = 0;
  for (let index = 0; index <= body.length; index++) {
    if (body[index] === "(") index = closingIndex(body, index);
    if (index < body.length && body[index] !== "|") continue;
    const choice = body.slice(start, index).trim();
    const [, weight = "1", words = choice] = /^(\d+)\*(.*)$/.exec(choice) ?? [];
    choices.push(...Array<string>(Number(weight)).fill(words));
    start = index + 1;
  }
  return choices;
}

const smallNumbers = `zero one two three four five six seven eight nine ten eleven twelve thirteen
  fourteen fifteen sixteen seventeen eighteen nineteen`.split(/\s+/);
const tens = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");

function inWords(number: number): string {
  if (number > 99) return String(number);
  const words =
    number < 20
      ? [smallNumbers[number]]
      : [tens[Math.floor(number / 10) - 2], number % 10 ? smallNumbers[number % 10] : ""];
  return words.filter(Boolean).join(" ");
}
