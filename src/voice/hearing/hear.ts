/** From a stretch of sound to what was said: the quick model first, and the careful one too when that leaves doubt. */
import type { Site } from "../../devices/device.js";
import { isBareStop, isEmergencyStop } from "../../language/phrases.js";
import type { Language, Scene } from "../../language/understanding.js";
import type { OpenQuestion } from "../../pipeline/turn.js";
import { samplesIn } from "../audio/sound.js";
import type { Ears } from "./ears.js";
import type { Effort } from "./ears-child.js";
import { type Frame, speechOnly } from "./frames.js";
import { type Heard, judge, judgeYesOrNo, nothingHeard } from "./judge.js";
import { type Guess, pool } from "./search.js";
import { afterWakePhrase } from "./wake.js";

export interface Setting {
  site: Site;
  language: Language;
  scene: Scene;
  question?: OpenQuestion;
  wakePhrases: readonly string[];
}

export interface Utterance extends Heard {
  /** It began with a wake phrase, which `text` leaves out. */
  woke: boolean;
}

/** A guess with the wake phrase may trail the best by this much. */
const wakeTrailMax = 1;
const wakeFitMin = -3;
/** On more, the careful model would take seconds in which "stop" goes unheard, and twice its memory. */
const carefulSamplesMax = samplesIn(10_000);
const answers = ["yes", "no", "yeah", "nope"];

export async function hearClip(samples: Float32Array, ears: Ears, setting: Setting): Promise<Utterance> {
  return hear(await ears.detect(samples, true), ears, setting, true);
}

/** Unless it is known to be `addressed` to Bridle, speech with no wake phrase gets only the quick model. */
export async function hear(
  frames: readonly Frame[],
  ears: Ears,
  setting: Setting,
  addressed: boolean,
): Promise<Utterance> {
  const speech = speechOnly(frames);
  if (speech.length === 0) return { ...nothingHeard, woke: false };
  const { site, wakePhrases, question } = setting;
  const names = [
    ...[...site.devices().filter(({ hidden }) => !hidden), ...site.areas()].flatMap(({ name, aliases }) => [
      name,
      ...aliases,
    ]),
    ...wakePhrases,
    ...(question && question.kind !== "which" ? answers : []),
  ];
  const quick = await ears.transcribe(speech, names, "quick");
  const first = interpret(quick, setting, "quick");
  const mayBeForUs =
    addressed ||
    quick.some(({ text }) => isStopPhrase(text) || afterWakePhrase(text, wakePhrases) !== undefined);
  if (!first.unsure || !mayBeForUs || speech.length > carefulSamplesMax) return first;
  return interpret(pool(quick, await ears.transcribe(speech, names, "careful")), setting, "careful");
}

export function isStopPhrase(text: string): boolean {
  return isEmergencyStop(text) || isBareStop(text);
}

function interpret(
  all: Guess[],
  { language, scene, question, wakePhrases }: Setting,
  effort: Effort,
): Utterance {
  const woken = all.flatMap((guess) => {
    const text = afterWakePhrase(guess.text, wakePhrases);
    return text === undefined ? [] : [{ ...guess, text }];
  });
  const [bestWoken] = woken;
  const woke = bestWoken !== undefined && (all[0]?.score ?? 0) - bestWoken.score <= wakeTrailMax;
  if (woke && bestWoken.text === "") return { text: "", unsure: bestWoken.acoustic < wakeFitMin, woke };
  const guesses = woke ? woken.filter(({ text }) => text !== "") : all;
  const answer = question && question.kind !== "which" ? judgeYesOrNo(guesses) : undefined;
  const understand = (text: string) =>
    (question?.kind === "which" ? language.answer(question.question, text, scene) : undefined) ??
    language.match(text, scene);
  return { ...(answer ?? judge(guesses, understand, effort)), woke };
}
