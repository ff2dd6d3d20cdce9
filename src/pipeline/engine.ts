import type { Caller } from "../core/caller.js";
import { elapsedMs } from "../core/clock.js";
import { hourMs, minuteMs } from "../core/duration.js";
import { type BridleError, toBridleError } from "../core/errors.js";
import { type Redact, redactDeep } from "../core/redact.js";
import { type Focus, sayIn } from "../language/index.js";
import type { LayerTiming, Log } from "../observability/event-log.js";
import type { Approvals } from "../safety/approvals.js";
import type { Sessions } from "../sessions/sessions.js";
import type { Timeline } from "../store/timeline.js";
import type { Executor } from "../tools/executor.js";
import { actionsOf, type Conclusion, conclude } from "./conclude.js";
import { nextFocus } from "./focus.js";
import type { LayerContext, Services, Stage } from "./layer.js";
import type { OpenQuestion, SessionState, Turn, TurnResult } from "./turn.js";
import { TurnCalls } from "./turn-calls.js";
import { Walk } from "./walk.js";

const questionOpenMs = 5 * minuteMs;
const focusKeptMs = hourMs;
const storedTextLengthMax = 2_000;

export interface TurnRequest {
  runId: string;
  text: string;
  session: string;
  caller: Caller;
  area?: string;
  key?: string;
  unsure?: boolean;
  expiresMs: number;
  stopCount: number;
  /** Its reason is a `BridleError`: `timeout` or `cancelled`. */
  signal: AbortSignal;
}

export interface EngineParts extends Services {
  executor: Executor;
  approvals: Approvals;
  sessions: Sessions<SessionState, TurnResult>;
  timeline: Timeline;
  log: Log;
  redact: Redact;
}

/**
 * Runs one turn through its layers, and never rejects. What is promised does not rest on a layer: the
 * engine itself builds the reply to an action, redacts secrets and stores the turn.
 */
export async function runTurn(
  request: TurnRequest,
  stages: readonly Stage[],
  parts: EngineParts,
): Promise<TurnResult> {
  const { runId, session, signal, key, expiresMs, stopCount, area } = request;
  const { clock, sessions, log } = parts;
  const startedMs = clock.monotonicMs();
  const caller = Object.freeze({ ...request.caller });
  const remembered = recall(request, parts);
  const question = remembered.question?.value;
  const said =
    question?.kind === "approval" && question.wantsPin ? "[PIN]" : request.text.slice(0, storedTextLengthMax);
  sessions.open(runId, session, caller, parts.redact(said), key);
  log(
    "info",
    "heard",
    { text: said, caller: caller.id, role: caller.role, channel: caller.channel },
    { run: runId, session },
  );

  const terms = { caller, run: runId, session, area, key, expiresMs, stopCount, signal };
  const calls = new TurnCalls(parts, terms, (task) =>
    sessions.progress(runId, redactDeep({ ...task, step: turn.step }, parts.redact)),
  );
  const pending =
    question?.kind === "read_back" || question?.kind === "proposal" ? question.calls : undefined;
  const isSpoken = caller.channel === "voice";
  const scene = { area, isSpoken, focus: remembered.focus && { ...remembered.focus.value, pending } };
  const turn: Turn = {
    ...{ runId, session, caller, signal, question, text: request.text, scene },
    unsure: request.unsure ?? false,
    get outcomes() {
      return structuredClone(calls.outcomes);
    },
    locale: parts.language.localeOf(said),
    get say() {
      return sayIn(this.locale);
    },
    step: 1,
    route: "none",
    data: {},
    usage: { promptTokens: 0, outputTokens: 0 },
    calls: [],
    sources: [],
  };
  const walk = new Walk(stages, turn);
  const aborted = new Promise<never>((_resolve, reject) =>
    signal.addEventListener("abort", () => reject(signal.reason)),
  );
  aborted.catch(() => {});
  const layers: LayerTiming[] = [];
  let failure: BridleError | undefined;

  for (let stage = walk.next(); stage; stage = walk.next()) {
    const { layer, options } = stage;
    const scope = { run: runId, session, layer: layer.name, step: turn.step };
    const context: LayerContext = {
      ...servicesOf(parts),
      options,
      remembered,
      flow: walk.flow,
      async call(planned, { confirmed } = {}) {
        if (!request.unsure || planned.every((call) => calls.isRead(call)))
          return calls.call(planned, { confirmed, scope });
        turn.ask = { kind: "proposal", calls: planned };
        walk.flow.end(turn.say("didYouSay", said.replace(/[.?!]+$/, "")), "needs_input");
      },
      decide: (approve, pin) => calls.decide(question?.kind === "approval" ? question.ids : [], approve, pin),
      log: (level, type, data) => log(level, type, data, scope),
    };
    const layerStartedMs = clock.monotonicMs();
    try {
      if (layer.always) Object.assign(turn, conclusionOf(turn, calls, failure, parts));
      signal.throwIfAborted();
      await Promise.race([walk.around(stage, () => layer.run(turn, context)), aborted]);
    } catch (error) {
      failure ??= toBridleError(signal.aborted ? signal.reason : error);
      if (failure.code === "internal")
        log("error", "fault", { message: failure.message, stack: Object(failure.cause).stack }, scope);
      walk.ended = true;
    }
    const atMs = Math.round((layerStartedMs - startedMs) * 100) / 100;
    layers.push({ name: layer.name, atMs, ms: elapsedMs(clock, layerStartedMs) });
    if (signal.aborted) break;
  }

  await calls.close();
  if (calls.dropped > 0) failure ??= toBridleError(signal.reason);
  const isOwnReply =
    turn.reply !== undefined && turn.stopReason !== undefined && !calls.triedAnAction() && !failure;
  const { reply, stopReason, ask } = isOwnReply
    ? (turn as Conclusion)
    : conclusionOf(turn, calls, failure, parts);
  const result = redactDeep<TurnResult>(
    {
      runId,
      reply: [remembered.news, reply].filter(Boolean).join(" "),
      stopReason,
      route: turn.route,
      actions: actionsOf(calls.outcomes),
      sources: turn.sources,
      asks: ask?.kind,
      delivery: isOwnReply && !remembered.news ? turn.delivery : undefined,
      ...turn.usage,
    },
    parts.redact,
  );
  const focus = nextFocus(
    remembered.focus?.value,
    turn.understanding,
    calls.outcomes,
    calls.before,
    parts.site,
  );
  sessions.setState(
    session,
    redactDeep(nextState(request, focus, result, ask, remembered, parts), parts.redact),
  );
  const { runId: _run, ...summary } = result;
  log(
    "info",
    "turn",
    { ...summary, ms: elapsedMs(clock, startedMs), layers },
    { run: runId, session, step: turn.step },
  );
  sessions.close(runId, "done", result);
  return result;
}

