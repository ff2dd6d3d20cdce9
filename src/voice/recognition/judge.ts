/** Chooses among the guesses at what was said, and decides whether that is sure enough to act on. */
import { directions, soundsLikeDont, soundsLikeUn, startsRemark } from "../../language/en/forms.js";
import { effectOf, type Understanding, yesOrNo } from "../../language/index.js";
import { spansOf } from "../../language/lexicon.js";
import { toWords } from "../../language/words.js";
import type { Guess } from "./search.js";
import type { Effort } from "./transcribe.js";
import { keysOf, plainWords, soundOf, unlikeness } from "./words.js";

export interface Transcript {
  /** Empty when there was no speech. */
  text: string;
  /** Anything that it would change must be read back first. */
  unsure: boolean;
  /** What the reader makes of it. */
  understanding?: Understanding;
}

export type Understand = (text: string) => Promise<Understanding | undefined>;

/** In the search's scores. The quick model's are stricter, since its doubt only calls in the careful model. */
const thresholds = {
  quick: { leadMin: 3, trailMax: 1, overruleMax: 3, fitMin: { matched: -0.8, unmatched: -0.4 } },
  careful: { leadMin: 2, trailMax: 3, overruleMax: 5, fitMin: { matched: -2, unmatched: -0.5 } },
};
/**
 * For a guess that holds one of the site's names in full, which chance seldom gives. The worse even the closest guess
 * fits the sound, the less the sound can be trusted, and the further the bias may overrule it.
 */
