/** Greedy decoding under a grammar, in as few passes through the model as it can. */
import type { Choice, Question, TokenModel } from "../inference/token-model.js";

export interface DecodeTask {
  prompt: readonly number[];
  /** The pieces of text that may follow those given. None when the text is complete. */
  nextPieces(pieces: readonly string[]): string[];
  /** A guess at the answer. It changes how long decoding takes, never its result. */
  guess: readonly number[];
  tokensMax: number;
  signal: AbortSignal;
}

/** The start of an answer, or all of it. */
export interface Path {
  tokens: number[];
  probability: number;
}

export interface Decoded extends Path {
  text: string;
  /** The likeliest start that was passed over. */
  runnerUp?: Path;
}

/** One way to read the tokens so far: whole pieces, of which the last still owes `owed`. */
interface Reading {
  pieces: readonly string[];
  owed: readonly number[];
}

/** Carries on from `start`. Undefined when the answer runs past `tokensMax`. */
export async function decode(
  model: TokenModel,
  task: DecodeTask,
  start: Path = { tokens: [], probability: 1 },
): Promise<Decoded | undefined> {
  const { first, advance } = tokenGrammar(model, task);
  const tokens = [...start.tokens];
  let readings = tokens.reduce(advance, first);
  let { probability } = start;
  let runnerUp: Path | undefined;

  while (tokens.length <= task.tokensMax) {
    const finished = readings.find(({ owed }) => owed.length === 0);
    if (finished) return { text: finished.pieces.join(""), tokens, probability, runnerUp };

    const steps = layOut(readings, guessAfter(tokens, task.guess), advance);
    const read = [...task.prompt, ...tokens];
    const questions: Question[] = steps
      .map(({ among }, i) => ({ after: read.length + i, among }))
      .filter(({ among }) => among.length > 1);
    const input = [...read, ...steps.flatMap(({ token }) => token ?? [])].slice(0, questions.at(-1)?.after);
    const rankings = questions.length > 0 ? await model.rank(input, questions, task.signal) : [];

    for (const { among, token } of steps) {
      const forced = [{ token: among[0], probability: 1 }];
      const [best, second] = (among.length > 1 ? rankings.shift() : forced) as [Choice, Choice?];
      if (second && probability * second.probability > (runnerUp?.probability ?? -1)) {
        runnerUp = { tokens: [...tokens, second.token], probability: probability * second.probability };
      }
      tokens.push(best.token);
      probability *= best.probability;
      readings = advance(readings, best.token);
      if (best.token !== token) break;
    }
  }
  return undefined;
}

/** A guessed token costs about a third of a pass, so after a miss only a few are risked. */
const guessedAgainMax = 6;

/** The whole guess at first. Later, what it has after the place that best fits the latest tokens. */
function guessAfter(tokens: readonly number[], guess: readonly number[]): readonly number[] {
  if (tokens.length === 0) return guess;
  const places = [...guess.keys()].filter((at) => guess[at] === tokens.at(-1));
  const place = places.find((at) => guess[at - 1] === tokens.at(-2)) ?? places[0];
  return place === undefined ? [] : guess.slice(place + 1, place + 1 + guessedAgainMax);
}

type Advance = (readings: Reading[], token: number) => Reading[];

function tokenGrammar(model: TokenModel, { nextPieces }: DecodeTask): { first: Reading[]; advance: Advance } {
  const tokenized = new Map<string, number[]>();
  const begin = (pieces: readonly string[]): Reading[] => {
    const next = nextPieces(pieces);
    if (next.length === 0) return [{ pieces, owed: [] }];
    return next.map((piece) => {
      const owed = tokenized.get(piece) ?? model.tokenize(piece);
      tokenized.set(piece, owed);
      return { pieces: [...pieces, piece], owed };
    });
  };
  return {
    first: begin([]),
    advance(readings, token) {
      // Two ways of cutting one text into pieces go on alike, and would double at each repeat.
      const distinct = new Map(
        readings
          .filter(({ owed }) => owed[0] === token)
          .map((each) => [each.pieces.join("") + each.owed.join(), each]),
      );
      return [...distinct.values()].flatMap(({ pieces, owed }) =>
        owed.length > 1 ? { pieces, owed: owed.slice(1) } : begin(pieces),
      );
    },
  };
}

/** The steps of the next pass: each token that is forced or guessed, then one that is neither. */
function layOut(start: Reading[], guessed: readonly number[], advance: Advance) {
  const steps: { among: number[]; token?: number }[] = [];
  for (let readings = start, onGuess = true; ; ) {
    const among = [...new Set(readings.flatMap(({ owed }) => owed[0] ?? []))];
    if (among.length === 0) return steps;
    const wanted: number | undefined = onGuess ? guessed[steps.length] : undefined;
    const token: number | undefined =
      among.length === 1 ? among[0] : among.find((allowed) => allowed === wanted);
    steps.push({ among, token });
    if (token === undefined) return steps;
    onGuess = token === wanted;
    readings = advance(readings, token);
  }
}