function servicesOf({ clock, site, language, model, trustsModel, tools, supplied }: EngineParts): Services {
  return { clock, site, language, model, trustsModel, tools, supplied };
}

function conclusionOf(
  turn: Turn,
  calls: TurnCalls,
  failure: BridleError | undefined,
  parts: EngineParts,
): Conclusion {
  const told = calls.outcomes.length > 0 ? conclude(calls.outcomes, turn, parts) : undefined;
  if (failure) {
    const { code, fault, message } = failure;
    const stopReason =
      code === "timeout" || code === "cancelled" ? code : fault === "user" ? "refused" : "error";
    const cause = code === "internal" ? turn.say("internalFault", message) : message;
    const rest =
      calls.dropped > 0 && told
        ? turn.say("restNotDone")
        : calls.triedAnAction()
          ? ""
          : turn.say("nothingChanged");
    // A mistyped PIN may be tried again.
    const ask = code === "forbidden" && turn.question?.kind === "approval" ? turn.question : undefined;
    return { reply: [told?.reply, cause, rest].filter(Boolean).join(" "), stopReason, ask };
  }
  if (told && (calls.triedAnAction() || turn.reply === undefined)) return told;
  const reply = turn.reply ?? turn.say("notUnderstood");
  return { reply, stopReason: turn.stopReason ?? (turn.reply ? "done" : "needs_input"), ask: turn.ask };
}

function recall({ session, stopCount }: TurnRequest, { sessions, timeline }: EngineParts): SessionState {
  const { focus, question, ...rest } = sessions.state(session) ?? {};
  const isWithin = (item: { atMs: number }, limitMs: number) => timeline.nowMs() - item.atMs <= limitMs;
  // How long the power was off may be unknown, so a question does not outlast a reboot.
  const isOpen =
    question &&
    question.stopCount === stopCount &&
    question.atMs >= timeline.bootMs &&
    !isOutdated(question.value);
  return {
    ...rest,
    // What an earlier release stored has no request.
    focus: focus?.value.request && isWithin(focus, focusKeptMs) ? focus : undefined,
    question: isOpen && isWithin(question, questionOpenMs) ? question : undefined,
  };
}

function nextState(
  { runId, stopCount }: TurnRequest,
  next: Focus | undefined,
  { actions }: TurnResult,
  ask: Conclusion["ask"],
  { focus, lastActed }: SessionState,
  { timeline }: EngineParts,
): SessionState {
  const atMs = timeline.nowMs();
  const sent = actions.some(
    ({ status }) => status === "confirmed" || status === "sent" || status === "unknown",
  );
  return {
    focus: next ? { value: next, atMs } : focus,
    question: ask && { value: ask, atMs, stopCount },
    lastActed: sent ? { run: runId, atMs } : lastActed,
  };
}

const isOutdated = (open: OpenQuestion) => open.kind === "which" && !open.question.request;
