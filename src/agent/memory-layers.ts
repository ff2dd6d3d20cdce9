/** Where notes and learned phrases enter a turn. */
import { minuteMs } from "../core/duration.js";
import { isCommandVerb, parseActions } from "../language/action.js";
import type { PlannedCall } from "../language/understanding.js";
import { type Memory, scores } from "../memory/memory.js";
import type { Phrases } from "../memory/phrases.js";
import { isQuestion, mayBeForgetting, subjectOf } from "../memory/requests.js";
import type { EngineParts } from "../pipeline/engine.js";
import type { Layer } from "../pipeline/layer.js";
import type { Turn } from "../pipeline/turn.js";
import { adopt } from "../pipeline/understood.js";

const correction =
  /^(?:(?:no|nope|sorry|oh)[,.!]? )*(?:what )?i meant?(?: was| is| to say)?[,:]? (.+?)[.!]*$/i;
const correctionWithinMs = 2 * minuteMs;

export function plan(turn: Turn, ...calls: PlannedCall[]): void {
  adopt(turn, { kind: "calls", calls, actions: [], devices: [] }, "matcher");
}

/** Nothing so far has found a use for the words. A command that was turned down is not open to a second opinion. */
export function isUnanswered({ understanding, outcomes, proposals, route }: Turn): boolean {
  if (outcomes.length > 0) return false;
  if (!understanding) return true;
  // With no proposal, either the matcher has settled it or the cache has stood in for the model.
  if (proposals.length === 0) return route === "none";
  const parsed = parseActions(proposals.at(-1) ?? "");
  const asksOnly = parsed.ok && !parsed.actions.some(({ verb }) => isCommandVerb(verb));
  return asksOnly && (understanding.kind === "nothing" || understanding.kind === "declined");
}

export function phrasesLayer(
  phrases: Phrases,
  memory: Memory,
  sessions: EngineParts["sessions"],
): Layer["run"] {
  return async (turn, { language, clock, log }) => {
    if (turn.understanding) return;
    const { caller, scene, text } = turn;
    const isPlain = (words: string) => language.match(words, scene)?.kind === "calls";
    const meaning = phrases.rephrase(caller, text, isPlain);
    if (meaning) {
      log("info", "rephrased", { text: meaning });
      turn.text = meaning;
      return;
    }
    // A bare "forget the fence" is about a note only if there is one. Otherwise it may be about an automation.
    if (mayBeForgetting(text) && (await memory.candidates(caller, subjectOf("forget", text))).exact) {
      if (!/\b(schedul|timer|automation|rule|phrase)/i.test(text))
        return plan(turn, { tool: "remember", input: { op: "forget", said: text } });
    }

    const means = correction.exec(text)?.[1];
    const meant = means === undefined ? undefined : language.match(means, {});
    if (!means || meant?.kind !== "calls") return;
    const last = sessions.transcript(turn.session, 2).findLast(({ run }) => run !== turn.runId);
    const isFresh = last && clock.wallMs() - Date.parse(last.at) <= correctionWithinMs;
    // What the matcher understood was a slip of the tongue, not a phrase.
    const wasMissed = last?.result?.route !== "matcher" || last.result.stopReason === "refused";
    if (!isFresh || !wasMissed || last.said.length > 80 || correction.test(last.said)) return;
    if (/\b(not|never|no)\b|n['’]t\b/i.test(last.said) || phrases.obstacle(last.said, means)) return;
    // A question must never come to move something, and a PIN is stored only as a mark.
    if (isQuestion(last.said) || last.said.includes("[")) return;
    const lesson = { tool: "learn", input: { op: "teach", said: last.said, means } };
    adopt(turn, { ...meant, calls: [...meant.calls, lesson] }, "matcher");
  };
}

/** Answers a question that no device could, if a note plainly does. */
export function recallLayer(memory: Memory): Layer["run"] {
  return async (turn, { call }) => {
    if (!isUnanswered(turn) || !isQuestion(turn.text)) return;
    const [best] = await memory.recall(turn.caller, turn.text, scores.sure);
    // What an old task found is no answer to the same question today.
    if (!best || best.source.startsWith("tasks/")) return;
    Object.assign(turn, { reply: undefined, stopReason: undefined });
    await call([{ tool: "recall", input: { about: turn.text } }]);
  };
}