const withWholeName = { overrulePerMisfit: 3, overruleMax: 12, fitMin: -3, unlikenessMax: 0.45 };
const unlikenessMax = 0.3;
const correctionUnlikenessMax = 0.5;
const yesFitMin = -3;
/** A guess that gained this much from the bias holds a name or command words. */
const garbledBiasMin = 3;
/** A question's "is the" is easily heard as one of these, and the rest of it then reads as a command. */
const soundsLikeQuestion = /^(?:this|these|it'?s|as|his|here's|there's)\b.*\b(?:on|off|open)\W*$/i;
const opposites = [
  ["on", "off"],
  ["on", "stop"],
  ["open", "close"],
  ["lock", "unlock"],
  ["up", "down"],
  ["off", "up"],
  ["on", "down"],
  ["play", "pause"],
  ["next", "previous"],
  ["mute", "unmute"],
];

/** Marks a key word whose loss alone changes the meaning. */
const mustKeep = "#";

export const noSpeech: Transcript = { text: "", unsure: true };

/**
 * Takes the best guess, or one close behind that sounds like it and makes sense. That is unsure if a rival that
 * would do something else is close, if the bias carried it far from the sound, or if its words fit the sound poorly.
 */
export async function judge(
  guesses: readonly Guess[],
  understand: Understand,
  effort: Effort,
  hasWholeName: (text: string) => boolean = () => false,
): Promise<Transcript> {
  const { leadMin, trailMax, overruleMax, fitMin } = thresholds[effort];
  const candidates = guesses.map((guess) => new Candidate(guess));
  const [best] = candidates;
  if (!best) return noSpeech;
  // No guess further behind can be chosen, or be a rival to the one that is.
  for (const candidate of candidates.filter(({ score }) => best.score - score <= trailMax + leadMin))
    candidate.understanding = await understand(candidate.text);
  const sensible = candidates.find(
    (candidate) =>
      best.score - candidate.score <= trailMax &&
      candidate.soundsLike(best) &&
      !candidate.isContradictedBy(best) &&
      candidate.effect !== undefined,
  );
  const chosen = sensible ?? best;
  const hasRival = candidates.some(
    (rival) =>
      rival !== chosen &&
      chosen.score - rival.score < leadMin &&
      (chosen.effect !== undefined && rival.changesSomething
        ? rival.effect !== chosen.effect
        : chosen.isContradictedBy(rival)),
  );
  // The bias must have no say between a verb and its opposite, or between two numbers.
  const isCloseCall =
    soundsLikeUn.test(chosen.text) ||
    soundsLikeQuestion.test(chosen.text) ||
    (chosen.changesSomething && soundsLikeDont.test(chosen.text)) ||
    candidates.some(
      (rival) =>
        (chosen.acoustic - rival.acoustic < leadMin &&
          chosen.isOpposedBy(rival) &&
          chosen.soundsLike(rival)) ||
        (rival.acoustic > chosen.acoustic && (chosen.isOpposedBy(rival) || chosen.isRenumberedBy(rival))),
    );
  const closest = candidates.reduce((a, b) => (b.acoustic > a.acoustic ? b : a));
  const isNamed = effort === "careful" && chosen.effect !== undefined && hasWholeName(chosen.text);
  const allowedOverrule = isNamed
    ? Math.min(overruleMax - withWholeName.overrulePerMisfit * closest.acoustic, withWholeName.overruleMax)
    : overruleMax;
  const isOverBiased =
    closest.acoustic - chosen.acoustic > allowedOverrule ||
    !chosen.soundsLike(closest, isNamed ? withWholeName.unlikenessMax : unlikenessMax) ||
    !chosen.isSmallCorrectionOf(best);
  const fits =
    chosen.acoustic / chosen.words.length >=
    (isNamed ? withWholeName.fitMin : fitMin[sensible ? "matched" : "unmatched"]);
  // A guess with names or command words that makes no sense has most likely been misheard.
  const isGarbled = effort === "quick" && !sensible && chosen.score - chosen.acoustic >= garbledBiasMin;
  const unsure = hasRival || isCloseCall || isOverBiased || isGarbled || !fits;
  return { text: chosen.text, understanding: chosen.understanding, unsure };
}

/** Weighs only yes against no, since a lone short word is often misheard as some other word. Undefined if neither was said. */
export function judgeYesOrNo(guesses: readonly Guess[]): Transcript | undefined {
  const [best] = guesses;
  const bestOf = (answer: boolean) => guesses.find(({ text }) => yesOrNo(text) === answer);
  const [yes, no] = [bestOf(true), bestOf(false)];
  const leader =
    (yes?.score ?? Number.NEGATIVE_INFINITY) > (no?.score ?? Number.NEGATIVE_INFINITY) ? yes : no;
  if (!best || !leader || (leader !== best && plainWords(best.text).length > 2)) return undefined;
  if (leader === no) return { text: leader.text, unsure: false };
  const isClear =
    leader === best &&
    leader.acoustic >= yesFitMin &&
    (!no || leader.score - no.score >= thresholds.careful.leadMin);
  return { text: leader.text, unsure: !isClear };
}

class Candidate implements Guess {
  readonly text: string;
  readonly acoustic: number;
  readonly score: number;
  readonly words: string[];
  private wordKeys?: string[];
  understanding?: Understanding;

  constructor(guess: Guess) {
    // The model puts a full stop wherever the speaker drew breath.
    this.text = guess.text
      .replace(/^[\s>-]+(?!\d)/, "")
      .replace(/(?<=\w{2})\.+\s+(\p{L})/gu, (_, next) => ` ${next.toLowerCase()}`);
    this.acoustic = guess.acoustic;
    this.score = guess.score;
    this.words = plainWords(this.text);
  }

  /** Equal for candidates that would do the same. Undefined for one that would do nothing. */
  get effect(): string | undefined {
    const { understanding } = this;
    if (understanding?.kind === "question") return JSON.stringify(understanding.question.candidates);
    if (understanding?.kind !== "calls") return undefined;
    return effectOf(understanding) || JSON.stringify(understanding.calls);
  }

  private get keys(): string[] {
    this.wordKeys ??= keysOf(this.text);
    return this.wordKeys;
  }

  get changesSomething(): boolean {
    return this.understanding !== undefined && effectOf(this.understanding) !== "";
  }

  soundsLike(other: Candidate, limit = unlikenessMax): boolean {
    return other === this || unlikeness(soundOf(this.keys), soundOf(other.keys)) <= limit;
  }

  /** It loses no known word, and changes only words that sound much the same. */
  isSmallCorrectionOf(other: Candidate): boolean {
    const soundOfOwn = (own: Candidate, rest: Candidate) =>
      soundOf(own.keys.filter((key) => !rest.keys.includes(key)));
    const keepsKnownWords = this.score - this.acoustic >= other.score - other.acoustic - 1.5;
    return (
      keepsKnownWords &&
      unlikeness(soundOfOwn(this, other), soundOfOwn(other, this)) <= correctionUnlikenessMax
    );
  }

  /** The other has the opposite verb, or a number, a time or a "not" that this lacks, or is a remark where this is not. */
  isContradictedBy(other: Candidate): boolean {
    const own = this.keyWords();
    return (
      this.isOpposedBy(other) ||
      (startsRemark.test(other.text) && !startsRemark.test(this.text)) ||
      other.keyWords().some((word) => word.startsWith(mustKeep) && !own.includes(word))
    );
  }

  /** The same words but for a number. */
  isRenumberedBy(other: Candidate): boolean {
    const differing = this.keys.flatMap((key, at) => (key === other.keys[at] ? [] : [key, other.keys[at]]));
    return (
      this.keys.length === other.keys.length &&
      differing.length > 0 &&
      differing.every((key) => /^\d/.test(key ?? ""))
    );
  }

  isOpposedBy(other: Candidate): boolean {
    // Verbs are counted, not just looked for, because a device's name may hold one too.
    const [own, theirs] = [this.keyWords(), other.keyWords()];
    const gain = (word: string) =>
      theirs.filter((key) => key === word).length - own.filter((key) => key === word).length;
    return opposites.some(
      (pair) => pair.some((word) => gain(word) > 0) && pair.some((word) => gain(word) < 0),
    );
  }

  private keyWords(): string[] {
    const words = toWords(this.text);
    return [
      ...spansOf(words, "verb").map(({ meaning }) => meaning),
      ...words.map(({ key }) => key).filter((key) => directions.includes(key)),
      ...spansOf(words, "negation", "timeUnit", "except").map(
        ({ role, meaning }) => `${mustKeep}${role === "timeUnit" ? meaning : role}`,
      ),
      ...words.flatMap(({ number }) => (number === undefined ? [] : `${mustKeep}${number}`)),
    ];
  }
}
