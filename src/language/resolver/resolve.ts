/** The one way from actions, whoever proposed them, to tool calls. */

import { type Action, isCommandVerb } from "../action.js";
import { wordingFor } from "../replies/wording.js";
import { plainDurationMs } from "../timing.js";
import type { PlannedCall, Understanding } from "../understanding.js";
import { resolveCommand } from "./command-verbs.js";
import { addsToLastTurn, lastSpokenOf } from "./focus.js";
import type { Hearing } from "./hearing.js";
import { resolveOther } from "./other-verbs.js";
import { commandCalls, type Step } from "./schedule.js";

const actionsMax = 16;

export function resolve(actions: Action[], hearing: Hearing): Understanding {
  const { utterance, scene } = hearing;
  const wording = wordingFor(utterance);
  if (actions.length === 0) return { kind: "nothing", text: wording.nothing };
  if (actions.length > actionsMax) return { kind: "declined", text: wording.tooMuch };
  const steps: Step[] = [];
  const calls: PlannedCall[] = [];
  const devices = new Set<string>();
  let recent = lastSpokenOf(hearing);
  for (const [index, said] of actions.entries()) {
    const action = withTimeOf(
      index > 0 ? undefined : scene.focus?.actions.at(-1),
      withSubjectOf(actions[index - 1], said),
    );
    const resolved = isCommandVerb(action.verb)
      ? resolveCommand(action, index, recent, hearing)
      : resolveOther(action, index, recent, hearing);
    if ("kind" in resolved) {
      return resolved.kind === "question"
        ? { ...resolved, question: { ...resolved.question, actions } }
        : resolved;
    }
    if ("commands" in resolved) steps.push(resolved);
    else calls.push(...resolved.calls);
    // After "close that", "the other one" is still other than that.
    if (resolved.devices.length > 0) recent = resolved.devices;
    for (const id of resolved.devices) devices.add(id);
  }
  const moves = commandCalls(steps, hearing);
  if (!moves) return { kind: "declined", text: wording.contradictory };
  // After "and the other", "them" is both.
  const earlier = addsToLastTurn(hearing.words) ? (scene.focus?.devices ?? []) : [];
  return {
    kind: "calls",
    calls: [...moves, ...calls],
    actions,
    devices: [...new Set([...earlier, ...devices])],
  };
}

/** "At the same time" is the time of the last turn, or within a sentence of the command before. */
function withTimeOf(lastTurn: Action | undefined, action: Action): Action {
  const moments = lastTurn?.when.filter((phrase) => !plainDurationMs(phrase)) ?? [];
  return {
    ...action,
    when: action.when.flatMap((phrase) => (/^at (?:the )?same time$/.test(phrase) ? moments : [phrase])),
  };
}

/** In "check the tank, and start the pump if it is low", "it" is what was just asked about. */
function withSubjectOf(earlier: Action | undefined, action: Action): Action {
  if (earlier?.verb !== "read" || !earlier.target) return action;
  const named = (phrase: string) =>
    phrase.replace(
      /\b(if|when|once|while|until|unless) (?:it|that)\b('s)?/i,
      (_whole, opener, is) => `${opener} ${earlier.target}${is ? " is" : ""}`,
    );
  return { ...action, when: action.when.map(named) };
}
