/** "Emergency stop" and a bare "stop". They act ahead of every queue and layer, so no config can remove them. */

import { minuteMs } from "../core/duration.js";
import { guardsEntry, isActive, powerState } from "../devices/kinds.js";
import { isBareStop, isEmergencyStop } from "../language/index.js";
import { actionsOf } from "../pipeline/conclude.js";
import type { TurnRequest } from "../pipeline/engine.js";
import type { TurnResult } from "../pipeline/turn.js";
import { wentThrough } from "../safety/command.js";
import { summarise } from "../tools/device-tools.js";
import type { Admission } from "./admission.js";
import type { Parts } from "./parts.js";

const justStartedMs = 5 * minuteMs;
const phraseLengthMax = 100;

type Request = Omit<TurnRequest, "signal">;
type Answer = Pick<TurnResult, "reply" | "stopReason" | "actions">;

/** Undefined if the utterance is neither. */
export function obeyStopWords(
  request: Request,
  parts: Parts,
  admission: Admission,
): Promise<Answer> | undefined {
  if (request.text.length > phraseLengthMax) return undefined;
  if (isEmergencyStop(request.text)) return pressStop(request, parts);
  return isBareStop(request.text) ? stopWhatWasStarted(request, parts, admission) : undefined;
}

async function pressStop({ caller, text }: Request, { safety, language }: Parts): Promise<Answer> {
  if (!safety.roles.can(caller, "stop")) {
    return {
      reply: language.sayTo(text)("mayNotStop", caller.role),
      stopReason: "refused",
      actions: [],
    };
  }
  const { summary, actions } = await safety.emergencyStop.press(caller);
  return { reply: summary, stopReason: "done", actions };
}

async function stopWhatWasStarted(request: Request, parts: Parts, admission: Admission): Promise<Answer> {
  const { safety, sessions, registry, timeline, language, store } = parts;
  const { session, caller, runId: run, expiresMs, stopCount } = request;
  const cancelled = admission.cancel("Cancelled.", session);
  const { lastActed, question, ...kept } = sessions.state(session) ?? {};
  sessions.setState(session, kept);
  const recent = lastActed && timeline.nowMs() - lastActed.atMs <= justStartedMs ? [lastActed.run] : [];
  const started = [...cancelled, ...recent]
    .flatMap((id) => safety.journal.byRun(id))
    .filter(
      ({ cause, status }) => cause === "request" && !["refused", "needs_approval", "failed"].includes(status),
    )
    .filter(({ device, set }) => isActive(registry.device(device) ?? { kind: "sensor" }, set))
    .map(({ device }) => device);
  const timed = safety
    .timers()
    .filter((timer) => timer.session === session && timer.isRun)
    .map(({ device }) => device);

  const stops = [...new Set([...started, ...timed])].flatMap((id) => {
    const device = registry.device(id);
    const set = device && powerState(device, "off");
    // Closing a vent or a door would be a new movement, not the end of one.
    if (!device || !set || device.kind === "cover" || guardsEntry(device)) return [];
    return [safety.gate.submit({ device: id, set, caller, run, session, expiresMs, stopCount })];
  });
  const outcomes = (await Promise.all(stops)).map((outcome) => ({
    call: { tool: "set", input: { device: outcome.device, set: outcome.set } },
    result: { ...summarise(registry, outcome), at: "" },
  }));
  for (const id of question?.value.kind === "approval" ? question.value.ids : []) {
    await safety.approvals.decide(id, caller, false).catch(() => {});
  }
  store.flush();
  const actions = actionsOf(outcomes);
  if (outcomes.length === 0) {
    const reply = language.sayTo(request.text)(
      cancelled.length > 0 || question ? "calledOff" : "nothingStarted",
    );
    return { reply, stopReason: "done", actions };
  }
  const allStopped = actions.every(wentThrough);
  return {
    reply: language.reply(outcomes, language.localeOf(request.text)),
    stopReason: allStopped ? "done" : "error",
    actions,
  };
}
