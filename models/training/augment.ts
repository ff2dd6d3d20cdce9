/** Changes how an example is said and keeps its meaning. Every label gets the same treatment. */
import { isCommand, type Role } from "../../src/language/request.js";
import { type Example, type MarkedClause, mapParts, type Part, speechOf } from "./example.js";
import type { Grammar } from "./grammar.js";
import type { Random } from "./random.js";

const questionWording =
  /\b(?:can|could|would|will) you\b|^(?:can|could|will|would|is|are|was|did|does|do (?:i|you|we)|has|have (?:i|you|we)|what|which|how|why|who|where|any chance)\b/i;
const swappedRoles: Role[] = ["target", "for", "at", "until", "by", "over", "held", "say", "above", "below"];

export class Augmenter {
  private readonly random: Random;
  /** Spans that may stand in for each other, and the commands that may follow another. */
  private readonly spans = new Map<string, string[]>();
  private readonly commands = new Map<string, MarkedClause[]>();

  constructor(
    private readonly grammar: Grammar,
    examples: readonly Example[],
  ) {
    this.random = grammar.random;
    for (const example of examples) {
      for (const clause of example.clauses) {
        for (const part of clause.parts) add(this.spans, placeOf(part, clause, example), part.text);
      }
      if (isPlainCommand(example) && speechOf(example).length < 36)
        add(this.commands, example.locale, example.clauses[0]);
    }
  }

  /** The same request with other names, times and figures, or with another beside it. */
  reword(example: Example): Example {
    const { random } = this;
    const swapped = mapParts(example, (part, clause) => {
      const others = this.spans.get(placeOf(part, clause, example) ?? "");
      const text =
        others && random.chance(part.role === "target" ? 0.4 : 0.5) ? random.pick(others) : part.text;
      const renumber = (digits: string) => String(random.integer(1, Math.max(9, Number(digits) + 5)));
      return {
        ...part,
        text: random.chance(0.4)
          ? text.replace(/(?<![\d:.])[1-9]\d?(?![\d:.]|st|nd|rd|th)/g, renumber)
          : text,
      };
    });
    const joined = isPlainCommand(swapped) && random.chance(0.12) ? this.joined(swapped) : swapped;
    return this.restyle(random.chance(0.06) ? this.listed(joined) : joined);
  }

  /** A second device shares the verb and the time of the first. */
  private listed(example: Example): Example {
    const and = { en: " and ", de: " und ", zh: "和" }[example.locale];
    return mapParts(example, (part, clause) => {
      const isListable = part.role === "target" && isCommand({ ...clause, spans: [] });
      const others = isListable ? this.spans.get(placeOf(part, clause, example) ?? "") : undefined;
      return others ? { ...part, text: part.text + and + this.random.pick(others) } : part;
    });
  }

  /** Adds wake words, fillers and thanks, varies the punctuation, and now and then misspells. */
  restyle(example: Example): Example {
    const { random, grammar } = this;
    const speech = speechOf(example).trim();
    // With no other sign of asking, the mark is what tells "fan on?" from "fan on".
    const keepsMark = /[?？]$/.test(speech) && !questionWording.test(speech) && !/[吗呢么]/.test(speech);
    const mayAsk = example.clauses[0]?.kind === "none" || /^(?:please|turn|set|switch)\b/i.test(speech);
    const asks = keepsMark || random.chance(questionWording.test(speech) ? 0.4 : mayAsk ? 0.06 : 0);
    const isBare = random.chance(0.3);
    const plain = mapParts(example, (part) => ({
      ...part,
      text: part.text.replace(/[?？]\s*$/, " ").replace(isBare ? /[,.!](?!\d)|[，。]/g : /^$/, ""),
    }));
    if (example.locale !== "en") return framed(plain, "", asks ? "?" : "");
    const comma = () => (random.chance(0.4) ? ", " : " ");
    const isSaid = example.clauses.some(
      ({ kind }) => kind === "thanks" || kind === "teach" || kind === "remember",
    );
    const opening =
      random.chance(0.14) && !isSaid ? grammar.draw(random.pick(["filler", "wake"])) + comma() : "";
    const closing = random.chance(0.08) && !isSaid ? comma() + grammar.draw("thanks") : "";
    const whole = framed(plain, opening, closing + (asks ? "?" : ""));
    return random.chance(0.1) ? this.misspell(whole) : whole;
  }

