/** A beam search that leans toward the site's own words, and keeps every guess that comes close to the best. */
import type { Bias } from "./bias.js";
import { plainWords } from "./words.js";

export interface DecoderInput {
  token: number;
  /** The cache slots of the tokens before it. */
  seen: readonly number[];
}

/** Reads one more token for each guess. `next` has the log probabilities of the likeliest tokens and the `asked` ones. */
export type Decoder = (
  steps: DecoderInput[],
  asked: readonly number[],
) => Promise<{ slot: number; next: Map<number, number> }[]>;

/** Words with which every guess must start, however unlikely the model finds them. */
export interface ForcedStart {
  /** The tokens from which they can be spelt. */
  tokens: readonly number[];
  /** Whether a text starts with them, or with `isEnd` false may yet come to. */
  admits(text: string, isEnd: boolean): boolean;
  /** A guess that fits the sound worse is given up. */
  acousticMin: number;
}

/** Scores are natural logarithms, so a lead of 2.3 is ten to one. */
export interface Guess {
  text: string;
  /** By the sound alone. */
  acoustic: number;
  /** With the bias. */
  score: number;
}

interface Beam extends Guess, DecoderInput {}

const [startToken, endToken] = [1, 2];
/** How many unfinished guesses are followed, and how far one may trail the best before it is dropped. */
export const widths = { narrow: { beamsMax: 5, trailMax: 5 }, wide: { beamsMax: 8, trailMax: 7 } };
/** A finished guess that leads every unfinished one by this ends the search. */
const finishingLead = 3;
/** The quick model's weight when its guesses are pooled with the careful model's. */
const quickShare = 0.25;

/** Best first. Guesses that differ only in capitals and punctuation count as one. */
export async function search(
  decode: Decoder,
  pieces: string[],
  bias: Bias,
  tokensMax: number,
  forcedStart?: ForcedStart,
  { beamsMax, trailMax } = widths.narrow,
): Promise<Guess[]> {
  const finished = new Map<string, Guess>();
  let beams: Beam[] = [{ token: startToken, seen: [], text: "", acoustic: 0, score: 0 }];
  let bestFinished = Number.NEGATIVE_INFINITY;
  for (let count = 0; count < tokensMax && beams.length > 0; count++) {
    const grown = new Map<string, Beam>();
    const results = await decode(beams, forcedStart?.tokens ?? []);
    let leader = bestFinished;
    beams.forEach((beam, row) => {
      const { slot = 0, next = [] } = results[row] ?? {};
      const seen = [...beam.seen, slot];
      for (const [token, logProbability] of next) {
        if (beam.score + logProbability + bias.gainMax < leader - trailMax) continue;
        const isEnd = token === endToken;
        const text = beam.text + (pieces[token] ?? "");
        const acoustic = beam.acoustic + logProbability;
        if (forcedStart && (acoustic < forcedStart.acousticMin || !forcedStart.admits(text, isEnd))) continue;
        const words = plainWords(text);
        // A guess may not be empty, which the model favours on a short or noisy clip.
        if (isEnd ? words.length === 0 : !pieces[token]) continue;
        const isOpen = !isEnd && /[\p{L}\p{N}']$/u.test(text);
        const score = acoustic + bias.bonus(words, isOpen);
        leader = Math.max(leader, score);
        if (isEnd) {
          bestFinished = Math.max(
            bestFinished,
            merge(finished, words.join(" "), { text: text.trim(), acoustic, score }),
          );
        } else merge(grown, words.join(" ") + (isOpen ? "" : " "), { token, seen, text, acoustic, score });
      }
    });
    beams = closeToBest([...grown.values()], bestFinished, trailMax).slice(0, beamsMax);
    // Stopping early keeps the model from repeating itself past the end, which the bias would reward.
    if (beams.every(({ score }) => score < bestFinished - finishingLead)) break;
  }
  // A finished guess far behind an unfinished one holds only the start of what was said, and is dropped.
  return closeToBest([...finished.values()], beams[0]?.score ?? bestFinished, trailMax);
}

/** The likelier spelling stands for both, with the sum of their probabilities. Gives the new score. */
function merge<G extends Guess>(guesses: Map<string, G>, key: string, guess: G): number {
  const other = guesses.get(key);
  const kept = other && other.score > guess.score ? other : guess;
  const gain = other ? Math.log1p(Math.exp(-Math.abs(other.score - guess.score))) : 0;
  guesses.set(key, { ...kept, acoustic: kept.acoustic + gain, score: kept.score + gain });
  return kept.score + gain;
}

/** By the sound alone. */
export function bestFit(guesses: readonly Guess[]): number {
  return Math.max(...guesses.map(({ acoustic }) => acoustic));
}

function closeToBest<G extends Guess>(guesses: G[], bestElsewhere: number, trailMax: number): G[] {
  guesses.sort((a, b) => b.score - a.score);
  const floor = Math.max(bestElsewhere, guesses[0]?.score ?? bestElsewhere) - trailMax;
  return guesses.filter(({ score }) => score >= floor);
}

/** Both models' guesses as one list, weighted toward the careful model's. */
export function pool(quick: readonly Guess[], careful: readonly Guess[]): Guess[] {
  const pooled = new Map<string, Guess>();
  for (const [guesses, share] of [
    [quick, quickShare],
    [careful, 1 - quickShare],
  ] as const) {
    for (const { text, acoustic, score } of guesses) {
      merge(pooled, plainWords(text).join(" "), {
        text,
        acoustic: acoustic + Math.log(share),
        score: score + Math.log(share),
      });
    }
  }
  return closeToBest([...pooled.values()], Number.NEGATIVE_INFINITY, widths.wide.trailMax);
}
