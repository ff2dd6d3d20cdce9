/** Where notes and learned phrases enter a turn. */
import { minuteMs } from "../core/duration.js";
import { framingWords, questionForm } from "../language/en/forms.js";
import { effectOf, type PlannedCall } from "../language/index.js";
import { isQuestion, said } from "../language/request.js";
import { keywords, plain } from "../language/search-words.js";
import { type Memory, scores } from "../memory/memory.js";
import type { Phrases } from "../memory/phrases.js";
import { clip } from "../memory/words.js";
import type { EngineParts } from "../pipeline/engine.js";
import type { Layer, LayerContext } from "../pipeline/layer.js";
import type { Turn } from "../pipeline/turn.js";
import { adopt } from "../pipeline/understood.js";

const correctionWithinMs = 2 * minuteMs;
const framing = new Set(framingWords.split(/\s+/));

export function plan(turn: Turn, ...calls: PlannedCall[]): void {
  adopt(turn, { kind: "calls", calls, request: [], devices: [] }, "matcher");
}

/** Nothing so far has found a use for the words. A command that was turned down is not open to a second opinion. */
export function isUnanswered({ understanding, outcomes }: Turn): boolean {
  if (outcomes.length > 0) return false;
  // A declined question or follow-up may still be meant for the talking model.
  if (understanding?.kind === "declined")
    return understanding.request?.every((clause) => isQuestion(clause) || clause.kind === "again") ?? true;
  return !understanding || (understanding.kind === "nothing" && understanding.isOpen === true);
}

interface PhrasesParts {
  phrases: Phrases;
  sessions: EngineParts["sessions"];
}

/** Spells out the caller's phrases, and learns one from "no, I meant ...". */
export function phrasesLayer({ phrases, sessions }: PhrasesParts): Layer["run"] {
  return async (turn, { language, clock, log }) => {
    if (turn.understanding) return;
    const { caller, scene, text } = turn;
    const meaning = await phrases.rephrase(caller, text, scene);
    if (meaning) {
      log("info", "rephrased", { text: meaning });
      turn.text = meaning;
      return;
    }
    const means = language.correctionIn(text);
    const meant = means && (await language.match(means, {}));
    if (!means || !meant || meant.kind !== "calls") return;
    const last = sessions.transcript(turn.session, 2).findLast(({ run }) => run !== turn.runId);
    const isFresh = last && clock.wallMs() - Date.parse(last.at) <= correctionWithinMs;
    // A question must never come to move something, and a PIN is stored only as a mark.
    if (!isFresh || last.said.length > 80 || last.said.includes("[") || questionForm.test(last.said)) return;
    // What was understood, or was a refusal, was a slip of the language and no phrase.
    const earlier = (await language.read(last.said, {}))?.understanding;
    const wasMissed =
      earlier?.kind !== "calls" &&
      (earlier?.kind !== "nothing" || earlier.isOpen) &&
      !last.result?.actions.length;
    if (
      !wasMissed ||
      language.correctionIn(last.said) ||
      (await phrases.obstacle(last.said, means, turn.say))
    )
      return;
    const lesson = { tool: "learn", input: { op: "teach", said: last.said, means, locale: turn.locale } };
    adopt(turn, { ...meant, calls: [...meant.calls, lesson] }, "matcher");
  };
}

/** Answers from the caller's notes what no device could. With no talking model to ask, the nearest note is better than nothing. */
export function recallLayer(memory: Memory): Layer["run"] {
  return async (turn, context) => {
    const { understanding, text, say, locale } = turn;
    const user = memory.userOf(turn);
    const [clause] = (understanding && "request" in understanding && understanding.request) || [];
    // A cancel that matches no automation, and exactly matches a note, forgets that note.
    const about = understanding?.kind === "declined" && clause?.kind === "cancel" && said(clause, "target");
    if (about && (await memory.candidates(user, about)).exact)
      return plan(turn, { tool: "remember", input: { op: "forget", said: about, locale } });
    if (
      !questionForm.test(text) ||
      (understanding && (effectOf(understanding) || understanding.kind === "offer"))
    )
      return;
    const isRecall = clause?.kind === "recall" && keywords(said(clause, "say")).length > 0;
    const asked = await wordsForNotes(turn, context, memory);
    if (asked && !isRecall) return plan(turn, { tool: "recall", input: { about: asked, locale } });
    if (
      isRecall &&
      (await memory.recall(user, said(clause, "say"))).length === 0 &&
      (context.supplied.talk || memory.list(user).length > 0)
    )
      adopt(turn, { kind: "nothing", text: say("noSuchNote"), isOpen: true }, turn.route);
    if (!isUnanswered(turn) && !turn.verdict?.isVague) return;
    const hits = await memory.recall(user, text, context.supplied.talk ? scores.whole : scores.faint);
    // What an old task found is no answer to the same question today.
    const best = hits.find(({ source }) => !source.startsWith("tasks/"));
    if (best && best.score >= scores.sure) plan(turn, { tool: "recall", input: { about: text, locale } });
    // A skill may still fit better.
    else if (best)
      adopt(
        turn,
        { kind: "nothing", text: say("nearestNote", clip(best.text, 500)), isOpen: !context.supplied.talk },
        turn.route,
      );
  };
}

/** The question's keywords, if a note holds them all and they say more than a device's name. Such a note answers before the device does. */
async function wordsForNotes(
  turn: Turn,
  { site, supplied }: LayerContext,
  memory: Memory,
): Promise<string | undefined> {
  const words = keywords(turn.text).filter((word) => !framing.has(word));
  // A file of notes that cannot be read must not keep a question from the devices.
  const [best] = await memory.holding(memory.userOf(turn), words.join(" ")).catch(() => []);
  if (!best || (supplied.talk && turn.verdict?.line === "none" && /^how\b/i.test(turn.text)))
    return undefined;
  const names = ` ${plain([...site.devices(), ...site.areas()].flatMap(({ name, aliases }) => [name, ...aliases]).join(" "))} `;
  return words.some((word) => !names.includes(` ${word} `)) ? words.join(" ") : undefined;
}
