/** German: numbers and plurals. */
import type { Spelling } from "../pack.js";

const small =
  "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn";
const tens = "zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig";
const numbers = new Map<string, number>([
  ...small.split(" ").map((word, index) => [word, index] as const),
  ...tens.split(" ").map((word, index) => [word, 20 + 10 * index] as const),
  ["zwo", 2],
  ["dreissig", 30],
  ["anderthalb", 1.5],
  ["eineinhalb", 1.5],
]);

/** A whole number is one word, with its units first: "hunderteinundzwanzig". */
function numberOf(word: string): number | undefined {
  const part = (text: string, ifNone: number) => (text ? numberOf(text === "ein" ? "eins" : text) : ifNone);
  for (const [name, scale] of [
    ["tausend", 1_000],
    ["hundert", 100],
    ["und", 1],
  ] as const) {
    const [before = "", after] = word.split(name);
    if (after === undefined) continue;
    const [count, rest] = [part(before, 1), part(after, 0)];
    const isWhole = count !== undefined && rest !== undefined && (scale > 1 || rest >= 20);
    return isWhole ? count * scale + rest : undefined;
  }
  return numbers.get(word);
}

/** Only endings that are seldom anything but a plural. */
function singular(word: string): string {
  const irregular =
    /(licht)er$|(ventil|gerat|beet|tor)e$|(vorhang)e$|(rollo|tank|spot|ventilator|lufter|fenster|zimmer|thermostat|sensor)s$|(licht)(?:es|ern)$/.exec(
      word,
    );
  if (irregular) return word.slice(0, irregular.index) + irregular.slice(1).join("");
  if (/(?:or|ung|tur)en$/.test(word)) return word.slice(0, -2);
  return /(?:lampe|leuchte|pumpe|dose|sie|zone|rie|gardine|markise|minute|stunde|sekunde|woche|regel)n$/.test(
    word,
  )
    ? word.slice(0, -1)
    : word;
}

export const spelling: Spelling = {
  expand: (word) => [word.replaceAll("'", "")],
  singular,
  hasDecimalComma: true,
  joints: ["", "n", "s", "en"],
  numberAt(words, start) {
    const value = numberOf(words[start] ?? "");
    return value === undefined ? undefined : { value, end: start + 1 };
  },
};
