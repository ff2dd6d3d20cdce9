/** Mixes drawn and freehand examples into a training set and a validation set that share no utterance. */
import { restyle, swapWord } from "./augment.js";
import { type Example, findProblem, type TrainingPair, trainingPair, utteranceKey } from "./example.js";
import { isHeldAside } from "./freehand.js";
import type { Grammar } from "./grammar.js";
import { readMarkup } from "./markup.js";
import { drawLesson, type Wish } from "./wishes.js";

const freehandShare = 0.33;
const mostFreehandUses = 4;
const wishShare = 0.28;
const mostWishUses = 10;
/** A rewording may by chance change nothing, and is then tried again. */
const mostRewordings = 5;
const freehandRestyleRate = 2;
const drawnValidShare = 0.008;
/** Longer sentences cost training time and teach little more. */
const mostDrawnWords = 24;

export interface DatasetRequest {
  count: number;
  freehand: readonly Example[];
  wishes: readonly Wish[];
  /** Utterances that must appear in neither set. */
  excluded: readonly string[];
}

export interface Dataset {
  train: TrainingPair[];
  valid: TrainingPair[];
  freehandInTrain: number;
}

export function buildDataset(grammar: Grammar, request: DatasetRequest): Dataset {
  const { count, freehand, wishes, excluded } = request;
  const { random } = grammar;
  const barred = new Set(excluded.map(utteranceKey));
  const isAllowed = (example: Example) => !barred.has(utteranceKey(example.utterance));
  const seen = new Set<string>();
  const add = (set: Example[], example: Example) => {
    const key = `${example.context?.text} ${utteranceKey(example.utterance)}`;
    if (!isAllowed(example) || seen.has(key) || findProblem(example)) return false;
    seen.add(key);
    set.push(example);
    return true;
  };
  const fill = (set: Example[], size: number) => {
    while (set.length < size) {
      const example = drawExample(grammar);
      const isShort = example.utterance.split(" ").length <= mostDrawnWords;
      if (isShort && isAllowed(example)) add(set, restyle(example, grammar, 1));
    }
  };

  const valid: Example[] = [];
  for (const example of freehand.filter(isHeldAside)) add(valid, example);
  for (const wish of wishes) if (isHeldAside(wish.example)) add(valid, drawLesson(wish, random));
  fill(valid, valid.length + Math.ceil(count * drawnValidShare));
  for (const { utterance } of valid) barred.add(utteranceKey(utterance));

  const train: Example[] = [];
  const originals = random.shuffled(freehand.filter(isAllowed));
  for (let use = 0; use < mostFreehandUses; use++) {
    for (const example of originals) {
      if (train.length >= count * freehandShare) break;
      if (use === 0 && add(train, example)) continue;
      for (let attempt = 0; attempt < mostRewordings; attempt++) {
        if (add(train, restyle(swapWord(example, grammar), grammar, freehandRestyleRate))) break;
      }
    }
  }
  const allowedWishes = wishes.filter(({ example }) => isAllowed(example));
  const wishUses = Math.min(mostWishUses, Math.floor((count * wishShare) / allowedWishes.length));
  for (let use = 0; use < wishUses; use++) {
    for (const wish of allowedWishes) {
      const lesson = drawLesson(wish, random);
      if (!add(train, lesson)) add(train, restyle(lesson, grammar, 2 * freehandRestyleRate));
    }
  }
  const freehandInTrain = train.length;
  fill(train, count);
  return {
    train: random.shuffled(train).map(trainingPair),
    valid: random.shuffled(valid).map(trainingPair),
    freehandInTrain,
  };
}

/** Throws when the grammar labels a word that it does not say, since that is a fault in a rule. */
export function drawExample(grammar: Grammar): Example {
  const markup = grammar.draw("example");
  const example = readMarkup(markup, grammar.random);
  const problem = findProblem(example);
  if (problem) throw new Error(`${problem} in: ${markup}`);
  return example;
}