  private joined(example: Example): Example {
    const { random } = this;
    const { locale } = example;
    const next = random.pick(this.commands.get(locale) ?? example.clauses);
    const joints = { en: ["and ", ", ", ", and ", ""], de: ["und ", ", "], zh: [",", "并", ",再", ""] }[
      locale
    ];
    return {
      locale,
      clauses: [...example.clauses, { ...next, parts: [{ text: random.pick(joints) }, ...next.parts] }],
    };
  }

  /** Mishears or mistypes one word. */
  private misspell(example: Example): Example {
    const { random, rules } = this.grammar;
    const words: string[] = speechOf(example).match(/[a-z]+/g) ?? [];
    const hearings = (rules.get("misheard") ?? [])
      .map((pair) => pair.split("/"))
      .filter(([word = ""]) => words.includes(word));
    const long = words.filter(({ length }) => length >= 5);
    const typed = long.length > 0 ? random.pick(long) : "";
    const [word, slip = ""] =
      hearings.length > 0 && random.chance(0.45)
        ? random.pick(hearings)
        : [typed, typed && mistype(typed, random)];
    const pattern = new RegExp(`\\b${word}\\b`);
    return word
      ? mapParts(example, (part) => ({ ...part, text: part.text.replace(pattern, slip) }))
      : example;
  }
}

function add<T>(lists: Map<string, T[]>, key: string | undefined, item: T | undefined): void {
  if (key === undefined || item === undefined) return;
  lists.set(key, lists.get(key) ?? []);
  lists.get(key)?.push(item);
}

/** Equal for spans that fit each other's sentences: the same kind, role and first word. */
function placeOf({ role, text }: Part, clause: MarkedClause, { locale }: Example): string | undefined {
  if (!role || !swappedRoles.includes(role)) return undefined;
  const first = locale === "zh" ? "" : (/^\D\S* /.exec(text.toLowerCase())?.[0] ?? "");
  const isTarget = role === "target";
  // A pronoun, a piece of a target, or the target of a remark says more than its role does.
  const isBound = clause.parts.filter((part) => part.role === role).length > 1 || clause.manner === "hint";
  if (
    isBound ||
    (isTarget && (text.length < (locale === "zh" ? 2 : 6) || /\b(?:one|same|last)\b/.test(text)))
  )
    return undefined;
  const lead = isTarget && !/^(?:in|on|at|for|of|all|both|im|the|my) $/.test(first) ? "" : first;
  const kind = isTarget || !isCommand({ ...clause, spans: [] }) ? clause.kind : "";
  return [
    locale,
    role,
    kind,
    isTarget && [clause.topic, clause.manner === "turn", clause.figure],
    lead,
  ].join();
}

function isPlainCommand({ clauses: [clause, second] }: Example): boolean {
  const roles = clause?.parts.flatMap(({ role }) => role ?? []) ?? [];
  const isSimple = roles.includes("target") && roles.every((role) => /^(?:target|value|for)$/.test(role));
  return !!clause && !second && isSimple && clause.manner !== "hint" && isCommand({ ...clause, spans: [] });
}

function framed(example: Example, opening: string, closing: string): Example {
  const clauses = example.clauses.map((clause, at, all) => ({
    ...clause,
    parts: [
      { text: at === 0 ? opening : "" },
      ...clause.parts,
      { text: at === all.length - 1 ? closing : "" },
    ],
  }));
  return { ...example, clauses };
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
