/** What the search leans toward: the site's names and the words of commands. */
import { plainWords } from "./words.js";

export interface Bias {
  /** The most that one more token can add. */
  gainMax: number;
  /** With `isOpen` the last word may be unfinished. It gets part of its bonus now, and loses that if it ends as another word. */
  bonus(words: readonly string[], isOpen: boolean): number;
}

/** For each word, in the search's units. A name's word earns `pair` more when it follows the word before it, and its last word `wholeName` more. */
const bonuses = { name: 2.5, command: 1.5, pair: 2, wholeName: 2 };
const gainMax = bonuses.name + bonuses.pair + bonuses.wholeName;
const shortWordMax = 2;

const commandPhrases = `turn on, turn off, switch on, switch off, turn up, turn down, open, close, shut, lock, unlock, start, stop,
  run, set, make, dim, brighten, raise, lower, pause, resume, play, skip, next, previous, mute, unmute, cancel, lights, light,
  brightness, color, speed, volume, temperature, position, percent, degrees, seconds, minutes, hours, halfway,
  red, orange, yellow, green, blue, purple, pink, white, stop everything, emergency stop,
  don't, not, but, except, could you, can you, please, is the, are the, was the`;
export const commandWords = new Set(plainWords(commandPhrases));
/** A "the" after one of these earns a bonus, which favours the verb over words that sound like it. */
const verbs = "open close shut lock unlock start stop run set dim".split(" ");
const smallNumbers = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");

export function createBias(names: readonly string[]): Bias {
  const whole = new Map<string, number>();
  const begun = new Map<string, number>();
  const learn = (before: string, word: string, bonus: number) => {
    const raise = (table: Map<string, number>, key: string, to: number) =>
      table.set(key, Math.max(table.get(key) ?? 0, to));
    raise(whole, before + word, bonus);
    for (let end = 1; end <= word.length; end++) {
      raise(begun, before + word.slice(0, end), bonus * Math.min(1, end / Math.min(word.length, 3)));
    }
  };
  const learnPhrase = (words: string[], bonus: number, pairBonus: number) =>
    words.forEach((word, index) => {
      // A short word fits too easily between others, so it earns a bonus only as part of a phrase.
      if (word.length > shortWordMax && !/^(the|off|you|can|could|are|was)$/.test(word))
        learn("", word, bonus);
      if (index > 0) learn(`${words[index - 1]} `, word, bonus + pairBonus);
    });
  for (const phrase of commandPhrases.split(",")) learnPhrase(plainWords(phrase), bonuses.command, 0);
  for (const verb of verbs) learn(`${verb} `, "the", bonuses.command / 2);
  for (const words of names.map(plainWords)) {
    const spelt = words.map((word) => smallNumbers[Number(word)] ?? word);
    for (const form of [words, spelt]) {
      learnPhrase(form, bonuses.name, bonuses.pair);
      const [last = "", before] = form.toReversed();
      if (before) learn(`${before} `, last, gainMax);
      else if (last.length > shortWordMax) learn("", last, bonuses.name + bonuses.wholeName);
    }
    for (const particle of ["on", "off"]) learn(`${words.at(-1)} `, particle, bonuses.command);
  }
  return {
    gainMax,
    bonus(words, isOpen) {
      let sum = 0;
      words.forEach((word, index) => {
        // A word earns its bonus once, so that repeating it gains nothing.
        if (words.indexOf(word) < index) return;
        const table = isOpen && index === words.length - 1 ? begun : whole;
        sum += table.get(`${words[index - 1]} ${word}`) ?? table.get(word) ?? 0;
      });
      return sum;
    },
  };
}
