/** The one way from actions, whoever proposed them, to tool calls. */

import { type Action, isCommandVerb } from "../action.js";
import { wordingFor } from "../replies/wording.js";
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
  for (const [index, action] of actions.entries()) {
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
