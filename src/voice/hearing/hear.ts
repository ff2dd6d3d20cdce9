/** From a stretch of sound to what was said: the quick model first, and the careful one too when that leaves doubt. */
import type { Site } from "../../devices/device.js";
import type { Language, Scene } from "../../language/index.js";
import { isBareStop, isEmergencyStop, yesOrNo } from "../../language/index.js";
import type { OpenQuestion } from "../../pipeline/turn.js";
import { samplesIn } from "../audio/sound.js";
import type { Ears } from "./ears.js";
import { type Frame, speechOnly } from "./frames.js";
import { type Heard, judge, judgeYesOrNo, nothingHeard } from "./judge.js";
import { bestFit, type Guess, pool } from "./search.js";
import type { Effort } from "./transcribe.js";
import { type Waking, wakeTrailMax, wakingOf } from "./wake.js";
import { keysOf } from "./words.js";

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

/** Within this of the best guess, the quick model's word for the wake phrase is enough. */
const plainWakeTrail = 1;
/** Times the wake phrase's allowance, by what follows it. Its look-alikes are seldom followed by a command. */
const wakeLeeway = { command: 1.8, nothing: 1.25, talk: 0.8 };
/** Below this no words fit: it is noise, in which one phrase is as likely as another. */
const wakeFitMin = -7;
/** On more, the careful model would take seconds in which "stop" goes unheard, and twice its memory. */
const carefulSamplesMax = samplesIn(10_000);
const answers = ["yes", "no", "yeah", "nope"];

export async function hearClip(samples: Float32Array, ears: Ears, setting: Setting): Promise<Utterance> {
  return hear(await ears.detect(samples, true), ears, setting, true);
}

/** Unless it is known to be `addressed` to Bridle, speech with nothing like a wake phrase gets only the quick model. */
export async function hear(
  frames: readonly Frame[],
  ears: Ears,
  setting: Setting,
  addressed: boolean,
): Promise<Utterance> {
  const speech = speechOnly(frames);
  if (speech.length === 0) return { ...nothingHeard, woke: false };
  const { wakePhrases } = setting;
  const names = namesIn(setting);
  const quick = await ears.transcribe(speech, names, "quick", wakePhrases);
  const waking = wakingOf(quick, wakePhrases);
  const first = await interpret(quick, waking, setting, "quick");
  const mayBeStop = quick.some(({ text }) => isStopPhrase(text));
  // A wake phrase that the quick model half heard is the careful model's to decide.
  const isHalfWoken =
    waking.trail > plainWakeTrail && (addressed ? first.woke : waking.trail <= wakeTrailMax);
  const isSettled = !isHalfWoken && !(first.unsure && (addressed || first.woke || mayBeStop));
  if (isSettled || speech.length > carefulSamplesMax) return first;

  const careful = await ears.transcribe(speech, names, "careful", wakePhrases);
  const second = wakingOf(careful, wakePhrases);
  const together = {
    rests: pool(waking.rests, second.rests),
    trail: Math.min((waking.trail + second.trail) / 2, second.trail + 1.5),
    allowance: second.allowance,
  };
  const heard = await interpret(pool(quick, careful), together, setting, "careful");
  // The reader and the acting model find a command in almost any words, so strange ones count only if both models heard them.
  const lists = heard.woke ? [waking.rests, second.rests] : [quick, careful];
  const isDisputed = !lists.every(([best]) => keysOf(best?.text ?? "").join() === keysOf(heard.text).join());
  const isForModel =
    heard.text !== "" &&
    !(heard.understanding && setting.language.knowsEveryWord(heard.text)) &&
    !isStopPhrase(heard.text) &&
    yesOrNo(heard.text) === undefined;
  return isForModel && isDisputed ? { ...heard, unsure: true } : heard;
}

/** Whether talk that is still going on is worth hearing out. */
export async function mayBeForUs(frames: readonly Frame[], ears: Ears, setting: Setting): Promise<boolean> {
  const guesses = await ears.transcribe(speechOnly(frames), namesIn(setting), "quick", setting.wakePhrases);
  const { trail, allowance } = wakingOf(guesses, setting.wakePhrases);
  return trail <= allowance * wakeLeeway.command || isStopPhrase(guesses[0]?.text ?? "");
}

export function isStopPhrase(text: string): boolean {
  return isEmergencyStop(text) || isBareStop(text);
}

function namesIn({ site, question }: Setting): string[] {
  const named = [...site.devices().filter(({ hidden }) => !hidden), ...site.areas()];
  return [
    ...named.flatMap(({ name, aliases }) => [name, ...aliases]),
    ...(question && question.kind !== "which" ? answers : []),
  ];
}

async function interpret(
  all: Guess[],
  { rests, trail, allowance }: Waking,
  setting: Setting,
  effort: Effort,
): Promise<Utterance> {
  if (rests[0]?.text === "") {
    if (trail <= allowance * wakeLeeway.nothing)
      return { text: "", unsure: bestFit(rests) < wakeFitMin, woke: true };
  } else if (trail <= allowance * wakeLeeway.command) {
    const heard = await weigh(
      rests.filter(({ text }) => text !== ""),
      setting,
      effort,
    );
    const leeway =
      heard.understanding && heard.understanding.kind !== "nothing" ? wakeLeeway.command : wakeLeeway.talk;
    if (trail <= allowance * leeway) return { ...heard, woke: true };
  }
  return { ...(await weigh(all, setting, effort)), woke: false };
}

async function weigh(
  guesses: Guess[],
  { language, scene, question }: Setting,
  effort: Effort,
): Promise<Heard> {
  const answer = question && question.kind !== "which" ? judgeYesOrNo(guesses) : undefined;
  const understand = async (text: string) =>
    (question?.kind === "which" ? language.answer(question.question, text, scene) : undefined) ??
    language.match(text, scene);
  return answer ?? judge(guesses, understand, effort);
}
