/** From a segment of sound to what was said: the quick model first, and the careful one too when that leaves doubt. */
import type { Site } from "../../devices/device.js";
import type { Language, Scene } from "../../language/index.js";
import { isBareStop, isEmergencyStop, yesOrNo } from "../../language/index.js";
import type { OpenQuestion } from "../../pipeline/turn.js";
import { samplesIn } from "../audio/sound.js";
import { commandWords } from "./bias.js";
import { type Frame, speechOnly } from "./frames.js";
import { judge, judgeYesOrNo, noSpeech, type Transcript } from "./judge.js";
import { hasWholeName, namesOf } from "./names.js";
import type { Recogniser } from "./recogniser.js";
import { bestFit, type Guess, pool } from "./search.js";
import type { Effort } from "./transcribe.js";
import { matchWakePhrase, type WakeMatch, wakeTrailMax } from "./wake.js";
import { keysOf, plainWords } from "./words.js";

export interface SpeechContext {
  site: Site;
  language: Language;
  scene: Scene;
  question?: OpenQuestion;
  wakePhrases: readonly string[];
}

export interface Utterance extends Transcript {
  /** It began with a wake phrase, which `text` leaves out. */
  woke: boolean;
}

/** A wake phrase that trails the quick model's best guess by no more than this needs no second opinion. */
const plainWakeTrail = 1;
/** Multiplies the wake phrase's allowance, by what follows it. Words that only sound like it are seldom followed by a command. */
const wakeLeeway = { command: 1.8, nothing: 1.25, talk: 0.8 };
/** A wake phrase that fits the sound worse than this is taken for noise. */
const wakeFitMin = -7;
/** Longer speech gets only the quick model: the careful one would double its memory, and leave "stop" unheard for seconds. */
const carefulSamplesMax = samplesIn(10_000);
const answers = ["yes", "no", "yeah", "nope"];

export async function recogniseClip(
  samples: Float32Array,
  recogniser: Recogniser,
  context: SpeechContext,
): Promise<Utterance> {
  return recognise(await recogniser.findSpeech(samples), recogniser, context, true);
}

/** Unless it is known to be `addressed` to Bridle, speech with nothing like a wake phrase gets only the quick model. */
export async function recognise(
  frames: readonly Frame[],
  recogniser: Recogniser,
  context: SpeechContext,
  addressed: boolean,
): Promise<Utterance> {
  const speech = speechOnly(frames);
  if (speech.length === 0) return { ...noSpeech, woke: false };
  const { wakePhrases } = context;
  const names = namesIn(context);
  const quick = await recogniser.transcribe(speech, names, "quick", wakePhrases);
  const wake = matchWakePhrase(quick, wakePhrases);
  const first = await interpret(quick, wake, context, "quick");
  const mayBeStop = quick.some(({ text }) => isStopPhrase(text));
  // A wake phrase that the quick model half heard is the careful model's to decide.
  const isHalfWoken = wake.trail > plainWakeTrail && (addressed ? first.woke : wake.trail <= wakeTrailMax);
  const isSettled =
    !isHalfWoken && !(needsSecondOpinion(first, context) && (addressed || first.woke || mayBeStop));
  if (isSettled || speech.length > carefulSamplesMax) return first;

  const careful = await recogniser.transcribe(speech, names, "careful", wakePhrases);
  const second = matchWakePhrase(careful, wakePhrases);
  const together = {
    remainders: pool(wake.remainders, second.remainders),
    trail: Math.min((wake.trail + second.trail) / 2, second.trail + 1.5),
    allowance: second.allowance,
  };
  const heard = await interpret(pool(quick, careful), together, context, "careful");
  const lists = heard.woke ? [wake.remainders, second.remainders] : [quick, careful];
  const modelsAgree = lists.every(([best]) => keysOf(best?.text ?? "").join() === keysOf(heard.text).join());
  return mayBeGarbled(heard, modelsAgree, context) ? { ...heard, unsure: true } : heard;
}

/** A misheard name often leaves words that the quick model is sure of, and that make no plain command. */
function needsSecondOpinion(heard: Transcript, { language, question }: SpeechContext): boolean {
  if (heard.unsure) return true;
  if (heard.text === "" || isShortReply(heard.text) || (question && !heard.understanding)) return false;
  return (
    heard.understanding?.kind !== "calls" || (movesDevice(heard) && !hasOnlyKnownWords(heard.text, language))
  );
}

/** The reader and the acting model find a command in almost any words, so the stranger the words, the more is asked of them. */
function mayBeGarbled(heard: Transcript, modelsAgree: boolean, { language, site }: SpeechContext): boolean {
  const { text, understanding } = heard;
  if (text === "" || isShortReply(text)) return false;
  const isFamiliar = understanding !== undefined && hasOnlyKnownWords(text, language);
  if (movesDevice(heard) && !hasWholeName(text, site)) return !(isFamiliar && modelsAgree);
  return !(isFamiliar || modelsAgree);
}

function hasOnlyKnownWords(text: string, language: Language): boolean {
  const rest = plainWords(text).filter((word) => !commandWords.has(word));
  return language.knowsEveryWord(text) || language.knowsEveryWord(rest.join(" "));
}

function movesDevice({ understanding }: Transcript): boolean {
  return understanding?.kind === "calls" && understanding.calls.some(({ tool }) => tool === "set");
}

function isShortReply(text: string): boolean {
  return isStopPhrase(text) || yesOrNo(text) !== undefined;
}

/** Whether talk that is still going on is worth hearing out. */
export async function mayBeForUs(
  frames: readonly Frame[],
  recogniser: Recogniser,
  context: SpeechContext,
): Promise<boolean> {
  const guesses = await recogniser.transcribe(
    speechOnly(frames),
    namesIn(context),
    "quick",
    context.wakePhrases,
  );
  const { trail, allowance } = matchWakePhrase(guesses, context.wakePhrases);
  return trail <= allowance * wakeLeeway.command || isStopPhrase(guesses[0]?.text ?? "");
}

export function isStopPhrase(text: string): boolean {
  return isEmergencyStop(text) || isBareStop(text);
}

function namesIn({ site, question }: SpeechContext): string[] {
  return [...namesOf(site), ...(question && question.kind !== "which" ? answers : [])];
}

async function interpret(
  all: Guess[],
  { remainders, trail, allowance }: WakeMatch,
  context: SpeechContext,
  effort: Effort,
): Promise<Utterance> {
  if (remainders[0]?.text === "") {
    if (trail <= allowance * wakeLeeway.nothing)
      return { text: "", unsure: bestFit(remainders) < wakeFitMin, woke: true };
  } else if (trail <= allowance * wakeLeeway.command) {
    const heard = await weigh(
      remainders.filter(({ text }) => text !== ""),
      context,
      effort,
    );
    const leeway =
      heard.understanding && heard.understanding.kind !== "nothing" ? wakeLeeway.command : wakeLeeway.talk;
    if (trail <= allowance * leeway) return { ...heard, woke: true };
  }
  return { ...(await weigh(all, context, effort)), woke: false };
}

async function weigh(
  guesses: Guess[],
  { language, scene, question, site }: SpeechContext,
  effort: Effort,
): Promise<Transcript> {
  const answer = question && question.kind !== "which" ? judgeYesOrNo(guesses) : undefined;
  const understand = async (text: string) =>
    (question?.kind === "which" ? language.answer(question.question, text, scene) : undefined) ??
    language.match(text, scene);
  return answer ?? judge(guesses, understand, effort, (text) => hasWholeName(text, site));
}
